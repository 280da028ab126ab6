"""Starts a libretro core in a process of its own."""

import json
import mmap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from kumite.engine.game import Picture
from kumite.engine.pad import DIRECTIONS
from kumite.errors import EngineError
from kumite.games.emulated.child import Child
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.libretro import host
from kumite.games.emulated.machine import Machine, rgb_picture, start_child
from kumite.system.processes import module_command


class CoreRefusal(EngineError):
    """A core does not load, refuses the ROM or dies on it. Another emulator may do better."""


class Core(Machine):
    """Reads pictures from memory that it shares with the host, which saves a round trip."""

    def __init__(self, child: Child, inputs: Mapping[str, str]) -> None:
        try:
            super().__init__(child, "", inputs)
        except EngineError as error:
            raise CoreRefusal(str(error)) from error
        child.ask("check")
        with (child.folder / "screen").open("rb") as screen:
            self._screen = mmap.mmap(screen.fileno(), 0, access=mmap.ACCESS_READ)

    def listen(self, wanted: bool) -> None:
        """The host always keeps a core's sound, which costs it one short copy a frame."""

    def picture(self) -> Picture:
        if self._screen.closed:
            return super().picture()  # which says that it is closed
        width, height, pitch, form = host.SCREEN_HEAD.unpack_from(self._screen)
        data = np.frombuffer(self._screen, np.uint8, pitch * height, host.SCREEN_HEAD.size)
        return rgb_picture(data, width, height, host.PIXEL_FORMATS[form])

    def close(self) -> None:
        with suppress(BufferError):  # a traceback may still hold a view of it
            self._screen.close()
        super().close()


def _owner(option: str, cores: Sequence[str]) -> str:
    """Returns the core whose name the option's starts with, as they all do in some spelling."""
    plain = option.replace("-", "_").removeprefix("beetle_")
    prefixes = {f"{core.removeprefix('mednafen_')}_": core for core in cores}
    prefixes |= {f"{core}_": core for core in cores}
    fitting = [prefix for prefix in prefixes if plain.startswith(prefix)]
    return prefixes[max(fitting, key=len)] if fitting else ""


def launch_core(core: Path, file: GameFile, cartridge: str, data: bytes) -> Machine:
    assert file.libretro
    # A file may hold the options of several cores.
    options, cores = file.libretro.options, file.libretro.cores
    own = core.stem.removesuffix("_libretro")
    settings = {
        "core": str(core),
        "rom": cartridge,
        "options": options,
        "options_of_other_cores": [key for key in options if _owner(key, cores) not in ("", own)],
        "swapped_bytes": int(file.libretro.swapped_bytes),
        "ram_start": file.ram.start if file.ram else 0,
        "byte_order": file.ram.byte_order if file.ram else "little",
    }
    files = {cartridge: data, "settings.json": json.dumps(settings).encode()}
    buttons = (*(way.upper() for way in DIRECTIONS), *file.libretro.buttons)
    inputs = {
        f"{seat}.{name}": f"{seat}.{button}"
        for seat in ("p1", "p2")
        for name, button in zip(file.pad_inputs, buttons, strict=True)
    }
    command = module_command("kumite.games.emulated.libretro.host")
    child = start_child(f"The core {core.name}", command, files, {})
    return Core(child, inputs | file.libretro.inputs)
