"""DIAMBRA's own client, unmodified, as a peer. Its pins need an environment of its own.

It is installed into the cache folder on first use; `python -m support.stock` in tests/ does
that ahead of the tests. Its OpenCV needs Debian's libgl1 and libglib2.0-0.
"""

import os
import shutil
import subprocess
from ctypes.util import find_library

from support import require
from support.images import alone, digest

_PINS = ("diambra-arena==2.2.7", "diambra-engine==2.2.4", "gymnasium==0.29.1", "protobuf==3.20.3")


def stock_python():
    require(shutil.which("uv") and find_library("GL"), "uv or libGL")
    with alone(f"stock-{digest(*map(str.encode, _PINS))}") as folder:
        python = folder / "bin" / "python"
        if not (folder / "ready").exists():
            subprocess.run(["uv", "venv", "-q", "--clear", "-p", "3.11", folder], check=True)
            install = ["uv", "pip", "install", "-q", "--no-config", "--compile-bytecode"]
            subprocess.run([*install, "-p", python, *_PINS], check=True)
            (folder / "ready").touch()
    return python


def stock_environment(**variables):
    """Without a display, or the client would show its logo."""
    return {name: value for name, value in os.environ.items() if name != "DISPLAY"} | variables


if __name__ == "__main__":
    print(stock_python())
