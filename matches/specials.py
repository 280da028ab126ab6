"""One-button specials: a spare button, with a direction, makes a special's motion for a person."""

from collections import deque

from kumite.engine import pad
from kumite.engine.rows import Phase, Row, Stance
from kumite.engine.spec import GameSpec
from kumite.engine.view.macros import macro_pads, most_specials

# What to hold for each of a character's specials, for a fighter who faces right.
HOLDS = (0, pad.RIGHT, pad.LEFT, pad.DOWN)

_MOST_BUTTONS = 8  # that a person can bind
_KEPT_FRAMES = 12  # for which an early press waits until the move can be made
_READY_FRAMES = 3
_REST_FRAMES = 40  # two motions in less time could be read as a super's
_STUNNED = (Stance.HIT_STUN, Stance.BLOCK_STUN)


def has_one_button_specials(spec: GameSpec) -> bool:
    knows_timing = spec.has("busy") and spec.has("stance")
    return knows_timing and most_specials(spec) > 0 and len(spec.buttons) < _MOST_BUTTONS


class OneButtonSpecials:
    """The game sees only the motion, so the replay needs nothing more to play again."""

    def __init__(self, spec: GameSpec, seat: int) -> None:
        self._seat, self._button = seat, pad.button(len(spec.buttons))
        self._motions = macro_pads(spec)
        self._to_play: deque[int] = deque()
        self._was_down = False
        self._special = self._kept = self._resting = 0

    def translate(self, held: int, row: Row) -> int:
        """Takes what the person holds for the frame after `row`, and returns what the game gets."""
        side, is_down = int(row["side"][self._seat]), bool(held & self._button)
        if is_down and not self._was_down:
            stick = (pad.mirrored(held) if side else held) & pad.STICK
            self._special = HOLDS.index(pad.DOWN if stick & pad.DOWN else stick & ~pad.UP)
            self._kept = _KEPT_FRAMES
        self._was_down = is_down
        if self._kept and not self._resting and self._can_begin(row):
            specials = self._motions[row["character"][self._seat], :, side]
            self._to_play = deque(filter(None, specials[self._special % len(specials)].tolist()))
            self._kept, self._resting = 0, _REST_FRAMES
        self._kept, self._resting = max(self._kept - 1, 0), max(self._resting - 1, 0)
        return self._to_play.popleft() if self._to_play else held

    def _can_begin(self, row: Row) -> bool:
        may_cancel = row["stance"][1 - self._seat] in _STUNNED
        is_ready = row["busy"][self._seat] <= _READY_FRAMES
        return bool(row["phase"] == Phase.FIGHT and (is_ready or may_cancel))
