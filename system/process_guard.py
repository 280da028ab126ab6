"""Ends a child and the processes that it has started, even if this process is killed.

A child that is stuck in compiled code cannot notice that its parent has died, so the guard is
outside both. `ChildProcess` explains the arguments.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from kumite.system import descendants
from kumite.system.processes import module_command

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    class ProcessGuard:
        """A job object, which ends its processes when the last handle to it closes."""

        _EXTENDED_LIMITS, _KILL_ON_CLOSE, _SET_QUOTA_AND_TERMINATE = 9, 0x2000, 0x0101

        def __init__(self, pid: int, grace: float, scratch: Path | None, mark: int) -> None:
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

        def kill_all(self) -> None:
            self._kernel.CloseHandle(self._job)

else:
    _SCRIPT = """
    group=$1 tenths=$2 scratch=$3
    shift 3
    read line
    while [ $tenths -gt 0 ] && kill -s 0 -- -$group; do sleep 0.1; tenths=$((tenths - 1)); done
    kill -s KILL -- -$group
    [ -z "$scratch" ] || rm -rf -- "$scratch"
    exec "$@"
    """

    class ProcessGuard:
        """A shell that ends the child's process group once its pipe from this process closes."""

        def __init__(self, pid: int, grace: float, scratch: Path | None, mark: int) -> None:
            self._group, self._mark, self._parent = pid, mark, os.getpid()
            arguments = [str(pid), str(round(grace * 10)), str(scratch or "")]
            if mark:
                descendants.put_mark(pid, mark)
                arguments += module_command(descendants.__name__, str(mark))
            # The shell sheds this process's own mark, or it would be killed before it could act.
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT, "kumite-guard", *arguments],
                env=os.environ | {descendants.VARIABLE: ""},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            descendants.put_mark(self._shell.pid, descendants.new_mark())

        def kill_all(self) -> None:
            if os.getpid() != self._parent:  # a user's program has forked, and the copy cleans up
                return
            with suppress(ProcessLookupError, PermissionError):  # none of the group is left
                os.killpg(self._group, signal.SIGKILL)
            if self._mark:
                descendants.end_marked(self._mark)
            with self._shell:
                self._shell.kill()
