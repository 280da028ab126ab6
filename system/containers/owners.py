"""Tells whether the process that made something still lives.

An owner holds a lock on a file of its own, and the system frees that however the process ends.
Process ids would not do, since they are used again.
"""

import atexit
import hashlib
import secrets
import socket
import threading
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from kumite.errors import KumiteError
from kumite.system import home

_held: dict[Path, str] = {}
_taking = threading.Lock()


def this_owner() -> str:
    """Returns this process's name as an owner."""
    folder = _folder()
    with _taking:
        if folder not in _held:
            name = f"{_place(folder)}-{secrets.token_hex(8)}"
            lock = FileLock(folder / name, thread_local=False)
            try:
                lock.acquire()
            except OSError as error:
                raise KumiteError(
                    f"Cannot write to {folder}: {error.strerror}. "
                    "Set KUMITE_CACHE to a folder that you can write to."
                ) from error
            _held[folder] = name
            atexit.register(_release, lock)
        return _held[folder]


def is_of_this_user(owner: str) -> bool:
    place, _, number = owner.partition("-")
    return place == _place(_folder()) and number.isalnum()


def is_dead(owner: str) -> bool:
    """Returns False whenever there is doubt, as with another user's or machine's process."""
    if not is_of_this_user(owner):
        return False
    lock = FileLock(_folder() / owner)
    try:
        lock.acquire(blocking=False)
    except OSError:  # The lock is held, or is another user's.
        return False
    _release(lock)
    return True


def _folder() -> Path:
    return home.cache().absolute() / "owners"


def _place(folder: Path) -> str:
    return hashlib.sha256(ascii((socket.gethostname(), str(folder))).encode()).hexdigest()[:12]


def _release(lock: BaseFileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
