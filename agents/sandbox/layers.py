"""Checks an image's layers, and what they would unpack to, before Docker is given them."""

import bz2
import gzip
import hashlib
import lzma
import tarfile
import zlib
from pathlib import Path
from typing import IO, Any, cast

import zstandard

from kumite.errors import AgentError
from kumite.system.parsing import parse_json

_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstandard.open,
}
_EACH_FILE = 4096  # bytes that even an empty one takes on a disk
_LONGEST_HEADER = 2**22
_PIECE = 2**16


def too_large(most_bytes: int) -> AgentError:
    return AgentError(f"The agent's image unpacks to more than {most_bytes / 2**20:,.0f} MB.")


def check_layers(image: Path, most_bytes: int) -> None:
    """A layer may be compressed, and may hold sparse files, so its own size says little.

    Docker does not read a layer whose digest it knows, so a false one would borrow the host's.
    """
    total = 0
    with tarfile.open(image, "r:") as archive:
        (listed,) = parse_json(_opened(archive, "manifest.json").read(_LONGEST_HEADER), "its list")
        config = parse_json(_opened(archive, listed["Config"]).read(_LONGEST_HEADER), "its config")
        for name, digest in zip(listed["Layers"], config["rootfs"]["diff_ids"], strict=True):
            try:
                layer = _Layer(_opened(archive, name))
                total += layer.unpacked_size(most_bytes - total)
                if total > most_bytes:
                    raise too_large(most_bytes)
                if layer.digest() != digest:
                    raise ValueError("a layer is not the one that it lists")
            except (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
                raise ValueError(f"a layer cannot be read ({error})") from error


def _opened(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    file = archive.extractfile(name)
    assert file is not None
    return file


class _Layer:
    """Its reads are rationed, since `tarfile` holds a header in memory, however long it is."""

    def __init__(self, file: IO[bytes]) -> None:
        start = file.read(8)
        file.seek(0)
        opener = next((each for magic, each in _OPENERS.items() if start.startswith(magic)), None)
        self._file: IO[bytes] = opener(file, "rb") if opener else file
        self._is_empty, self._allowed, self._hash = not start, _LONGEST_HEADER, hashlib.sha256()

    def read(self, size: int) -> bytes:
        self._allowed -= size
        if self._allowed < 0:
            raise ValueError("a layer holds more than its files")
        self._hash.update(data := self._file.read(size))
        return data

    def unpacked_size(self, enough: int) -> int:
        if self._is_empty:
            return 0
        size, stream = 0, cast(IO[bytes], self)
        with tarfile.open(fileobj=stream, mode="r|", bufsize=_PIECE) as files:
            while size <= enough and (member := files.next()):
                if member.size < 0:
                    raise ValueError("a file has a size below zero")
                size += member.size + _EACH_FILE
                self._allowed = member.size + _LONGEST_HEADER
                files.members.clear()  # type: ignore[attr-defined]
        return size

    def digest(self) -> str:
        while self.read(_PIECE):
            pass
        return f"sha256:{self._hash.hexdigest()}"
