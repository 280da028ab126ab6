"""Ends all that a process has started, even what has left its process group and lost its parent.

The process gets a mark that its descendants inherit. On Linux that is a resource limit which the
kernel no longer uses, so an emptied environment does not shed it. On macOS it is a variable.
Windows needs no mark, since nothing leaves a job object.
"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress

VARIABLE = "KUMITE_PROCESS_MARK"
_RLIMIT_LOCKS = 10


def new_mark() -> int:
    """Returns a mark. Start the process with it in `VARIABLE`, and then call `put_mark`."""
    return 2**61 + int.from_bytes(os.urandom(7))


def with_variable(mark: int) -> Iterator[int]:
    import psutil

    for process in psutil.process_iter(["environ"]):
        if (process.info["environ"] or {}).get(VARIABLE) == str(mark):
            yield process.pid


if sys.platform == "linux":
    import resource

    def put_mark(pid: int, mark: int) -> None:
        with suppress(OSError, ValueError):  # it has ended already, or a sandbox forbids this
            resource.prlimit(pid, _RLIMIT_LOCKS, (mark, resource.RLIM_INFINITY))

    def _marked(mark: int) -> Iterator[int]:
        for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):  # noqa: PTH208
            with suppress(OSError):  # it has ended, or is another user's
                if resource.prlimit(pid, _RLIMIT_LOCKS)[0] == mark:
                    yield pid

else:

    def put_mark(pid: int, mark: int) -> None:
        """The variable is all that there is here."""

    _marked = with_variable


if sys.platform != "win32":

    def end_marked(mark: int) -> None:
        ended = {os.getpid()}
        while found := set(_marked(mark)) - ended:  # one may have started another meanwhile
            for pid in found:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)
            ended |= found

    if __name__ == "__main__":
        end_marked(int(sys.argv[1]))
