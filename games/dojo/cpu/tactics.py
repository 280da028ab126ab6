"""What the CPU does when nothing calls for an answer."""

from kumite.games.dojo.cpu import attacks, inputs
from kumite.games.dojo.cpu.perception import busy_for, is_wary, quiet_for, will_risk, with_habit
from kumite.games.dojo.cpu.reflexes import HARMLESS_JUMPS
from kumite.games.dojo.names import Move
from kumite.games.dojo.sim.fighter import is_blocking, is_crouched
from kumite.games.dojo.sim.numbers import chance, roll
from kumite.games.dojo.sim.state import Brain, Fighter, Sighting
from kumite.games.dojo.sim.tables import PIXEL, Guard, Immunity, Kit, Role
from kumite.system.compiled import compiled

_PATIENCE = 4  # ideas for which it puts up with an opponent who only guards
_JUMP_FRAMES = 34  # until a jump-in strikes
_QUICK_FRAMES = 9
_NEVER = 999
_STEP = 12  # that an opponent may have taken unseen
_ANTI_AIR_RANGE = 104


@compiled
def make_plan(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> None:
    error = brain.skill.misjudgement
    guarding = seen.move == Move.CROUCH or is_blocking(seen.move)
    brain.patience = brain.patience + 1 if guarding else max(brain.patience - 1, 0)
    if Move.FALLING <= seen.move <= Move.WAKE_UP and busy_for(brain, seen) > 6:
        _close_in(brain, me, kit, distance)
    elif is_wary(brain):
        _play_safe(brain, me, kit, seen, their_kit, distance)
    elif brain.patience > _PATIENCE and chance(brain.dice, brain.skill.adaptation):
        _open_guard(brain, me, kit, distance - their_kit.half_width)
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
def _play_safe(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> None:
    """Plays as if the opponent will use one of their recent attacks as soon as they can."""
    gap, their_gap = distance - their_kit.half_width, distance - kit.half_width
    impact, grabs, strikes = _threats(brain, their_kit, their_gap)
    jumps = brain.familiarity[Move.JUMP_FORWARD.value] > 20 and brain.quiet_jumps < HARMLESS_JUMPS
    if jumps:
        impact = min(impact, _JUMP_FRAMES * distance // (2 * _ANTI_AIR_RANGE) + _QUICK_FRAMES)
    safe_frames = quiet_for(brain, seen) + impact - 1 - brain.margin
    height = their_kit.crouch_height
    exposed = seen.busy or not brain.patience
    if exposed and attacks.strike_hardest(brain, me, kit, gap, height, min(safe_frames, 12)):
        return
    can_jump_in = _in_jump_range(kit, gap) or _in_jump_range(kit, gap - 2 * _STEP)
    if can_jump_in and not jumps and _is_worth_a_jump(brain, their_kit):
        inputs.jump_in(brain)
    elif not (grabs or strikes):
        if jumps:  # stays free to anti-air, near enough to be jumped at
            inputs.hold(brain, inputs.FORWARD if distance > _ANTI_AIR_RANGE else inputs.BACK, 3)
        else:
            _press_on(brain, me, kit, gap, height)
    elif safe_frames > _QUICK_FRAMES:
        _open_guard(brain, me, kit, gap)
    elif safe_frames > 2:
        inputs.hold(brain, inputs.FORWARD, 2)
    elif roll(brain.dice, grabs + strikes) < grabs:
        if not attacks.strike_hardest(brain, me, kit, gap, height, _QUICK_FRAMES):
            inputs.hold(brain, inputs.BACK, 3)
    elif chance(brain.dice, 3 + 20 * me.stun * me.stun // (me.stun_limit * me.stun_limit)):
        _break_out(brain, me, kit, gap, height)  # guarding alone wins nothing, and wears the guard
    else:
        inputs.hold(brain, inputs.CROUCH_GUARD, 3)


@compiled
def _threats(brain: Brain, their_kit: Kit, gap: int) -> tuple[int, int, int]:
    """Of the recent attacks that reach: the soonest impact, and how usual grabs and strikes are."""
    impact, grabs, strikes = _NEVER, 0, 0
    for move in brain.repertoire:
        attack, usual = their_kit.attacks[move], brain.familiarity[move]
        if usual and gap < attacks.reach_of(attack) + _STEP:
            is_immune = attack.immune.last > 0 and attack.immune_to == Immunity.ALL
            unbeatable = is_immune or attack.armour.last > 0
            frames = 1 if unbeatable else attacks.frames_to_hit(attack, Move.IDLE, gap)
            impact = min(impact, frames)
            grabs += usual if attack.guard == Guard.GRAB else 0
            strikes += 0 if attack.guard == Guard.GRAB else usual
    return impact, grabs, strikes


@compiled
def _is_worth_a_jump(brain: Brain, their_kit: Kit) -> bool:
    """A jump beats projectiles, unless the opponent has been stopping jumps as well."""
    percent = 0
    for move in brain.repertoire:
        attack = their_kit.attacks[move]
        if attack.role == Role.SHOT:
            percent += brain.familiarity[move] // 2
        elif attack.role == Role.ANTI_AIR or move == Move.CROUCH_HP:
            percent -= brain.familiarity[move]
    return will_risk(brain, Move.JUMP_FORWARD, max(percent, 0))


@compiled
def _break_out(brain: Brain, me: Fighter, kit: Kit, gap: int, height: int) -> None:
    """Armour goes through the attack that the CPU expects."""
    move = attacks.special_for(brain, me, kit, Role.ADVANCE)
    attack = kit.attacks[move]
    if attack.armour.last and gap < attack.reach and will_risk(brain, move, 80):
        inputs.perform(brain, kit, move, 2)
    else:
        _press_on(brain, me, kit, gap, height)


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
        jumps = with_habit(brain, 0, Move.JUMP_FORWARD)
        percent = (80 if gap > 110 else 25 if gap > 70 else 0) * (100 - jumps) // 100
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
