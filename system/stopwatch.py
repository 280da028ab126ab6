"""Time limits that do not run on while the computer sleeps."""

import math
import threading
import time
from collections.abc import Callable

_LONGEST_GAP = 0.25  # seconds between two readings; a longer gap means that the computer slept
_TICK_SECONDS = 0.2


class Stopwatch:
    def __init__(self) -> None:
        self._last = time.perf_counter()
        self._total = 0.0

    def read(self) -> float:
        """Returns the seconds so far. They count in full only if it is read often."""
        now = time.perf_counter()
        self._total += min(now - self._last, _LONGEST_GAP)
        self._last = now
        return self._total

    def skip(self) -> None:
        """Leaves out the time since the last reading."""
        self._last = time.perf_counter()


class Watchdog:
    """Calls `give_up` on a thread of its own when a wait outlasts its limit, to end that wait."""

    def __init__(self, give_up: Callable[[], object]) -> None:
        self.expired = False
        self._give_up = give_up
        self._now, self._deadline = 0.0, math.inf
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def start(self, seconds: float) -> None:
        self._deadline = self._now + _TICK_SECONDS + seconds  # `_now` can be one tick old

    def stop(self) -> None:
        self._deadline = math.inf

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        stopwatch = Stopwatch()
        while not self.expired and not self._closed.wait(_TICK_SECONDS):
            self._now = stopwatch.read()
            if self._now >= self._deadline:
                self.expired = True
                self._give_up()
