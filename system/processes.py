"""How Kumite runs Python in a child process, from source and as an installed app."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from kumite.system import descendants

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


def usable_cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def private_input() -> BinaryIO:
    """Takes standard input for a thread to wait on, and leaves an empty one in its place.

    On Windows, a library that loads looks at standard input, and hangs while a thread reads it.
    """
    taken = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return taken


def launch_of(module: str, *arguments: str) -> Launch:
    """How to run one of Kumite's modules as a program: `Popen(command, **options)`.

    No file in the working folder can stand in for a library that the module imports.
    """
    return Launch([python(), "-P", "-m", module, *arguments], {"creationflags": NO_CONSOLE})


# A child that is stuck in compiled code cannot notice that the app has died, so a guard watches
# from outside. The child must be started with `start_new_session`, and `pull` ends it at once.
# With a `mark` from `kumite.system.descendants`, the processes that the child has detached end too.
if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    class ProcessGuard:
        """A job object, which ends its processes when the last handle to it closes."""

        _EXTENDED_LIMITS, _KILL_ON_CLOSE, _SET_QUOTA_AND_TERMINATE = 9, 0x2000, 0x0101

        def __init__(self, pid: int, scratch: Path | None = None, mark: int = 0) -> None:
            self._kernel = kernel = ctypes.WinDLL("kernel32", use_last_error=True)
            kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE
            self._job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
            limits = (wintypes.DWORD * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, 64 bits
            limits[4] = self._KILL_ON_CLOSE
            process = wintypes.HANDLE(kernel.OpenProcess(self._SET_QUOTA_AND_TERMINATE, False, pid))
            try:
                if not (
                    kernel.SetInformationJobObject(
                        self._job, self._EXTENDED_LIMITS, limits, ctypes.sizeof(limits)
                    )
                    and kernel.AssignProcessToJobObject(self._job, process)
                ):
                    raise ctypes.WinError(ctypes.get_last_error())
            finally:
                kernel.CloseHandle(process)

        def pull(self) -> None:
            self._kernel.CloseHandle(self._job)

else:

    class ProcessGuard:
        """A shell that ends the process group, and removes `scratch`, once its pipe closes."""

        def __init__(self, pid: int, scratch: Path | None = None, mark: int = 0) -> None:
            self._group, self._mark = pid, mark
            script, words = f"read line; kill -s KILL -- -{pid}", [str(scratch or "")]
            if scratch:
                script += '; rm -rf -- "$1"'
            if mark:
                descendants.put_mark(pid, mark)
                script += '; shift; exec "$@"'
                words += launch_of(descendants.__name__, str(mark)).command
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", script, "leash", *words],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

        def pull(self) -> None:
            with suppress(ProcessLookupError, PermissionError):  # none of it is left
                os.killpg(self._group, signal.SIGKILL)
            if self._mark:
                descendants.end_marked(self._mark)
            with self._guard:
                self._guard.kill()
