"""What the CPU does when nothing calls for an answer."""

from kumite.engine.compiled import compiled
from kumite.engine.dojo.cpu import arsenal, hands, skill
from kumite.engine.dojo.cpu.senses import busy_for, expects_habit, with_habit
from kumite.engine.dojo.names import Move
from kumite.engine.dojo.sim.fighter import is_blocking, is_crouched
from kumite.engine.dojo.sim.numbers import chance, roll
from kumite.engine.dojo.sim.state import Brain, Fighter, Sighting
from kumite.engine.dojo.sim.tables import PIXEL, Guard, Kit, Role
from kumite.engine.pad import UP

_PATIENCE = 4  # ideas for which it puts up with an opponent who only guards
_JUMP_FRAMES = 38


@compiled
def make_plan(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> None:
    level = brain.level
    error = skill.MISJUDGEMENT[level]
    guarding = seen.move == Move.CROUCH or is_blocking(seen.move)
    brain.patience = brain.patience + 1 if guarding else max(brain.patience - 1, 0)
    if Move.FALLING <= seen.move <= Move.WAKE_UP and busy_for(brain, seen) > 6:
        _close_in(brain, me, kit, distance)
    elif brain.patience > _PATIENCE and chance(brain.dice, skill.ADAPTATION[level]):
        _open_guard(brain, me, kit, distance - their_kit.half_width)
    elif expects_habit(brain) and _counter_habit(brain, me, kit, their_kit, distance):
        pass
    elif chance(brain.dice, skill.HESITATION_FRAMES[level] * 3 // 2):
        hands.hold(brain, 0, 4 + roll(brain.dice, skill.HESITATION_FRAMES[level]))
    else:
        distance += roll(brain.dice, 2 * error + 1) - error
        _play_neutral(brain, me, kit, seen, their_kit, distance)


@compiled
def _close_in(brain: Brain, me: Fighter, kit: Kit, distance: int) -> None:
    """Uses the opponent's time on the floor to get to the range that the character likes."""
    if distance > kit.favourite_range:
        hands.hold(brain, hands.FORWARD, 4)
    else:
        hands.hold(brain, hands.BACK if distance < kit.favourite_range - 20 else 0, 4)


@compiled
def _open_guard(brain: Brain, me: Fighter, kit: Kit, gap: int) -> None:
    grab = arsenal.special_for(brain, me, kit, Role.GRAB)
    grab = grab if grab else Move.THROW.value
    overhead = arsenal.special_for(brain, me, kit, Role.OVERHEAD)
    overhead = overhead if overhead else Move.OVERHEAD.value
    if gap < kit.attacks[grab].reach:
        hands.perform(brain, kit, grab, 2)
    elif gap < kit.attacks[overhead].reach and chance(brain.dice, 12):
        hands.perform(brain, kit, overhead, 2)
    else:
        hands.hold(brain, hands.FORWARD, 3)
        brain.patience += 1


@compiled
def _counter_habit(brain: Brain, me: Fighter, kit: Kit, their_kit: Kit, distance: int) -> bool:
    """Plays against the move that the opponent keeps using."""
    habit = their_kit.attacks[brain.habit]
    their_gap = distance - kit.half_width - arsenal.reach_of(habit)
    gap = distance - their_kit.half_width
    height = their_kit.crouch_height if habit.crouched else their_kit.height
    if habit.shoots and not habit.shot_rise:
        if gap < 70:
            return arsenal.poke(brain, me, kit, gap, height)
        hands.hold(brain, hands.FORWARD, 4)
    elif their_gap > 10:
        # Out of its reach, a limb that it leaves out is still in ours.
        limb_gap = distance - habit.exposed if habit.guard != Guard.GRAB else gap
        if not arsenal.poke(brain, me, kit, min(gap, limb_gap + 10), height):
            hands.hold(brain, hands.FORWARD, 3)
    elif habit.guard == Guard.GRAB:
        if their_gap > -2:
            return arsenal.poke(brain, me, kit, gap, height)
        hands.hold(brain, UP, 5)
    elif habit.recovery + habit.active - habit.block_stun < 6 and chance(brain.dice, 35):
        hands.hold(brain, hands.BACK, 8)  # too safe to punish, so leave its range
    else:
        hands.hold(brain, hands.guard_against(habit), 6)
    return True


@compiled
def _play_neutral(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> None:
    dice = brain.dice
    gap = distance - their_kit.half_width
    height = their_kit.crouch_height if is_crouched(seen.move, their_kit) else their_kit.height
    their_reach = their_kit.attacks[Move.CROUCH_HK.value].reach + kit.half_width
    if distance < their_reach + 8 and chance(dice, skill.CAUTION[brain.level] // 2):
        hands.hold(brain, hands.CROUCH_GUARD, 6 + roll(dice, 10))
    elif _try_special(brain, me, kit, gap):
        pass
    elif gap < kit.attacks[Move.THROW.value].reach and chance(dice, 25):
        hands.perform(brain, kit, Move.THROW, 0)
    elif gap < kit.attacks[Move.OVERHEAD.value].reach and chance(dice, 5):
        hands.perform(brain, kit, Move.OVERHEAD + roll(dice, 2), 0)
    elif not (chance(dice, 70) and arsenal.poke(brain, me, kit, gap + 2, height)):
        _move_about(brain, kit, distance)


@compiled
def _try_special(brain: Brain, me: Fighter, kit: Kit, gap: int) -> bool:
    move = kit.specials[roll(brain.dice, kit.special_count)]
    attack = kit.attacks[move]
    if not arsenal.is_usable(me, attack) or gap >= arsenal.reach_of(attack):
        return False
    if attack.guard == Guard.GRAB:
        percent = 90
    elif attack.role == Role.SHOT:
        wary = with_habit(brain, 0, Move.JUMP_FORWARD)
        percent = (80 if gap > 110 else 25 if gap > 70 else 0) * (100 - wary) // 100
    elif attack.role == Role.OVERHEAD or attack.role == Role.ADVANCE:
        percent = 22 if gap > attack.box.far else 5
    else:
        percent = 24 - 3 * brain.level  # a raw reversal or super is a beginner's gamble
    if not chance(brain.dice, percent):
        return False
    far = gap > attack.box.far + 30 and not attack.shoots
    hands.perform(brain, kit, move, 2 if far else roll(brain.dice, 3))
    return True


@compiled
def _move_about(brain: Brain, kit: Kit, distance: int) -> None:
    dice = brain.dice
    jump_reach = kit.jump_forward * _JUMP_FRAMES // PIXEL
    if jump_reach - 10 < distance < jump_reach + 36 and chance(dice, 12 - brain.level):
        hands.hold(brain, hands.JUMP_IN, 5)
    elif distance > kit.favourite_range + kit.dash_distance and chance(dice, 15):
        hands.dash(brain, hands.FORWARD)
    elif chance(dice, 85 if distance > kit.favourite_range else 35):
        hands.hold(brain, hands.FORWARD, 4 + roll(dice, 8))
    else:
        hands.hold(brain, hands.BACK, 4 + roll(dice, 8))
