"""The numbers that Dojo's rows hold. Stored replays depend on them: append, never reorder."""

from enum import IntEnum

SCREEN_WIDTH = 384
SCREEN_HEIGHT = 224
FLOOR_LINE = 204  # the screen row that a standing fighter's soles rest on
STAGE_HALF_WIDTH = 336  # x runs from minus to plus this, so that a mirrored fight is exact
CAMERA_REACH = STAGE_HALF_WIDTH - SCREEN_WIDTH // 2
FRAME_RATE = 60

# A variant may set others in place of health, time, rounds, stocks and stun.
FULL_HEALTH = 160
ROUND_SECONDS = 60
ROUNDS_TO_WIN = 2
MOST_ROUNDS_TO_WIN = 5
LADDER_STAGES = 10
SUPER_BAR = 128
SUPER_STOCKS = 2
MOST_SUPER_STOCKS = 4
STUN_BAR = 72
SCENES = 3
OUTFITS = 4
MAX_CHARACTERS = 8
LONGEST_NAME = 7  # letters that fit under a health bar

INTRO_FRAMES = 100  # the round's number, then "fight" from FIGHT_CALL_FRAME on
FIGHT_CALL_FRAME = 65
ROUND_END_FRAMES = 170  # the knockout, then the winner's pose from WIN_POSE_FRAME on
WIN_POSE_FRAME = 90
FLASH_FRAMES = 30  # for which a super stops the world

BUTTONS = ("LP", "MP", "HP", "LK", "MK", "HK")
PAIRS = (("LP", "LK"), ("MP", "MK"), ("HP", "HK"))


class Move(IntEnum):
    """What every character does. Specials follow these, with ids from their data files."""

    IDLE = 0
    WALK_FORWARD = 1
    WALK_BACK = 2
    CROUCH = 3
    TAKE_OFF = 4
    JUMP_UP = 5
    JUMP_FORWARD = 6
    JUMP_BACK = 7
    LAND = 8
    DASH_FORWARD = 9
    DASH_BACK = 10
    BLOCK_HIGH = 11
    BLOCK_LOW = 12
    HIT_STANDING = 13
    HIT_CROUCHING = 14
    FALLING = 15
    DOWN = 16
    WAKE_UP = 17
    DIZZY = 18
    THROWING = 19
    THROWN = 20
    THROW_BREAK = 21
    WIN = 22
    LOSE = 23
    STAND_LP = 24
    STAND_MP = 25
    STAND_HP = 26
    STAND_LK = 27
    STAND_MK = 28
    STAND_HK = 29
    CROUCH_LP = 30
    CROUCH_MP = 31
    CROUCH_HP = 32
    CROUCH_LK = 33
    CROUCH_MK = 34
    CROUCH_HK = 35
    JUMP_LP = 36
    JUMP_MP = 37
    JUMP_HP = 38
    JUMP_LK = 39
    JUMP_MK = 40
    JUMP_HK = 41
    THROW = 42
    OVERHEAD = 43
    SMASH = 44


FIRST_ATTACK = int(Move.STAND_LP)
FIRST_SPECIAL = len(Move)

# An attack has six cels: two of wind-up, two of contact (its active frames), two of recovery.
ATTACK_CELS = 6
WIND_UP_CEL, CONTACT_CEL, RECOVERY_CEL = 0, 2, 4

# How many cels each other move has. Cycles loop; the rest spread over the move's length.
CELS = {
    Move.IDLE: 6,
    Move.WALK_FORWARD: 6,
    Move.WALK_BACK: 6,
    Move.CROUCH: 2,
    Move.TAKE_OFF: 1,
    Move.JUMP_UP: 4,
    Move.JUMP_FORWARD: 6,
    Move.JUMP_BACK: 6,
    Move.LAND: 1,
    Move.DASH_FORWARD: 3,
    Move.DASH_BACK: 3,
    Move.BLOCK_HIGH: 2,
    Move.BLOCK_LOW: 2,
    Move.HIT_STANDING: 3,
    Move.HIT_CROUCHING: 3,
    Move.FALLING: 4,
    Move.DOWN: 2,
    Move.WAKE_UP: 3,
    Move.DIZZY: 4,
    Move.THROWING: 6,
    Move.THROWN: 4,
    Move.THROW_BREAK: 2,
    Move.WIN: 4,
    Move.LOSE: 2,
}


class Spark(IntEnum):
    """The last impact on a fighter or their projectile. It is seen and heard."""

    NONE = 0
    LIGHT = 1
    MEDIUM = 2
    HEAVY = 3
    BLOCK = 4
    COUNTER = 5
    CLASH = 6
    KNOCKOUT = 7


class Cue(IntEnum):
    """The last sound that a fighter made."""

    NONE = 0
    SWING_LIGHT = 1
    SWING_MEDIUM = 2
    SWING_HEAVY = 3
    SPECIAL = 4
    SHOT = 5
    SUPER = 6
    JUMP = 7
    LAND = 8
    DASH = 9
    THUD = 10
    GRAB = 11
    DIZZY = 12


class Dummy(IntEnum):
    """What the CPU seat does in practice."""

    STAND = 0
    CROUCH = 1
    BLOCK = 2
    JUMP = 3
    FIGHT = 4
