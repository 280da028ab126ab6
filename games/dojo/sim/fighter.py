"""What one fighter does in one frame, knowing nothing of the other but the way to face."""

from kumite.engine.pad import DOWN, UP
from kumite.games.dojo.names import FIRST_ATTACK, FLASH_FRAMES, SUPER_BAR, Cue, Move
from kumite.games.dojo.sim.controls import (
    HEAVY_PAIR,
    LIGHT_PAIR,
    MEDIUM_PAIR,
    PAIR_FRAMES,
    PUNCHES,
    forget_motions,
    holds,
    sideways,
    strongest,
    use_press,
)
from kumite.games.dojo.sim.numbers import toward_zero, within
from kumite.games.dojo.sim.state import Fighter
from kumite.games.dojo.sim.tables import PIXEL, Attack, Kit, Role
from kumite.system.compiled import compiled, inlined

GRAVITY = 112
TAKE_OFF_FRAMES = 4
RISING_FRAMES = 6  # before a jumper may attack; any sooner is an overhead too quick to block
LANDING_FRAMES = 3
CLUMSY_LANDING_FRAMES = 12  # after a jumping attack that met nothing
DOWN_FRAMES = 24
WAKE_UP_FRAMES = 18
CANCEL_FRAMES = 5  # after the last active frame
THROW_IMMUNITY_FRAMES = 6  # after stun or waking, so that a throw can always be jumped

_SPECIAL_METER = 2
_STUN_FADES_AFTER = 70
_STUN_FADES_EVERY = 4


@compiled
def begin(fighter: Fighter, move: int, length: int) -> None:
    fighter.move = move
    fighter.frame = 1
    fighter.length = length
    fighter.moves_begun += 1


@compiled
def sound(fighter: Fighter, cue: int, clock: int) -> None:
    fighter.cue = cue
    fighter.cue_at = clock


@compiled
def gain_meter(fighter: Fighter, amount: int) -> None:
    fighter.meter = min(fighter.meter + amount * fighter.meter_percent // 100, fighter.meter_limit)


@compiled
def is_free(move: int) -> bool:
    """On the ground, and able to do anything."""
    return move <= Move.CROUCH


@compiled
def is_jump(move: int) -> bool:
    return Move.JUMP_UP <= move <= Move.JUMP_BACK


@compiled
def is_attack(move: int) -> bool:
    return move >= FIRST_ATTACK


@compiled
def is_jump_attack(move: int) -> bool:
    return Move.JUMP_LP <= move <= Move.JUMP_HK


@compiled
def is_blocking(move: int) -> bool:
    return Move.BLOCK_HIGH <= move <= Move.BLOCK_LOW


@compiled
def is_in_hit_stun(move: int) -> bool:
    return Move.HIT_STANDING <= move <= Move.HIT_CROUCHING


@compiled
def is_crouched(move: int, kit: Kit) -> bool:
    if is_attack(move):
        return kit.attacks[move].crouched
    return move in (Move.CROUCH.value, Move.BLOCK_LOW.value, Move.HIT_CROUCHING.value)


@compiled
def is_active(fighter: Fighter, attack: Attack) -> bool:
    return is_attack(fighter.move) and 0 < fighter.frame - attack.startup <= attack.active


@compiled
def busy_frames(fighter: Fighter) -> int:
    """How many more frames pass before the fighter's pad counts again."""
    left = max(fighter.length - fighter.frame, 0)
    if fighter.move == Move.FALLING:
        left = frames_to_land(fighter.y, fighter.vy) + DOWN_FRAMES + WAKE_UP_FRAMES - 1
    elif fighter.move == Move.DOWN:
        left += WAKE_UP_FRAMES
    elif fighter.in_flight and fighter.attacked_in_flight:
        left = frames_to_land(fighter.y, fighter.vy) + _landing_frames(fighter) - 1
    return left + fighter.hit_stop


@compiled
def _landing_frames(fighter: Fighter) -> int:
    missed = fighter.attacked_in_flight and not fighter.hits_done
    return CLUMSY_LANDING_FRAMES if missed else LANDING_FRAMES


@compiled
def frames_to_land(y: int, vy: int) -> int:
    frames = 1
    while y + vy > 0:
        y += vy
        vy -= GRAVITY
        frames += 1
    return frames


@compiled
def update_fighter(fighter: Fighter, kit: Kit, clock: int) -> None:
    if fighter.hit_stop > 0:
        fighter.hit_stop -= 1
        return
    fighter.frame += 1
    fighter.throw_immunity = max(fighter.throw_immunity - 1, 0)
    _fade_stun(fighter)
    if 0 < fighter.length < fighter.frame:
        _finish_move(fighter, kit, clock)
    if is_free(fighter.move):
        _act_on_ground(fighter, kit, clock)
    elif fighter.controls.buttons:
        _act_in_move(fighter, kit, clock)
    _travel(fighter, kit, clock)


@compiled
def _fade_stun(fighter: Fighter) -> None:
    fighter.calm_frames += 1
    if fighter.calm_frames >= _STUN_FADES_AFTER and not fighter.dizzy_due:
        fighter.calm_frames -= _STUN_FADES_EVERY
        fighter.stun = max(fighter.stun - 1, 0)


@compiled
def _finish_move(fighter: Fighter, kit: Kit, clock: int) -> None:
    move = fighter.move
    if move == Move.TAKE_OFF:
        _jump(fighter, kit, clock)
    elif fighter.in_flight:
        begin(fighter, Move.JUMP_UP, 0)
    elif move == Move.DOWN:
        if fighter.health > 0:
            begin(fighter, Move.WAKE_UP, WAKE_UP_FRAMES)
    elif move == Move.WAKE_UP and fighter.dizzy_due:
        begin(fighter, Move.DIZZY, kit.dizzy_frames)
        sound(fighter, Cue.DIZZY, clock)
        fighter.was_dizzy = True
        fighter.combo_taken = 0
    else:
        if is_blocking(move) or is_in_hit_stun(move) or move == Move.WAKE_UP:
            fighter.throw_immunity = THROW_IMMUNITY_FRAMES
        if move == Move.DIZZY:
            fighter.stun = 0
        fighter.dizzy_due = fighter.was_dizzy = False
        fighter.combo_taken = 0
        fighter.health_before = fighter.health
        begin(fighter, Move.IDLE, 0)


@inlined
def _act_on_ground(fighter: Fighter, kit: Kit, clock: int) -> None:
    controls = fighter.controls
    fighter.facing = fighter.toward
    if _can_use_special(fighter, kit):
        _attack(fighter, kit, controls.special, clock)
    elif controls.buttons and not controls.special:
        _attack(fighter, kit, _ground_normal(fighter), clock)
    elif holds(fighter, UP):
        begin(fighter, Move.TAKE_OFF, TAKE_OFF_FRAMES)
        fighter.vx = _jump_speed(fighter, kit)
    elif controls.dash:
        if controls.dash > 0:
            begin(fighter, Move.DASH_FORWARD, kit.dash_frames)
        else:
            begin(fighter, Move.DASH_BACK, kit.back_dash_frames)
        sound(fighter, Cue.DASH, clock)
        controls.dash = 0
    else:
        way = sideways(fighter)
        walk = Move.WALK_FORWARD if way > 0 else Move.WALK_BACK if way < 0 else Move.IDLE
        posture = Move.CROUCH if holds(fighter, DOWN) else walk
        if fighter.move != posture:
            begin(fighter, posture, 0)


@compiled
def _act_in_move(fighter: Fighter, kit: Kit, clock: int) -> None:
    """A press during another move: a jumping attack, a cancel, or a struggle against dizziness."""
    move, controls = fighter.move, fighter.controls
    if is_jump(move):
        if fighter.frame > RISING_FRAMES and not fighter.attacked_in_flight:
            fighter.attacked_in_flight = True
            _attack(fighter, kit, Move.JUMP_LP + _button_index(controls.buttons), clock)
    elif move == Move.DIZZY:
        fighter.length = max(fighter.length - 3, fighter.frame)
        use_press(controls)
    elif Move.STAND_LP <= move <= Move.CROUCH_HK:
        attack = kit.attacks[move]
        normal = _ground_normal(fighter)
        if normal >= Move.THROW and fighter.frame <= PAIR_FRAMES + 1 and not fighter.hits_done:
            _attack(fighter, kit, normal, clock)
        elif fighter.hits_done and fighter.frame <= attack.startup + attack.active + CANCEL_FRAMES:
            if attack.cancel and _can_use_special(fighter, kit):
                _attack(fighter, kit, controls.special, clock)
            elif attack.chain >> (normal - FIRST_ATTACK) & 1:
                _attack(fighter, kit, normal, clock)


@compiled
def _can_use_special(fighter: Fighter, kit: Kit) -> bool:
    """A fighter has one projectile out at most. Asking for a second does nothing."""
    special = fighter.controls.special
    return special != 0 and not (kit.attacks[special].shoots and fighter.shot.heading != 0)


@compiled
def _button_index(buttons: int) -> int:
    """The one button that counts among several: the strongest, and a punch before a kick."""
    strength = strongest(buttons)
    return strength if buttons & PUNCHES & (1 << strength) else strength + 3


@compiled
def _ground_normal(fighter: Fighter) -> int:
    buttons = fighter.controls.buttons
    if buttons & LIGHT_PAIR == LIGHT_PAIR:
        return Move.THROW.value
    if buttons & MEDIUM_PAIR == MEDIUM_PAIR:
        return Move.OVERHEAD.value
    if buttons & HEAVY_PAIR == HEAVY_PAIR:
        return Move.SMASH.value
    return (Move.CROUCH_LP if holds(fighter, DOWN) else Move.STAND_LP) + _button_index(buttons)


@compiled
def _attack(fighter: Fighter, kit: Kit, move: int, clock: int) -> None:
    attack = kit.attacks[move]
    fighter.strength = strongest(fighter.controls.buttons)
    recovery = attack.recovery + attack.heavier_recovery * fighter.strength
    begin(fighter, move, attack.startup + attack.active + recovery)
    fighter.hits_done = 0
    fighter.armour_spent = False
    use_press(fighter.controls)
    if attack.role == Role.NORMAL:
        sound(fighter, Cue.SWING_LIGHT + attack.weight, clock)
        return
    forget_motions(fighter.controls)
    if attack.role == Role.SUPER:
        fighter.meter -= SUPER_BAR
        fighter.flash = FLASH_FRAMES
        sound(fighter, Cue.SUPER, clock)
    else:
        gain_meter(fighter, _SPECIAL_METER)
        sound(fighter, Cue.SPECIAL, clock)


@compiled
def _jump_speed(fighter: Fighter, kit: Kit) -> int:
    return sideways(fighter) * fighter.toward * kit.jump_forward


@compiled
def _jump(fighter: Fighter, kit: Kit, clock: int) -> None:
    if sideways(fighter):  # thumbs reach a diagonal a moment after they reach up
        fighter.vx = _jump_speed(fighter, kit)
    way = fighter.vx * fighter.facing
    begin(fighter, Move.JUMP_FORWARD if way > 0 else Move.JUMP_BACK if way else Move.JUMP_UP, 0)
    fighter.vy = kit.jump_up
    fighter.in_flight = True
    fighter.attacked_in_flight = False
    sound(fighter, Cue.JUMP, clock)


@compiled
def _travel(fighter: Fighter, kit: Kit, clock: int) -> None:
    if fighter.slide:
        part = toward_zero(fighter.slide, 4) if abs(fighter.slide) > PIXEL else fighter.slide
        fighter.x += part
        fighter.slide -= part
    if fighter.in_flight:
        _fly(fighter, clock)
    elif is_attack(fighter.move):
        _follow_attack(fighter, kit.attacks[fighter.move], clock)
    else:
        fighter.x += fighter.facing * _ground_speed(fighter, kit)


@compiled
def _ground_speed(fighter: Fighter, kit: Kit) -> int:
    if fighter.move == Move.WALK_FORWARD:
        return kit.walk_forward
    if fighter.move == Move.WALK_BACK:
        return -kit.walk_back
    if fighter.move == Move.DASH_FORWARD:
        return _dash_speed(fighter, kit.dash_distance)
    if fighter.move == Move.DASH_BACK:
        return -_dash_speed(fighter, kit.back_dash_distance)
    return 0


@compiled
def _dash_speed(fighter: Fighter, distance: int) -> int:
    """Starts fast and slows evenly, covering `distance` in all."""
    frames_left = fighter.length - fighter.frame + 1
    return 2 * distance * PIXEL * frames_left // (fighter.length * (fighter.length + 1))


@compiled
def _fly(fighter: Fighter, clock: int) -> None:
    fighter.x += fighter.vx
    fighter.y += fighter.vy
    fighter.vy -= GRAVITY
    if fighter.y > 0:
        return
    fighter.y = fighter.vx = fighter.vy = 0
    fighter.in_flight = False
    if fighter.move == Move.FALLING:
        begin(fighter, Move.DOWN, DOWN_FRAMES)
        sound(fighter, Cue.THUD, clock)
    else:
        begin(fighter, Move.LAND, _landing_frames(fighter))
        sound(fighter, Cue.LAND, clock)
        fighter.facing = fighter.toward


@inlined
def _follow_attack(fighter: Fighter, attack: Attack, clock: int) -> None:
    frame = fighter.frame
    if within(attack.travel, frame):
        fighter.x += fighter.facing * attack.speed[fighter.strength]
    if within(attack.leap, frame):
        elapsed, whole = frame - attack.leap.first, attack.leap.last - attack.leap.first
        fighter.y = 4 * attack.leap_height * PIXEL * elapsed * (whole - elapsed) // (whole * whole)
    if attack.shoots and frame == attack.startup + 1:
        shot = fighter.shot
        shot.heading = fighter.facing
        shot.move = fighter.move
        shot.strength = fighter.strength
        shot.x = fighter.x + fighter.facing * attack.shot_x * PIXEL
        shot.y = attack.shot_y * PIXEL
        shot.age = shot.hits_done = shot.hit_stop = 0
        sound(fighter, Cue.SHOT, clock)
