"""Starts MAME under the lockstep script."""

from pathlib import Path

from kumite import resources
from kumite.engine.pad import DIRECTIONS
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.tables import Mame
from kumite.games.emulated.machine import Machine, start_child
from kumite.games.emulated.mame.listxml import name_in_mame
from kumite.games.emulated.roms.diagnosis import RomStatus
from kumite.games.emulated.roms.unpacking import read_members, set_folder

_SCRIPT = Path(resources.__file__).parent / "mame" / "lockstep.lua"
_CABINET = {"coin1": "COIN1", "coin2": "COIN2", "start1": "START1", "start2": "START2"}

# With no video MAME shows no warning screen, which would wait for a key.
HEADLESS = (
    *("-noreadconfig", "-noplugins", "-skip_gameinfo", "-nothrottle", "-nosleep"),
    *("-video", "none", "-sound", "none", "-nojoystick", "-keyboardprovider", "none"),
    *("-homepath", ".", "-cfg_directory", "cfg", "-nvram_directory", "nvram"),
    *("-diff_directory", "diff", "-artpath", "artwork"),
)
ENVIRONMENT = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
_LOCKSTEP = (
    *("-state_directory", ".", "-statename", "states", "-snapview", "native", "-nosnapbilinear"),
    *("-autoboot_delay", "0", "-autoboot_script", _SCRIPT.name),
)


def _inputs(mame: Mame, buttons: tuple[str, ...]) -> dict[str, str]:
    inputs = _CABINET | {"service": "Service Mode"}
    for seat in (1, 2):
        inputs |= {f"p{seat}.{way}": f"P{seat}_JOYSTICK_{way.upper()}" for way in DIRECTIONS}
        for name, number in zip(buttons, mame.buttons, strict=True):
            inputs[f"p{seat}.{name.lower()}"] = f"P{seat}_BUTTON{number}"
    return inputs | mame.inputs


def launch_mame(program: Path, file: GameFile, rom: RomStatus) -> Machine:
    assert file.mame
    files = {_SCRIPT.name: _SCRIPT.read_bytes()}
    if file.mame.system:
        [(member, data)] = read_members(rom).items()
        cartridge = f"rom{Path(member.name).suffix}"
        files[cartridge] = data
        content = [file.mame.system, "-cart", cartridge, "-rompath", "roms"]
    else:
        # A newer MAME may want a chip that the game file does not list. The user's set has it.
        beside = sorted({str(path.parent) for path in rom.paths})
        name = name_in_mame(program, file, rom.revision)
        content = [name, "-rompath", ";".join([str(set_folder(rom, name)), *beside])]
    command = [str(program), *content, *HEADLESS, *_LOCKSTEP]
    child = start_child("MAME", command, files, ENVIRONMENT)
    inputs = _inputs(file.mame, file.buttons)
    machine = Machine(child, file.mame.cpu, inputs)
    pads = (name for name in inputs if name.startswith(("p1.", "p2.")))
    for name in (*pads, *file.mame.inputs, *(pressed for _, pressed in file.presses())):
        if name not in machine.bits:
            raise child.fail(
                f"has no input {inputs[name]!r} on {content[0]}, which {file.path} needs for "
                f"`{name}`. Correct `mame.buttons` or `mame.inputs` there"
            )
    return machine
