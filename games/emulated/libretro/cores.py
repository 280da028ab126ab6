"""Finds a libretro core on this machine. Kumite bundles none: several forbid commercial use."""

import platform
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from kumite.errors import EngineError
from kumite.games.emulated.gamefiles.retro_folders import package_folder
from kumite.system.processes import is_frozen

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
_DEBIAN_PACKAGES = {
    "bsnes_mercury_balanced": "libretro-bsnes-mercury-balanced",
    "desmume": "libretro-desmume",
    "gambatte": "libretro-gambatte",
    "mednafen_pce_fast": "libretro-beetle-pce-fast",
    "mednafen_vb": "libretro-beetle-vb",
    "mednafen_wswan": "libretro-beetle-wswan",
    "mgba": "libretro-mgba",
    "nestopia": "libretro-nestopia",
}
_IN_STABLE_RETRO = (
    *("fbneo", "fceumm", "gambatte", "genesis_plus_gx", "mednafen_pce_fast", "mednafen_saturn"),
    *("melonds", "mgba", "parallel_n64", "picodrive", "snes9x", "stella"),
)
_STABLE_RETRO_WHEELS = (("linux", "x86_64"), ("darwin", "arm64"))


def _folders(chosen: Sequence[Path]) -> Iterator[Path]:
    yield from chosen
    if package := package_folder():
        yield package / "cores"
    yield from (Path(place).expanduser() for place in _USUAL_PLACES)


def find_cores(names: Sequence[str], chosen_folders: Sequence[Path]) -> Iterator[Path]:
    """Yields them folder by folder, so that the user's own come first."""
    for folder in filter(Path.is_absolute, _folders(chosen_folders)):
        for name in names:
            if (path := folder / f"{name}_libretro{_SUFFIX}").is_file():
                yield path


def find_core(names: Sequence[str], chosen_folders: Sequence[Path]) -> Path:
    if path := next(find_cores(names, chosen_folders), None):
        return path
    ways = [
        *_install_commands(names),
        "download it in RetroArch, under Online Updater, Core Downloader",
        f"put the file in {chosen_folders[0]}",
    ]
    raise EngineError(
        f"The libretro core {names[0]}_libretro{_SUFFIX} was not found. "
        f"To get a core for this game, {', or '.join(ways)}."
    )


def _install_commands(names: Sequence[str]) -> Iterator[str]:
    """Yields only those that work on this system."""
    packages = [_DEBIAN_PACKAGES[name] for name in names if name in _DEBIAN_PACKAGES]
    if packages and _is_debian():
        yield f"run `sudo apt install {packages[0]}`"
    has_wheel = (sys.platform, platform.machine()) in _STABLE_RETRO_WHEELS
    if has_wheel and not is_frozen() and any(name in _IN_STABLE_RETRO for name in names):
        yield "run `pip install stable-retro`"


def _is_debian() -> bool:
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        return "debian" in (release["ID"], *release.get("ID_LIKE", "").split())
    return False
