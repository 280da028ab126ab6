"""The remote control of a running match, and its clocks."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from kumite.errors import UsageError

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)

_LONGEST_CATCH_UP = 0.1  # seconds; a longer hold-up is forgotten, not made up for in a burst


class MatchControls:
    """Every method may be called from any thread, at any time, and returns at once."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._steps = 0
        self._calls: deque[tuple[Callable[[], object], Future[object]]] = deque()
        self.paused = False
        self.aborted = False
        self.speed = 1.0

    def pause(self) -> None:
        self.paused = True

    def resume(self) -> None:
        with self._changed:
            self.paused, self._steps = False, 0
            self._changed.notify_all()

    def step(self) -> None:
        """Pauses, and lets one more frame through."""
        with self._changed:
            self.paused = True
            self._steps += 1
            self._changed.notify_all()

    def set_speed(self, speed: float) -> None:
        if not SPEEDS[0] <= speed <= SPEEDS[-1]:
            raise UsageError(f"The speed must be from {SPEEDS[0]} to {SPEEDS[-1]}, not {speed}.")
        self.speed = speed

    def abort(self) -> None:
        with self._changed:
            self.aborted = True
            self._changed.notify_all()

    def call_in_pause(self, function: Callable[[], object]) -> Future[object]:
        """Has the match's thread, which alone may use the game, call it in this pause or the next.

        If the match ends first, the future is never done.
        """
        future: Future[object] = Future()
        with self._changed:
            self._calls.append((function, future))
            self._changed.notify_all()
        return future

    def _wait_while_paused(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: not self.paused or self._steps or self.aborted or self._calls
                )
                if not self._calls:
                    self._steps = max(self._steps - 1, 0)
                    return
                function, future = self._calls.popleft()
            try:
                future.set_result(function())
            except Exception as error:  # it is the caller's to handle
                future.set_exception(error)


class Pacer:
    """Keeps frames to a fixed grid of times, so that small delays never add up."""

    def __init__(self) -> None:
        self._due: float | None = None

    def wait(self, period: float) -> None:
        now = time.perf_counter()
        if self._due is None or now - self._due > period + _LONGEST_CATCH_UP:
            self._due = now
        else:
            self._due += period
            time.sleep(max(self._due - now, 0))

    def restart(self) -> None:
        self._due = None
