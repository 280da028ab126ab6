"""What a person saw happen in a fight, and when."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.errors import UsageError
from kumite.games.emulated.mapping.trace import Trace

# People mark a hit after they have seen it, and now and then a moment before it lands.
_SECONDS_LATE, _SECONDS_EARLY = 2.0, 0.4


class MarkKind(StrEnum):
    BEGAN = "Round began"
    P1_HIT = "P1 was hit"
    P2_HIT = "P2 was hit"
    ENDED = "Round ended"


HITS = (MarkKind.P1_HIT, MarkKind.P2_HIT)


class Mark(NamedTuple):
    seconds: float
    event: MarkKind


def check_marks(marks: Iterable[Mark]) -> None:
    events = [mark.event for mark in marks]
    for seat, hit in enumerate(HITS):
        if hit not in events:
            raise UsageError(
                f"No hit on P{seat + 1} is marked. Mark at least one on each player, and better "
                "three or more."
            )


def steps_in_rounds(trace: Trace, marks: Iterable[Mark]) -> NDArray[np.bool_]:
    """Marks the steps from each round's beginning to its end. The trace starts in a round."""
    starts = trace.seconds[:-1]
    inside = np.ones(len(trace), bool)
    for seconds, event in sorted(marks):
        if event not in HITS:
            inside[starts >= seconds] = event is MarkKind.BEGAN
    return inside


def steps_near(trace: Trace, marks: Iterable[Mark], event: MarkKind) -> NDArray[np.bool_]:
    """Returns a row for each mark of this event, with the steps in which it may have happened."""
    times = np.array([mark.seconds for mark in marks if mark.event is event])[:, None]
    seconds = trace.seconds
    is_near = (seconds[1:] > times - _SECONDS_LATE) & (seconds[:-1] < times + _SECONDS_EARLY)
    return np.asarray(is_near)


def parse_marks(rounds: Iterable[str], p1_hits: str, p2_hits: str) -> list[Mark]:
    """Reads rounds such as `3-45.5`, and lists of seconds such as `7,9.5`."""
    marks = []
    for text in rounds:
        times = _seconds(text, "-")
        if len(times) != 2 or times[0] >= times[1]:
            raise UsageError(f"{text!r} is no round. Give its first and last second, as in 3-45.")
        marks += [Mark(times[0], MarkKind.BEGAN), Mark(times[1], MarkKind.ENDED)]
    for text, event in zip((p1_hits, p2_hits), HITS, strict=True):
        marks += [Mark(seconds, event) for seconds in _seconds(text, ",")]
    return sorted(marks)


def _seconds(text: str, separator: str) -> list[float]:
    parts = [part.strip() for part in text.split(separator)] if text else []
    for part in parts:
        if not part.replace(".", "", 1).isdecimal():
            raise UsageError(f"{part!r} in {text!r} is no time. Give seconds, such as 12.5.")
    return [float(part) for part in parts]
