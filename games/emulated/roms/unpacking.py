"""Gives an emulator the ROM in the form that it expects, from however the user keeps it."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from kumite.errors import EngineError
from kumite.games.emulated.gamefiles.tables import Member
from kumite.games.emulated.roms.archives import ArchiveError, open_archive
from kumite.games.emulated.roms.diagnosis import RomStatus
from kumite.system import home
from kumite.system.files import write_whole


def _read(stream: IO[bytes], places: Sequence[tuple[str, ...]]) -> dict[tuple[str, ...], bytes]:
    if () in places:
        return {(): stream.read()}
    found: dict[tuple[str, ...], bytes] = {}
    for name, data in open_archive(stream).read(sorted({place[0] for place in places})).items():
        inner = _read(io.BytesIO(data), [place[1:] for place in places if place[0] == name])
        found |= {(name, *place): content for place, content in inner.items()}
    return found


def read_members(status: RomStatus) -> dict[Member, bytes]:
    """A scan trusts an archive's own list. This checks every byte."""
    members = {}
    for path in {finding.path for finding, _ in status.sources.values()}:
        pieces = {m: piece for m, (found, piece) in status.sources.items() if found.path == path}
        try:
            with Path(path).open("rb") as stream:
                contents = _read(stream, [piece.inside for piece in pieces.values()])
        except ArchiveError as error:
            raise EngineError(f"{path} {error}.") from error
        except OSError as error:
            raise EngineError(f"{path} cannot be read: {error.strerror}.") from error
        for member, piece in pieces.items():
            members[member] = data = contents[piece.inside][piece.header :]
            sha1 = hashlib.sha1(data).hexdigest()
            has_other_hash = member.crc and member.sha1 not in ("", sha1)
            if f"{zlib.crc32(data):08x}" != piece.crc or has_other_hash:
                raise EngineError(
                    f"{member.name} in {path} is damaged: its SHA-1 is {sha1}. "
                    "Copy or download it again."
                )
    return members


def set_folder(status: RomStatus, set_name: str) -> Path:
    """A folder in the cache with the whole set as one zip, in which MAME finds members by CRC."""
    path = home.cache().absolute() / "roms" / status.identity / f"{set_name}.zip"
    if not zipfile.is_zipfile(path):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, data in {m.name: data for m, data in read_members(status).items()}.items():
                archive.writestr(name, data)
        write_whole(path, packed.getvalue(), make_folder=True)
    return path.parent
