"""Turns the CPU's intentions into pads. Plans are written for a fighter who faces right."""

from kumite.engine.pad import DOWN, FIRST_BUTTON_BIT, LEFT, RIGHT, UP
from kumite.games.dojo.names import FIRST_SPECIAL, Move
from kumite.games.dojo.sim.controls import LIGHT_PAIR
from kumite.games.dojo.sim.state import Brain
from kumite.games.dojo.sim.tables import Attack, Guard, Kit, Motion
from kumite.system.compiled import compiled

FORWARD = RIGHT
BACK = LEFT
CROUCH_GUARD = DOWN | BACK
_STICK_FRAMES = 2  # for each direction of a motion


@compiled
def drop_plan(brain: Brain) -> None:
    brain.plan_length = brain.plan_step = 0
    brain.committed = brain.dashing = False


@compiled
def has_plan(brain: Brain) -> bool:
    return brain.plan_step < brain.plan_length


@compiled
def then_hold(brain: Brain, pad: int, frames: int) -> None:
    brain.plan_pads[brain.plan_length] = pad
    brain.plan_frames[brain.plan_length] = frames
    brain.plan_length += 1


@compiled
def hold(brain: Brain, pad: int, frames: int) -> None:
    drop_plan(brain)
    then_hold(brain, pad, frames)


@compiled
def next_pad(brain: Brain) -> int:
    if not has_plan(brain):
        return 0
    index = brain.plan_step
    brain.plan_frames[index] -= 1
    if brain.plan_frames[index] <= 0:
        brain.plan_step += 1
    return brain.plan_pads[index]


@compiled
def guard_against(attack: Attack) -> int:
    return BACK if attack.guard == Guard.HIGH else CROUCH_GUARD


@compiled
def input_frames(attack: Attack, move: int) -> int:
    """How long the stick takes before the button is pressed."""
    if move < FIRST_SPECIAL:
        return 0
    return _STICK_FRAMES * (5 if attack.motion == Motion.QCF2 else 2)


@compiled
def perform(brain: Brain, kit: Kit, move: int, strength: int) -> None:
    drop_plan(brain)
    brain.committed = True
    brain.follow_up = 0
    if move >= FIRST_SPECIAL:
        attack = kit.attacks[move]
        button = 1 << (strength + (3 if attack.kick else 0))
        then_hold(brain, _then_motion(brain, attack.motion) | button << FIRST_BUTTON_BIT, 1)
    elif move >= Move.THROW:
        then_hold(brain, LIGHT_PAIR << (move - Move.THROW) << FIRST_BUTTON_BIT, 1)
    else:
        stick = DOWN if kit.attacks[move].crouched else 0
        then_hold(brain, stick | 1 << ((move - Move.STAND_LP) % 6 + FIRST_BUTTON_BIT), 1)
    then_hold(brain, 0, 1)


@compiled
def _then_motion(brain: Brain, motion: int) -> int:
    """Adds all of a motion but its last direction, which it returns."""
    if motion == Motion.DP:
        then_hold(brain, FORWARD, _STICK_FRAMES)
        then_hold(brain, DOWN, _STICK_FRAMES)
        return DOWN | FORWARD
    way = BACK if motion == Motion.QCB else FORWARD
    if motion == Motion.QCF2:
        then_hold(brain, DOWN, _STICK_FRAMES)
        then_hold(brain, DOWN | way, _STICK_FRAMES)
        then_hold(brain, way, _STICK_FRAMES)
    then_hold(brain, DOWN, _STICK_FRAMES)
    then_hold(brain, DOWN | way, _STICK_FRAMES)
    return way


@compiled
def jump_in(brain: Brain) -> None:
    hold(brain, UP | FORWARD, 7)
    brain.committed = True


@compiled
def dash(brain: Brain) -> None:
    hold(brain, 0, 8)
    then_hold(brain, FORWARD, 2)
    then_hold(brain, 0, 2)
    then_hold(brain, FORWARD, 2)
    brain.dashing = True
