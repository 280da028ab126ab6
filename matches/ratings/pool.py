"""The stored matches that may be rated together, as arrays."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from kumite.matches.ratings.agents import Agent, agents_by_player
from kumite.matches.ratings.fit import Rating, Scores, fit
from kumite.matches.ratings.scale import anchor
from kumite.matches.ratings.tally import Tally
from kumite.replays.storage.query import CHOSEN

# An imported match is another machine's word, and two forfeits at once say nothing of strength.
_RATED = """rated AND deleted IS NULL AND NOT imported
    AND (winner IS NOT NULL OR ending NOT LIKE 'forfeit%')"""
_DELAYED = """SELECT match_id, delay FROM
    (SELECT id, json_extract(rules, '$.delay') AS delay FROM tournaments) AS delays
    CROSS JOIN results ON tournament = delays.id WHERE delay > 0 AND match_id IS NOT NULL"""
_MATCHES = f"""SELECT matches.id, seed, coalesce(2 - 2 * winner, 1), ending LIKE 'forfeit%',
    a.player || ' ' || a.version, b.player || ' ' || b.version, checksum
    FROM matches
    CROSS JOIN seats a ON a.match_id = matches.id AND a.seat = 0
    CROSS JOIN seats b ON b.match_id = matches.id AND b.seat = 1
    WHERE game = ? AND rules_version = ? AND {_RATED} AND {{}} ORDER BY matches.id"""


class Board(NamedTuple):
    """Matches are rated together only if all three are the same."""

    game: str
    rules_version: str
    delay: int = 0  # the reaction delay that a tournament imposed, in frames


class Contestant(NamedTuple):
    agent: Agent
    version: str


@dataclass(frozen=True)
class Pool:
    """Oldest first, without repeats."""

    game: str
    contestants: list[Contestant]  # that `scores` numbers
    scores: Scores
    forfeits: NDArray[np.bool_]
    match_ids: NDArray[np.int64]

    def ratings(self, matches: int | None = None) -> dict[int, Rating]:
        """From the first so many matches, or from all."""
        anchors = {
            number: rating
            for number, (agent, _) in enumerate(self.contestants)
            if (rating := anchor(self.game, agent.kind, agent.source)) is not None
        }
        return fit(Scores._make(column[:matches] for column in self.scores), anchors)

    def tallies(self) -> list[Tally]:
        first, second, score, _ = self.scores
        counts = np.zeros((len(self.contestants), len(Tally._fields)), int)
        for contestant, points in ((first, score), (second, 1 - score)):
            column = np.where(self.forfeits, 4 - points, 2 - 2 * points).astype(int)
            np.add.at(counts, (contestant, column), 1)
        return list(map(Tally._make, counts.tolist()))

    def versions(self, matches: int | None = None) -> dict[Agent, list[int]]:
        """Each agent's contestants, the one that played last first."""
        last = np.full(len(self.contestants), -1)
        for side in (self.scores.first[:matches], self.scores.second[:matches]):
            np.maximum.at(last, side, np.arange(len(side)))
        found: dict[Agent, list[int]] = {}
        for number in np.argsort(-last, kind="stable").tolist():
            if last[number] >= 0:
                found.setdefault(self.contestants[number].agent, []).append(number)
        return found


def boards_in(database: Database) -> list[Board]:
    """The one played on last comes first."""
    found = database.execute(
        f"SELECT game, rules_version, coalesce(delay, 0) FROM matches LEFT JOIN ({_DELAYED}) "
        f"ON match_id = id WHERE {_RATED} GROUP BY 1, 2, 3 ORDER BY max(id) DESC"
    )
    return list(map(Board._make, found))


def read_pool(database: Database, board: Board) -> Pool:
    delayed = f"SELECT match_id FROM ({_DELAYED})"
    chosen = (
        f"IN ({delayed} WHERE delay = {board.delay:d})" if board.delay else f"NOT IN ({delayed})"
    )
    rows = database.execute(_MATCHES.format(f"matches.id {chosen}"), board[:2]).fetchall()

    agents = agents_by_player(database)
    named = {}
    for seat in {row[4] for row in rows} | {row[5] for row in rows}:
        player, _, version = seat.partition(" ")
        named[seat] = Contestant(agents[int(player)], version)
    contestants = sorted(set(named.values()), key=lambda each: (each.agent.source, each.version))
    numbers = {contestant: number for number, contestant in enumerate(contestants)}
    number_of = {seat: numbers[contestant] for seat, contestant in named.items()}

    distinct = {}
    for match_id, seed, halves, forfeit, a, b, checksum in reversed(rows):
        if (first := number_of[a]) != (second := number_of[b]):
            distinct[checksum, first, second] = match_id, seed, halves, forfeit, first, second
    table = np.array(list(distinct.values()), np.int64).reshape(-1, 6)
    ids, seeds, points, forfeits, firsts, seconds = table[table[:, 0].argsort()].T
    scores = Scores(firsts.astype(np.intp), seconds.astype(np.intp), points / 2, seeds)
    return Pool(board.game, contestants, scores, forfeits.astype(bool), ids)


def start_times(database: Database, match_ids: list[int]) -> dict[int, str]:
    query = f"SELECT id, started FROM matches WHERE id {CHOSEN}"
    return dict(database.execute(query, [json.dumps(match_ids)]))
