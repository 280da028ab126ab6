"""Keeps a write-ahead log from damaging a database file that it does not belong to.

A killed process leaves its log behind. If an older copy of the database is then put back, SQLite
would apply the log to that.
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path


def set_aside_stale_log(path: Path) -> None:
    """Call it only while no other Kumite has the file open."""
    log = Path(f"{path}-wal")
    if not (path.exists() and log.exists() and log.stat().st_size):
        return
    if not is_sound(path, "mode=ro") and is_sound(path, "immutable=1"):  # with the log, and without
        log.replace(f"{log}.stale-{time.strftime('%Y-%m-%d-%H%M%S')}")
        Path(f"{path}-shm").unlink(missing_ok=True)


def is_sound(path: Path, options: str = "") -> bool:
    """Raises for a failure that says nothing about the file's content."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True)) as file:
            return bool(file.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
    except sqlite3.Error as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return False
        raise
