"""Temporary files and folders that are cleared even if their process is killed."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = ".kumite-"

_cleared: set[Path] = set()


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yields an empty, private folder in `parent`, or else among the system's temporary files."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    clear_leftovers(parent)
    with _removed_afterwards(_new_path(parent)) as folder:
        folder.mkdir(0o700)
        yield folder


@contextmanager
def scratch_file(parent: Path) -> Iterator[Path]:
    """Yields an empty file in `parent`, which must exist. It is removed unless it was renamed."""
    parent = parent.resolve(strict=True)
    if parent not in _cleared:  # or writing many files to one folder would list it for each
        _cleared.add(parent)
        clear_leftovers(parent)
    with _removed_afterwards(_new_path(parent)) as file:
        file.touch()
        yield file


def clear_leftovers(parent: Path) -> None:
    """Removes the scratch files and folders in `parent` whose processes have died."""
    with suppress(OSError):
        for lock in list(parent.glob(f"{PREFIX}*.lock")):
            # A lock that is held, or is another user's, raises.
            with suppress(OSError), _removed_afterwards(lock.with_suffix(""), timeout=0):
                pass


def _new_path(parent: Path) -> Path:
    return parent / f"{PREFIX}{os.urandom(6).hex()}"


@contextmanager
def _removed_afterwards(path: Path, timeout: float = -1) -> Iterator[Path]:
    """The system drops the lock when its process ends in any way."""
    from filelock import FileLock  # slow to import, and most commands need none

    lock = path.with_name(f"{path.name}.lock")
    with FileLock(lock, timeout, thread_local=False):
        try:
            yield path
        finally:
            _remove(path)
            with suppress(OSError):  # Windows removes it on release
                lock.unlink()


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
