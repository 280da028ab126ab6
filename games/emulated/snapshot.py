"""The snapshot format: a header in JSON, the picture, and the emulator's own snapshot."""

import json
import struct
import zlib
from typing import Any, NamedTuple

from kumite.errors import UsageError
from kumite.system.parsing import parse_json

_MAGIC = b"KMS1"
_HEAD = struct.Struct("<4sIIII")
_LARGEST_PICTURE = 2048 * 2048 * 3


class MachineSnapshot(NamedTuple):
    header: dict[str, Any]
    picture: bytes  # no emulator can draw a loaded state without running on from it
    machine: bytes

    def packed(self) -> bytes:
        parts = (json.dumps(self.header).encode(), zlib.compress(self.picture, 1), self.machine)
        body = b"".join(parts)
        return _HEAD.pack(_MAGIC, zlib.crc32(body), *map(len, parts)) + body


def unpack(data: bytes) -> MachineSnapshot:
    """MAME takes a damaged snapshot without a word, so the checksum is checked here."""
    try:
        magic, checksum, header, picture, machine = _HEAD.unpack_from(data)
        body = data[_HEAD.size :]
        if (magic, checksum, header + picture + machine) == (_MAGIC, zlib.crc32(body), len(body)):
            return MachineSnapshot(
                dict(parse_json(body[:header])),
                zlib.decompressobj().decompress(body[header : header + picture], _LARGEST_PICTURE),
                body[header + picture :],
            )
    except (struct.error, zlib.error, ValueError, TypeError):
        pass
    raise UsageError("This is not a snapshot of an emulated game, or it is damaged.")
