"""Unpacks a backup and checks all of it, before a restore touches anything."""

import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath

from kumite.errors import KumiteError, StoreError
from kumite.replays.backup import contents
from kumite.replays.backup.saving import PIECE_BYTES
from kumite.replays.sharing.files import Refused
from kumite.replays.storage import schema
from kumite.replays.storage.stale_log import is_sound
from kumite.replays.store import FILE_NAME, Store
from kumite.system.parsing import parse_json
from kumite.system.progress import UNKNOWN, Progress

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError)
_LONGEST_DESCRIPTION = 2**20
_UNIX = 3
_NEWER = "it comes from a newer Kumite. Upgrade Kumite"


def describe(backup: Path) -> contents.Description:
    """Reads a backup's description, without unpacking anything."""
    with _opened(backup) as archive:
        return _description_in(archive)


def unpack(backup: Path, folder: Path, progress: Progress) -> contents.Description:
    """`folder` is empty, and becomes a whole home folder."""
    with _opened(backup) as archive:
        description = _description_in(archive)
        _extract(archive, folder, progress)
        progress("Checking the matches", UNKNOWN)
        _check_databases(folder)
    return description


@contextmanager
def _opened(backup: Path) -> Iterator[zipfile.ZipFile]:
    """Explains whatever goes wrong while it is read."""
    try:
        if not backup.is_file():
            raise Refused("it is not a file" if backup.exists() else "there is no such file")
        with zipfile.ZipFile(backup) as archive:
            yield archive
    except _DAMAGE as error:
        raise KumiteError(
            f"Cannot restore {backup}: it is damaged, cut off, or not one that Kumite "
            "wrote. Nothing was changed."
        ) from error
    except (Refused, OSError, sqlite3.Error) as error:
        raise KumiteError(f"Cannot restore {backup}: {error}. Nothing was changed.") from error


def _description_in(archive: zipfile.ZipFile) -> contents.Description:
    if contents.DESCRIPTION not in archive.namelist():
        raise zipfile.BadZipFile
    with archive.open(contents.DESCRIPTION) as file:
        table = parse_json(file.read(_LONGEST_DESCRIPTION), contents.DESCRIPTION)
    is_numbered = isinstance(table, dict) and isinstance(table.get("format"), int)
    if is_numbered and table["format"] > contents.FORMAT:
        raise Refused(_NEWER)
    description = contents.Description.model_validate(table)
    if description.members != len(archive.infolist()) - 1:
        raise zipfile.BadZipFile
    return description


def _extract(archive: zipfile.ZipFile, folder: Path, progress: Progress) -> None:
    members = [each for each in archive.infolist() if each.filename != contents.DESCRIPTION]
    total, done = sum(member.file_size for member in members), 0
    if total > (free := shutil.disk_usage(folder).free):
        raise Refused(
            f"it needs {total / 2**20:,.0f} MB, and the home folder's disk has {free / 2**20:,.0f}"
        )
    for member in members:
        path = _place_of(member.filename, folder)
        (path if member.is_dir() else path.parent).mkdir(parents=True, exist_ok=True)
        if not member.is_dir():
            with archive.open(member) as packed, path.open("xb") as file:
                while piece := packed.read(PIECE_BYTES):
                    done += file.write(piece)
                    progress("Unpacking", done / total)
        if member.create_system == _UNIX:  # a hub's folder is private, and programs must run
            path.chmod((member.external_attr >> 16) & 0o777 | (0o700 if member.is_dir() else 0o600))


def _place_of(name: str, folder: Path) -> Path:
    """Refuses a name that leaves the folder, even by a drive or a backslash on Windows."""
    path = folder.joinpath(*PurePosixPath(name).relative_to(contents.HOME).parts)
    if ".." in path.parts or folder not in path.parents:
        raise zipfile.BadZipFile
    return path


def _check_databases(folder: Path) -> None:
    if not (folder / FILE_NAME).is_file():
        raise zipfile.BadZipFile
    for name in (name for name in contents.DATABASES if (folder / name).exists()):
        if not is_sound(folder / name, "immutable=1"):
            raise Refused(f"its {name} is damaged")
        if name in contents.STORES:
            with closing(sqlite3.connect(folder / name)) as database:
                if database.execute("PRAGMA user_version").fetchone()[0] > len(schema.MIGRATIONS):
                    raise Refused(_NEWER)
            try:
                Store(folder / name, durable=False).close()  # brings it up to this version
            except StoreError as error:
                raise Refused(f"its {name} cannot be opened ({error})") from error
