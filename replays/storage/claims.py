"""Tells a match that is being written from one whose writer has died."""

import sqlite3
from contextlib import suppress
from pathlib import Path


class WriterLock:
    """A file lock, which the system drops when its process ends in any way.

    It is SQLite's own, on an empty database, because that works alike on every system and
    between the threads of one process too.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None

    def take(self, patience: float = 0, shared: bool = False) -> bool:
        """False if another still holds it after `patience` seconds. Many can hold it `shared`."""
        self._path.parent.mkdir(exist_ok=True)
        connection = sqlite3.connect(
            self._path, timeout=patience, isolation_level=None, check_same_thread=False
        )
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN" if shared else "BEGIN EXCLUSIVE")
            connection.execute("PRAGMA schema_version")  # a shared lock comes with the first read
        except sqlite3.Error as error:
            connection.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                return False
            raise
        self._connection = connection
        return True

    def is_held(self) -> bool:
        """By another. It is taken for a moment, so whoever wants it should have patience."""
        if not self.take():
            return True
        self.release(keep_file=True)
        return False

    def release(self, keep_file: bool = False) -> None:
        """Keep the file where others may hold it too, or be waiting for it."""
        if self._connection is not None:
            self._connection.close()
            self._connection = None
            if not keep_file:
                with suppress(OSError):
                    self._path.unlink()
