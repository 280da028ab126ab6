"""The `.kumite` file: one match, with all that the store knows of it. See docs/export.md."""

import hashlib
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic import AwareDatetime, BaseModel, TypeAdapter

from kumite.engine.rows import as_table
from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError, UsageError
from kumite.replays.record import Bookmark, Branch, MatchHeader, MatchRecord, MatchResult, Player
from kumite.replays.replay import Replay
from kumite.replays.scope import conditions_of
from kumite.replays.sharing import limits
from kumite.replays.sharing.anonymity import anonymous
from kumite.replays.sharing.files import LARGEST_FILE, Refused
from kumite.replays.storage import codec, reading, writing
from kumite.replays.storage.writing import PackedChunk
from kumite.system.parsing import parse_json_as

MAGIC = b"KUMITE\x1a\n"
VERSION = 1

_HEAD = struct.Struct("<8sIQ32s")  # magic, version, and the body's length and SHA-256
_LENGTH = struct.Struct("<I")
_MOST_PARTS = 100_000
_LARGEST_MANIFEST = 8 * 2**20
_MOST_TEXT = 256 * 2**20  # bytes of console and reports, unpacked
_MOST_UNPACKED = 4 * 2**30


class _Manifest(BaseModel):
    """Keys that it does not know are skipped, so that a later version can add some."""

    uid: str
    started: AwareDatetime
    spec: GameSpec
    setup: Setup
    players: tuple[Player, Player]
    result: MatchResult
    branch: Branch | None
    starred: bool
    tags: tuple[str, ...]
    bookmarks: list[Bookmark]
    chunks: list[int]  # the frames in each
    snapshots: list[int]  # the frames played before each
    clips: list[int]  # the first frame of each
    conditions: str = ""


def write(path: Path, replay: Replay, bookmarks: Sequence[Bookmark]) -> None:
    replay = anonymous(replay)
    record, header = replay.record, replay.header
    if record.result is None:
        raise KumiteError(f"Match {record.id} is still being played. Export it once it has ended.")
    chunks = writing.chunks_of(replay)
    manifest = _Manifest(
        uid=record.uid,
        started=record.started,
        spec=header.spec,
        setup=header.setup,
        players=record.players,
        result=record.result,
        branch=record.branch,
        starred=record.starred,
        tags=record.tags,
        bookmarks=list(bookmarks),
        chunks=[chunk.frames for chunk in chunks],
        snapshots=list(replay.snapshots),
        clips=list(replay.clips),
        conditions=record.conditions,
    )
    data = sealed(
        [
            codec.pack(manifest.model_dump_json().encode()),
            codec.pack_table(as_table(np.array([header.first_row]))),
            *(blob for c in chunks for blob in (c.rows, c.seats, c.console, c.reports)),
            *map(codec.pack, replay.snapshots.values()),
            *map(codec.pack, replay.clips.values()),
        ]
    )
    if len(data) > LARGEST_FILE or replay.rows.nbytes > limits.MOST_ROW_BYTES:
        raise KumiteError(f"Match {record.id} is too long for a .kumite file. Export it as MP4.")
    path.write_bytes(data)


def sealed(parts: Sequence[bytes]) -> bytes:
    body = b"".join(piece for part in parts for piece in (_LENGTH.pack(len(part)), part))
    return _HEAD.pack(MAGIC, VERSION, len(body), hashlib.sha256(body).digest()) + body


def parts_of(data: bytes) -> list[bytes]:
    if len(data) < _HEAD.size:
        raise Refused("it is cut off")
    _, version, length, digest = _HEAD.unpack_from(data)
    if version != VERSION:
        raise Refused(
            f"it has format version {version}, and this Kumite reads version {VERSION}. If a "
            "newer Kumite wrote it, upgrade"
        )
    body = memoryview(data)[_HEAD.size :]
    if len(body) < length:
        raise Refused(f"it is cut off, with {len(data)} of its {length + _HEAD.size} bytes")
    if len(body) > length or hashlib.sha256(body).digest() != digest:
        raise Refused("it was altered or damaged after it was written")
    parts: list[bytes] = []
    while len(body):
        end = _LENGTH.size + int.from_bytes(body[: _LENGTH.size], "little")
        if end > len(body) or len(parts) == _MOST_PARTS:
            raise Refused("its parts do not add up")
        parts.append(bytes(body[_LENGTH.size : end]))
        body = body[end:]
    return parts


def read(data: bytes) -> tuple[Replay, list[Bookmark]]:
    """Raises `Refused` or `codec.Damaged`. Sizes are checked before anything is unpacked."""
    parts = parts_of(data)
    manifest = _manifest(parts[0] if parts else b"")
    spec, counts = manifest.spec, (manifest.snapshots, manifest.clips)
    if len(parts) != 2 + 4 * len(manifest.chunks) + sum(map(len, counts)):
        raise Refused("it does not have the parts that it lists")
    limits.check_spec(spec)
    limits.check_length(spec, sum(map(abs, manifest.chunks)))
    if any(early >= late for frames in counts for early, late in pairwise([-1, *frames])):
        raise Refused("its snapshots or its video are out of order")
    rest = iter(parts[2:])
    chunks = [
        PackedChunk(number, frames, next(rest), next(rest), next(rest), next(rest))
        for number, frames in enumerate(manifest.chunks)
    ]
    text = sum(codec.unpacked_size(blob) for c in chunks for blob in (c.console, c.reports))
    if text > _MOST_TEXT or sum(map(codec.unpacked_size, parts)) > _MOST_UNPACKED:
        raise Refused("it would unpack to more than any real match")
    snapshots, clips = _lazy(manifest.snapshots, rest), _lazy(manifest.clips, rest)
    first_row = reading.single_row(spec, parts[1])
    header = MatchHeader(spec, manifest.setup, manifest.players, first_row, manifest.branch)
    conditions = manifest.conditions or conditions_of(spec, manifest.setup)
    record = MatchRecord.of(header, manifest.uid, manifest.started, conditions)
    record = replace(
        record, result=manifest.result, imported=True, starred=manifest.starred, tags=manifest.tags
    )
    return reading.unpacked(record, header, chunks, snapshots, clips), manifest.bookmarks


def _manifest(blob: bytes) -> _Manifest:
    if codec.unpacked_size(blob) > _LARGEST_MANIFEST:
        raise Refused("its description is larger than any real match's")
    try:
        return parse_json_as(TypeAdapter(_Manifest), codec.unpack(blob), "its description")
    except UsageError as error:
        raise Refused(str(error).rstrip(".")) from error


def _lazy(frames: list[int], parts: Iterator[bytes]) -> codec.LazyBlobs:
    """Takes the next part for each of the frames."""
    packed = {frame: next(parts) for frame in frames}
    return codec.LazyBlobs(frames, lambda frame: codec.unpack(packed[frame]))
