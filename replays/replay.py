"""A stored match, unpacked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kumite.engine.rows import Rows
from kumite.engine.spec import Capability
from kumite.replays.frames import ConsoleLine, Report, Seats, SeatStatus, runs
from kumite.replays.record import MatchHeader, MatchRecord


class SeatSummary(NamedTuple):
    decisions: int = 0
    mean_ms: float = 0.0
    slowest_ms: float = 0.0
    misses: int = 0


@dataclass(frozen=True, eq=False)
class Replay:
    record: MatchRecord
    header: MatchHeader
    rows: Rows
    seat_track: NDArray[np.int32]  # frames by seats by the fields of `SeatStatus`
    lines: list[ConsoleLine]
    reports: list[Report] = field(default_factory=list)
    # These two are read from the store when they are asked for. Their keys rise.
    snapshots: Mapping[int, bytes] = field(default_factory=dict)  # by the frames played before
    clips: Mapping[int, bytes] = field(default_factory=dict)  # of its video, by first frame

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def held_by_person(self) -> NDArray[np.bool_]:
        """Whether a person held each seat at each frame."""
        return self.seat_track[:, :, 0].astype(bool)

    def detached(self) -> Self:
        """Returns a copy that needs its store no more."""
        return replace(self, snapshots=dict(self.snapshots), clips=dict(self.clips))

    def seats(self, index: int) -> Seats:
        first, second = (
            SeatStatus(bool(person), *counts) for person, *counts in self.seat_track[index].tolist()
        )
        return first, second

    def shows_pads(self, seat: int) -> bool:
        """An arcade board's CPU presses nothing that can be seen."""
        header = self.header
        return not header.setup.seats[seat].cpu or header.spec.can(Capability.CPU_HANDOVER)

    def person_spans(self, seat: int) -> list[range]:
        """Returns the frames for which a person held the seat."""
        return runs(self.held_by_person[:, seat])

    def seat_summary(self, seat: int) -> SeatSummary:
        _, decisions, microseconds, misses = self.seat_track[:, seat].T
        times = microseconds[np.diff(decisions, prepend=0) > 0] / 1000
        mean, slowest = (float(times.mean()), float(times.max())) if len(times) else (0.0, 0.0)
        return SeatSummary(len(times), round(mean, 3), slowest, int(misses.max(initial=0)))
