"""Filters and sorts the stored matches."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from typing import NamedTuple

from sqlite_utils import Database

from kumite.replays.record import Ending, Outcome
from kumite.replays.storage import tallies
from kumite.replays.storage.tallies import Facet

LARGEST_ID = 2**63 - 1
CHOSEN = "IN (SELECT value FROM json_each(?))"  # takes a list, as JSON

_MOST_WORDS = 16
_NAME = """(SELECT name FROM seats JOIN players ON players.id = player
    WHERE match_id = matches.id AND seat = {}) COLLATE NOCASE"""
_WORD = """(CAST(id AS TEXT) = ? OR instr(game || ' ' || coalesce(ending, ''), ?)
    OR EXISTS (SELECT 1 FROM seats WHERE match_id = matches.id AND (
        player IN (SELECT id FROM players WHERE instr(casefold(name), ?))
        OR instr(lower(character), ?)))
    OR id IN (SELECT match_id FROM tags WHERE instr(casefold(tag), ?))
    OR id IN (SELECT match_id FROM bookmarks WHERE instr(casefold(note), ?)))"""


class SortOrder(Enum):
    ID = "id"
    STARTED = "started"
    GAME = "game"
    P1 = _NAME.format(0)
    P2 = _NAME.format(1)
    ENDING = "ending"
    FRAMES = "frames"
    SIZE = "size"
    STARRED = "starred"
    TAGS = "(SELECT min(tag) FROM tags WHERE match_id = matches.id)"


class MatchKind(Enum):
    ANY = "1"
    STARRED = "starred"
    RATED = "rated"
    FORFEITS = "ending LIKE 'forfeit%'"
    WITH_A_PERSON = "clock = 'real_time'"
    UNFINISHED = f"ending IN ('{Ending.ABORTED}', '{Ending.ENGINE_ERROR}')"
    BOOKMARKED = "id IN (SELECT match_id FROM bookmarks)"
    BRANCHES = "parent IS NOT NULL"
    IMPORTED = "imported"
    WITH_FRAMES = "size > 0"


class StatsFilter(NamedTuple):
    """The matches that one figure of the statistics counts."""

    player: int
    facet: Facet = Facet.ALL
    value: str | int = ""
    outcomes: tuple[Outcome, ...] = tuple(Outcome)
    until: str | int | None = None  # the last value of a run that begins at `value`
    version: str | None = None  # None is any, for both of these
    opponent_version: str | None = None


@dataclass(frozen=True)
class Query:
    words: str = ""  # each must be an id, or in a name, character, game, ending, tag or note
    game: str | None = None
    rules_version: str | None = None
    conditions: str | None = None
    kind: MatchKind = MatchKind.ANY
    tag: str | None = None
    parent: str | None = None
    before: datetime | None = None
    stats_filter: StatsFilter | None = None
    among: tuple[int, ...] | None = None
    deleted: bool = False  # deleted matches, in place of the others
    order: SortOrder = SortOrder.ID
    falling: bool = True

    def ids(self, database: Database, limit: int | None = None, offset: int = 0) -> list[int]:
        where, parameters = self.where()
        way = "DESC" if self.falling else "ASC"
        order = f"id {way}" if self.order is SortOrder.ID else f"{self.order.value} {way}, id DESC"
        found = database.execute(
            f"SELECT id FROM matches WHERE {where} ORDER BY {order} LIMIT ? OFFSET ?",
            [*parameters, -1 if limit is None else min(limit, LARGEST_ID), offset],
        )
        return [match_id for (match_id,) in found]

    def count(self, database: Database) -> int:
        where, parameters = self.where()
        statement = f"SELECT count(*) FROM matches WHERE {where}"
        if where == Query().where()[0]:  # these two counts read no row
            statement = (
                "SELECT (SELECT count(*) FROM matches) - count(*) "
                "FROM matches WHERE deleted IS NOT NULL"
            )
        return int(database.execute(statement, parameters).fetchone()[0])

    def where(self) -> tuple[str, list[object]]:
        """Returns a condition on the `matches` table, and its parameters."""
        conditions = ["deleted IS NOT NULL" if self.deleted else "deleted IS NULL", self.kind.value]
        parameters: list[object] = []
        for condition, value in (
            ("game = ?", self.game),
            ("rules_version = ?", self.rules_version),
            ("conditions = ?", self.conditions),
            ("parent = ?", self.parent),
            ("started < ?", self.before and self.before.astimezone(UTC).isoformat()),
            ("id IN (SELECT match_id FROM tags WHERE tag = ?)", self.tag),
            (f"id {CHOSEN}", None if self.among is None else json.dumps(self.among)),
            *((_WORD, word.casefold()) for word in self.words.split()[:_MOST_WORDS]),
        ):
            if value is not None:
                conditions.append(condition)
                parameters += [value] * condition.count("?")
        if self.stats_filter is not None:
            player, facet, first, outcomes, last, *versions = self.stats_filter
            conditions.append(
                f"EXISTS (SELECT 1 FROM {tallies.BOTH_SEATS} WHERE own.match_id = matches.id "
                f"AND own.player = ? AND {tallies.COUNTED} "
                "AND own.version = coalesce(?, own.version) "
                "AND other.version = coalesce(?, other.version) "
                f"AND {tallies.VALUE_OF[facet]} BETWEEN ? AND ? "
                f"AND own.outcome IN ({', '.join('?' * len(outcomes))}))"
            )
            parameters += [player, *versions, first, first if last is None else last, *outcomes]
        return " AND ".join(conditions), parameters
