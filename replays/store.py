"""All matches, in one SQLite file in the home folder."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError, StoreError
from kumite.home import home
from kumite.replays.frames import SeatStatus
from kumite.replays.record import (
    Clock,
    Ending,
    MatchHeader,
    MatchRecord,
    MatchResult,
    Outcome,
    Player,
)
from kumite.replays.replay import Replay
from kumite.replays.stats import AgentStats, agent_history, agent_stats
from kumite.replays.storage import codec
from kumite.replays.storage.claims import Claim
from kumite.replays.storage.database import DatabaseFile

__all__ = ["AgentStats", "DamagedReplay", "NoSuchReplay", "Store"]

FILE_NAME = "kumite.db"

_LARGEST_ID = 2**63 - 1
_CUT_OFF = "Kumite stopped before this match ended."
_SEARCH = """(CAST(id AS TEXT) = ? OR instr(game || ' ' || coalesce(ending, ''), lower(?))
    OR EXISTS (SELECT 1 FROM seats WHERE match_id = id
               AND instr(casefold(name || ' ' || character), casefold(?))))"""


class NoSuchReplay(KumiteError):
    def __init__(self, match_id: int) -> None:
        super().__init__(f"There is no replay {match_id}. `kumite replay list` shows the ids.")


class DamagedReplay(StoreError):
    def __init__(self, match_id: int, cause: object) -> None:
        super().__init__(f"Replay {match_id} is damaged: {cause}. Other replays are not affected.")


class Store:
    """For any thread, and for several processes at once. Failures raise `StoreError`."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or home() / FILE_NAME
        self.file = DatabaseFile(self.path)
        try:
            with self.file.reading() as database:
                database.conn.create_function("casefold", 1, str.casefold, deterministic=True)
            self._close_abandoned()
        except BaseException:
            self.close()
            raise

    def matches(
        self, limit: int | None = None, offset: int = 0, search: str = ""
    ) -> list[MatchRecord]:
        """Newest first. Each word of `search` must be an id, or in a name, game or ending."""
        self._close_abandoned()
        where, words = _search(search)
        page = [-1 if limit is None else min(limit, _LARGEST_ID), offset]
        with self.file.reading() as database:
            return _records(database, f"{where} ORDER BY id DESC LIMIT ? OFFSET ?", [*words, *page])

    def count(self, search: str = "") -> int:
        where, words = _search(search)
        with self.file.reading() as database:
            return int(
                database.execute(f"SELECT count(*) FROM matches {where}", words).fetchone()[0]
            )

    def record(self, match_id: int) -> MatchRecord:
        with self.file.reading() as database:
            return _record_of(database, match_id)

    def replay(self, match_id: int) -> Replay:
        with self.file.reading() as database, _damage_named(match_id):
            record = _record_of(database, match_id)
            spec_json, setup_json, first_row = database.execute(
                "SELECT json, setup, first_row FROM matches LEFT JOIN specs ON spec = hash "
                "WHERE id = ?",
                [match_id],
            ).fetchone()
            chunks = database.execute(
                "SELECT frames, rows, seats, console FROM chunks "
                "WHERE match_id = ? ORDER BY number",
                [match_id],
            ).fetchall()
            snapshots = database.execute(
                "SELECT frame FROM snapshots WHERE match_id = ? ORDER BY frame", [match_id]
            ).fetchall()
        with _damage_named(match_id):
            spec = codec.from_json(GameSpec, spec_json)
            columns, status_columns = spec.row_type.itemsize // 4, len(SeatStatus._fields)
            first = codec.unpack_table(first_row, 1, columns).view(spec.row_type)[0, 0]
            rows = _joined([(chunk[1], chunk[0]) for chunk in chunks], columns)
            seats = _joined([(chunk[2], chunk[0]) for chunk in chunks], 2 * status_columns)
            return Replay(
                record,
                MatchHeader(spec, codec.from_json(Setup, setup_json), record.players, first),
                rows.view(spec.row_type)[:, 0],
                seats.reshape(-1, 2, status_columns),
                [line for chunk in chunks for line in codec.unpack_lines(chunk[3])],
                [frame for (frame,) in snapshots],
                partial(self._snapshot, match_id),
            )

    def stats(self, game: str | None = None) -> list[AgentStats]:
        """One entry per agent with a match that counts, best win rate first."""
        with self.file.reading() as database:
            return agent_stats(database, game)

    def history(self, name: str, kind: str, game: str | None = None) -> list[tuple[int, Outcome]]:
        """The match ids and outcomes of an agent from `stats`, oldest first."""
        with self.file.reading() as database:
            return agent_history(database, name, kind, game)

    def claim(self, uid: str) -> Claim:
        """The lock that a match's writer holds until the match has its ending."""
        return Claim(self.path.with_name(f"{self.path.name}-writers") / uid.encode().hex())

    def close(self) -> None:
        self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _snapshot(self, match_id: int, frame: int) -> bytes:
        with self.file.reading() as database:
            found = database.execute(
                "SELECT data FROM snapshots WHERE match_id = ? AND frame = ?", [match_id, frame]
            ).fetchone()
        if found is None:
            raise NoSuchReplay(match_id)
        with _damage_named(match_id):
            return codec.unpack(found[0])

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


@contextmanager
def _damage_named(match_id: int) -> Iterator[None]:
    try:
        yield
    except (codec.Damaged, ValueError, TypeError) as error:
        raise DamagedReplay(match_id, error) from error


def _search(text: str) -> tuple[str, list[str]]:
    words = text.split()[:16]
    where = "WHERE " + " AND ".join([_SEARCH] * len(words)) if words else ""
    return where, [word for word in words for _ in range(_SEARCH.count("?"))]


def _joined(tables: list[tuple[bytes, int]], columns: int) -> NDArray[np.int32]:
    parts = [codec.unpack_table(blob, frames, columns) for blob, frames in tables]
    return np.concatenate([np.empty((0, columns), np.int32), *parts])


def _record_of(database: Database, match_id: int) -> MatchRecord:
    found = _records(database, "WHERE id = ?", [match_id]) if abs(match_id) <= _LARGEST_ID else []
    if not found:
        raise NoSuchReplay(match_id)
    return found[0]


def _records(database: Database, choice: str, parameters: list[Any]) -> list[MatchRecord]:
    seats = defaultdict(list)
    for seat in database.query(
        f"SELECT * FROM seats WHERE match_id IN (SELECT id FROM matches {choice}) "
        "ORDER BY match_id, seat",
        parameters,
    ):
        seats[seat["match_id"]].append(seat)
    matches = database.query(f"SELECT * FROM matches {choice}", parameters)
    return [_record(match, seats[match["id"]]) for match in matches]


def _record(match: dict[str, Any], seats: list[dict[str, Any]]) -> MatchRecord:
    with _damage_named(match["id"]):
        first, second = (
            Player(
                seat["name"],
                seat["kind"],
                seat["source"],
                seat["version"],
                json.loads(seat["view"]),
                seat["character"],
            )
            for seat in seats
        )
        if match["winner"] not in (0, 1, None):
            raise ValueError("its winner is not a seat")
        result = None
        if match["ending"] is not None:
            result = MatchResult(
                Ending(match["ending"]),
                match["winner"],
                match["frames"],
                match["checksum"],
                Clock(match["clock"]),
                bool(match["rated"]),
                match["detail"],
                (bool(seats[0]["taken_over"]), bool(seats[1]["taken_over"])),
            )
        return MatchRecord(
            match["id"],
            datetime.fromisoformat(match["started"]),
            match["game"],
            match["rules_version"],
            match["seed"],
            (first, second),
            result,
        )
