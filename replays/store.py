"""All matches, in one SQLite file in the home folder."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from kumite.errors import StoreError, UsageError
from kumite.replays.record import Bookmark, Ending, MatchHeader, MatchRecord, Player
from kumite.replays.replay import Replay
from kumite.replays.statistics.repository import StatisticsRepository
from kumite.replays.statistics.results import AgentStats
from kumite.replays.storage import reading, schema
from kumite.replays.storage.claims import WriterLock
from kumite.replays.storage.database import DatabaseFile, Schema
from kumite.replays.storage.query import Query
from kumite.replays.storage.reading import DamagedReplay, NoSuchReplay
from kumite.replays.storage.tallies import Facet
from kumite.replays.storage.writing import PackedChunk
from kumite.system.closeable import Closeable
from kumite.system.home import home

__all__ = ["AgentStats", "DamagedReplay", "NoSuchReplay", "Query", "Store"]

FILE_NAME = "kumite.db"

_CUT_OFF = "Kumite stopped before this match ended."
_OF_ONE = """SELECT match_id FROM seats WHERE player = ? AND match_id < ?
    ORDER BY match_id DESC LIMIT ?"""


class Store(Closeable):
    """Any thread may use it, and several processes at once. Failures raise `StoreError`."""

    def __init__(self, path: Path | None = None, durable: bool = True) -> None:
        self.path = path or home() / FILE_NAME
        self.file = DatabaseFile(
            self.path, Schema(schema.MIGRATIONS, schema.APPLICATION_ID), durable
        )
        self.statistics = StatisticsRepository(self.file)
        try:
            with self.file.reading() as database:
                database.conn.create_function("casefold", 1, str.casefold, deterministic=True)
            self._close_abandoned()
        except BaseException:
            self.close()
            raise

    def matches(
        self, limit: int | None = None, offset: int = 0, search: str | Query = ""
    ) -> list[MatchRecord]:
        """Lists the newest first, unless the query says otherwise. Text is a query's `words`."""
        self._close_abandoned()
        with self.file.reading() as database:
            return reading.records(database, _query(search).ids(database, limit, offset))

    def count(self, search: str | Query = "") -> int:
        with self.file.reading() as database:
            return _query(search).count(database)

    def record(self, match_id: int) -> MatchRecord:
        with self.file.reading() as database:
            return reading.record(database, match_id)

    def records(self, match_ids: Sequence[int]) -> list[MatchRecord]:
        """Returns them in the order given, without those that are gone."""
        with self.file.reading() as database:
            return reading.records(database, match_ids)

    def replay(self, match_id: int) -> Replay:
        return reading.replay(self.file, match_id)

    def packed(self, match_id: int) -> tuple[MatchRecord, MatchHeader, list[PackedChunk]]:
        with self.file.reading() as database:
            return reading.packed(database, match_id)

    def id_of(self, uid: str) -> int | None:
        found = self.file.query("SELECT id FROM matches WHERE uid = ? AND deleted IS NULL", [uid])
        return found[0][0] if found else None

    def ids_before(self, before: int, limit: int, players: Sequence[int] | None) -> list[int]:
        """Lists the newest matches of these players, or of anyone, without reading older ones."""
        if players is None:
            statement = "SELECT id FROM matches WHERE id < ? ORDER BY id DESC LIMIT ?"
            found = self.file.query(statement, [before, limit])
        else:
            found = [row for n in players for row in self.file.query(_OF_ONE, [n, before, limit])]
        return sorted((match_id for (match_id,) in found), reverse=True)[:limit]

    def players(self) -> dict[int, Player]:
        """Returns everyone who has played, by id, the earliest first."""
        found = self.file.query("SELECT id, name, kind, source FROM players ORDER BY id")
        return {player: Player(name, kind, source) for player, name, kind, source in found}

    def player_labels(self) -> dict[int, str]:
        with self.file.reading() as database:
            return reading.player_labels(database)

    def branches(self, match_id: int) -> list[MatchRecord]:
        return self.matches(search=Query(parent=self.record(match_id).uid))

    def bookmarks(self, match_id: int) -> list[Bookmark]:
        statement = "SELECT frame, note FROM bookmarks WHERE match_id = ? ORDER BY frame"
        return list(map(Bookmark._make, self.file.query(statement, [match_id])))

    def set_bookmark(self, match_id: int, frame: int, note: str = "") -> None:
        with self.file.writing() as database:
            result = reading.record(database, match_id).result
            if frame < 0 or (result is not None and frame >= result.frames):
                raise UsageError(f"Replay {match_id} has no frame {frame}.")
            database.execute("REPLACE INTO bookmarks VALUES (?, ?, ?)", [match_id, frame, note])

    def remove_bookmark(self, match_id: int, frame: int) -> None:
        self.file.change(
            "DELETE FROM bookmarks WHERE match_id = ? AND frame = ?", [match_id, frame]
        )

    def stats(self, game: str | None = None, facet: Facet = Facet.ALL) -> list[AgentStats]:
        """Returns one entry for each scope, agent and value of `facet`."""
        scopes = (scope for scope in sorted(self.statistics.scopes()) if game in (None, scope.game))
        return [stats for scope in scopes for stats in self.statistics.results(scope, facet)]

    def claim(self, uid: str) -> WriterLock:
        """Returns the lock that a match's writer holds until the match has its ending."""
        return WriterLock(self.path.with_name(f"{self.path.name}-writers") / uid.encode().hex())

    def close(self) -> None:
        self.file.close()

    def _close_abandoned(self) -> None:
        for match_id, uid in self.file.query("SELECT id, uid FROM matches WHERE ending IS NULL"):
            claim = self.claim(uid)
            # On a full disk this is left for later, so that reading still works.
            with suppress(StoreError, OSError):
                if claim.take():
                    self.file.change(
                        "UPDATE matches SET ending = ?, detail = ? WHERE id = ? AND ending IS NULL",
                        [Ending.ABORTED.value, _CUT_OFF, match_id],
                    )
            claim.release()


def _query(search: str | Query) -> Query:
    return Query(words=search) if isinstance(search, str) else search
