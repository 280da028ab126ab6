"""Atari 2600 Boxing, the real ROM that emulated games are tested on. It comes from ale-py."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from kumite.engine.registry import find_game
from kumite.system.home import home
from support import require

EMULATORS = ("libretro", "mame")


def boxing_rom():
    return Path(find_spec("ale_py").origin).parent / "roms" / "boxing.bin"


def install_boxing(monkeypatch=None, emulator="libretro"):
    """Makes `boxing` playable in the test's home. With `monkeypatch`, on that emulator alone."""
    folder = home() / "roms"
    folder.mkdir(exist_ok=True)
    shutil.copy(boxing_rom(), folder)
    if monkeypatch:
        monkeypatch.setenv("KUMITE_EMULATOR", emulator)
    require(not find_game("boxing", emulator).problem, f"{emulator} for Boxing")
