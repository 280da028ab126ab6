"""Takes a `.kumite` or `.diambra` file into the store, whole or not at all."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kumite.errors import KumiteError
from kumite.replays.library import put_tags, undelete
from kumite.replays.record import Bookmark, MatchRecord
from kumite.replays.replay import Replay
from kumite.replays.sharing import limits, portable
from kumite.replays.sharing.files import Refused, read_whole
from kumite.replays.storage import codec, reading, writing
from kumite.replays.store import Store
from kumite.system.progress import Progress, as_stage, no_progress

_BZIP2 = b"BZh"


class Imported(NamedTuple):
    record: MatchRecord
    new: bool  # false if the store had this match already

    @property
    def message(self) -> str:
        start = "Imported as" if self.new else "Already here as"
        return f"{start} match {self.record.id}: {' vs '.join(self.record.names)}"


def import_file(store: Store, path: Path, progress: Progress = no_progress) -> Imported:
    """The file's first bytes tell its format, whatever its name."""
    stage = f"Importing {path.name}"
    try:
        replay, bookmarks = _read(path, as_stage(progress, stage, 0, 0.95))
        limits.check_replay(replay, bookmarks)
        return _keep(store, replay, bookmarks, as_stage(progress, stage))
    except (Refused, codec.Damaged) as error:
        raise KumiteError(f"Cannot import {path}: {error}. Nothing was imported.") from error


def _read(path: Path, progress: Progress) -> tuple[Replay, list[Bookmark]]:
    data = read_whole(path)
    if data.startswith(_BZIP2):
        from kumite.replays.sharing import diambra

        return diambra.read(data, path, progress), []
    if not data:
        raise Refused("it is empty")
    if not portable.MAGIC.startswith(data[: len(portable.MAGIC)]):
        raise Refused("it is neither a .kumite file nor a DIAMBRA recording")
    replay, bookmarks = portable.read(data)
    limits.check_video(replay, progress)
    return replay, bookmarks


def _keep(
    store: Store, replay: Replay, bookmarks: Sequence[Bookmark], progress: Progress
) -> Imported:
    """A match that is here already gains only what it lacks: bookmarks, or cleaned-up frames."""
    record, result = replay.record, replay.record.result
    assert result is not None
    # Packed first, so that other writers wait only for the writing.
    chunks = writing.chunks_of(replay)
    snapshots, clips = (
        [(frame, codec.pack(data)) for frame, data in blobs.items()]
        for blobs in (replay.snapshots, replay.clips)
    )
    progress("Saving", 1)
    with store.file.writing() as database:
        known = database.execute(
            "SELECT id, checksum, id IN (SELECT match_id FROM openings) FROM matches WHERE uid = ?",
            [record.uid],
        ).fetchone()
        if known is None:
            match_id, has_frames = writing.begin_match(database, record, replay.header), False
            writing.put_result(database, match_id, result, final=True)
            put_tags(database, [match_id], record.tags)
        else:
            match_id, checksum, has_frames = known
            if checksum != result.checksum:
                raise Refused(f"it claims to be match {match_id}, but has other frames")
            undelete(database, [match_id])
            if not has_frames:
                writing.put_opening(database, match_id, replay.header)
        if not has_frames:
            writing.put_chunks(database, match_id, chunks)
            writing.put_blobs(database, "snapshots", match_id, snapshots)
            writing.put_blobs(database, "clips", match_id, clips)
            writing.put_size(database, match_id)
        database.conn.executemany(
            "INSERT OR IGNORE INTO bookmarks VALUES (?, ?, ?)",
            [(match_id, *bookmark) for bookmark in bookmarks],
        )
        return Imported(reading.record(database, match_id), known is None)
