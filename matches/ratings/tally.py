"""Wins and losses, with forfeits kept apart from fights."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from kumite.replays.record import Outcome

OUTCOMES = (Outcome.WIN, Outcome.DRAW, Outcome.LOSS, Outcome.FORFEIT_WIN, Outcome.FORFEIT_LOSS)


class Tally(NamedTuple):
    wins: int = 0
    draws: int = 0
    losses: int = 0
    forfeit_wins: int = 0
    forfeit_losses: int = 0

    @classmethod
    def of(cls, counts: Mapping[Outcome, int]) -> Self:
        return cls._make(counts.get(outcome, 0) for outcome in OUTCOMES)

    @property
    def matches(self) -> int:
        return sum(self)

    @property
    def points(self) -> float:
        return sum(count * each.points for count, each in zip(self, OUTCOMES, strict=True))

    @property
    def fought_text(self) -> str:
        return f"{self.wins}-{self.draws}-{self.losses}"

    @property
    def forfeits_text(self) -> str:
        counts = ((self.forfeit_wins, "won"), (self.forfeit_losses, "lost"))
        return ", ".join(f"{count} {word}" for count, word in counts if count)


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))
