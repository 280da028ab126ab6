"""Puts a backup in the place of the home folder's content, and keeps what was there."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from kumite.errors import KumiteError
from kumite.replays.backup import contents
from kumite.replays.backup.relocation import relocate
from kumite.replays.backup.unpacking import unpack
from kumite.replays.storage.claims import UsersLock, WriterLock
from kumite.replays.storage.stale_log import set_aside_stale_log
from kumite.replays.store import FILE_NAME
from kumite.system.closeable import Closeable
from kumite.system.files import replace_patiently, sync, sync_tree
from kumite.system.home import home
from kumite.system.progress import UNKNOWN, Progress, no_progress
from kumite.system.scratch import scratch_folder


class Restored(NamedTuple):
    made: datetime
    kept: Path | None  # what the home folder held before

    @property
    def message(self) -> str:
        kept = f" What was here before is kept in {self.kept}" if self.kept else ""
        return f"Restored the backup of {self.made.astimezone():%Y-%m-%d %H:%M}.{kept}"


def restore(backup: Path, progress: Progress = no_progress) -> Restored:
    with _alone_in(home()):  # so that a refusal comes before the long part
        pass
    with UnpackedBackup(backup, progress) as unpacked:
        return unpacked.put_in_place()


class UnpackedBackup(Closeable):
    """Making one takes the time, and changes nothing. `put_in_place` only renames."""

    def __init__(self, backup: Path, progress: Progress) -> None:
        self._home, self._backup = home(), backup.resolve()
        try:
            with ExitStack() as cleanup:
                self._folder = cleanup.enter_context(scratch_folder(self._home))
                self._description = unpack(backup, self._folder, progress)
                relocate(self._folder, self._description.places, self._home)
                progress("Writing to the disk", UNKNOWN)
                sync_tree(self._folder)
                self._cleanup = cleanup.pop_all()
        except (OSError, sqlite3.Error) as error:
            raise KumiteError(f"Cannot restore {backup}: {error}. Nothing was changed.") from error

    def put_in_place(self) -> Restored:
        """This process must have closed its store."""
        stem = f"{contents.KEPT}{time.strftime('%Y-%m-%d-%H%M%S')}"
        names = (f"{stem}-{number}" if number else stem for number in count())
        kept = next(self._home / name for name in names if not (self._home / name).exists())
        with _alone_in(self._home), ExitStack() as undo:
            old = [path for path in self._home.iterdir() if self._is_replaced(path)]
            new = [path.name for path in self._folder.iterdir()]
            moves = [(path, kept / path.name) for path in sorted(old)]
            moves += [(self._folder / name, self._home / name) for name in new]
            try:
                if old:
                    kept.mkdir()
                    undo.callback(kept.rmdir)
                for source, target in moves:
                    if not target.exists():  # a file of this machine's stays
                        undo.callback(_move_back, source, target)
                        replace_patiently(source, target)
                for folder in (kept, self._home) if old else (self._home,):
                    sync(folder)
            except OSError as error:
                raise KumiteError(
                    f"Cannot move {error.filename}: {error.strerror}. Nothing was changed. Close "
                    "any program that uses it, and try again."
                ) from error
            undo.pop_all()
        return Restored(self._description.made, kept if old else None)

    def close(self) -> None:
        self._cleanup.close()

    def _is_replaced(self, path: Path) -> bool:
        return contents.is_replaced(path) and path.resolve() != self._backup


def _move_back(source: Path, target: Path) -> None:
    if not os.path.lexists(source):
        replace_patiently(target, source)


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Refuses while another Kumite uses the folder, and keeps others from opening its store."""
    lock = UsersLock(folder / FILE_NAME)
    with ExitStack() as cleanup:
        cleanup.callback(lock.release)
        try:
            user = "" if lock.take(patience=1) else "Another Kumite has the matches open"
            user = user or _other_user_of(folder)
        except (OSError, sqlite3.Error) as error:
            raise KumiteError(f"Cannot use {folder}: {error}. Nothing was changed.") from error
        if user:
            raise KumiteError(f"{user}. Stop it, and restore again. Nothing was changed.")
        yield


def _other_user_of(folder: Path) -> str:
    for path in folder.glob("training/*/lock"):
        if WriterLock(path).is_held():
            return f"The run in {path.parent} is training"
    for path in (folder / name for name in contents.STORES if (folder / name).exists()):
        if _is_open(path):
            return f"Another program, such as a hub, has {path} open"
    return ""


def _is_open(path: Path) -> bool:
    """Tells whether any program has it open. Each connection holds a lock in WAL mode."""
    with suppress(sqlite3.Error):
        set_aside_stale_log(path)
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:  # a damaged file is the usual reason to restore
        return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    return False
