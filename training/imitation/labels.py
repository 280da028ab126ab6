"""One pad for each step, from pads that change on any frame.

The pad of a step's first frame loses most short presses, and every quick motion.
`benchmarks/imitation_labels.py` measures this rule against the simple ones.
"""

from collections import Counter
from collections.abc import Container, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

from kumite.engine.pad import STICK

_CHORD_FRAMES = 2  # by which the second button of a chord may be late
_MOTION_FRAMES = 5  # a direction that is held for longer is no passing part of a motion
_TAP_FRAMES = 8  # the longest first tap of a double tap, and the longest gap

_Presses: TypeAlias = dict[int, tuple[int, int]]  # by step: a press's frame, and its buttons


class _Direction(NamedTuple):
    stick: int
    start: int
    stop: int

    @property
    def frames(self) -> int:
        return self.stop - self.start


def step_pads(pads: Sequence[int], period: int, chords: Container[int]) -> list[int]:
    """The last step may be short. `chords` are the sets of buttons that an action can hold.

    Pads that change only from one step to the next come back as they are.
    """
    steps = [pads[start : start + period] for start in range(0, len(pads), period)]
    sticks = [Counter(pad & STICK for pad in step).most_common(1)[0][0] for step in steps]
    buttons = [_held_throughout(step) for step in steps]
    presses = _presses(pads, period, chords)
    directions = _directions(pads)
    for step, (frame, pressed) in presses.items():
        sticks[step], buttons[step] = pads[frame] & STICK, pressed
    _keep_taps(sticks, presses, directions, period)
    _spread_motions(sticks, presses, directions, period)
    return [stick | held for stick, held in zip(sticks, buttons, strict=True)]


def _held_throughout(step: Sequence[int]) -> int:
    held = ~STICK
    for pad in step:
        held &= pad
    return held


def _presses(pads: Sequence[int], period: int, chords: Container[int]) -> _Presses:
    """A step's second press waits for the next step."""
    presses: _Presses = {}
    taken_to = 0
    for frame, (before, pad) in enumerate(zip([0, *pads], pads, strict=False)):
        fresh = pad & ~before & ~STICK
        if not fresh or frame < taken_to:
            continue
        step, held = frame // period, pad & ~STICK
        lowest_button = fresh & -fresh
        pressed = next(each for each in (held, fresh, lowest_button, 0) if each in chords)
        # With short steps, the next action of an agent must not be taken for a late button.
        for late in range(frame + 1, min(frame + _CHORD_FRAMES + 1, len(pads))):
            joined = pads[late] & ~STICK
            starts_a_step = late % period == 0 and frame % period == 0
            if joined > pressed == joined & pressed and joined in chords and not starts_a_step:
                pressed, taken_to = joined, late + 1
        if step in presses:
            step += 1
        if pressed and step * period < len(pads):
            presses.setdefault(step, (frame, pressed))
    return presses


def _directions(pads: Sequence[int]) -> list[_Direction]:
    directions, start = [], 0
    for stick, frames in groupby(pad & STICK for pad in pads):
        stop = start + sum(1 for _ in frames)
        directions.append(_Direction(stick, start, stop))
        start = stop
    return directions


def _keep_taps(
    sticks: list[int], presses: _Presses, directions: list[_Direction], period: int
) -> None:
    for stick, start, stop in directions:
        first, last = start // period, (stop - 1) // period
        free = [at for at in (first, last) if not sticks[at] and at not in presses]
        if free and stick not in sticks[first : last + 1]:
            sticks[free[0]] = stick
    for tap, gap, again in zip(directions, directions[1:], directions[2:], strict=False):
        is_double = tap.stick == again.stick and not gap.stick
        if is_double and max(tap.frames, gap.frames) <= _TAP_FRAMES and gap.frames % period:
            at = again.start // period
            if period > gap.frames / 2 and at > 1 and not {at - 2, at - 1, at} & presses.keys():
                sticks[at - 2 : at + 1] = tap.stick, 0, tap.stick


def _spread_motions(
    sticks: list[int], presses: _Presses, directions: list[_Direction], period: int
) -> None:
    """Gives each direction that leads up to a press a step of its own, earlier if need be."""
    place_at = [place for place, each in enumerate(directions) for _ in range(each.frames)]
    for step, (frame, _) in presses.items():
        place, at = place_at[frame], step
        since = frame - directions[place].start
        while place and directions[place].stick and since <= _MOTION_FRAMES:
            place -= 1
            stick, start, stop = directions[place]
            at = min(at - 1, (stop - 1) // period)
            if not stick or at < 0 or at in presses:
                break
            sticks[at], since = stick, stop - start
