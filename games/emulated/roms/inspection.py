"""Looks into one file for whatever the game files ask for."""

import hashlib
import io
import zlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.roms import archives
from kumite.games.emulated.roms.archives import Archive, ArchiveError

# What copiers and other emulators put before a cartridge's bytes.
COPIER_HEADERS = (512, 128, 64, 16)
_LARGEST_LOOSE_FILE = 2**27


class Piece(NamedTuple):
    """A file, or a file within archives, that may belong to a game."""

    inside: tuple[str, ...]
    size: int
    crc: str
    header: int = 0  # bytes before the part that `size` and `crc` describe


class FileInspection(NamedTuple):
    path: str
    pieces: tuple[Piece, ...] = ()
    problem: str = ""  # why none of the pieces can be read
    sha256: str = ""  # of a zip that holds a game

    def name_of(self, piece: Piece) -> str:
        return base_name(piece.inside[-1] if piece.inside else self.path)


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def set_name(path: str) -> str:
    """What a file's name says that it is: `sfiii3n` for `SFIII3N.zip.part`."""
    return base_name(path).lower().partition(".")[0].partition(" (")[0]


class WantedFiles:
    def __init__(self, games: Iterable[GameFile]) -> None:
        dumps = [
            (game.id, name, members) for game in games for name, members in game.revisions.items()
        ]
        members = [member for _, _, dump in dumps for member in dump]
        self.keys = {(member.size, member.crc) for member in members}
        self.sizes = {member.size for member in members}
        self.member_names = {member.name.lower() for member in members}
        self.set_names = {name for game_id, revision, _ in dumps for name in (game_id, revision)}
        self.set_names |= {name for m in members for name in (m.bios, m.parent) if name}
        self.cartridge_sizes = {dump[0].size for _, _, dump in dumps if len(dump) == 1}

    @cached_property
    def fingerprint(self) -> str:
        parts = (self.keys, self.member_names, self.set_names, self.cartridge_sizes)
        return hashlib.sha256(repr([sorted(part) for part in parts]).encode()).hexdigest()

    def is_named(self, path: str) -> bool:
        return base_name(path).lower() in self.member_names or set_name(path) in self.set_names

    def headers(self, size: int) -> list[int]:
        return [header for header in COPIER_HEADERS if size - header in self.cartridge_sizes]


def inspect(path: str, size: int, wanted: WantedFiles) -> FileInspection | None:
    """Nothing for a file that has nothing to do with any game."""
    try:
        with Path(path).open("rb") as stream:
            if archives.is_archive(stream.read(8)):
                return _inspect_archive(path, stream, wanted)
            named = wanted.is_named(path) and size <= _LARGEST_LOOSE_FILE
            if not (named or size in wanted.sizes or wanted.headers(size)):
                return None
            stream.seek(0)
            piece = _piece((), stream.read(), wanted)
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
        return FileInspection(path, problem=problem) if wanted.is_named(path) else None
    if (piece.size, piece.crc) in wanted.keys:
        return FileInspection(path, (piece,))
    if named and {".zip", ".7z"} & set(PurePosixPath(base_name(path).lower()).suffixes):
        what = "is not an archive, whatever its name says" if size else "is empty"
        return FileInspection(
            path, problem=f"{what}: the download failed. Copy or download it again"
        )
    return FileInspection(path, (piece,)) if named else None


def _piece(inside: tuple[str, ...], data: bytes, wanted: WantedFiles) -> Piece:
    for header in wanted.headers(len(data)):
        piece = Piece(inside, len(data) - header, f"{zlib.crc32(data[header:]):08x}", header)
        if (piece.size, piece.crc) in wanted.keys:
            return piece
    return Piece(inside, len(data), f"{zlib.crc32(data):08x}")


def _inspect_archive(path: str, stream: IO[bytes], wanted: WantedFiles) -> FileInspection | None:
    try:
        pieces = _pieces(archives.open_archive(stream), (), wanted, [0])
    except ArchiveError as error:
        seen = [
            Piece((e.name,), e.size, f"{e.crc:08x}") for e in archives.surviving_entries(stream)
        ]
        return FileInspection(
            path, tuple(p for p in seen if (p.size, p.crc) in wanted.keys), str(error)
        )
    if any((piece.size, piece.crc) in wanted.keys for piece in pieces):
        stream.seek(0)
        return FileInspection(path, tuple(pieces), sha256=_sha256(stream))
    return FileInspection(path, tuple(pieces)) if pieces or wanted.is_named(path) else None


def _sha256(stream: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := stream.read(2**20):
        digest.update(block)
    return digest.hexdigest()


def _pieces(
    archive: Archive, outer: tuple[str, ...], wanted: WantedFiles, nested_bytes: list[int]
) -> list[Piece]:
    entries = [entry for entry in archive.entries if not base_name(entry.name).startswith("._")]
    nested = [entry for entry in entries if entry.name.lower().endswith((".zip", ".7z"))]
    if nested and len(outer) + 1 >= archives.MOST_DEPTH:
        raise ArchiveError(
            f"nests archives deeper than the limit of {archives.MOST_DEPTH}. Unpack the outer one"
        )
    nested_bytes[0] += sum(entry.size for entry in nested)
    archives.check_size(nested_bytes[0], archives.MOST_NESTED_BYTES)
    with_header = [entry for entry in entries if wanted.headers(entry.size)]
    to_read = [entry.name for entry in (*nested, *with_header)]
    data = archive.read(to_read) if to_read else {}
    pieces = []
    for entry in entries:
        inside = (*outer, entry.name)
        if entry in nested:
            inner = archives.open_archive(io.BytesIO(data[entry.name]))
            pieces += _pieces(inner, inside, wanted, nested_bytes)
            continue
        piece = Piece(inside, entry.size, f"{entry.crc:08x}")
        if entry.name in data:
            piece = _piece(inside, data[entry.name], wanted)
        if (piece.size, piece.crc) in wanted.keys or wanted.is_named(entry.name):
            pieces.append(piece)
    return pieces
