"""The library: one folder in the home folder for each agent that has a name of its own.

An agent that is added from the user's files only points to them, so an edit counts at once.
"""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from kumite.agents.files.manifest import LONGEST_NAME, MANIFEST, read_manifest, write_manifest
from kumite.agents.files.reading import beside
from kumite.agents.files.source import AgentSource, source_at
from kumite.agents.kinds import FILE_SUFFIXES
from kumite.agents.spec import AgentSpec, SpecForm
from kumite.agents.text import printable, slug
from kumite.errors import AgentError, KumiteError, UsageError, unknown
from kumite.system.files import replace_durably
from kumite.system.home import home
from kumite.system.scratch import scratch_folder

_LIKE_A_PATH = re.compile(r"[a-z]:|[-./\\~]")
_SUFFIXES_OF_A_PATH = (*FILE_SUFFIXES, ".toml", ".yaml", ".yml")
# Where each name was last seen, so that finding many agents reads the library once.
_last_index: dict[str, Path] = {}


@dataclass(frozen=True)
class LibraryEntry:
    name: str
    folder: Path
    source: AgentSource | None  # None with a problem
    problem: str = ""

    def usable(self) -> AgentSource:
        if self.source is None:
            raise AgentError(f"Cannot load {self.name}: {self.problem}")
        return self.source


def library_folder() -> Path:
    return home() / "agents"


def entries() -> list[LibraryEntry]:
    """Lists the agents by name. One whose files are faulty or gone comes with its problem."""
    return sorted(map(_entry, _folders()), key=lambda entry: entry.name.casefold())


def find(name: str) -> LibraryEntry | None:
    wanted = name.strip().casefold()
    if _is_reserved(wanted):
        return None
    folder = _last_index.get(wanted)
    if not folder or folder.parent != library_folder() or _name_of(folder).casefold() != wanted:
        folder = folders_by_name().get(wanted)
    return _entry(folder) if folder else None


def folders_by_name() -> dict[str, Path]:
    """The names are in lower case. It reads only manifests, so it is quicker than `entries`."""
    index = {_name_of(folder).casefold(): folder for folder in reversed(_folders())}
    _last_index.update(index)
    return index


def _is_reserved(name: str) -> bool:
    """Tells whether it would read as a path, or as a spec of another form."""
    is_path = _LIKE_A_PATH.match(name.casefold()) or name.casefold().endswith(_SUFFIXES_OF_A_PATH)
    return bool(is_path) or AgentSpec.parse(name).form is not SpecForm.NAME_OR_PATH


def _folders() -> list[Path]:
    try:
        folders = sorted(library_folder().iterdir())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise AgentError(f"Cannot read {library_folder()}: {error.strerror}.") from error
    return [path for path in folders if not path.name.startswith(".") and path.is_dir()]


def _name_of(folder: Path) -> str:
    with suppress(KumiteError):
        if name := read_manifest(folder / MANIFEST).name:
            return printable(name)
    return _entry(folder).name if folder.is_dir() else ""


def named(name: str) -> LibraryEntry:
    if entry := find(name):
        return entry
    if AgentSpec.parse(name).form is SpecForm.BUILT_IN:
        raise UsageError(f"{name} is built in. Only an agent that you added can be changed.")
    raise unknown("library agent", name, (entry.name for entry in entries()))


def checked_name(name: str, keeper: LibraryEntry | None = None) -> str:
    """Refuses a name that another agent has, or that a command line would misread."""
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or printable(name) != name:
        raise UsageError(f"An agent's name is one line of 1 to {LONGEST_NAME} characters.")
    if _is_reserved(name):
        raise UsageError(f"{name!r} would read as a built-in agent or a path. Choose another name.")
    if (other := find(name)) and other.folder != (keeper and keeper.folder):
        raise UsageError(f"The library already has an agent named {other.name!r}. Choose another.")
    return name


def free_name(preferred: str) -> str:
    """Returns the preferred name, or the nearest one that `checked_name` accepts."""
    stem = printable(preferred).strip()[: LONGEST_NAME - 10] or "agent"
    if _is_reserved(f"{stem} 2"):
        stem = f"agent {stem}"
    taken = folders_by_name()
    names = (stem if number == 1 else f"{stem} {number}" for number in count(1))
    return next(n for n in names if n.casefold() not in taken and not _is_reserved(n))


@contextmanager
def staging() -> Iterator[Path]:
    """Yields a hidden folder to fill for `install`. Whatever is left of it is removed."""
    try:
        library_folder().mkdir(exist_ok=True)
        with scratch_folder(library_folder()) as parent:
            folder = parent / "agent"
            folder.mkdir()
            yield folder
    except OSError as error:
        raise AgentError(f"Cannot add the agent to {library_folder()}: {error}.") from error


def install(
    staged: Path, table: dict[str, Any], check: Callable[[AgentSource], None] | None = None
) -> LibraryEntry:
    """Puts a folder from `staging` in the library, whole or not at all."""
    name = checked_name(table["name"])
    write_manifest(staged / MANIFEST, table | {"name": name})
    if check is not None:
        check(source_at(staged))
    # Records go by the folder, so that they outlast a change of name, and pass to no other agent.
    folder = library_folder() / f"{slug(name)}-{staged.parent.name[-6:]}"
    replace_durably(staged, folder)
    return _entry(folder)


def update(entry: LibraryEntry, **changes: Any) -> LibraryEntry:
    path = beside(entry.folder, MANIFEST)
    table = read_manifest(path).given() if path else {}
    write_manifest(path or entry.folder / MANIFEST, table | changes, keep_comments=True)
    return _entry(entry.folder)


def rename(entry: LibraryEntry, name: str) -> LibraryEntry:
    return update(entry, name=checked_name(name, entry))


def remove(entry: LibraryEntry) -> Path | None:
    """Deletes no file but the entry's own manifest. Returns where its other files now are."""
    folder = entry.folder
    try:
        if not folder.is_symlink() and [path.name for path in folder.iterdir()] == [MANIFEST]:
            shutil.rmtree(folder)
            return None
        kept = home() / "removed-agents"
        kept.mkdir(exist_ok=True)
        places = (kept / (f"{folder.name}-{n}" if n else folder.name) for n in count())
        return folder.rename(next(place for place in places if not place.exists()))
    except OSError as error:
        raise AgentError(f"Cannot remove {entry.name}: {error.strerror}.") from error


def _entry(folder: Path) -> LibraryEntry:
    try:
        source = source_at(folder)
    except (KumiteError, OSError) as error:
        name = folder.name
        with suppress(KumiteError):
            name = read_manifest(folder / MANIFEST).name or name
        return LibraryEntry(printable(name), folder, None, str(error))
    return LibraryEntry(source.name, folder, source)
