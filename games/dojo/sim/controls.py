"""Reads a pad: button presses, motions and dashes, each kept for a few frames until usable.

The windows suit an agent that acts every 6 frames, even one that cannot press a direction and
a button in the same action.
"""

from kumite.engine.pad import DOWN, FIRST_BUTTON_BIT, LEFT, RIGHT, UP
from kumite.games.dojo.names import SUPER_BAR
from kumite.games.dojo.sim.state import Fighter, InputBuffer
from kumite.games.dojo.sim.tables import Kit, Motion, Role
from kumite.system.compiled import compiled, inlined

LIGHT_PAIR = 0b001001
MEDIUM_PAIR = 0b010010
HEAVY_PAIR = 0b100100
PUNCHES = 0b000111
KICKS = 0b111000

BUFFER_FRAMES = 6
PAIR_FRAMES = 2  # by which the second button of a pair may be late
# A held button presses itself again, so a bot that keeps returning one attack keeps attacking.
REPEAT_FRAMES = 18

_PAD_BITS = (1 << (FIRST_BUTTON_BIT + 6)) - 1
_HISTORY = (1 << 48) - 1
_MOTION_WINDOW = (1 << 17) - 1
_SUPER_WINDOW = (1 << 37) - 1
_DASH_GAP = (1 << 9) - 1
_WALKING = 1 << 17  # a direction held this long ago was no tap


@compiled
def clear_controls(controls: InputBuffer) -> None:
    controls.pad = controls.held_frames = controls.dash = 0
    use_press(controls)
    forget_motions(controls)


@compiled
def use_press(controls: InputBuffer) -> None:
    controls.buttons = controls.special = 0


@compiled
def forget_motions(controls: InputBuffer) -> None:
    controls.downs = controls.lefts = controls.rights = 0


@compiled
def sideways(fighter: Fighter) -> int:
    """1 when the stick is held toward the opponent, -1 when away, otherwise 0."""
    pad = fighter.controls.pad
    return fighter.toward * ((1 if pad & RIGHT else 0) - (1 if pad & LEFT else 0))


@compiled
def holds(fighter: Fighter, direction: int) -> bool:
    return fighter.controls.pad & direction != 0


@compiled
def strongest(buttons: int) -> int:
    """0 for a light button, 1 for a medium one and 2 for a heavy one."""
    return 2 if buttons & HEAVY_PAIR else 1 if buttons & MEDIUM_PAIR else 0


@inlined
def read_pad(fighter: Fighter, kit: Kit, pad: int, frozen: bool) -> None:
    """Presses do not age while the fighter is `frozen`, which is what makes cancels easy."""
    controls = fighter.controls
    pad &= _PAD_BITS
    if pad & LEFT and pad & RIGHT:
        pad &= ~(LEFT | RIGHT)
    if pad & UP and pad & DOWN:
        pad &= ~(UP | DOWN)
    fresh = pad & ~controls.pad
    dashes = completes_dash(controls, pad)
    controls.pad = pad
    controls.downs = (controls.downs << 1 | (1 if pad & DOWN else 0)) & _HISTORY
    controls.lefts = (controls.lefts << 1 | (1 if pad & LEFT else 0)) & _HISTORY
    controls.rights = (controls.rights << 1 | (1 if pad & RIGHT else 0)) & _HISTORY
    if not frozen:
        _age_presses(controls)
    if dashes:
        controls.dash, controls.dash_age = sideways(fighter), 0
    held = pad >> FIRST_BUTTON_BIT
    pressed = fresh >> FIRST_BUTTON_BIT
    controls.held_frames = controls.held_frames + 1 if held and not pressed else 0
    if pressed or controls.held_frames == REPEAT_FRAMES:
        _read_press(fighter, kit, pressed if pressed else held, held)


@compiled
def _age_presses(controls: InputBuffer) -> None:
    controls.buttons_age = min(controls.buttons_age + 1, BUFFER_FRAMES + 1)
    if controls.buttons_age > BUFFER_FRAMES:
        use_press(controls)
    controls.dash_age = min(controls.dash_age + 1, BUFFER_FRAMES + 1)
    if controls.dash_age > BUFFER_FRAMES:
        controls.dash = 0


@compiled
def completes_dash(controls: InputBuffer, pad: int) -> bool:
    """Whether `pad`, coming next, would be the second tap of a dash."""
    fresh = pad & ~controls.pad & (LEFT | RIGHT)
    if not fresh or pad & DOWN or controls.downs & _DASH_GAP:
        return False
    taps = controls.rights if fresh == RIGHT else controls.lefts
    return taps & _DASH_GAP != 0 and not taps & _WALKING


@compiled
def _read_press(fighter: Fighter, kit: Kit, pressed: int, held: int) -> None:
    controls = fighter.controls
    partners = (pressed << 3 | pressed >> 3) & held
    controls.buttons = pressed | (partners if controls.buttons_age <= PAIR_FRAMES else 0)
    controls.buttons_age = controls.held_frames = 0
    controls.special = _completed_special(fighter, kit, controls.buttons)


@compiled
def _completed_special(fighter: Fighter, kit: Kit, buttons: int) -> int:
    """Of the specials that the stick has drawn, a super wins, then the one finished last."""
    best_move, best_end = 0, _HISTORY
    for slot in range(kit.special_count):
        move = kit.specials[slot]
        attack = kit.attacks[move]
        if not buttons & (KICKS if attack.kick else PUNCHES):
            continue
        end = _motion_end(fighter, attack.motion)
        if end and attack.role == Role.SUPER:
            if fighter.meter >= SUPER_BAR:
                return move
        elif 0 < end < best_end:
            best_move, best_end = move, end
    return best_move


@compiled
def _motion_end(fighter: Fighter, motion: int) -> int:
    """The history bit of the frame on which the motion was finished, or 0 if it was not."""
    controls = fighter.controls
    window = _SUPER_WINDOW if motion == Motion.QCF2 else _MOTION_WINDOW
    rightward = (fighter.toward > 0) != (motion == Motion.QCB)
    ahead = (controls.rights if rightward else controls.lefts) & window
    down = controls.downs & ~ahead & window
    diagonal = controls.downs & ahead
    level = ahead & ~controls.downs
    if motion == Motion.DP:
        end = diagonal & -diagonal
        return end if _before(level, _before(down, end)) else 0
    end = level & -level
    start = _before(down, _before(diagonal, end))
    if motion == Motion.QCF2:
        start = _before(down, _before(diagonal, _before(level, start)))
    return end if start else 0


@compiled
def _before(frames: int, frame: int) -> int:
    """The bit of the newest of `frames` that is older than `frame`; 0 if either is missing."""
    older = frames & -(frame << 1)
    return older & -older
