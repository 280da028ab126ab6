"""Starts a script's process so that neither it nor its children can outlive the app."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from kumite.processes import NO_CONSOLE, launch_of

# Lends another Python this package alone: the libraries beside it are built for this one.
_GUEST_START = """
import sys
if sys.version_info < (3, 10):
    sys.exit("This agent needs Python 3.10 or newer, not " + sys.version.split()[0] + ".")
from importlib import util
sys.path[:] = filter(None, sys.path)
sys.dont_write_bytecode = True
spec = util.spec_from_file_location("kumite", sys.argv[1])
sys.modules["kumite"] = util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["kumite"])
from kumite.agents.script.host import main
main()
"""


def host_command(python: str | None = None) -> list[str]:
    """The command that runs `kumite.agents.script.host.main`, in this Python or another."""
    if python is None:
        return launch_of("kumite.agents.script.host").command
    return [python, "-c", _GUEST_START, str(Path(__file__).parents[2] / "__init__.py")]


def exit_text(code: int) -> str:
    if code < 0:
        return f"was ended by signal {-code} ({signal.strsignal(-code)})"
    return f"exited with code {code}"


class HostProcess:
    def __init__(
        self,
        command: Sequence[str],
        variables: Mapping[str, str],
        hash_seed: int,
        folder: Path | None = None,
    ) -> None:
        self._process = process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONHASHSEED": str(hash_seed), **variables},
            start_new_session=True,
            creationflags=NO_CONSOLE,
        )
        assert process.stdin and process.stdout and process.stderr
        self.requests, self.replies = process.stdin, process.stdout
        self.stray_output = process.stderr
        try:
            self._leash: _Leash | None = _Leash(process.pid)
        except OSError:
            with process:
                process.kill()
            raise

    def exit_code(self, seconds: float) -> int | None:
        """None if it still runs after that long."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds) if seconds else self._process.poll()
        return None

    def wait(self) -> int:
        return self._process.wait()

    def kill(self) -> None:
        if self._leash is not None:
            self._leash.pull()
            self._leash = None
            self._process.kill()
            self._process.wait()


# A script that is stuck in compiled code cannot notice that the app has died, so the watching is
# done from outside it.
if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    class _Leash:
        """A job object, which ends its processes when the last handle to it closes."""

        _EXTENDED_LIMITS, _KILL_ON_CLOSE, _SET_QUOTA_AND_TERMINATE = 9, 0x2000, 0x0101

        def __init__(self, pid: int) -> None:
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

    class _Leash:
        """A shell that ends the process group once its pipe from the app closes."""

        def __init__(self, pid: int) -> None:
            self._group = pid
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", f"read line; kill -s KILL -- -{pid}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

        def pull(self) -> None:
            with suppress(ProcessLookupError, PermissionError):  # none of it is left
                os.killpg(self._group, signal.SIGKILL)
            with self._guard:
                self._guard.kill()
