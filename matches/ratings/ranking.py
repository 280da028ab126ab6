"""Turns what is known of an order into ranks that claim no more."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from kumite.matches.ratings.pairings import Flags
from kumite.matches.ratings.rating import Rating

LEAST_MATCHES = 10
PROVISIONAL_NOTE = (
    "A provisional agent needs more matches against ranked agents of about its own strength."
)
SHARED_RANK_NOTE = "Agents share a rank until the matches show that one is better."
UNLINKED_NOTE = "* Not linked to the CPU: it compares only with ratings that have the same mark."


class Evidence(NamedTuple):
    """The matrices go by one player and another."""

    better: Flags
    close: Flags  # their gap is well known, though it may be too small to give an order
    candidates: list[int]  # those with enough results for a rank, the best known first

    @classmethod
    def of_intervals(cls, intervals: Sequence[tuple[float, float]], ready: Sequence[bool]) -> Self:
        """For figures that are all on one scale."""
        low, high = np.array(intervals, float).reshape(-1, 2).T
        better = low[:, None] > high
        return cls(better, np.ones_like(better), np.flatnonzero(ready).tolist())

    def among(self, players: Sequence[int]) -> "Evidence":
        """For some of the players, who are numbered anew in this order."""
        number = {player: place for place, player in enumerate(players)}
        cells = np.ix_(np.array(players, np.intp), np.array(players, np.intp))
        candidates = [number[player] for player in self.candidates if player in number]
        return Evidence(self.better[cells], self.close[cells], candidates)

    def ranks(self, figures: Sequence[float]) -> list[int | None]:
        """Each player's rank, or None if it is provisional.

        A candidate is ranked if it can be compared with each that was ranked before it. A rank is
        one more than the number of players who are clearly better, so close players share one.
        """
        comparable = self.better | self.better.T | self.close
        ranked: list[int] = []
        for player in self.candidates:
            if comparable[player, ranked].all():
                ranked.append(player)
        ranks: list[int | None] = [None] * len(figures)
        rank = len(ranked)
        for player in sorted(ranked, key=lambda each: figures[each]):
            # Nobody ranks behind a player with a lower figure.
            rank = min(rank, 1 + int(self.better[ranked, player].sum()))
            ranks[player] = rank
        return ranks


def notes(ranks: Sequence[int | None], ratings: Sequence[Rating]) -> list[str]:
    """The sentences that explain what a board shows."""
    given = [rank for rank in ranks if rank is not None]
    needed = {
        SHARED_RANK_NOTE: len(set(given)) < len(given),
        PROVISIONAL_NOTE: None in ranks,
        UNLINKED_NOTE: not all(rating.anchored for rating in ratings),
    }
    return [note for note, applies in needed.items() if applies]


def ranks_json(ranks: Sequence[int | None]) -> list[dict[str, int | bool]]:
    """Programs expect a number, so provisional rows share the one after all ranked rows."""
    last = 1 + sum(rank is not None for rank in ranks)
    return [{"rank": rank or last, "provisional": rank is None} for rank in ranks]


def listing_order(rank: int | None, rating: Rating) -> tuple[float, ...]:
    """Sorts ranked rows by rating, and provisional ones after them by the least they have shown."""
    if rank is not None:
        return 0, -rating.elo
    return 1, rating.group, -rating.low, -rating.elo
