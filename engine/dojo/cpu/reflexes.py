"""The CPU's answers to what it sees coming. Each returns whether it took over the pad."""

from kumite.engine.compiled import compiled
from kumite.engine.dojo.cpu import arsenal, hands, skill
from kumite.engine.dojo.cpu.senses import busy_for, is_aloft, learn, with_habit
from kumite.engine.dojo.names import Move
from kumite.engine.dojo.sim.fighter import frames_to_land, is_attack, is_crouched, is_jump_attack
from kumite.engine.dojo.sim.numbers import chance, pixels, roll
from kumite.engine.dojo.sim.state import Brain, Fighter, Sighting
from kumite.engine.dojo.sim.tables import PIXEL, Guard, Kit, Role

_IGNORE, _BLOCK, _JUMP, _PASS_THROUGH, _SHOOT_DOWN = range(5)
_JUMP_ATTACK_REACH = 60


@compiled
def notice(brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit) -> None:
    """Settles once for each of the opponent's moves whether the CPU is up to answering it."""
    brain.noticed = seen.moves_begun
    move, level = seen.move, brain.level
    learn(brain, move)
    if is_jump_attack(move):
        return
    brain.will_guard = chance(brain.dice, with_habit(brain, skill.GUARD[level], move))
    brain.will_punish = chance(brain.dice, with_habit(brain, skill.PUNISH[level], move))
    brain.will_anti_air = chance(brain.dice, with_habit(brain, skill.ANTI_AIR[level], move))
    if is_attack(move):
        brain.patience = 0
        if their_kit.attacks[move].shoots:
            brain.shot_answer = _choose_shot_answer(brain, me, kit)


@compiled
def _choose_shot_answer(brain: Brain, me: Fighter, kit: Kit) -> int:
    if not brain.will_guard:
        return _IGNORE
    if not brain.will_punish:
        return _BLOCK
    choice = roll(brain.dice, 4)
    if choice == 0 and arsenal.special_for(brain, me, kit, Role.SHOT):
        return _SHOOT_DOWN
    return _PASS_THROUGH if choice <= 1 and arsenal.way_through_shots(kit) else _JUMP


@compiled
def answer_shot(brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit) -> bool:
    delay = skill.REACTION_FRAMES[brain.level]
    attack = their_kit.attacks[seen.shot_move if seen.shot_heading else seen.move]
    if not attack.shoots or brain.shot_answer == _IGNORE:
        return False
    if seen.shot_heading:
        gap, speed = (pixels(me.x) - seen.shot_x) * seen.shot_heading, seen.shot_speed + 0
        wait = 0
    elif seen.frame <= attack.startup:
        gap, speed = abs(pixels(me.x) - seen.x) - attack.shot_x, attack.shot_speed[2] + 0
        wait = attack.startup + 1 - seen.frame
    else:
        return False
    gap -= kit.half_width + attack.shot_box.far
    arrival = wait + gap * PIXEL // speed - delay
    passed = (gap + 2 * (kit.half_width + attack.shot_box.far)) * PIXEL < speed * (delay - wait)
    if passed or (attack.shot_rise and gap > 20):
        return False
    can_clear = attack.role != Role.SUPER
    if brain.shot_answer == _JUMP and can_clear and 9 <= arrival <= 22:
        hands.hold(brain, hands.JUMP_IN, 5)
        brain.committed = True
    elif brain.shot_answer == _PASS_THROUGH and can_clear and 10 <= arrival <= 15:
        hands.perform(brain, kit, arsenal.way_through_shots(kit), 2)
    elif brain.shot_answer == _SHOOT_DOWN and can_clear and arrival > 24 and not me.shot.heading:
        hands.perform(brain, kit, arsenal.special_for(brain, me, kit, Role.SHOT), 1)
    elif arrival <= 10:
        hands.hold(brain, hands.CROUCH_GUARD, 1)
    else:
        return False
    return True


@compiled
def answer_jump(brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit) -> bool:
    if not is_aloft(seen):
        return False
    flight = frames_to_land(seen.y * PIXEL, seen.vy)
    landing = flight - skill.REACTION_FRAMES[brain.level]
    # Measured where the jumper will be at head height, a few frames before they land.
    gap = abs(seen.x + pixels(seen.vx * (flight - 8)) - pixels(me.x)) - their_kit.half_width
    if landing < -2 or gap > _JUMP_ATTACK_REACH + kit.half_width:
        return False
    if brain.will_anti_air:
        special = arsenal.special_for(brain, me, kit, Role.ANTI_AIR)
        move = special if special and landing >= 14 else Move.CROUCH_HP.value
        attack = kit.attacks[move]
        lead = landing - hands.input_frames(attack, move) - attack.startup
        if gap < arsenal.reach_of(attack) and lead >= 4:
            if lead > 11:
                hands.hold(brain, 0, 1)
            else:
                hands.perform(brain, kit, move, 1)
            return True
    if brain.will_guard:
        hands.hold(brain, hands.BACK, 1)
    return brain.will_guard


@compiled
def answer_attack(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> bool:
    if not is_attack(seen.move) or is_jump_attack(seen.move):
        return False
    attack = their_kit.attacks[seen.move]
    since = skill.REACTION_FRAMES[brain.level] - 1
    recovery_frames = attack.recovery + attack.heavier_recovery
    spent = attack.shoots or seen.busy - since <= recovery_frames
    if not spent:
        threatened = distance - kit.half_width < attack.reach + 12
        if brain.will_guard and threatened and attack.guard != Guard.GRAB:
            hands.hold(brain, hands.guard_against(attack), 1)
            return True
        return False
    if not brain.will_punish:
        return False
    if seen.frame + since + 8 < attack.leap.last:  # let them come down first
        hands.hold(brain, hands.FORWARD if distance > 56 else 0, 1)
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
        hands.hold(brain, hands.FORWARD, 1)
        return True
    return arsenal.strike_hardest(brain, me, kit, gap, height, time)
