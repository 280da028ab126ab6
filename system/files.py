"""Reads files of settings, and writes files whole or not at all."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kumite.errors import KumiteError, UsageError, invisible_cause
from kumite.system.scratch import scratch_file

_LONGEST = 1_000_000
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY)  # from some network file systems


def expanded(path: str | os.PathLike[str]) -> Path:
    """Expands `~`. `Path.expanduser` would raise for a name such as `~old.py`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_text(path: Path, fault: type[KumiteError] = UsageError) -> str:
    """Reads a file of settings. Whatever goes wrong is raised as `fault`."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST + 1)
    except OSError as error:
        raise fault(f"Cannot read {path}: {error.strerror}.{invisible_cause(str(path))}") from error
    except UnicodeError as error:
        raise fault(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > _LONGEST:
        raise fault(f"{path} is over 1 MB, which is too long for a file of settings.")
    return text


@contextmanager
def replacing(
    target: Path,
    fault: type[KumiteError] = KumiteError,
    make_folder: bool = False,
    durable: bool = True,
) -> Iterator[Path]:
    """Yields an empty file to write, which becomes `target` only if all goes well.

    It then survives a power cut too. What can be made again need not be `durable`.
    """
    folder = target.absolute().parent
    try:
        if target.is_dir():
            raise IsADirectoryError(0, "It is a folder")
        if make_folder and not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            sync(folder.parent)
        with scratch_file(folder) as draft:
            yield draft
            (replace_durably if durable else replace_patiently)(draft, target)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error.strerror or error
        raise fault(
            f"Cannot write {target}: {cause}. Its folder must exist, have room, and be one that "
            "you may write to."
        ) from error


def write_whole(
    path: Path,
    content: bytes | str,
    fault: type[KumiteError] = KumiteError,
    make_folder: bool = False,
    durable: bool = True,
) -> None:
    """Writes a file so that another process never sees half of it."""
    with replacing(path, fault, make_folder, durable) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def replace_durably(new: Path, old: Path) -> None:
    """Renames a file or a folder so that, after a power cut, it is whole or not there."""
    sync_tree(new)
    replace_patiently(new, old)
    sync(old.absolute().parent)


def sync_tree(path: Path) -> None:
    """Puts a file, or a folder and all that is in it, on the disk."""
    for each in (*path.rglob("*"), path):
        if not each.is_symlink():
            sync(each)


def sync(path: Path) -> None:
    """Puts a file's content, or a folder's list of names, on the disk."""
    try:
        descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    except PermissionError:  # Windows opens no folder; its file system keeps a journal of names
        return
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # there, fsync leaves the data in the drive's own cache
            import fcntl

            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise
    finally:
        os.close(descriptor)


def replace_patiently(new: Path, old: Path) -> None:
    """Tries for a while, since Windows refuses while another process is reading the old file."""
    for _ in range(40):
        with suppress(PermissionError):
            new.replace(old)
            return
        time.sleep(0.05)
    new.replace(old)
