"""The stored matches that may be rated together, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kumite.matches.ratings.agents import RatedAgent, agents_by_player
from kumite.matches.ratings.fit import Fit
from kumite.matches.ratings.pairings import Indices, Scores
from kumite.matches.ratings.repository import RatingRepository
from kumite.matches.ratings.scale import cpu_anchors
from kumite.matches.ratings.tally import OUTCOMES, Tally
from kumite.replays.record import Ending, Outcome
from kumite.replays.scope import Scope
from kumite.replays.store import Store

Board: TypeAlias = Scope

_AMPLE_SECONDS = 1
_TIME_LIMITS = {"timeout", "start_timeout", "thinking_time"}
_POINTS = np.array([outcome.points for outcome in OUTCOMES])


class Contestant(NamedTuple):
    agent: RatedAgent
    version: str


@dataclass(frozen=True)
class RatingPool:
    """The arrays have a row for each match, oldest first and without repeats."""

    board: Board
    contestants: list[Contestant]
    seats: Indices  # the number of each seat's contestant
    outcomes: Indices  # each seat's, as a place in `OUTCOMES`
    seeds: NDArray[np.int64]
    match_ids: NDArray[np.int64]

    def fit(self, matches: int | None = None) -> Fit:
        """Fits ratings to the first so many matches, or to all."""
        agents = (contestant.agent for contestant in self.contestants)
        anchors = cpu_anchors(self.board.game, self.board.rules_version, agents)
        points = _POINTS[self.outcomes[:matches]]
        return Fit(Scores.of(self.seats[:matches], points, self.seeds[:matches]), anchors)

    def tallies(self) -> list[Tally]:
        counts = np.zeros((len(self.contestants), len(OUTCOMES)), int)
        np.add.at(counts, (self.seats, self.outcomes), 1)
        return list(map(Tally._make, counts.tolist()))

    def versions(self, matches: int | None = None) -> dict[RatedAgent, list[int]]:
        """Each agent's contestants, the one that played last first."""
        last = np.full(len(self.contestants), -1)
        for side in self.seats[:matches].T:
            np.maximum.at(last, side, np.arange(len(side)))
        found: dict[RatedAgent, list[int]] = {}
        for number in np.argsort(-last, kind="stable").tolist():
            if last[number] >= 0:
                found.setdefault(self.contestants[number].agent, []).append(number)
        return found


def usual_board(boards: Sequence[Board]) -> Board | None:
    """Picks a game's board of ordinary matches, or else one with other, ample time limits."""
    plain = [b for b in boards if b.departures.keys() <= _TIME_LIMITS | {"mode"}]
    ample = [b for b in plain if float(b.departures.get("timeout", "inf")) >= _AMPLE_SECONDS]
    return min(ample, key=lambda board: len(board.departures), default=None)


def read_pool(store: Store, board: Board) -> RatingPool:
    rows, agents = RatingRepository(store).matches(board), agents_by_player(store)
    named = {}
    for seat in {row[4] for row in rows} | {row[5] for row in rows}:
        player, _, version = seat.partition(" ")
        named[seat] = Contestant(agents[int(player)], version)
    contestants = sorted(set(named.values()), key=lambda each: (each.agent.source, each.version))
    numbers = {contestant: number for number, contestant in enumerate(contestants)}
    number_of = {seat: numbers[contestant] for seat, contestant in named.items()}

    distinct = {}
    for match_id, seed, ending, winner, a, b, checksum in reversed(rows):
        if (first := number_of[a]) != (second := number_of[b]):
            fought, *outcomes = _verdict(ending, winner)
            key = (checksum, first, second) if fought else match_id  # a forfeit is never a repeat
            distinct[key] = match_id, seed, first, second, *outcomes
    table = np.array(list(distinct.values()), np.int64).reshape(-1, 6)
    table = table[table[:, 0].argsort()]
    seats, places = table[:, 2:4].astype(np.intp), table[:, 4:].astype(np.intp)
    return RatingPool(board, contestants, seats, places, seeds=table[:, 1], match_ids=table[:, 0])


@cache
def _verdict(ending: str, winner: int | None) -> tuple[bool, int, int]:
    first, second = (OUTCOMES.index(Outcome.of(Ending(ending), winner, seat)) for seat in (0, 1))
    return Ending(ending).fought, first, second
