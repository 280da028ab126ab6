"""Finds MAME on this machine."""

import os
import re
import shutil
import sys
from contextlib import closing
from pathlib import Path
from subprocess import DEVNULL

from kumite.errors import EngineError
from kumite.system.child_process import ChildProcess
from kumite.system.files import expanded
from kumite.system.stopwatch import Watchdog

_USUAL_PLACES = (
    "/usr/games/mame",
    "/usr/local/games/mame",
    "/usr/local/bin/mame",
    "/opt/homebrew/bin/mame",
    "/opt/local/bin/mame",
    "/Applications/mame*/mame",
    "~/Applications/mame*/mame",
    "~/mame*/mame",
    "~/mame*/mame.exe",
    "~/scoop/apps/mame/current/mame.exe",
    "C:/mame*/mame.exe",
    "C:/Program Files/mame*/mame.exe",
)
_INSTALL_STEPS = {
    "win32": "Download it from mamedev.org and unpack it to C:\\mame",
    "darwin": "Install it with `brew install mame`",
    "linux": "Install it with `sudo apt install mame`, or your distribution's equivalent",
}
_ANSWER_SECONDS = 60
_CHOOSE = "on the Games page, as `mame` in emulators.toml, or with KUMITE_MAME"


def find_mame(setting: str) -> Path:
    """Raises `EngineError` with the steps to install it."""
    if chosen := os.environ.get("KUMITE_MAME") or setting:
        path = expanded(chosen)
        if found := shutil.which("mame", path=path) if path.is_dir() else shutil.which(str(path)):
            return Path(found).absolute()
        raise EngineError(f"MAME is set to {chosen}, which is no program. Correct it {_CHOOSE}.")
    if found := shutil.which("mame"):
        return Path(found).absolute()
    for place in (Path(pattern).expanduser() for pattern in _USUAL_PLACES):
        if place.is_absolute():
            for match in sorted(place.parents[1].glob("/".join(place.parts[-2:])), reverse=True):
                if shutil.which(str(match)):
                    return match
    steps = _INSTALL_STEPS.get(sys.platform, _INSTALL_STEPS["linux"])
    raise EngineError(f"MAME was not found. {steps}. If it is elsewhere, say where {_CHOOSE}.")


def ask_mame(program: Path, *arguments: str) -> str:
    """The output of a command such as `-version`; nothing if MAME refuses it."""
    try:
        mame = ChildProcess([str(program), "-noreadconfig", *arguments], stderr=DEVNULL)
    except OSError as error:
        raise EngineError(f"MAME ({program}) does not run: {error}") from error
    with closing(mame), closing(Watchdog(mame.kill)) as watchdog:
        watchdog.start(_ANSWER_SECONDS)
        mame.end_input()
        output, code = mame.stdout.read(), mame.wait()
    if watchdog.expired:
        raise EngineError(f"MAME ({program}) did not answer within {_ANSWER_SECONDS} s.")
    return output.decode(errors="replace") if code == 0 else ""


def mame_version(program: Path) -> str:
    """Raises `EngineError` for a program that is no MAME, or too old a one."""
    match = re.match(r"(\d+)\.(\d+)", ask_mame(program, "-version"))
    if not match or (int(match[1]), int(match[2])) < (0, 251):
        what = f"is MAME {match[0]}" if match else "does not answer as MAME does"
        raise EngineError(f"{program} {what}. Kumite needs MAME 0.251 or later.")
    return match[0]
