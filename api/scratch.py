"""Temporary folders that are cleared even if their process is killed."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".kumite-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty, private folder in `parent`, or else among the system's temporary files."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    clear_leftovers(parent)
    folder = parent / f"{_PREFIX}{os.urandom(6).hex()}"
    with _removed_afterwards(folder):
        folder.mkdir(0o700)
        yield folder


def clear_leftovers(parent: Path) -> None:
    """Removes the scratch folders in `parent` whose processes have died."""
    for lock in parent.glob(f"{_PREFIX}*.lock"):
        # A lock that is held, or is another user's, raises.
        with suppress(OSError), _removed_afterwards(lock.with_suffix(""), timeout=0):
            pass


@contextmanager
def _removed_afterwards(folder: Path, timeout: float = -1) -> Iterator[None]:
    """The system drops the lock when its process ends in any way."""
    from filelock import FileLock  # slow to import, and most commands need none

    lock = folder.with_name(f"{folder.name}.lock")
    with FileLock(lock, timeout, thread_local=False):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Windows removes it on release
                lock.unlink()
