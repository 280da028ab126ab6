"""Starts MAME under the lockstep script."""

from collections.abc import Sequence
from pathlib import Path

from kumite import resources
from kumite.engine.pad import DIRECTIONS
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.tables import Mame
from kumite.games.emulated.machine import Machine, start_child

_SCRIPT = Path(resources.__file__).parent / "mame" / "lockstep.lua"
_SOUND_SCRIPT = _SCRIPT.with_name("sound.lua")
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
            start = f"P{seat}_START" if mame.system else f"START{seat}"
            token = start if number == "start" else f"P{seat}_BUTTON{number}"
            inputs[f"p{seat}.{name.lower()}"] = token
    return inputs | mame.inputs


def launch_console(program: Path, file: GameFile, cartridge: str, data: bytes) -> Machine:
    assert file.mame and file.mame.system
    content = [file.mame.system, "-cart", cartridge, "-rompath", "roms"]
    # A mapped game needs every button that its file names, and MAME's usual pad has three.
    if file.mame.system == "genesis" and file.mapped and {4, 5, 6} & {*file.mame.buttons}:
        content += ["-ctrl1", "md6button", "-ctrl2", "md6button"]
    return _launch(program, file, content, {cartridge: data})


def launch_board(program: Path, file: GameFile, name: str, folders: Sequence[Path]) -> Machine:
    return _launch(program, file, [name, "-rompath", ";".join(map(str, folders))], {})


def _launch(program: Path, file: GameFile, content: list[str], files: dict[str, bytes]) -> Machine:
    assert file.mame
    files = files | {script.name: script.read_bytes() for script in (_SCRIPT, _SOUND_SCRIPT)}
    command = [str(program), *content, *HEADLESS, *_LOCKSTEP]
    child = start_child("MAME", command, files, ENVIRONMENT)
    inputs = _inputs(file.mame, file.buttons)
    machine = Machine(child, file.mame.cpu, inputs)
    # A board may have one seat, or a stick that goes two ways.
    buttons = (f"p1.{name.lower()}" for name in file.buttons) if file.mapped else ()
    for name in (*buttons, *file.mame.inputs, *(pressed for _, pressed in file.presses())):
        if name not in machine.bits:
            raise child.fail(
                f"has no input {inputs[name]!r} on {content[0]}, which {file.path} needs for "
                f"`{name}`. Correct `mame.buttons` or `mame.inputs` there"
            )
    return machine
