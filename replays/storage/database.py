"""Opens and migrates an SQLite file, runs its transactions, and explains its failures."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sqlite_utils import Database

from kumite.errors import StoreError
from kumite.replays.storage.claims import UsersLock
from kumite.replays.storage.stale_log import set_aside_stale_log
from kumite.system.progress import Progress

_BUSY_SECONDS = 20.0
_CHECK_SECONDS = 120.0  # after a crash, the first to open the file reads all of it
_OF_THE_QUERY = (
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_MISMATCH,
    sqlite3.SQLITE_MISUSE,
    sqlite3.SQLITE_RANGE,
    sqlite3.SQLITE_TOOBIG,
)


class Schema(NamedTuple):
    # A file's `user_version` is the number of these that it has been through.
    migrations: Sequence[Sequence[str]]
    application_id: int = 0


class DatabaseFile:
    """Any thread may use it. Reading has its own connection, so it never waits for a writer.

    A file that is not `durable` is a private one, which nobody would miss after a power cut.
    """

    def __init__(self, path: Path, schema: Schema, durable: bool = True) -> None:
        self.path = path
        self._schema = schema
        self._durable = durable
        self._read_lock = threading.RLock()
        self._write_lock = threading.RLock()
        self._users = UsersLock(path)
        with self._explained(), ExitStack() as on_failure:
            on_failure.callback(self._users.release)
            if durable:
                self._join_users()
            self._writer = on_failure.enter_context(closing(self._connect()))
            version = self._checked_version()  # before anything is written
            if not version:  # lets a clean-up shrink the file, and can be set only on a new one
                self._writer.execute("PRAGMA auto_vacuum = INCREMENTAL")
            self._switch_to_wal()
            if version < len(self._schema.migrations):
                self._migrate()
            self._reader = self._connect()
            on_failure.pop_all()

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """All queries within see the same moment."""
        with self._read_lock, self._explained(), _transaction(self._reader, "BEGIN"):
            yield self._reader

    @contextmanager
    def writing(self, sync: bool = True) -> Iterator[Database]:
        """With `sync`, this and all earlier writes then survive a power cut."""
        level = ("FULL" if sync else "NORMAL") if self._durable else "OFF"
        with self._write_lock, self._explained():
            self._writer.execute(f"PRAGMA synchronous = {level}")
            with _transaction(self._writer, "BEGIN IMMEDIATE"):
                yield self._writer

    def query(self, statement: str, parameters: Iterable[object] = ()) -> list[Any]:
        """Runs one query in a transaction of its own, and returns its rows."""
        with self.reading() as database:
            return database.execute(statement, list(parameters)).fetchall()

    def change(self, statement: str, parameters: Iterable[object] = ()) -> None:
        """Runs one statement in a transaction of its own."""
        with self.writing() as database:
            database.execute(statement, list(parameters))

    def shrink(self, pages_at_once: int, progress: Progress) -> None:
        """Gives the file's free pages back to the system, a few at a time."""
        ((free,),) = self.query("PRAGMA freelist_count")
        for done in range(0, free, pages_at_once):
            progress("Shrinking the store", done / free)
            with self._write_lock, self._explained():
                self._writer.executescript(f"PRAGMA incremental_vacuum({pages_at_once})")
        with self._write_lock, self._explained():
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._writer.close()
            self._users.release()

    def _join_users(self) -> None:
        if self._users.take():
            set_aside_stale_log(self.path)
            self._users.release()
        if not self._users.take(_CHECK_SECONDS, shared=True):
            raise StoreError(f"Another Kumite is restoring or checking {self.path}. Try again.")

    def _connect(self) -> Database:
        connection = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA fullfsync = ON")  # on macOS, a plain sync stops at the drive
        if not self._durable:
            connection.execute("PRAGMA synchronous = OFF")
        return Database(connection, execute_plugins=False)

    def _checked_version(self) -> int:
        version, application, tables = self._writer.execute(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if version > len(self._schema.migrations):
            raise StoreError(
                f"{self.path} was written by a newer Kumite (store version {version}; this one "
                f"reads up to {len(self._schema.migrations)}), and was left untouched. "
                "Upgrade Kumite, or set KUMITE_HOME to another folder."
            )
        if tables and (application != self._schema.application_id or version < 1):
            raise StoreError(
                f"{self.path} is not a Kumite database, and was left untouched. "
                "Move it away, or set KUMITE_HOME to another folder."
            )
        return int(version)

    def _switch_to_wal(self) -> None:
        # SQLite does not wait for a lock here, so two first starts would collide.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._writer.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _migrate(self) -> None:
        with self.writing() as database:
            version = self._checked_version()  # another process may have been quicker
            if 0 < version < len(self._schema.migrations):
                self._back_up(self.path.with_name(f"{self.path.name}.v{version}.backup"))
            for migration in self._schema.migrations[version:]:
                for statement in migration:
                    database.execute(statement)
            database.execute(f"PRAGMA application_id = {self._schema.application_id}")
            database.execute(f"PRAGMA user_version = {len(self._schema.migrations)}")

    def _back_up(self, target: Path) -> None:
        with closing(self._connect()) as source, closing(sqlite3.connect(target)) as copy:
            source.conn.backup(copy)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise explain(self.path, error) from error


@contextmanager
def _transaction(database: Database, begin: str) -> Iterator[None]:
    database.conn.execute(begin)
    try:
        yield
        database.conn.commit()
    finally:
        database.conn.rollback()  # does nothing after a commit


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def explain(path: Path, error: Exception) -> StoreError:
    match _code(error):
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return StoreError(
                f"Cannot write to {path}: the disk is full, or failing ({error}). Earlier matches "
                "are safe. Free some space, or set KUMITE_HOME to a folder on another disk."
            )
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return StoreError(
                f"{path} is damaged ({error}). Nothing in it was deleted. Restore a backup, in "
                "Settings (`kumite restore`), or move the file away to start afresh; the "
                "sqlite3 tool's .recover command can often rescue its matches."
            )
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return StoreError(f"Another program keeps {path} locked. Close it, and try again.")
        case code if code in _OF_THE_QUERY or (not code and isinstance(error, sqlite3.Error)):
            return StoreError(
                f"A query on {path} failed ({error}), and changed nothing. This is a fault in "
                "Kumite, unless another program has altered the file's tables. Please report it."
            )
    return StoreError(
        f"Cannot use {path}: {error}. Check that you may write there and that the disk is not "
        "full, or set KUMITE_HOME to another folder."
    )
