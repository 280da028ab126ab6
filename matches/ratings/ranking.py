"""Turns what is known of an order into ranks that claim no more."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from kumite.matches.ratings.pairings import Flags
from kumite.matches.ratings.rating import Rating

LEAST_MATCHES = 10
PROVISIONAL_NOTE = "A provisional agent has too few matches, or none that link it to those ranked."
RANGE_NOTE = "A rank such as 1-3 gives the places that the matches leave open."
UNLINKED_NOTE = "* Not linked to the CPU: it compares only with ratings that have the same mark."


class Rank(NamedTuple):
    """The places that a player may hold."""

    best: int
    worst: int

    @classmethod
    def exactly(cls, place: int) -> Self:
        return cls(place, place)

    def __str__(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best}-{self.worst}"


class RankingEvidence(NamedTuple):
    better: Flags  # by one player and another
    ranked: Flags  # false for a player who is provisional

    @classmethod
    def of_intervals(cls, intervals: Sequence[tuple[float, float]], ranked: Sequence[bool]) -> Self:
        """Compares intervals that are all on one scale."""
        low, high = np.array(intervals, float).reshape(-1, 2).T
        return cls(low[:, None] > high, np.array(ranked, bool))

    def among(self, players: Sequence[int]) -> "RankingEvidence":
        """Keeps only these players, renumbered in this order."""
        chosen = np.array(players, np.intp)
        return RankingEvidence(self.better[np.ix_(chosen, chosen)], self.ranked[chosen])

    def ranks(self) -> list[Rank | None]:
        """A rank runs from behind all who are clearly better to ahead of all who are clearly worse.

        It is None for a provisional player.
        """
        best = 1 + self.better[self.ranked].sum(axis=0)
        worst = self.ranked.sum() - self.better[:, self.ranked].sum(axis=1)
        ranks = map(Rank, best.tolist(), worst.tolist())
        return [rank if ranked else None for rank, ranked in zip(ranks, self.ranked, strict=True)]


def notes(ranks: Sequence[Rank | None], ratings: Sequence[Rating] = ()) -> list[str]:
    """Returns the sentences that explain what a board shows."""
    needed = {
        RANGE_NOTE: any(rank and rank.best != rank.worst for rank in ranks),
        PROVISIONAL_NOTE: None in ranks,
        UNLINKED_NOTE: not all(rating.anchored for rating in ratings),
    }
    return [note for note, applies in needed.items() if applies]


def ranks_json(ranks: Sequence[Rank | None]) -> list[dict[str, int | bool]]:
    """Programs expect numbers, so provisional rows share the place after all ranked rows."""
    last = Rank.exactly(1 + sum(rank is not None for rank in ranks))
    return [
        {"rank": (rank or last).best, "worst_rank": (rank or last).worst, "provisional": not rank}
        for rank in ranks
    ]


def listing_order(rank: Rank | None, rating: Rating) -> tuple[float, ...]:
    """Ranked rows come first. Each group's rows go by rating."""
    return rank is None, rating.group, -rating.elo
