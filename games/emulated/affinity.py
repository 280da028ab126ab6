"""Keeps an emulator on the processor of the thread that waits for it.

The two never work at the same time, yet Linux wakes each on an idle processor, whose caches are
cold and which may be slow to wake. Other systems are left to their schedulers.
"""

import ctypes
import os
import sys
from contextlib import suppress

# Every so many requests the scheduler is free, so that it can part two emulators that have met.
_REQUESTS_BETWEEN_MOVES = 32


class SharedProcessor:
    """A context for one request. It leaves the calling thread's affinity as it found it."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._requests = 0
        self._child_processors: set[int] = set()
        self._own_processors: set[int] = set()  # to go back to
        if sys.platform == "linux":
            self._current_processor = ctypes.PyDLL(None).sched_getcpu

    def __enter__(self) -> None:
        if sys.platform == "linux":
            # The first requests are free too: threads that an emulator starts inherit its affinity.
            self._requests += 1
            turns, place = divmod(self._requests, _REQUESTS_BETWEEN_MOVES)
            with suppress(OSError):  # the child has died, or a sandbox forbids it
                allowed = os.sched_getaffinity(0)
                wanted = {self._current_processor()} if turns and place else allowed
                if wanted != self._child_processors:
                    os.sched_setaffinity(self._pid, wanted)
                    self._child_processors = wanted
                if wanted != allowed:
                    self._own_processors = allowed
                    os.sched_setaffinity(0, wanted)

    def __exit__(self, *exception: object) -> None:
        if sys.platform == "linux" and self._own_processors:
            allowed, self._own_processors = self._own_processors, set()
            with suppress(OSError):
                os.sched_setaffinity(0, allowed)
