"""Writes a backup. Matches, tournaments and training may go on meanwhile."""

import sqlite3
import zipfile
from contextlib import closing, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path

from kumite.errors import KumiteError, UsageError
from kumite.replays.backup import contents
from kumite.replays.storage.database import explain
from kumite.replays.storage.stale_log import is_sound
from kumite.replays.store import FILE_NAME, Store
from kumite.system.files import replacing
from kumite.system.home import home
from kumite.system.progress import UNKNOWN, Progress, no_progress
from kumite.system.scratch import scratch_file

PIECE_BYTES = 2**20
_PAGES_AT_ONCE = 2048


def back_up(target: Path, progress: Progress = no_progress) -> None:
    """An earlier backup at `target` is replaced, but only by a whole one."""
    folder = home()
    _check_target(target, folder)
    with (
        replacing(target) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        draft.chmod(0o600)  # it holds what may be private in the home folder
        Store().close()  # so that every backup has one
        holds = {}
        for name in (name for name in contents.DATABASES if (folder / name).exists()):
            with scratch_file(draft.parent) as copy:
                copy.chmod(0o600)
                _copy_database(folder / name, copy, name in contents.STORES, progress)
                if name == FILE_NAME:
                    holds = _count(copy, folder)
                _add(
                    archive, name, copy, _ByteProgress("Packing the matches", _size(copy), progress)
                )
        progress("Listing the files", UNKNOWN)
        total = sum(_size(path) for _, path in contents.users_files(folder, target))
        meter = _ByteProgress("Packing the files", total, progress)
        places = {str(folder): "", str(folder.resolve()): ""}
        for name, path in contents.users_files(folder, target):
            _add(archive, name, path, meter)
            if name.count("/") < 2 and path.is_symlink() and path.is_dir():
                places.setdefault(str(path.resolve()), name)  # its agents are recorded by this
        description = contents.Description(
            format=contents.FORMAT,
            made=datetime.now(UTC),
            members=len(archive.infolist()),
            places=places,
            holds=holds,
        )
        archive.writestr(contents.DESCRIPTION, description.model_dump_json(indent=1))


def _check_target(target: Path, folder: Path) -> None:
    """A slip, such as `kumite backup kumite.db`, must not cost the file that it names."""
    if not target.is_file() or not target.stat().st_size or target.suffix == contents.SUFFIX:
        return
    if not target.resolve().is_relative_to(folder.resolve()):
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(target) as archive:
            if contents.DESCRIPTION in archive.namelist():
                return
    raise UsageError(f"{target} is there already, and is not a backup. Choose another name.")


def _count(store: Path, folder: Path) -> dict[str, int]:
    with closing(sqlite3.connect(f"{store.resolve().as_uri()}?immutable=1", uri=True)) as database:
        matches, tournaments = database.execute(
            "SELECT count(*), (SELECT count(*) FROM tournaments) FROM matches WHERE deleted IS NULL"
        ).fetchone()
    agents, runs = (len(list(folder.glob(f"{name}/[!.]*/"))) for name in ("agents", "training"))
    return {"match": matches, "tournament": tournaments, "agent": agents, "training run": runs}


class _ByteProgress:
    def __init__(self, stage: str, total: int, progress: Progress) -> None:
        self._stage, self._total, self._progress = stage, max(total, 1), progress
        self._done = 0

    def add(self, size: int) -> None:
        self._done += size
        self._progress(self._stage, min(self._done / self._total, 1))


def _copy_database(source: Path, copy: Path, is_store: bool, progress: Progress) -> None:
    def tell(status: int, left: int, pages: int) -> None:
        progress("Copying the matches", 1 - left / max(pages, 1))

    with (
        Store(source) if is_store else nullcontext(),
        closing(sqlite3.connect(source, timeout=20, isolation_level=None)) as original,
    ):
        try:
            # Within one transaction it copies one moment. Else each write would start it anew.
            original.execute("BEGIN")
            original.execute("SELECT count(*) FROM sqlite_master").fetchall()
            with closing(sqlite3.connect(copy)) as written:
                written.execute("PRAGMA journal_mode = OFF")
                written.execute("PRAGMA synchronous = OFF")
                original.backup(written, pages=_PAGES_AT_ONCE, progress=tell)
        except sqlite3.Error as error:
            is_full = error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
            if is_full:
                raise OSError(0, f"the disk is full, or failing ({error})") from error
            raise explain(source, error) from error
    progress("Checking the matches", UNKNOWN)
    if not is_sound(copy, "immutable=1"):
        raise KumiteError(
            f"{source} is damaged, so no backup was made, and any earlier one is as it was. "
            "Restore that, or move the file away."
        )


def _add(archive: zipfile.ZipFile, name: str, path: Path, meter: _ByteProgress) -> None:
    try:
        member = zipfile.ZipInfo.from_file(path, f"{contents.HOME}/{name}", strict_timestamps=False)
        member.filename.encode()
        file = None if member.is_dir() else path.open("rb")
    except FileNotFoundError:  # such as an old checkpoint, which its run has just dropped
        return
    except OSError as error:
        raise KumiteError(f"Cannot read {path}: {error.strerror}. No backup was made.") from error
    except UnicodeError as error:
        raise KumiteError(f"The name of {path} is not UTF-8. Rename it, and try again.") from error
    if file is None:
        archive.writestr(member, b"")
        return
    member.compress_type = archive.compression
    with file, archive.open(member, "w", force_zip64=True) as packed:
        while piece := file.read(PIECE_BYTES):
            packed.write(piece)
            meter.add(len(piece))


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size if path.is_file() else 0
    return 0
