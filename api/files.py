"""Reads text however an editor saved it, and writes files whole or not at all."""

import codecs
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kumite.errors import KumiteError, UsageError, invisible_cause

_LONGEST = 1_000_000


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. `Path.expanduser` raises for a name such as `~old.py`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def decoded(data: bytes) -> str:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, fault: type[KumiteError] = UsageError) -> str:
    """For a file of settings."""
    try:
        with path.open("rb") as file:
            data = file.read(_LONGEST + 1)
        if len(data) > _LONGEST:
            raise fault(f"{path} is over 1 MB, which is too long for a file of settings.")
        return decoded(data)
    except OSError as error:
        raise fault(f"Cannot read {path}: {error.strerror}.{invisible_cause(str(path))}") from error
    except UnicodeError as error:
        raise fault(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


@contextmanager
def replacing(
    target: Path, fault: type[KumiteError] = KumiteError, make_folder: bool = False
) -> Iterator[Path]:
    """An empty file to write, which becomes `target` only if all goes well."""
    draft = target.absolute().parent / f".kumite-{os.urandom(4).hex()}.part"
    try:
        if target.is_dir():
            raise IsADirectoryError(0, "It is a folder")
        if make_folder:
            draft.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        yield draft
        replace_patiently(draft, target)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error.strerror or error
        raise fault(
            f"Cannot write {target}: {cause}. Its folder must exist, have room, and be one that "
            "you may write to."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_whole(
    path: Path,
    content: bytes | str,
    fault: type[KumiteError] = KumiteError,
    make_folder: bool = False,
) -> None:
    """Another process never sees half of the file."""
    with replacing(path, fault, make_folder) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def replace_patiently(new: Path, old: Path) -> None:
    """Windows refuses while another process is reading the old file."""
    for _ in range(40):
        with suppress(PermissionError):
            new.replace(old)
            return
        time.sleep(0.05)
    new.replace(old)
