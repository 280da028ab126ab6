"""All matches, in one SQLite file in the home folder."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Self

from kumite.errors import StoreError, UsageError
from kumite.replays.record import Bookmark, Ending, MatchRecord
from kumite.replays.replay import Replay
from kumite.replays.statistics.results import AgentStats, agent_stats
from kumite.replays.storage import reading
from kumite.replays.storage.claims import WriterLock
from kumite.replays.storage.database import DatabaseFile
from kumite.replays.storage.query import Query
from kumite.replays.storage.reading import DamagedReplay, NoSuchReplay
from kumite.replays.storage.tallies import Facet
from kumite.system.home import home

__all__ = ["AgentStats", "DamagedReplay", "NoSuchReplay", "Query", "Store"]

FILE_NAME = "kumite.db"

_CUT_OFF = "Kumite stopped before this match ended."


class Store:
    """For any thread, and for several processes at once. Failures raise `StoreError`."""

    def __init__(self, path: Path | None = None, durable: bool = True) -> None:
        self.path = path or home() / FILE_NAME
        self.file = DatabaseFile(self.path, durable)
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
        """Newest first, unless the query says otherwise. Text alone is a query's `words`."""
        self._close_abandoned()
        with self.file.reading() as database:
            return reading.records(database, _query(search).ids(database, limit, offset))

    def count(self, search: str | Query = "") -> int:
        with self.file.reading() as database:
            return _query(search).count(database)

    def record(self, match_id: int) -> MatchRecord:
        with self.file.reading() as database:
            return reading.record(database, match_id)

    def replay(self, match_id: int) -> Replay:
        return reading.replay(self.file, match_id)

    def id_of(self, uid: str) -> int | None:
        with self.file.reading() as database:
            found = database.execute(
                "SELECT id FROM matches WHERE uid = ? AND deleted IS NULL", [uid]
            ).fetchone()
        return found[0] if found else None

    def branches(self, match_id: int) -> list[MatchRecord]:
        return self.matches(search=Query(parent=self.record(match_id).uid))

    def bookmarks(self, match_id: int) -> list[Bookmark]:
        with self.file.reading() as database:
            found = database.execute(
                "SELECT frame, note FROM bookmarks WHERE match_id = ? ORDER BY frame", [match_id]
            )
            return list(map(Bookmark._make, found))

    def set_bookmark(self, match_id: int, frame: int, note: str = "") -> None:
        with self.file.writing() as database:
            result = reading.record(database, match_id).result
            if frame < 0 or (result is not None and frame >= result.frames):
                raise UsageError(f"Replay {match_id} has no frame {frame}.")
            database.execute("REPLACE INTO bookmarks VALUES (?, ?, ?)", [match_id, frame, note])

    def remove_bookmark(self, match_id: int, frame: int) -> None:
        with self.file.writing() as database:
            database.execute(
                "DELETE FROM bookmarks WHERE match_id = ? AND frame = ?", [match_id, frame]
            )

    def stats(self, game: str | None = None, facet: Facet = Facet.ALL) -> list[AgentStats]:
        """One entry per game, rules version, agent and value of `facet`; see `results`."""
        with self.file.reading() as database:
            return agent_stats(database, game, facet)

    def claim(self, uid: str) -> WriterLock:
        """The lock that a match's writer holds until the match has its ending."""
        return WriterLock(self.path.with_name(f"{self.path.name}-writers") / uid.encode().hex())

    def close(self) -> None:
        self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _close_abandoned(self) -> None:
        with self.file.reading() as database:
            unfinished = database.execute(
                "SELECT id, uid FROM matches WHERE ending IS NULL"
            ).fetchall()
        for match_id, uid in unfinished:
            claim = self.claim(uid)
            # On a full disk this waits for another day, and reading still works.
            with suppress(StoreError, sqlite3.Error, OSError):
                if claim.take():
                    with self.file.writing() as database:
                        database.execute(
                            "UPDATE matches SET ending = ?, detail = ? "
                            "WHERE id = ? AND ending IS NULL",
                            [Ending.ABORTED.value, _CUT_OFF, match_id],
                        )
            claim.release()


def _query(search: str | Query) -> Query:
    return Query(words=search) if isinstance(search, str) else search
