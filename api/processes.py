"""How Kumite runs Python in a child process, from source and as an installed app."""

import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

# The installed app's own program is not Python, so it carries one by this name that acts as it.
BUNDLED_PYTHON = "kumite-python"
# For `creationflags`. Without it, Windows opens a console for each child of a windowed app.
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Launch(NamedTuple):
    command: list[str]
    options: dict[str, Any]  # for `subprocess.Popen`


def is_frozen() -> bool:
    """Whether this is the installed app, which carries its Python and cannot add packages."""
    return bool(getattr(sys, "frozen", False))


def python() -> str:
    """The program that runs a script with Kumite and its libraries importable."""
    if not is_frozen():
        return sys.executable
    suffix = ".exe" if sys.platform == "win32" else ""
    return str(Path(sys.executable).resolve().with_name(BUNDLED_PYTHON + suffix))


def launch_of(module: str, *arguments: str) -> Launch:
    """How to run one of Kumite's modules as a program: `Popen(command, **options)`.

    No file in the working folder can stand in for a library that the module imports.
    """
    return Launch([python(), "-P", "-m", module, *arguments], {"creationflags": NO_CONSOLE})
