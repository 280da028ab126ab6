"""A generalised sequential probability ratio test on pairs of matches."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from typing import Self

from kumite.matches.ratings.rating import expected_score

_EARLY_SHARE = 0.2  # of the error, which the early stop may use up
_STAKE = 0.95  # the share of its wealth that its bet risks on each pair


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
    early_stop: bool = True

    def after(self, points: float) -> Self:
        """Adds one more pair, in which the new agent took these points."""
        counts = list(self.counts)
        counts[round(2 * points)] += 1
        return replace(self, counts=tuple(counts))

    @property
    def bound(self) -> float:
        error = self.error * (1 - _EARLY_SHARE) if self.early_stop else self.error
        return math.log((1 - error) / error)

    @property
    def evidence(self) -> float:
        """The log-likelihood ratio. The test stops at `bound`, or at its negative."""
        return _likelihood_loss(self.counts, 0.5) - _likelihood_loss(
            self.counts, expected_score(self.margin)
        )

    @property
    def verdict(self) -> Verdict:
        if abs(evidence := self.evidence) >= self.bound:
            return Verdict.STRONGER if evidence > 0 else Verdict.NOT_STRONGER
        if self.early_stop and self._rules_out(0.5, worst=0):
            return Verdict.STRONGER
        if self.early_stop and self._rules_out(expected_score(self.margin), worst=1):
            return Verdict.NOT_STRONGER
        return Verdict.CANNOT_TELL

    def _rules_out(self, mean: float, worst: float) -> bool:
        """Tells whether a bet on scores away from `worst` has won too much for this mean score.

        The ratio weighs two close strengths, and so needs over 30 pairs even of a clean sweep. If
        the mean is true the bet is fair, and Ville's inequality limits what it can ever win.
        """
        won = sum(
            count * math.log1p(_STAKE * (index / 4 - mean) / (mean - worst))
            for index, count in enumerate(self.counts)
        )
        return won >= -math.log(_EARLY_SHARE * self.error)


@lru_cache(maxsize=2**16)
def _likelihood_loss(counts: tuple[int, ...], mean: float) -> float:
    """Returns the log-likelihood that is lost by holding the five chances to this mean score.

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
