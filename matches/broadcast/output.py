"""Carries a broadcast to its destination, and connects again when a server goes away."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from subprocess import DEVNULL

import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import Picture
from kumite.errors import KumiteError
from kumite.matches.broadcast import sender
from kumite.matches.broadcast.destination import Destination, Quality
from kumite.system.child_process import ChildProcess
from kumite.system.framing import read_messages
from kumite.system.processes import module_command

CONNECT_SECONDS = 30.0
STALL_SECONDS = 10.0  # a connection that falls this far behind is given up

_WAITING_PICTURES = 15  # beyond these, a server gets only the sound until it has caught up
_FIRST_RETRY, _LONGEST_RETRY = 1.0, 15.0
_STEADY_SECONDS = 30.0  # after this long on air, retries start over from the shortest wait
_POLL_SECONDS = 0.05

_Tick = tuple[Picture | None, NDArray[np.int16]]


class _Connection:
    """One sender process, fed by a thread of its own."""

    def __init__(self, destination: Destination, quality: Quality) -> None:
        self.began = time.monotonic()
        self.ready = False
        self.cause = ""  # why it ended badly
        self.pictures = threading.Semaphore(_WAITING_PICTURES)
        self.waiting: deque[_Tick | None] = deque()
        self._more = threading.Semaphore(0)
        # FFmpeg and a traceback would both print the key to standard error.
        self._process = ChildProcess(
            module_command(sender.__name__), stderr=DEVNULL, grace=CONNECT_SECONDS
        )
        order = [destination.target, destination.format, destination.live, quality]
        self._thread = self._process.start_thread(lambda: self._feed(order))

    @property
    def ended(self) -> bool:
        return not self._thread.is_alive()

    def put(self, tick: _Tick | None) -> None:
        """None ends the stream."""
        self.waiting.append(tick)
        self._more.release()

    def close(self, seconds: float) -> None:
        self.put(None)
        self._thread.join(seconds)
        if not self.ended:
            self.cut("It did not finish in time")

    def cut(self, cause: str) -> None:
        self.cause = self.cause or cause
        self._process.kill()
        self.put(None)
        self._thread.join()

    def _feed(self, order: list[object]) -> None:
        process, answer = self._process, ""
        with suppress(OSError, EOFError):
            process.send(json.dumps(order).encode())
            answer = process.receive().decode()
            self.ready = answer == sender.READY
            while self.ready and self._more.acquire() and (tick := self.waiting.popleft()):
                picture, sound = tick
                process.send(
                    b"" if picture is None else np.ascontiguousarray(picture).data.cast("B")
                )
                if picture is not None:
                    self.pictures.release()
                process.send(sound.tobytes())
        process.end_input()
        if self.ready:
            answer = next(read_messages(process.stdout), b"").decode()
        if process.wait():
            self.cause = self.cause or answer or "The encoder stopped"
        process.close()


class BroadcastOutput:
    """Use it from one thread. `send` never waits for a server, but waits for a file, which loses
    nothing. `tell` hears of each change in the connection."""

    def __init__(
        self, destination: Destination, quality: Quality, tell: Callable[[str], object]
    ) -> None:
        self._destination, self._quality, self._tell = destination, quality, tell
        self._connection: _Connection | None = None
        self._on_air = False
        self._retry_at, self._retry_seconds = 0.0, _FIRST_RETRY

    def open(self, stopped: threading.Event) -> None:
        """The first connection is not retried: its failure is more likely a mistake."""
        verb = "Connecting to" if self._destination.live else "Opening"
        self._tell(f"{verb} {self._destination.label}")
        self._connection = connection = _Connection(self._destination, self._quality)
        while not connection.ready and not stopped.wait(_POLL_SECONDS):
            self._cut_if_stuck(connection)
            if connection.ended:
                raise self._failure(connection)

    def wants_picture(self, hurried: bool) -> bool:
        """Tells whether the next picture is worth drawing. If it is, it must be sent."""
        connection = self._current()
        if connection is None:
            return False
        if self._destination.live:
            return not hurried and connection.pictures.acquire(blocking=False)
        while not connection.pictures.acquire(timeout=_POLL_SECONDS):
            self._current()
        return True

    def send(self, picture: Picture | None, sound: NDArray[np.int16]) -> None:
        if self._connection is not None and self._on_air:
            self._connection.put((picture, sound))

    def close(self) -> None:
        """Raises if a file could not be finished."""
        connection, self._connection = self._connection, None
        if connection is not None:
            live = self._destination.live
            patience = 3 if live else CONNECT_SECONDS
            connection.close(patience if connection.ready else 0)
            if connection.cause and connection.ready and not live:
                raise self._failure(connection)

    def _current(self) -> _Connection | None:
        """Returns the connection if it is up, and starts the next one when that is due."""
        connection, now = self._connection, time.monotonic()
        if connection is None:
            if now >= self._retry_at:
                self._connection = _Connection(self._destination, self._quality)
            return None
        self._cut_if_stuck(connection)
        if connection.ended:
            self._lose(connection, now)
            return None
        if connection.ready and not self._on_air:
            self._on_air = True
            verb = "Live on" if self._destination.live else "Recording to"
            self._tell(f"{verb} {self._destination.label}")
        return connection if self._on_air else None

    def _cut_if_stuck(self, connection: _Connection) -> None:
        if not connection.ready and time.monotonic() - connection.began > CONNECT_SECONDS:
            connection.cut("No answer")
        elif len(connection.waiting) > STALL_SECONDS * self._quality.frame_rate:
            connection.cut("The stream fell too far behind; a lower quality may help")

    def _lose(self, connection: _Connection, now: float) -> None:
        self._connection = None
        if not self._destination.live:
            raise self._failure(connection)
        if self._on_air and now - connection.began > _STEADY_SECONDS:
            self._retry_seconds = _FIRST_RETRY
        self._tell(
            f"No connection to {self._destination.label} ({connection.cause}). "
            f"Trying again in {self._retry_seconds:.0f} s"
        )
        self._on_air, self._retry_at = False, now + self._retry_seconds
        self._retry_seconds = min(2 * self._retry_seconds, _LONGEST_RETRY)

    def _failure(self, connection: _Connection) -> KumiteError:
        label, cause = self._destination.label, connection.cause
        if not self._destination.live:
            return KumiteError(
                f"Cannot write {label}: {cause}. Choose a folder that has room, and that you may "
                "write to."
            )
        secure = self._destination.target.startswith("rtmps:")
        certificate = ", and that the server's certificate is one that this system trusts"
        return KumiteError(
            f"Cannot stream to {label}: {cause}. "
            f"Check the address and the stream key{certificate if secure else ''}."
        )
