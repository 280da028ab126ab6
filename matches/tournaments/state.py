"""A tournament as plain data: who is in it, and what has been played."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self

from kumite.engine.cpu import CPU, cpu_name
from kumite.matches.tournaments.rules import TournamentRules
from kumite.replays.names import distinct_names
from kumite.replays.record import Ending, Outcome

LADDER = -1  # the opponent in an arcade run


class Entrant(NamedTuple):
    name: str
    owner: str
    kind: str
    source: str  # the agent spec that it was entered by, which its matches are stored under
    frozen: str  # its copy within the tournament's folder; nothing for one that is built in
    challenger: bool

    @classmethod
    def cpu(cls, level: int) -> Self:
        return cls(cpu_name(level), "", CPU, cpu_name(level), frozen="", challenger=False)


class Fixture(NamedTuple):
    """One match. Entrants go by their numbers, from 0 in the order in which they were entered."""

    first: int
    second: int
    pair: int
    leg: int  # 0 or 1


class FixtureResult(NamedTuple):
    ending: Ending
    winner: int | None  # an entrant's number
    checksum: str  # nothing for a match that never began
    detail: str = ""
    score: float | None = None  # these two are of an arcade run
    stages: int | None = None
    match_id: int | None = None  # None with no replay: it never began, or has been deleted
    p1: int | None = None  # the entrant in the first seat; None if the store never knew

    @property
    def cause(self) -> str:
        """The detail of a forfeit, without the seat that begins it."""
        return re.sub("^P[12] ", "", self.detail)

    def seats(self, fixture: Fixture) -> tuple[int, ...]:
        """Returns the entrants who sat as P1 and P2, or nothing if that is not known."""
        if self.p1 is None:
            return ()
        return self.p1, fixture.second if self.p1 == fixture.first else fixture.first

    def outcome(self, entrant: int) -> Outcome:
        return Outcome.of(self.ending, self.winner, entrant)

    def points(self, entrant: int) -> float:
        return self.outcome(entrant).points


@dataclass(frozen=True)
class Tournament:
    id: int
    uid: str
    created: datetime
    rules: TournamentRules
    rules_version: str  # of its game
    finished: datetime | None
    entrants: tuple[Entrant, ...]

    @property
    def name(self) -> str:
        return self.rules.name or f"{self.rules.format.label} {self.id}"

    @cached_property
    def names(self) -> list[str]:
        """The entrants' names, made distinct."""
        return distinct_names(self.entrants)


Results = dict[Fixture, FixtureResult]


def distinct(
    fixtures: Iterable[Fixture], results: Results
) -> Iterator[tuple[Fixture, FixtureResult]]:
    """Yields the played fixtures, except fights that repeat an earlier one frame for frame."""
    seen = set()
    for fixture in fixtures:
        if result := results.get(fixture):
            key = fixture.first, fixture.second, result.winner, result.checksum
            if not result.ending.fought or key not in seen:
                seen.add(key)
                yield fixture, result
