"""What the CPU does when nothing calls for an answer."""

from kumite.engine.pad import UP
from kumite.games.dojo.cpu import attacks, inputs
from kumite.games.dojo.cpu.perception import busy_for, expects_habit, will_risk, with_habit
from kumite.games.dojo.cpu.reflexes import HARMLESS_JUMPS
from kumite.games.dojo.names import Move
from kumite.games.dojo.sim.fighter import is_attack, is_blocking, is_crouched
from kumite.games.dojo.sim.numbers import chance, roll
from kumite.games.dojo.sim.state import Brain, Fighter, Sighting
from kumite.games.dojo.sim.tables import PIXEL, Guard, Immunity, Kit, Role
from kumite.system.compiled import compiled

_PATIENCE = 4  # ideas for which it puts up with an opponent who only guards
_JUMP_FRAMES = 34  # until a jump-in strikes
_HEAD_HEIGHT = 95
_ANTI_AIR_RANGE = 104


@compiled
def make_plan(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> None:
    error = brain.skill.misjudgement
    guarding = seen.move == Move.CROUCH or is_blocking(seen.move)
    brain.patience = brain.patience + 1 if guarding else max(brain.patience - 1, 0)
    expects_jump = brain.habit == Move.JUMP_FORWARD
    if expects_jump and brain.quiet_jumps < HARMLESS_JUMPS and expects_habit(brain):
        _await_jump(brain, distance)
    elif Move.FALLING <= seen.move <= Move.WAKE_UP and busy_for(brain, seen) > 6:
        _close_in(brain, me, kit, distance)
    elif brain.patience > _PATIENCE and chance(brain.dice, brain.skill.adaptation):
        _open_guard(brain, me, kit, distance - their_kit.half_width)
    elif not expects_jump and expects_habit(brain):
        _counter_habit(brain, me, kit, seen, their_kit, distance)
    elif chance(brain.dice, brain.skill.hesitation_frames * 3 // 2):
        inputs.hold(brain, 0, 4 + roll(brain.dice, brain.skill.hesitation_frames))
    else:
        distance += roll(brain.dice, 2 * error + 1) - error
        _play_neutral(brain, me, kit, seen, their_kit, distance)


@compiled
def _close_in(brain: Brain, me: Fighter, kit: Kit, distance: int) -> None:
    """Uses the opponent's time on the floor to get to the range that the character likes."""
    if distance > kit.favourite_range:
        inputs.hold(brain, inputs.FORWARD, 4)
    else:
        inputs.hold(brain, inputs.BACK if distance < kit.favourite_range - 20 else 0, 4)


@compiled
def _open_guard(brain: Brain, me: Fighter, kit: Kit, gap: int) -> None:
    grab = attacks.special_for(brain, me, kit, Role.GRAB)
    grab = grab if grab else Move.THROW.value
    overhead = attacks.special_for(brain, me, kit, Role.OVERHEAD)
    overhead = overhead if overhead else Move.OVERHEAD.value
    if gap < kit.attacks[grab].reach:
        inputs.perform(brain, kit, grab, 2)
    elif gap < kit.attacks[overhead].reach and chance(brain.dice, 12):
        inputs.perform(brain, kit, overhead, 2)
    else:
        inputs.hold(brain, inputs.FORWARD, 3)
        brain.patience += 1


@compiled
def _await_jump(brain: Brain, distance: int) -> None:
    """Stays free to anti-air, near enough to be jumped at but not to be hit on the way up."""
    inputs.hold(brain, inputs.FORWARD if distance > _ANTI_AIR_RANGE else inputs.BACK, 6)


@compiled
def _counter_habit(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> None:
    """Plays as if the opponent will use their favourite move as soon as they can."""
    habit = their_kit.attacks[brain.habit]
    gap, their_gap = distance - their_kit.half_width, distance - kit.half_width
    height = their_kit.crouch_height if habit.crouched else their_kit.height
    impact = attacks.frames_to_hit(habit, Move.IDLE, their_gap)
    # An opponent who was free when last seen may have begun it already.
    safe_frames = max(busy_for(brain, seen), 1 - brain.skill.reaction_frames) + impact - 1
    threatened = their_gap < attacks.reach_of(habit) + 8
    if habit.immune.last and habit.immune_to == Immunity.ALL:
        safe_frames = min(safe_frames, busy_for(brain, seen))
    if is_attack(seen.move) and attacks.strike_hardest(brain, me, kit, gap, height, safe_frames):
        return
    stops_jumps = habit.box.top > _HEAD_HEIGHT or habit.shot_rise > 0
    stops_jumps |= with_habit(brain, 0, Move.JUMP_FORWARD) > 0
    if not stops_jumps and _in_jump_range(kit, gap) and will_risk(brain, Move.JUMP_FORWARD, 30):
        inputs.jump_in(brain)
    elif not threatened:
        _press_on(brain, me, kit, gap, height)
    elif safe_frames > 2:
        inputs.hold(brain, inputs.FORWARD, 2)
    elif habit.guard == Guard.GRAB:
        if their_gap < habit.reach or not attacks.poke(brain, me, kit, gap, height):
            inputs.hold(brain, UP if their_gap < habit.reach else inputs.BACK, 5)
    elif chance(brain.dice, 10):  # guarding alone wins nothing
        _press_on(brain, me, kit, gap, height)
    else:
        inputs.hold(brain, inputs.guard_against(habit), 4)


@compiled
def _press_on(brain: Brain, me: Fighter, kit: Kit, gap: int, height: int) -> None:
    if not (_try_special(brain, me, kit, gap) or attacks.poke(brain, me, kit, gap, height)):
        inputs.hold(brain, inputs.FORWARD, 2)


@compiled
def _in_jump_range(kit: Kit, gap: int) -> bool:
    landing_gap = gap - kit.jump_forward * _JUMP_FRAMES // PIXEL
    return -30 < landing_gap < kit.attacks[Move.JUMP_HK.value].box.far - 12


@compiled
def _play_neutral(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> None:
    dice = brain.dice
    gap = distance - their_kit.half_width
    height = their_kit.crouch_height if is_crouched(seen.move, their_kit) else their_kit.height
    their_reach = their_kit.attacks[Move.CROUCH_HK.value].reach + kit.half_width
    if distance < their_reach + 8 and chance(dice, brain.skill.caution):
        inputs.hold(brain, inputs.CROUCH_GUARD, 6 + roll(dice, 10))
    elif _try_special(brain, me, kit, gap):
        pass
    elif gap < kit.attacks[Move.THROW.value].reach and chance(dice, 25):
        inputs.perform(brain, kit, Move.THROW, 0)
    elif gap < kit.attacks[Move.OVERHEAD.value].reach and chance(dice, 5):
        inputs.perform(brain, kit, Move.OVERHEAD + roll(dice, 2), 0)
    elif not (chance(dice, 70) and attacks.poke(brain, me, kit, gap + 2, height)):
        _move_about(brain, kit, distance, gap)


@compiled
def _try_special(brain: Brain, me: Fighter, kit: Kit, gap: int) -> bool:
    move = kit.specials[roll(brain.dice, kit.special_count)]
    attack = kit.attacks[move]
    if not attacks.is_usable(me, attack) or gap >= attacks.reach_of(attack):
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
    if not will_risk(brain, move, percent):
        return False
    far = gap > attack.box.far + 30 and not attack.shoots
    inputs.perform(brain, kit, move, 2 if far else roll(brain.dice, 3))
    return True


@compiled
def _move_about(brain: Brain, kit: Kit, distance: int, gap: int) -> None:
    dice = brain.dice
    if _in_jump_range(kit, gap) and will_risk(brain, Move.JUMP_FORWARD, 12 - brain.level):
        inputs.jump_in(brain)
    elif distance > kit.favourite_range + kit.dash_distance and chance(dice, 15):
        inputs.dash(brain)
    elif chance(dice, 85 if distance > kit.favourite_range else 35):
        inputs.hold(brain, inputs.FORWARD, 4 + roll(dice, 8))
    else:
        inputs.hold(brain, inputs.BACK, 4 + roll(dice, 8))
