"""Wins and losses, with forfeits kept apart from fights."""

from collections.abc import Iterable
from typing import NamedTuple


class Tally(NamedTuple):
    wins: int = 0
    draws: int = 0
    losses: int = 0
    forfeit_wins: int = 0
    forfeit_losses: int = 0

    @property
    def matches(self) -> int:
        return sum(self)

    @property
    def points(self) -> float:
        return self.wins + self.forfeit_wins + self.draws / 2

    @property
    def fought_text(self) -> str:
        return f"{self.wins}-{self.draws}-{self.losses}"

    @property
    def forfeits_text(self) -> str:
        counts = ((self.forfeit_wins, "won"), (self.forfeit_losses, "lost"))
        return ", ".join(f"{count} {word}" for count, word in counts if count)


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))
