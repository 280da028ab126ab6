"""A tournament as plain data: who is in it, and what has been played."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from kumite.matches.ratings.agents import distinct_names
from kumite.matches.tournaments.rules import Rules
from kumite.replays.record import Ending

LADDER = -1  # the opponent in an arcade run


class Entrant(NamedTuple):
    name: str
    owner: str
    kind: str
    source: str  # the agent spec that it was entered by, which its matches are stored under
    frozen: str  # its copy within the tournament's folder; nothing for one that is built in
    challenger: bool


class Fixture(NamedTuple):
    """One match. Entrants go by their numbers, from 0 in the order in which they were entered."""

    first: int
    second: int
    pair: int
    leg: int  # 0 or 1


class Result(NamedTuple):
    ending: Ending
    winner: int | None  # an entrant's number
    checksum: str  # nothing if an entrant failed to load
    detail: str = ""
    score: float | None = None  # these two are of an arcade run
    stages: int | None = None
    match_id: int | None = None  # None with no replay: it never began, or has been deleted

    def points(self, entrant: int) -> float:
        if self.winner is None:
            return 0.5 if self.ending.fought else 0.0
        return float(self.winner == entrant)


@dataclass(frozen=True)
class Tournament:
    id: int
    uid: str
    created: datetime
    rules: Rules
    rules_version: str  # of its game
    finished: datetime | None
    entrants: tuple[Entrant, ...]

    @property
    def name(self) -> str:
        return self.rules.name or f"{self.rules.format.label} {self.id}"

    @cached_property
    def names(self) -> list[str]:
        """The entrants', made distinct."""
        entrants = self.entrants
        return distinct_names([each.name for each in entrants], [each.source for each in entrants])


Results = dict[Fixture, Result]


def distinct(fixtures: Iterable[Fixture], results: Results) -> Iterator[tuple[Fixture, Result]]:
    """The played ones, less each that repeats an earlier one frame for frame."""
    seen = set()
    for fixture in fixtures:
        if result := results.get(fixture):
            # A forfeit at the first decision has the same frames from either seat.
            leg = None if result.ending.fought else fixture.leg
            key = fixture.first, fixture.second, leg, result.winner, result.checksum
            if not result.checksum or key not in seen:
                seen.add(key)
                yield fixture, result
