"""Starts a libretro core in a process of its own."""

import json
from pathlib import Path

from kumite.engine.emulated.child import Child
from kumite.engine.emulated.machine import Machine, work_folder
from kumite.engine.gamefiles.model import DIRECTIONS, GameFile
from kumite.engine.roms.diagnosis import RomStatus
from kumite.engine.roms.unpacking import read_members
from kumite.processes import launch_of


def launch_core(core: Path, file: GameFile, rom: RomStatus) -> Machine:
    assert file.libretro
    [(member, data)] = read_members(rom).items()
    cartridge = f"rom{Path(member.name).suffix}"
    settings = {
        "core": str(core),
        "rom": cartridge,
        "options": file.libretro.options,
        "swapped_bytes": int(file.libretro.swapped_bytes),
        "ram_start": file.ram.start if file.ram else 0,
        "byte_order": file.ram.byte_order if file.ram else "little",
    }
    folder = work_folder({cartridge: data, "settings.json": json.dumps(settings).encode()})
    buttons = (*(way.upper() for way in DIRECTIONS), *file.libretro.buttons)
    inputs = {
        f"{seat}.{name}": f"{seat}.{button}"
        for seat in ("p1", "p2")
        for name, button in zip(file.pad_inputs, buttons, strict=True)
    }
    command = launch_of("kumite.engine.libretro.host").command
    child = Child(f"The core {core.name}", command, folder, {})
    return Machine(child, "", inputs | file.libretro.inputs)
