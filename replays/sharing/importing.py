"""Takes a `.kumite` or `.diambra` file into the store, whole or not at all."""

from pathlib import Path
from typing import NamedTuple

from kumite.errors import KumiteError
from kumite.replays.library import ReplayLibrary
from kumite.replays.record import Bookmark, MatchRecord
from kumite.replays.replay import Replay
from kumite.replays.sharing import limits, portable
from kumite.replays.sharing.files import Refused, read_whole
from kumite.replays.storage import codec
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
        record, new = ReplayLibrary(store).add(replay, bookmarks, as_stage(progress, stage))
        return Imported(record, new)
    except (Refused, codec.Damaged) as error:
        raise KumiteError(f"Cannot import {path}: {error}. Nothing was imported.") from error


def read_file(path: Path) -> Replay:
    """Reads a match without storing it."""
    try:
        replay, bookmarks = _read(path, no_progress)
        limits.check_replay(replay, bookmarks)
    except (Refused, codec.Damaged) as error:
        raise KumiteError(f"Cannot open {path}: {error}.") from error
    return replay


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
