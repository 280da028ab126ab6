"""Turns the parts of a replay into bytes and back. Each blob starts with its format's number."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from types import GenericAlias
from typing import Any, TypeVar

import numpy as np
import pydantic.fields  # noqa: F401 - Qt's import hook breaks a pydantic that is half loaded
import zstandard
from numpy.typing import NDArray
from pydantic import TypeAdapter

from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.errors import UsageError
from kumite.replays.frames import ConsoleLine, Report
from kumite.system.parsing import parse_json_as

_FORMAT = b"\x01"
_LARGEST_BLOB = 256 * 2**20

_Described = TypeVar("_Described", GameSpec, Setup)
_Line = TypeVar("_Line", ConsoleLine, Report)
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Damaged(Exception):
    """Stored bytes are not what this codec writes."""


def pack(data: bytes | memoryview) -> bytes:
    return _FORMAT + zstandard.ZstdCompressor(level=6, write_checksum=True).compress(data)


def unpacked_size(blob: bytes) -> int:
    if not isinstance(blob, bytes) or not blob.startswith(_FORMAT):
        raise Damaged("a part of it is in an unknown format")
    try:
        size = zstandard.frame_content_size(blob[1:32])
    except zstandard.ZstdError as error:
        raise Damaged(f"a part of it cannot be unpacked ({error})") from error
    if not 0 <= size <= _LARGEST_BLOB:
        raise Damaged("a part of it has an impossible size")
    return size


def unpack(blob: bytes) -> bytes:
    unpacked_size(blob)
    try:
        return zstandard.ZstdDecompressor().decompress(blob[1:], allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise Damaged(f"a part of it cannot be unpacked ({error})") from error


def pack_table(table: NDArray[np.int32]) -> bytes:
    """Each column becomes its changes from frame to frame, which are mostly zero or small.

    With the sign moved to the lowest bit, and all first bytes put before all second ones, three
    quarters of what is compressed is next to empty.
    """
    # Only the few cells that change are worked on, since each large array costs page faults.
    changed = np.concatenate((table[:1] != 0, table[1:] != table[:-1]))
    frames, columns = np.divmod(np.flatnonzero(changed), max(table.shape[1], 1))
    changes = table[frames, columns] - np.where(frames > 0, table[frames - 1, columns], 0)
    folded = ((changes << 1) ^ (changes >> 31)).astype("<i4")
    planes = np.zeros((4, *table.shape[::-1]), np.uint8)
    planes[:, columns, frames] = folded.view(np.uint8).reshape(-1, 4).T
    return pack(planes.reshape(-1).data)


def unpack_table(
    blob: bytes, frames: int, columns: int, only: Sequence[int] | slice = slice(None)
) -> NDArray[np.int32]:
    """`only` chooses some of the columns, which spares the work on the others."""
    if not isinstance(frames, int) or unpacked_size(blob) != frames * columns * 4:
        raise Damaged("a part of it has the wrong number of frames")
    planes = np.frombuffer(unpack(blob), np.uint8).reshape(4, columns, frames)[:, only]
    folded = np.stack(tuple(planes), axis=-1).view("<u4")[:, :, 0]
    changes = (folded >> 1).astype(np.int32) ^ -(folded & 1).astype(np.int32)
    return np.ascontiguousarray(changes.cumsum(axis=1, dtype=np.int32).T)


def pack_lines(lines: Sequence[ConsoleLine] | Sequence[Report]) -> bytes:
    return pack(json.dumps(lines, separators=(",", ":")).encode())


def unpack_lines(kind: type[_Line], blob: bytes) -> list[_Line]:
    try:
        return list(parse_json_as(_adapter(GenericAlias(list, kind)), unpack(blob)))
    except UsageError as error:
        raise Damaged("its console or its reports cannot be read") from error


def to_json(described: GameSpec | Setup) -> str:
    return _adapter(type(described)).dump_json(described).decode()


def from_json(kind: type[_Described], text: str) -> _Described:
    try:
        described: _Described = parse_json_as(_adapter(kind), text)
    except UsageError as error:
        raise Damaged(f"its {kind.__name__} cannot be read") from error
    return described


class LazyBlobs(Mapping[int, bytes]):
    """A match's snapshots or clips, by frame. They are large, so each is loaded when it is used."""

    def __init__(self, frames: Sequence[int], load: Callable[[int], bytes]) -> None:
        self._frames, self._load = dict.fromkeys(frames), load

    def __getitem__(self, frame: int) -> bytes:
        if frame not in self._frames:
            raise KeyError(frame)
        return self._load(frame)

    def __iter__(self) -> Iterator[int]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)
