"""Slow work in a process of its own, so that no request waits for it."""

import threading
from collections.abc import Callable
from typing import Any

from kumite.errors import KumiteError
from kumite.matches.executors import open_executor

_POLL_SECONDS = 0.1


class BackgroundWorker:
    """Any thread may use it. One call runs at a time."""

    def __init__(self) -> None:
        self._executor = open_executor(1)
        self._lock = threading.Lock()
        self._closed = False

    def run(self, function: Callable[..., object], *arguments: object) -> Any:
        with self._lock:
            if not self._closed:
                self._executor.submit(None, function, *arguments)
            while not self._closed:
                for done in self._executor.collect(_POLL_SECONDS):
                    if done.failure:
                        raise KumiteError(done.failure)
                    return done.value
        raise KumiteError("The hub is stopping.")

    def close(self) -> None:
        self._closed = True
        with self._lock:
            self._executor.close()
