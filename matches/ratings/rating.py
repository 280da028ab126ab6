"""A rating with its 95% interval, and how it is written."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

CENTRE = 1000.0  # the middle of a group that has met no CPU level
ELO = 400 / math.log(10)  # points for one unit of log-odds

_OPEN_END = 10_000  # JSON has no infinity, so an open end is written this far from the rating


class Rating(NamedTuple):
    elo: float
    low: float  # an end is infinite if no result bounds it
    high: float
    group: int = 0  # ratings compare only within a group; 0 is the one with the CPU levels

    @classmethod
    def of_json(cls, row: Mapping[str, Any]) -> Self:
        """Reads a row from an export or from a hub."""
        return cls(row["rating"], row["low"], row["high"], row["group"])

    @property
    def anchored(self) -> bool:
        return self.group == 0

    @property
    def interval(self) -> tuple[float, float]:
        """The ends as finite numbers."""
        return max(self.low, self.elo - _OPEN_END), min(self.high, self.elo + _OPEN_END)

    @property
    def margin(self) -> float:
        low, high = self.interval
        return (high - low) / 2

    @property
    def text(self) -> str:
        """Each group that has no link to the CPU has a mark of its own."""
        mark = {0: "", 1: "*"}.get(self.group, f"*{self.group}")
        return f"{self.elo:.0f}{mark}"

    @property
    def summary(self) -> str:
        return f"{self.text} ({self.interval_text})"

    @property
    def brief(self) -> str:
        """A few words for a card. A rating that is open at one end gives only its other end."""
        if self.low == self.high:
            return f"Rated {self.text}"
        if math.isfinite(self.low) and math.isfinite(self.high):
            return f"Rated {self.text} \N{PLUS-MINUS SIGN} {self.margin:.0f}"
        is_bounded = math.isfinite(self.low) or math.isfinite(self.high)
        return f"Rated {self.interval_text}" if is_bounded and self.anchored else "Not rated"

    @property
    def interval_text(self) -> str:
        low, high = f"{self.low:.0f}", f"{self.high:.0f}"
        has_low, has_high = (abs(end - self.elo) < _OPEN_END - 1 for end in (self.low, self.high))
        if low == high:
            return "fixed" if self.anchored else "reference"
        if has_low and has_high:
            return f"{low} to {high}"
        if has_low:
            return f"{low} or more"
        return f"{high} or less" if has_high else "unknown"


UNKNOWN = Rating(CENTRE, -math.inf, math.inf, group=1)  # of one whose matches told nothing


def expected_score(elo_gap: float) -> float:
    return 1 / (1 + math.exp(-elo_gap / ELO))
