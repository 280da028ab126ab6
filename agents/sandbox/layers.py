"""Measures what an image would unpack to, before Docker is given it."""

import bz2
import gzip
import json
import lzma
import tarfile
import zlib
from pathlib import Path
from typing import IO, Any

import zstandard

from kumite.errors import AgentError

_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstandard.open,
}
_EACH_FILE = 4096  # bytes that even an empty one takes on a disk
_LONGEST_HEADER = 2**22


def too_large(most_bytes: int) -> AgentError:
    return AgentError(f"The agent's image unpacks to more than {most_bytes / 2**20:,.0f} MB.")


def check_unpacked_size(image: Path, most_bytes: int) -> None:
    """A layer may be compressed, and may hold sparse files, so its own size says little."""
    total = 0
    with tarfile.open(image, "r:") as archive:
        for name in json.load(_opened(archive, "manifest.json"))[0]["Layers"]:
            try:
                total += _size_of(_opened(archive, name), most_bytes - total)
            except (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
                raise ValueError(f"a layer cannot be read ({error})") from error
            if total > most_bytes:
                raise too_large(most_bytes)


def _opened(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    file = archive.extractfile(name)
    assert file is not None
    return file


def _size_of(layer: IO[bytes], enough: int) -> int:
    start = layer.read(8)
    layer.seek(0)
    if not start:
        return 0
    opener = next((each for magic, each in _OPENERS.items() if start.startswith(magic)), None)
    stream, size = _Rationed(opener(layer, "rb") if opener else layer), 0
    with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as files:  # type: ignore[call-overload]
        while size <= enough and (member := files.next()):
            if member.size < 0:
                raise ValueError("a file has a size below zero")
            size += member.size + _EACH_FILE
            stream.allowed = member.size + _LONGEST_HEADER
            files.members.clear()
    return size


class _Rationed:
    """`tarfile` holds a header in memory, however long that claims to be."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.allowed = file, _LONGEST_HEADER

    def read(self, size: int) -> bytes:
        self.allowed -= size
        if self.allowed < 0:
            raise ValueError("a file's header is too long")
        return self._file.read(size)
