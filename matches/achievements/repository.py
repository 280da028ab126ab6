"""The store's record of which matches have been searched for achievements, and what they held."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlite_utils import Database

from kumite.matches.achievements.rules import Unlock
from kumite.replays.storage.query import CHOSEN
from kumite.replays.store import Store

_UNCHECKED = """SELECT id FROM matches LEFT JOIN achievement_checks ON match_id = id
    WHERE ending IS NOT NULL AND deleted IS NULL AND size > 0 AND definitions IS NOT ? {}"""
# Beside min(), SQLite takes the other columns from the row that has the least value.
_FIRSTS = """SELECT achievement, player, name, kind, game, min(matches.id), seat, frame, count(*)
    FROM achievements JOIN seats USING (match_id, seat)
    JOIN matches ON matches.id = match_id JOIN players ON players.id = player
    WHERE deleted IS NULL {} GROUP BY player, game, achievement"""
_OF_A_GAME = "SELECT id FROM matches WHERE game = coalesce(?, game) {}"


class AchievementRepository:
    """Wherever a method takes ids or a game, None stands for all."""

    def __init__(self, store: Store) -> None:
        self._file = store.file

    def unchecked(self, rules_hash: str, among: Sequence[int] | None) -> list[int]:
        found = self._query(_UNCHECKED, [rules_hash], f"AND id {CHOSEN}", among)
        return sorted(match_id for (match_id,) in found)

    def matches_of(self, players: Sequence[int] | None, game: str | None) -> list[int]:
        seated = f"AND id IN (SELECT match_id FROM seats WHERE player {CHOSEN})"
        return [match_id for (match_id,) in self._query(_OF_A_GAME, [game], seated, players)]

    def firsts(self, among: Sequence[int] | None) -> list[Any]:
        """Returns the fields of an `Award` for each player, game and achievement."""
        return self._query(_FIRSTS, [], f"AND match_id {CHOSEN}", among)

    def save(self, unlocks: Mapping[int, Sequence[Unlock] | None], rules_hash: str) -> None:
        with self._file.writing(sync=False) as database:  # what is lost is found again
            for match_id, found in unlocks.items():
                put_unlocks(database, match_id, found, rules_hash)

    def _query(
        self, statement: str, given: list[object], condition: str, ids: Sequence[int] | None
    ) -> list[Any]:
        if ids is None:
            return self._file.query(statement.format(""), given)
        return self._file.query(statement.format(condition), [*given, json.dumps(ids)])


def put_unlocks(
    database: Database, match_id: int, unlocks: Sequence[Unlock] | None, rules: str
) -> None:
    """Marks a match as checked. With None for its unlocks, it keeps those that it has."""
    kept = database.execute(
        "REPLACE INTO achievement_checks SELECT id, ? FROM matches WHERE id = ?", [rules, match_id]
    )
    if kept.rowcount and unlocks is not None:
        database.execute("DELETE FROM achievements WHERE match_id = ?", [match_id])
        database.conn.executemany(
            "INSERT INTO achievements VALUES (?, ?, ?, ?)",
            [(match_id, unlock.seat, unlock.achievement.id, unlock.frame) for unlock in unlocks],
        )
