"""Finds stable-retro's game folders: in its package, and wherever a ROM folder has some."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

HASH_FILE = "rom.sha"


def package_folder() -> Path | None:
    package = find_spec("stable_retro")
    return Path(package.origin).parent if package and package.origin else None


def installed_folders() -> list[Path]:
    package = package_folder()
    hash_files = package.glob(f"data/*/*/{HASH_FILE}") if package else ()
    # Where two have the same ROM, `stable` goes before `experimental` and `contrib`.
    return sorted((path.parent for path in hash_files), reverse=True)


def roms_in(folder: Path) -> list[Path]:
    """stable-retro copies each ROM that it imports into its game's folder."""
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208 - several times as fast, for a thousand folders
        return [folder / name for name in names if name.startswith("rom.") and name != HASH_FILE]
    return []


def by_hash(folders: Iterable[Path]) -> dict[str, str]:
    """The first folder that names a SHA-1 gets it, but `experimental` and `contrib` go last."""
    found: dict[str, str] = {}
    for folder in sorted(folders, key=lambda each: each.parent.name in ("experimental", "contrib")):
        with suppress(OSError):
            for sha1 in re.findall(rb"\b[0-9a-f]{40}\b", (folder / HASH_FILE).read_bytes().lower()):
                found.setdefault(sha1.decode(), str(folder))
    return found


def title_of(folder: str) -> str:
    """Gives `Mortal Kombat II` for `MortalKombatII-Genesis-v0`."""
    name = re.sub(r"(-[^-]+)?(-v\d+)?$", "", Path(folder).name, count=1) or Path(folder).name
    return re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z\d])(?=[A-Z][a-z])", " ", name)
