"""Tells whether the process that made something still lives.

An owner holds a lock on a file of its own, and the system frees that however the process ends.
Process ids would not do, since they are used again.
"""

import atexit
import hashlib
import secrets
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from kumite.errors import KumiteError
from kumite.system import home

_held: dict[Path, tuple[str, BinaryIO]] = {}
_taking = threading.Lock()


def this_owner() -> str:
    """This process's name as an owner."""
    folder = _folder()
    with _taking:
        if folder not in _held:
            name = f"{_place(folder)}-{secrets.token_hex(8)}"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                file = (folder / name).open("wb")
                _lock(file)
            except OSError as error:
                raise KumiteError(
                    f"Cannot write to {folder}: {error.strerror}. "
                    "Set KUMITE_CACHE to a folder that you can write to."
                ) from error
            _held[folder] = name, file
            atexit.register(_release, file, folder / name)
        return _held[folder][0]


def is_dead(owner: str) -> bool:
    """False whenever there is doubt, as of another user's or another machine's process."""
    folder = _folder()
    place, _, number = owner.partition("-")
    if place != _place(folder) or not number.isalnum():
        return False
    try:
        with (folder / owner).open("r+b") as file:
            _lock(file)
    except FileNotFoundError:
        return True
    except OSError:
        return False
    with suppress(OSError):
        (folder / owner).unlink()
    return True


def _folder() -> Path:
    return home.cache().absolute() / "owners"


def _place(folder: Path) -> str:
    return hashlib.sha256(ascii((socket.gethostname(), str(folder))).encode()).hexdigest()[:12]


def _release(file: BinaryIO, path: Path) -> None:
    file.close()
    with suppress(OSError):
        path.unlink()


if sys.platform == "win32":
    import msvcrt

    def _lock(file: BinaryIO) -> None:
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(file: BinaryIO) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
