"""Locks that the system drops when their process ends in any way."""

import sqlite3
from contextlib import suppress
from pathlib import Path


class WriterLock:
    """Tells a match, a tournament or a run that is being written from one whose writer has died."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock  # It is slow to import, and most commands need no lock.

        self._path = path
        self._lock = FileLock(path, thread_local=False)

    def take(self, patience: float = 0) -> bool:
        """Returns False if another still holds the lock after `patience` seconds."""
        try:
            self._lock.acquire(patience)
        except TimeoutError:
            return False
        return True

    def is_held(self) -> bool:
        """Takes the lock for a moment to find out, so whoever wants it should have patience."""
        if not self.take():
            return True
        self._lock.release()
        return False

    def release(self) -> None:
        if self._lock.is_locked:
            with suppress(OSError):  # Windows removes the file on release.
                self._path.unlink()
            self._lock.release(force=True)


class UsersLock:
    """Shared by all who have a database open, and held alone by whoever replaces its files.

    It is SQLite's own lock, on an empty database. The shared lock of filelock needs hard links in
    a folder that others may write to, and the file system of a USB stick has none.
    """

    def __init__(self, database: Path) -> None:
        self._path = Path(f"{database}-lock")
        self._connection: sqlite3.Connection | None = None

    def take(self, patience: float = 0, shared: bool = False) -> bool:
        """Returns False if another still holds the lock after `patience` seconds."""
        self._path.parent.mkdir(exist_ok=True)
        connection = sqlite3.connect(
            self._path, timeout=patience, isolation_level=None, check_same_thread=False
        )
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN" if shared else "BEGIN EXCLUSIVE")
            connection.execute("PRAGMA schema_version")  # A shared lock comes with the first read.
        except sqlite3.Error as error:
            connection.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                return False
            raise
        self._connection = connection
        return True

    def release(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
