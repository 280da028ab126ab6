"""Which Python runs Kumite's child processes, from source and as an installed app."""

import os
import sys
from pathlib import Path

# The installed app's own program is not Python, so it carries one by this name that acts as it.
BUNDLED_PYTHON = "kumite-python"
# With these variables, the libraries for numbers start no pools of threads.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def is_frozen() -> bool:
    """Tells whether this is the installed app, which carries its Python and cannot add packages."""
    return bool(getattr(sys, "frozen", False))


def python() -> str:
    """Returns the program that runs a script with Kumite and its libraries importable."""
    if not is_frozen():
        return sys.executable
    suffix = ".exe" if sys.platform == "win32" else ""
    return str(Path(sys.executable).resolve().with_name(BUNDLED_PYTHON + suffix))


def usable_cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def module_command(module: str, *arguments: str) -> list[str]:
    """Returns the command for a module. No file in the working folder can shadow a library."""
    return [python(), "-P", "-m", module, *arguments]
