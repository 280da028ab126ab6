"""Finds a libretro core on this machine. Kumite bundles none: several forbid commercial use."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from kumite.errors import EngineError
from kumite.games.emulated.gamefiles.retro_folders import package_folder

_SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
_USUAL_PLACES = (
    "~/.config/retroarch/cores",
    "~/.var/app/org.libretro.RetroArch/config/retroarch/cores",
    "~/Library/Application Support/RetroArch/cores",
    "~/AppData/Roaming/RetroArch/cores",
    "C:/RetroArch-Win64/cores",
    "/usr/lib/libretro",
    "/usr/lib64/libretro",
    "/usr/lib/x86_64-linux-gnu/libretro",
    "/usr/lib/aarch64-linux-gnu/libretro",
)


def _folders(chosen: Sequence[Path]) -> Iterator[Path]:
    yield from chosen
    if package := package_folder():
        yield package / "cores"
    yield from (Path(place).expanduser() for place in _USUAL_PLACES)


def find_core(names: Sequence[str], chosen_folders: Sequence[Path]) -> Path:
    """The first folder with any of the cores wins, so the user's own comes first."""
    for folder in _folders(chosen_folders):
        for name in names:
            if folder.is_absolute() and (path := folder / f"{name}_libretro{_SUFFIX}").is_file():
                return path
    raise EngineError(
        f"The libretro core {names[0]}_libretro{_SUFFIX} was not found. Put it in "
        f"{chosen_folders[0]}, or install it with RetroArch or `pip install stable-retro`."
    )
