"""Reads zip and 7z archives, within limits, and never writes to them."""

import io
import struct
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Protocol

MOST_UNPACKED_BYTES = 2**30
MOST_NESTED_BYTES = 2**28  # an archive within an archive is unpacked into memory
MOST_ENTRIES = 10_000
MOST_DEPTH = 2

_ZIP, _SEVEN_ZIP, _RAR = b"PK\x03\x04", b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a\x07"
_ZIP_END = struct.Struct("<4s6xHI")
_ZIP_ENTRY = struct.Struct("<4s10xIIIHH")
_AGAIN = "Copy or download it again"


class ArchiveError(Exception):
    """Its text completes a sentence that starts with the file's name."""


class ArchiveMember(NamedTuple):
    name: str
    size: int
    crc: int


class Archive(Protocol):
    entries: list[ArchiveMember]

    def read(self, names: Sequence[str]) -> dict[str, bytes]: ...


def is_archive(start: bytes) -> bool:
    return start.startswith((_ZIP, _SEVEN_ZIP, _RAR))


def open_archive(stream: IO[bytes]) -> Archive:
    stream.seek(0)
    start = stream.read(8)
    stream.seek(0)
    if start.startswith(_RAR):
        raise ArchiveError("is a RAR archive, which Kumite cannot read. Unpack it")
    with _explaining():
        archive: Archive = _SevenZip(stream) if start.startswith(_SEVEN_ZIP) else _Zip(stream)
    _check_count(len(archive.entries))
    check_size(sum(entry.size for entry in archive.entries), MOST_UNPACKED_BYTES)
    return archive


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise ArchiveError(
            f"unpacks to {size >> 20:,} MB, past the limit of {limit >> 20:,} MB. "
            "Take the game out of it"
        )


def _check_count(count: int) -> None:
    if count > MOST_ENTRIES:
        raise ArchiveError(
            f"holds more than the limit of {MOST_ENTRIES:,} files. Take the game out of it"
        )


def surviving_entries(stream: IO[bytes]) -> Iterator[ArchiveMember]:
    """What the first part of a zip says of itself, which tells whose download was cut off."""
    stream.seek(0)
    for _ in range(100):
        head = stream.read(_ZIP_ENTRY.size)
        if len(head) < _ZIP_ENTRY.size or not head.startswith(_ZIP):
            return
        _, crc, packed, size, name_length, extra_length = _ZIP_ENTRY.unpack(head)
        yield ArchiveMember(stream.read(name_length).decode(errors="replace"), size, crc)
        stream.seek(extra_length + packed, io.SEEK_CUR)


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except ArchiveError:
        raise
    except NotImplementedError as error:
        raise ArchiveError("is packed in a way that Kumite cannot read. Unpack it") from error
    except Exception as error:  # each decompressor has errors of its own
        if "password" in f"{type(error).__name__} {error}".lower():
            raise ArchiveError("needs a password. Unpack it") from error
        raise ArchiveError(f"is cut off or damaged. {_AGAIN}") from error


class _Zip:
    def __init__(self, stream: IO[bytes]) -> None:
        # zipfile would read a directory of any length before it could be counted.
        stream.seek(max(0, stream.seek(0, io.SEEK_END) - 2**16 - 22))
        tail = stream.read()
        if (end := tail.rfind(b"PK\x05\x06")) < 0:
            raise ArchiveError(f"is cut off: the end of the zip is missing. {_AGAIN}")
        _check_count(_ZIP_END.unpack_from(tail, end)[1])
        self._zip = zipfile.ZipFile(stream)
        files = [info for info in self._zip.infolist() if not info.is_dir()]
        if any(info.flag_bits & 1 for info in files):
            raise ArchiveError("needs a password. Unpack it")
        self.entries = [ArchiveMember(info.filename, info.file_size, info.CRC) for info in files]

    def read(self, names: Sequence[str]) -> dict[str, bytes]:
        found = {}
        with _explaining():
            for name in names:
                with self._zip.open(name) as member:  # never more than it declares
                    found[name] = member.read(self._zip.getinfo(name).file_size + 1)
        return found


class _SevenZip:
    def __init__(self, stream: Any) -> None:
        import py7zr

        self._archive = py7zr.SevenZipFile(stream)
        if self._archive.needs_password():
            raise ArchiveError("needs a password. Unpack it")
        self.entries = [
            ArchiveMember(info.filename, info.uncompressed, info.crc32 or 0)
            for info in self._archive.list()
            if not info.is_directory
        ]

    def read(self, names: Sequence[str]) -> dict[str, bytes]:
        from py7zr.io import BytesIOFactory

        factory: Any = BytesIOFactory(MOST_UNPACKED_BYTES)
        with _explaining():
            self._archive.reset()
            self._archive.extract(targets=list(names), factory=factory)
            for name in names:
                factory.get(name).seek(0)
            return {name: factory.get(name).read() for name in names}
