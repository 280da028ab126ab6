"""Checks an imported replay, so that every tool can treat it like one of our own."""

import re
from collections.abc import Sequence

import numpy as np

from kumite.engine.rows import CORE_FIELDS
from kumite.engine.setup import MAX_SEED
from kumite.engine.spec import GameSpec
from kumite.replays.library import LONGEST_TAG, MOST_TAGS, clean_tags
from kumite.replays.record import Bookmark
from kumite.replays.replay import Replay
from kumite.replays.sharing.files import Refused
from kumite.replays.verify import fault_in_record
from kumite.system.progress import Progress

MOST_FRAMES = 2_000_000
MOST_ROW_BYTES = 512 * 2**20
LARGEST_SIDE = 2048  # of a picture

_MOST_COLUMNS = 2048
_LONGEST_NAME = 4096
# The fields that tools know by name; see `engine/rows.py`.
_SHARED = {"stage", "round", "timer"}
_PER_SEAT = {"health", "points", "wins", "character", "side", "x", "y", "vx", "vy", "move"}
_PER_SEAT |= {"stance", "busy", "combo", "struck", "struck_by"}


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Refused(otherwise)


def check_spec(spec: GameSpec) -> None:
    names = [field.name for field in spec.fields]
    _require(re.fullmatch(r"\w[\w.+-]{0,63}", spec.id), "its game has no valid id")
    _require(
        [(field.name, field.shape) for field in spec.fields[: len(CORE_FIELDS)]]
        == [(field.name, field.shape) for field in CORE_FIELDS]
        and all(names)
        and len(set(names)) == len(names)
        and all(f.width > 0 and -(2**31) <= f.low <= f.high < 2**31 for f in spec.fields)
        and sum(field.width * (1 + field.per_seat) for field in spec.fields) <= _MOST_COLUMNS
        and all(field.shape == () for field in spec.fields if field.name in _SHARED)
        and all(field.shape == (2,) for field in spec.fields if field.name in _PER_SEAT),
        "its game's fields are not those of a Kumite game",
    )
    _require(
        0 < min(spec.height, spec.width) <= max(spec.height, spec.width) <= LARGEST_SIDE
        and 0.25 <= spec.aspect <= 4
        and 1 <= spec.frame_rate <= 240,
        "its game has an impossible screen",
    )
    _require(
        (spec.sound_rate == 0 or 8000 <= spec.sound_rate <= 192_000) and len(spec.sound_tracks) < 9,
        "its game has impossible sound",
    )
    _require(
        len(spec.buttons) <= 12
        and 0 < len(spec.attacks) <= 4096
        and all(name in spec.buttons for attack in spec.attacks for name in attack)
        and 0 <= spec.rounds_to_win <= 20,
        "its game has impossible buttons or rounds",
    )


def check_length(spec: GameSpec, frames: int) -> None:
    _require(
        frames <= MOST_FRAMES and frames * spec.row_type.itemsize <= MOST_ROW_BYTES,
        "it is longer than the limit for a replay",
    )


def check_replay(replay: Replay, bookmarks: Sequence[Bookmark]) -> None:
    record, frames = replay.record, len(replay)
    _require(re.fullmatch("[0-9a-f]{32}", record.uid), "its match has no valid identity")
    _require(1971 <= record.started.year <= 3000, "its date is impossible")
    _require(0 <= record.seed <= MAX_SEED, "its seed is out of range")
    _require(record.result and record.result.winner in (0, 1, None), "its winner is not a seat")
    texts = [t for p in record.players for t in (p.name, p.kind, p.source, p.version, p.character)]
    _require(max(map(len, texts)) <= _LONGEST_NAME, "a player's name is too long")
    conditions = record.conditions
    _require(
        len(conditions) <= _LONGEST_NAME and conditions.isprintable(),
        "its conditions are not valid",
    )
    _require(
        len(record.tags) <= MOST_TAGS
        and all(len(tag) <= LONGEST_TAG for tag in record.tags)
        and set(clean_tags(record.tags)) == set(record.tags),
        "its tags are not valid",
    )
    for name in ("pad", "phase", "winner", "finish"):
        field = next(field for field in CORE_FIELDS if field.name == name)
        values = replay.rows[name]
        within = np.all((field.low <= values) & (values <= field.high))
        _require(within, f"a frame's {name} is out of range")
    _require(replay.seat_track.min(initial=0) >= 0, "its decision times are out of range")
    marks = [*(line.frame for line in replay.lines), *(each.frame for each in replay.reports)]
    marks += [*replay.snapshots, *replay.clips, record.branch.frame if record.branch else 0]
    _require(
        all(0 <= frame <= frames for frame in marks)
        and all(0 <= mark.frame < frames for mark in bookmarks),
        "it refers to a frame that it does not have",
    )
    _require(
        all(line.seat in (0, 1, None) for line in replay.lines)
        and all(report.seat in (0, 1) for report in replay.reports),
        "it refers to a seat that does not exist",
    )
    if fault := fault_in_record(replay):
        raise Refused(fault)


def check_video(replay: Replay, progress: Progress) -> None:
    """Decodes all of it. Raises `codec.Damaged` too."""
    if not replay.clips:
        return
    from kumite.replays.storage.clips import Clip

    for start, data in replay.clips.items():
        progress("Checking the video", start / max(len(replay), 1))
        clip = Clip(data, replay.header.spec)
        clip.picture(len(clip) - 1)
