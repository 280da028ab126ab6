"""The CPU's answers to what it sees coming. Each returns whether it took over the pad."""

from kumite.engine.pad import DOWN
from kumite.games.dojo.cpu import attacks, inputs
from kumite.games.dojo.cpu.perception import (
    busy_for,
    confidence,
    expected_x,
    has_faith,
    is_airborne,
    learn,
    will_risk,
    with_habit,
)
from kumite.games.dojo.names import Move
from kumite.games.dojo.sim.fighter import frames_to_land, is_attack, is_crouched, is_jump_attack
from kumite.games.dojo.sim.numbers import chance, pixels
from kumite.games.dojo.sim.state import Brain, Fighter, Sighting
from kumite.games.dojo.sim.tables import PIXEL, Attack, Guard, Kit, Role
from kumite.system.compiled import compiled

_IGNORE, _BLOCK, _JUMP, _PASS_THROUGH, _SHOOT_DOWN = range(5)
HARMLESS_JUMPS = 4
_TAKE_OFF_HEIGHT = 10
_UNDERFOOT = 20
_WILD = 36  # pixels out of reach
_CLIMB = 60  # pixels that a rising projectile covers below head height
_SHOT_ALERT_FRAMES = 40
_FRAMES_TO_CLEAR = 12  # from pressing up until the feet are above a projectile


@compiled
def notice(brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit) -> None:
    """Settles once for each of the opponent's moves whether the CPU is up to answering it."""
    brain.noticed = seen.moves_begun
    move = seen.move + 0
    if is_airborne(seen):
        brain.quiet_jumps = 0 if seen.busy else brain.quiet_jumps + 1
        if is_jump_attack(move) or seen.y > _TAKE_OFF_HEIGHT:
            return  # a jump is one move, whatever is done during it
        move = Move.JUMP_FORWARD.value
    gap = abs(seen.x - pixels(me.x)) - kit.half_width
    learn(brain, move, is_attack(move) and gap > attacks.reach_of(their_kit.attacks[move]) + _WILD)
    brain.will_guard = chance(brain.dice, with_habit(brain, brain.skill.guard, move))
    brain.will_punish = chance(brain.dice, with_habit(brain, brain.skill.punish, move))
    brain.will_anti_air = chance(brain.dice, with_habit(brain, brain.skill.anti_air, move))
    if is_attack(move):
        brain.patience = 0
        if their_kit.attacks[move].shoots:
            brain.shot_answer = _choose_shot_answer(brain, me, kit, their_kit.attacks[move])


@compiled
def _choose_shot_answer(brain: Brain, me: Fighter, kit: Kit, theirs: Attack) -> int:
    if not brain.will_guard:
        return _IGNORE
    if not brain.will_punish:
        return _BLOCK
    through = attacks.way_through_shots(kit)
    if through and will_risk(brain, through, 35):
        return _PASS_THROUGH
    if attacks.way_to_stop_shot(me, kit, theirs) and chance(brain.dice, 30):
        return _SHOOT_DOWN
    return _JUMP if will_risk(brain, Move.JUMP_FORWARD, 100) else _BLOCK


@compiled
def answer_shot(brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit) -> bool:
    attack = their_kit.attacks[seen.shot_move if seen.shot_heading else seen.move]
    if not attack.shoots or brain.shot_answer == _IGNORE:
        return False
    head_start = brain.skill.reaction_frames + 0
    if seen.shot_heading:
        gap, speed = (pixels(me.x) - seen.shot_x) * seen.shot_heading, seen.shot_speed + 0
    elif seen.frame <= attack.startup:
        gap, speed = abs(pixels(me.x) - seen.x) - attack.shot_x, attack.shot_speed[2] + 0
        head_start -= attack.startup + 1 - seen.frame
    else:
        return False
    width = kit.half_width + attack.shot_box.far
    arrival = (gap - width) * PIXEL // speed - head_start
    gone = (gap + width) * PIXEL < speed * head_start
    if gone or arrival > _SHOT_ALERT_FRAMES or (attack.shot_rise and gap > width + _CLIMB):
        return False
    answer = _BLOCK if attack.role == Role.SUPER else brain.shot_answer
    last_jump = _FRAMES_TO_CLEAR + 7 * kit.jump_forward // speed
    counter_shot = attacks.way_to_stop_shot(me, kit, attack)
    if answer == _JUMP and last_jump <= arrival <= last_jump + 12:
        inputs.jump_in(brain)
    elif answer == _PASS_THROUGH and 11 <= arrival <= 15:
        inputs.perform(brain, kit, attacks.way_through_shots(kit), 2)
    elif answer == _SHOOT_DOWN and counter_shot and arrival > 22:
        inputs.perform(brain, kit, counter_shot, 2)
    else:
        inputs.hold(brain, inputs.CROUCH_GUARD if arrival <= 6 else inputs.FORWARD, 1)
    return True


@compiled
def answer_jump(brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit) -> bool:
    if not is_airborne(seen):
        return False
    flight = frames_to_land(seen.y * PIXEL, seen.vy)
    landing = flight - brain.skill.reaction_frames
    # Where the jumper is by now, and where they will be at head height, just before landing.
    distance = abs(expected_x(brain, seen) - pixels(me.x))
    distance_to_come = abs(seen.x + pixels(seen.vx * (flight - 8)) - pixels(me.x))
    threatened = landing >= 0 and _can_still_strike(brain, seen, their_kit)
    reach = attacks.air_reach(their_kit) + kit.half_width + 6
    if brain.will_anti_air:
        special = attacks.special_for(brain, me, kit, Role.ANTI_AIR)
        trusted = special and confidence(brain, special) >= confidence(brain, Move.CROUCH_HP)
        # The stick's motion takes time, in which an early kick would arrive.
        exposed = threatened and distance < reach + pixels(abs(seen.vx) * 8)
        move = special if trusted and landing >= 14 and not exposed else Move.CROUCH_HP.value
        attack = kit.attacks[move]
        lead = landing - inputs.input_frames(attack, move) - attack.startup
        sure_reach = (attacks.reach_of(attack) + attack.box.far) // 2 + their_kit.half_width
        if 4 <= lead <= 11 and distance_to_come <= sure_reach and has_faith(brain, move):
            inputs.perform(brain, kit, move, 1)
            return True
        if landing > 5 and not (threatened and distance < reach):
            inputs.hold(brain, inputs.FORWARD if distance_to_come > sure_reach else 0, 1)
            return True
        if not threatened:
            return punish(brain, me, kit, seen, their_kit, distance_to_come)
    if brain.will_guard and threatened and min(distance, distance_to_come) < reach:
        # Under a jumper there is no telling which way is back.
        overhead = distance < _UNDERFOOT and landing > 12
        inputs.hold(brain, DOWN if overhead else inputs.BACK, 1)
        return True
    return False


@compiled
def _can_still_strike(brain: Brain, seen: Sighting, their_kit: Kit) -> bool:
    """A jump has one attack in it, and some opponents never use theirs."""
    if is_jump_attack(seen.move):
        attack = their_kit.attacks[seen.move]
        return seen.frame + brain.skill.reaction_frames <= attack.startup + attack.active + 2
    return seen.busy == 0 and brain.quiet_jumps < HARMLESS_JUMPS


@compiled
def answer_attack(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> bool:
    if not is_attack(seen.move) or is_jump_attack(seen.move):
        return False
    attack = their_kit.attacks[seen.move]
    since = brain.skill.reaction_frames - 1
    recovery_frames = attack.recovery + attack.heavier_recovery
    if seen.busy - since > recovery_frames:
        threatened = distance - kit.half_width < attack.reach + 12
        if brain.will_guard and threatened and attack.guard != Guard.GRAB:
            inputs.hold(brain, inputs.guard_against(attack), 1)
            return True
        return False
    if not brain.will_punish:
        return False
    if seen.frame + since + 8 < attack.leap.last:  # let them come down first
        inputs.hold(brain, inputs.FORWARD if distance > 56 else 0, 1)
        return True
    return punish(brain, me, kit, seen, their_kit, distance)


@compiled
def punish(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> bool:
    """Hits an opponent who cannot act, after walking up to them if there is time."""
    time = busy_for(brain, seen)
    if time < 3:
        return False
    gap = distance - their_kit.half_width
    height = their_kit.crouch_height if is_crouched(seen.move, their_kit) else their_kit.height
    walk = (gap - kit.attacks[Move.STAND_MP.value].box.far + 8) * PIXEL // kit.walk_forward
    if 0 < walk < time - 10:
        inputs.hold(brain, inputs.FORWARD, 1)
        return True
    return attacks.strike_hardest(brain, me, kit, gap, height, time)
