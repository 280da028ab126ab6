"""The stream of frames, which is the same live and in review. Frames count from 0."""

import hashlib
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import Picture, Sound
from kumite.engine.rows import Row, Rows, as_table


class SeatStatus(NamedTuple):
    """Who holds a seat at one frame, and how its agent is keeping up."""

    person: bool = False
    decisions: int = 0  # answered so far
    decision_us: int = 0  # microseconds that the newest one took, to two digits
    misses: int = 0  # decisions so far that came too late for their frame


Seats: TypeAlias = tuple[SeatStatus, SeatStatus]


class ConsoleLine(NamedTuple):
    frame: int
    seat: int | None  # None for a line about the match itself
    kind: Literal["stdout", "stderr", "error"]
    text: str


class Report(NamedTuple):
    """What an agent chose to tell about one decision."""

    frame: int
    seat: int
    probabilities: tuple[tuple[float, ...], ...] = ()  # one tuple for each part of the action
    value: float | None = None
    text: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    index: int
    row: Row
    seats: Seats
    picture: Picture | None = None
    sound: Sound | None = None


class Stretch(NamedTuple):
    """Consecutive frames over which the seats' status does not change."""

    start: int
    rows: Rows
    seats: Seats = (SeatStatus(), SeatStatus())


class Checksum:
    """A hash of pads and states that does not depend on how the rows were cut up."""

    def __init__(self) -> None:
        self._digest = hashlib.sha256()

    def add(self, rows: Rows) -> None:
        self._digest.update(as_table(rows).data)

    def __str__(self) -> str:
        return self._digest.hexdigest()[:32]


def checksum_of(rows: Rows) -> str:
    checksum = Checksum()
    checksum.add(rows)
    return str(checksum)


def runs(marks: NDArray[np.bool_]) -> list[range]:
    """Returns the stretches of frames that are marked."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]
