"""Looks into one file for whatever may be a cartridge or a chip."""

import io
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, TypeAlias

from kumite.games.emulated.gamefiles.consoles import console_of_suffix
from kumite.games.emulated.mame.software_lists import SoftwareLists
from kumite.games.emulated.roms import archives, cartridges
from kumite.games.emulated.roms.archives import Archive, ArchiveError, ArchiveMember
from kumite.games.emulated.roms.cartridges import Cartridge

# A size and a CRC, or 0 and a cartridge's SHA-1.
Key: TypeAlias = tuple[int, str]

# What copiers and other emulators put before a cartridge's bytes.
_HEADERS = (512, 128, 64, 16)
_LARGEST_FILE = 2**27
_SMALL_FILE = 2**16 + 512
_FEW_FILES = 3


class Piece(NamedTuple):
    """A file, or a file within archives, that may belong to a game."""

    inside: tuple[str, ...]
    size: int
    crc: str
    header: int = 0  # bytes before the part that `size` and `crc` describe
    cartridge: Cartridge | None = None

    @property
    def keys(self) -> list[Key]:
        by_hash = [(0, self.cartridge.sha1)] if self.cartridge else []
        return [(self.size, self.crc), *by_hash]


class FileInspection(NamedTuple):
    path: str
    pieces: tuple[Piece, ...] = ()
    problem: str = ""  # why none of the pieces can be read
    sha256: str = ""  # of a zip that holds one of DIAMBRA's games

    @property
    def is_archive(self) -> bool:
        return any(piece.inside for piece in self.pieces)

    def name_of(self, piece: Piece) -> str:
        return base_name(piece.inside[-1] if piece.inside else self.path)


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def set_name(path: str) -> str:
    """What a file's name says that it is: `sfiii3n` for `SFIII3N.zip.part`."""
    return base_name(path).lower().partition(".")[0].partition(" (")[0]


def inspect(path: str, size: int, lists: SoftwareLists) -> FileInspection:
    name = base_name(path)
    try:
        with Path(path).open("rb") as stream:
            head = stream.read(cartridges.HEAD_BYTES)
            if archives.is_archive(head):
                return _inspect_archive(path, stream, lists)
            # This spares reading most films and documents.
            may_be_rom = size <= _SMALL_FILE or size % 256 == 0
            pieces: list[Piece] = []
            if size <= _LARGEST_FILE and (may_be_rom or cartridges.has_header(head, size, name)):
                pieces = _pieces_of((), name, head + stream.read(), lists)
    except OSError as error:
        return FileInspection(path, problem=f"cannot be read: {error.strerror}")
    is_cartridge = any(piece.cartridge for piece in pieces)
    if not is_cartridge and {".zip", ".7z"} & set(PurePosixPath(name.lower()).suffixes):
        what = "is not an archive, whatever its name says" if size else "is empty"
        problem = f"{what}: the download failed. Copy or download it again"
        return FileInspection(path, problem=problem)
    return FileInspection(path, tuple(pieces))


def _pieces_of(
    inside: tuple[str, ...], name: str, data: bytes, lists: SoftwareLists
) -> list[Piece]:
    """Gives the whole file, and then the same without a header that it may have."""
    cartridge, skipped = cartridges.identify(data, name, lists) or (None, 0)
    spare = len(data) % 1024
    headers = (0, spare) if spare in _HEADERS and len(data) > spare else (0,)
    return [
        Piece(
            inside,
            len(data) - header,
            f"{zlib.crc32(memoryview(data)[header:]):08x}",
            header,
            cartridge if header == skipped else None,
        )
        for header in headers
    ]


def _inspect_archive(path: str, stream: IO[bytes], lists: SoftwareLists) -> FileInspection:
    try:
        return FileInspection(path, tuple(_unpack(archives.open_archive(stream), (), lists, [0])))
    except ArchiveError as error:
        entries = archives.surviving_entries(stream)
        pieces = tuple(Piece((each.name,), each.size, f"{each.crc:08x}") for each in entries)
        return FileInspection(path, pieces, str(error))


def _unpack(
    archive: Archive, outer: tuple[str, ...], lists: SoftwareLists, nested_bytes: list[int]
) -> list[Piece]:
    entries = [entry for entry in archive.entries if not base_name(entry.name).startswith("._")]
    nested = {entry for entry in entries if entry.name.lower().endswith((".zip", ".7z"))}
    if nested and len(outer) + 1 >= archives.MOST_DEPTH:
        raise ArchiveError(
            f"nests archives deeper than the limit of {archives.MOST_DEPTH}. Unpack the outer one"
        )
    nested_bytes[0] += sum(entry.size for entry in nested)
    archives.check_size(nested_bytes[0], archives.MOST_NESTED_BYTES)
    wanted = [each.name for each in entries if each in nested or _may_be_cartridge(each, entries)]
    data = archive.read(wanted) if wanted else {}
    pieces = []
    for entry in entries:
        inside = (*outer, entry.name)
        if entry in nested:
            inner = archives.open_archive(io.BytesIO(data[entry.name]))
            pieces += _unpack(inner, inside, lists, nested_bytes)
        elif entry.name in data:
            pieces += _pieces_of(inside, entry.name, data[entry.name], lists)
        else:
            pieces.append(Piece(inside, entry.size, f"{entry.crc:08x}"))
    return pieces


def _may_be_cartridge(entry: ArchiveMember, entries: list[ArchiveMember]) -> bool:
    """The large chips of an arcade set are not unpacked. They are many, and their names terse."""
    return entry.size <= _LARGEST_FILE and (
        entry.size <= _SMALL_FILE
        or len(entries) <= _FEW_FILES
        or " " in base_name(entry.name)
        or console_of_suffix(entry.name) is not None
    )
