"""Reads from the store what ratings and arcade scores are made of."""

import json
from typing import Any

from kumite.replays.scope import Scope
from kumite.replays.storage.query import CHOSEN
from kumite.replays.store import Store

# An imported match is left out, since only another machine vouches for it.
_RATED = "rated AND deleted IS NULL AND NOT imported"
_MATCHES = f"""SELECT matches.id, seed, ending, winner,
    a.player || ' ' || a.version, b.player || ' ' || b.version, checksum
    FROM matches
    CROSS JOIN seats a ON a.match_id = matches.id AND a.seat = 0
    CROSS JOIN seats b ON b.match_id = matches.id AND b.seat = 1
    WHERE game = ? AND rules_version = ? AND conditions = ? AND {_RATED} ORDER BY matches.id"""
_BOARD = "game, matches.rules_version, conditions"
_SCORED = """FROM results JOIN tournaments ON tournaments.id = tournament
    JOIN matches ON matches.id = match_id WHERE score IS NOT NULL AND deleted IS NULL"""
_RUNS = f"""SELECT player, version, difficulty, checksum, score, stages, forfeit, match_id FROM (
        SELECT json_extract(rules, '$.difficulty') AS difficulty, results.checksum, score, stages,
        results.ending LIKE 'forfeit%' AS forfeit, match_id {_SCORED} AND ({_BOARD}) = (?, ?, ?)
    ) JOIN seats USING (match_id) JOIN players ON players.id = player
    WHERE kind != 'cpu' ORDER BY match_id DESC"""


class RatingRepository:
    def __init__(self, store: Store) -> None:
        self._query = store.file.query

    def boards(self) -> list[Scope]:
        """Lists the boards that have rated matches, the one played on last first."""
        found = (
            f"SELECT {_BOARD} FROM matches WHERE {_RATED} GROUP BY 1, 2, 3 ORDER BY max(id) DESC"
        )
        return list(map(Scope._make, self._query(found)))

    def arcade_boards(self) -> list[Scope]:
        """Lists the boards that have arcade runs, the one played on last first."""
        found = f"SELECT {_BOARD} {_SCORED} GROUP BY 1, 2, 3 ORDER BY max(match_id) DESC"
        return list(map(Scope._make, self._query(found)))

    def matches(self, board: Scope) -> list[Any]:
        """Each one's id, seed, ending, winner, two seats as "PLAYER VERSION", and checksum."""
        return self._query(_MATCHES, board)

    def arcade_runs(self, board: Scope) -> list[Any]:
        """Each one's player, version, difficulty and checksum, and the fields of an `ArcadeRun`."""
        return self._query(_RUNS, board)

    def rated_ids(self, limit: int = -1) -> list[int]:
        """The newest come first."""
        found = self._query(
            f"SELECT id FROM matches WHERE {_RATED} ORDER BY id DESC LIMIT ?", [limit]
        )
        return [match_id for (match_id,) in found]

    def rated_count(self) -> int:
        return int(self._query(f"SELECT count(*) FROM matches WHERE {_RATED}")[0][0])

    def start_times(self, match_ids: list[int]) -> dict[int, str]:
        statement = f"SELECT id, started FROM matches WHERE id {CHOSEN}"
        return dict(self._query(statement, [json.dumps(match_ids)]))

    def owners(self) -> dict[str, str]:
        """Returns the owner that each source was last entered in a tournament with."""
        statement = "SELECT source, owner FROM entrants WHERE owner != '' ORDER BY tournament"
        return dict(self._query(statement))
