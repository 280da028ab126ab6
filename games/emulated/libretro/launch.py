"""Starts a libretro core in a process of its own."""

import json
import mmap
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from kumite.engine.game import Picture
from kumite.engine.pad import DIRECTIONS
from kumite.games.emulated.child import Child
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.libretro import host
from kumite.games.emulated.machine import Machine, rgb_picture, start_child
from kumite.system.processes import module_command


class Core(Machine):
    """Reads pictures from memory that it shares with the host, which saves a round trip."""

    def __init__(self, child: Child, inputs: Mapping[str, str]) -> None:
        super().__init__(child, "", inputs)
        with (child.folder / "screen").open("rb") as screen:
            self._screen = mmap.mmap(screen.fileno(), 0, access=mmap.ACCESS_READ)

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


def launch_core(core: Path, file: GameFile, cartridge: str, data: bytes) -> Machine:
    assert file.libretro
    # An option's name starts with its core's, and a file may hold those of several cores.
    options, own = file.libretro.options, core.stem.removesuffix("_libretro")
    others = tuple(f"{name}_" for name in file.libretro.cores if not own.startswith(name))
    settings = {
        "core": str(core),
        "rom": cartridge,
        "options": {key: value for key, value in options.items() if not key.startswith(others)},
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
