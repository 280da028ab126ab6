"""What a backup holds: a zip of the home folder's files, and a description of it."""

from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import AwareDatetime, BaseModel

from kumite.replays.store import FILE_NAME
from kumite.system.home import cache
from kumite.system.scratch import PREFIX

FORMAT = 1
SUFFIX = ".kumite-backup"
DESCRIPTION = "backup.json"
HOME = "home"  # the archive's folder for the files
KEPT = "before-restore-"

STORES = (FILE_NAME, "hub/matches.db")
# Copied in this order and before all else, so that what a row refers to is in the backup too.
DATABASES = (*STORES, "hub/hub.db")

# These are of the machine and not of the user, so a restore leaves them where they are.
_OF_THE_MACHINE = ("logs", "engines", f"{FILE_NAME}-lock", f"{KEPT}*", f"{PREFIX}*", f"*{SUFFIX}")
_LEFT_OUT = (
    *_OF_THE_MACHINE,
    *(f"{name}{ending}" for name in DATABASES for ending in ("", "-*", ".v*.backup")),
    *("rom-index.json", "hub/lock", "hub/media", "tournaments/*/playing"),
    *("training/*/lock", "training/*/stop", "training/*/checkpoints/unfinished"),
)


class Description(BaseModel):
    """Keys that it does not know are skipped, so that a later version can add some."""

    format: int
    made: AwareDatetime
    members: int  # of the archive, besides this one
    places: dict[str, str]  # by its old absolute path, a folder's name within the home folder
    holds: dict[str, int] = {}  # how many there are of each thing, by its noun


def users_files(home: Path, but: Path) -> Iterator[tuple[str, Path]]:
    """Yields all files and folders but the databases, with relative names. Links are followed.

    Each folder is listed only as it is reached, since matches and training may be changing it.
    """
    elsewhere = {cache().resolve(), but.resolve()}

    def within(folder: Path, above: set[Path]) -> Iterator[tuple[str, Path]]:
        paths = []
        with suppress(FileNotFoundError):
            paths = sorted(folder.iterdir())
        for path in paths:
            name = path.relative_to(home).as_posix()
            if path.name.startswith(PREFIX) or _matches(name, _LEFT_OUT):
                continue
            if not (path.is_file() or path.is_dir()) or (real := path.resolve()) in above:
                continue
            yield name, path
            if path.is_dir():
                yield from within(path, above | {real})

    return within(home, {home.resolve(), *home.resolve().parents, *elsewhere})


def is_replaced(path: Path) -> bool:
    """Tells whether a restore moves this entry of the home folder aside."""
    holds_the_cache = cache().resolve().is_relative_to(path.resolve())
    return not (holds_the_cache or _matches(path.name, _OF_THE_MACHINE))


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    depth = name.count("/")
    return any(each.count("/") == depth and fnmatchcase(name, each) for each in patterns)
