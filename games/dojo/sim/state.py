"""All that a match is. Copying a `Match` record is a snapshot."""

from typing import Annotated

from kumite.games.dojo.records import Long, Short, record_type
from kumite.games.dojo.sim.tables import MAX_MOVES

DRAWN = -1  # in a `SeatConfig`: leave the choice to the dice
MEMORY_FRAMES = 32  # longer than any CPU's reaction
PLAN_STEPS = 16
REPERTOIRE = 8


class Dice:
    state: Long


class InputBuffer:
    """What a fighter's pad has done lately."""

    pad: int
    # One bit per frame on which the direction was held; the lowest bit is this frame.
    downs: Long
    lefts: Long
    rights: Long
    held_frames: int
    buttons: int  # pressed and not yet used
    buttons_age: int
    special: int  # the move that the press completed, or 0
    dash: int  # 1 forward or -1 back, asked for and not yet used
    dash_age: int


class Shot:
    heading: int  # 1 to the right, -1 to the left, 0 when there is none
    move: int
    strength: int
    x: int
    y: int
    age: int
    hits_done: int
    hit_stop: int


class Fighter:
    character: int
    outfit: int
    health: int
    health_before: int
    wins: int
    meter: int
    stun: int
    # The next three are copied from the rules as a match starts.
    meter_limit: int
    meter_percent: int
    stun_limit: int
    calm_frames: int  # since the last hit taken
    x: int
    y: int
    previous_x: int
    previous_y: int
    vx: int
    vy: int
    slide: int  # pushback still to come
    facing: int
    toward: int  # where the opponent is: 1 to the right, -1 to the left
    move: int
    frame: int  # of the move, from 1
    length: int  # of the move; 0 where something else ends it
    moves_begun: int
    strength: int  # of the button that began the attack
    hits_done: int
    hit_stop: int
    flash: int
    combo_taken: int
    throw_immunity: int
    grab: int  # the attack that holds the opponent
    in_flight: bool  # under gravity
    attacked_in_flight: bool
    armour_spent: bool
    throws_back: bool
    dizzy_due: bool
    was_dizzy: bool  # in this combo, which then builds no stun
    struck: int
    struck_by: int
    spark: int
    spark_x: int
    spark_y: int
    spark_at: int
    cue: int
    cue_at: int
    shot: Shot
    controls: InputBuffer


class Sighting:
    """What the screen showed of the opponent on one frame, in pixels."""

    x: Short
    y: Short
    vx: Short  # in 256ths of a pixel, like the other speeds
    vy: Short
    move: Short
    frame: Short
    busy: Short
    until_cancel: Short
    moves_begun: Short
    shot_heading: Short
    shot_move: Short
    shot_x: Short
    shot_speed: Short


class Skill:
    """One level's column of `cpu.toml`."""

    reaction_frames: int
    hesitation_frames: int
    misjudgement: int
    guard: int
    caution: int
    anti_air: int
    punish: int
    combo: int
    throw_break: int
    adaptation: int
    repeats_to_notice: int


class Brain:
    level: int  # 0 while the seat is played by its pad
    skill: Skill
    dice: Dice
    # A plan is a list of pads, for a fighter who faces right, and how long to hold each.
    plan_pads: Annotated[list[Short], PLAN_STEPS]
    plan_frames: Annotated[list[Short], PLAN_STEPS]
    plan_length: int
    plan_step: int
    committed: bool  # to the plan: no reflex interrupts it
    dashing: bool
    follow_up: int  # the special to cancel into when the attack makes contact
    noticed: int  # the opponent's `moves_begun` when the answers below were settled
    will_guard: bool
    will_punish: bool
    will_anti_air: bool
    shot_answer: int
    quiet_jumps: int  # that the opponent has made since last attacking in one
    repertoire: Annotated[list[Short], REPERTOIRE]  # their ground attacks, the latest first
    repeats: int  # rises with each familiar, wild or mashed move, and falls with any other
    fears_cancel: bool  # having seen an attack cut short by a special
    pressure: int  # rises with each of their attacks, and falls while they hold back
    last_seen: int  # their last attack or jump
    rest: int  # the frames for which they have been free since
    usual_rest: Annotated[list[Short], MAX_MOVES]  # the least that has lately followed each move
    patience: int  # falls while the opponent only defends
    familiarity: Annotated[list[Short], MAX_MOVES]
    venture: int  # its own last attack or jump, until it is known how that went
    venture_frames: int
    margin: int  # frames that it leaves to spare, from being hit when it thought it had time
    doubt: Annotated[list[Short], MAX_MOVES]  # in each of its own moves, from being hit for it
    sightings_taken: int
    sightings: Annotated[list[Sighting], MEMORY_FRAMES]


class SeatConfig:
    """What the setup asked of a seat."""

    cpu: int
    character: int
    outfit: int
    outfits: int


class Match:
    clock: int
    phase: int
    phase_at: int
    stage: int
    round: int
    frames_left: int
    scene: int
    camera: int
    flags: int
    reward: int
    round_winner: int
    round_finish: int
    winner: int
    finish: int
    arcade: bool
    practice: bool
    swapped: bool
    dummy: int
    continues_left: int
    continue_chance: int  # in millionths
    outcome: int  # the flags of the round that was decided last
    dice: Dice
    seats: Annotated[list[SeatConfig], 2]
    fighters: Annotated[list[Fighter], 2]
    brains: Annotated[list[Brain], 2]


MATCH = record_type(Match)
