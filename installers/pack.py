"""Freezes the app and packs it for this system. `build.py` runs it in a clean environment."""

import os
import shutil
import sys
from importlib import import_module

from installers.common import DIST, HERE, WORK, icon_icns, icon_ico, run
from installers.licences import write_notices

_SYSTEMS = {"linux": "linux", "win32": "windows", "darwin": "macos"}
_MOST_MEGABYTES = 250


def compile_a_match() -> None:
    """So that a first start need not. Training still compiles for the user's own CPU."""
    shutil.rmtree(WORK / "cache", ignore_errors=True)
    os.environ.update(KUMITE_CACHE=str(WORK / "cache"), KUMITE_HOME=str(WORK / "home"))
    os.environ.update(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    code = "from kumite.engine.registry import open_game; open_game('dojo').picture()"
    run(sys.executable, "-c", code)


def main() -> None:
    system = import_module(f"installers.{_SYSTEMS[sys.platform]}")
    DIST.mkdir(exist_ok=True)
    (WORK / "kumite.ico").write_bytes(icon_ico())
    (WORK / "kumite.icns").write_bytes(icon_icns())
    write_notices(WORK / "LICENCES.txt")
    compile_a_match()
    folders = ("--workpath", WORK / "work", "--distpath", WORK / "frozen")
    run(sys.executable, "-m", "PyInstaller", "--noconfirm", *folders, HERE / "kumite.spec")
    for download in system.pack(WORK / "frozen", DIST):
        megabytes = download.stat().st_size / 1e6
        print(f"{download}: {megabytes:.0f} MB")
        if megabytes > _MOST_MEGABYTES:
            sys.exit(f"{download.name} is over {_MOST_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
