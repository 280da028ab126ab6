"""A generalised sequential probability ratio test on pairs of matches."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from typing import Self

from kumite.matches.ratings.rating import expected_score


class Verdict(StrEnum):
    STRONGER = "stronger"
    NOT_STRONGER = "not_stronger"
    CANNOT_TELL = "cannot_tell"


@dataclass(frozen=True)
class SequentialTest:
    """Weighs "level" against "`margin` Elo stronger". Either is missed with a chance of `error`."""

    margin: float
    error: float
    counts: tuple[int, ...] = (0, 0, 0, 0, 0)  # of pairs that gave 0, 0.5, 1, 1.5 and 2 points

    def after(self, points: float) -> Self:
        """With one more pair, in which the new agent took these points."""
        counts = list(self.counts)
        counts[round(2 * points)] += 1
        return replace(self, counts=tuple(counts))

    @property
    def bound(self) -> float:
        return math.log((1 - self.error) / self.error)

    @property
    def evidence(self) -> float:
        """The log-likelihood ratio. The test stops at `bound`, or at its negative."""
        return _misfit(self.counts, 0.5) - _misfit(self.counts, expected_score(self.margin))

    @property
    def verdict(self) -> Verdict:
        evidence = self.evidence
        if abs(evidence) < self.bound:
            return Verdict.CANNOT_TELL
        return Verdict.STRONGER if evidence > 0 else Verdict.NOT_STRONGER


@lru_cache(maxsize=2**16)
def _misfit(counts: tuple[int, ...], mean: float) -> float:
    """The log-likelihood that is lost by holding the five chances to this mean score.

    It is the highest that the sum of count * log(1 + tilt * gap) gets, over the tilts that leave
    no chance negative. So it needs no variance, and holds when every pair ends alike.
    """
    seen = [(count, index / 4 - mean) for index, count in enumerate(counts) if count]
    low, high = -1 / (1 - mean), 1 / mean
    for _ in range(30):
        tilt = (low + high) / 2
        if sum(count * gap / (1 + tilt * gap) for count, gap in seen) > 0:
            low = tilt
        else:
            high = tilt
    return sum(count * math.log1p(tilt * gap) for count, gap in seen)
