"""Decides which files of a folder, and of the machine, can be part of an agent."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from kumite.resources import RESOURCES
from kumite.system.home import cache, home

SOURCES = "sources"  # the folder of an image agent's downloads
EXPORT_SUFFIX = ".kumite-agent"

_CACHES = ("__pycache__", ".git", ".hg", ".svn")
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_SYSTEM_FOLDERS = (
    *("/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run/user", "/sbin", "/sys", "/usr"),
    *("/Library", "/System", "/private/etc", "~/Library", "~/AppData/Roaming", "$SYSTEMROOT"),
)


def walk(folder: Path, hidden: bool = False) -> Iterator[Path]:
    """Its files and folders, with links followed.

    Python environments, caches, exported agents and Kumite's own data are no part of an agent.
    """
    yield from _walk(folder, hidden, above={home().resolve(), cache().resolve()})


def _walk(folder: Path, hidden: bool, above: set[Path]) -> Iterator[Path]:
    above = above | {folder.resolve()}  # a link may lead back up
    for path in sorted(folder.iterdir()):
        if path.name in _CACHES or (path.name.startswith(".") and not hidden):
            continue
        if path.is_file() and path.suffix != EXPORT_SUFFIX:
            yield path
        elif path.is_dir() and path.resolve() not in above and not _is_environment(path):
            yield path
            yield from _walk(path, hidden, above)


def _is_environment(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in _MARKS_OF_AN_ENVIRONMENT)


def is_users_file(path: Path, root: Path) -> bool:
    """Tells whether a file that the agent in `root` opens is not the system's or a library's."""
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return False
    system = (Path(os.path.expandvars(name)).expanduser() for name in _SYSTEM_FOLDERS)
    installed = (Path(sys.prefix), Path(sys.base_prefix), RESOURCES.parent, home(), cache())
    inside = path.is_relative_to(root)
    for folder in (*system, *installed):
        # An agent may itself lie in one of these, as an imported one does in the home folder.
        if path.is_relative_to(folder) and not (inside and root.is_relative_to(folder)):
            return False
    parts = [part for part in Path(name_from(root, path)).parts if part != ".."]
    if any(part in _CACHES or part.endswith("-packages") for part in parts):
        return False
    # Elsewhere, hidden folders hold libraries' settings and caches.
    return inside or not any(part.startswith((".", "torchinductor_")) for part in parts)


def name_from(root: Path, path: Path) -> str:
    """Returns the relative path with forward slashes, or the full one on another drive."""
    return Path(os.path.relpath(path, root) if path.drive == root.drive else path).as_posix()


def path_from(root: Path, name: str) -> Path:
    return Path(os.path.normpath(root / name))
