"""An engine that this process started, and that ends with it."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kumite.engine.remote.launchers.instances import RunningEngine, listed
from kumite.engine.remote.serving.host import READY
from kumite.engine.remote.transport.link import Link
from kumite.errors import EngineError
from kumite.system.log_tail import LogTail

START_SECONDS = 120.0
_LONGEST_LINE = 500


@dataclass(frozen=True)
class EngineConfig:
    """What an engine is started for."""

    purpose: str  # for the list of running engines
    game: str = ""  # if it is known, so that a container gets that game's ROM alone
    roms: tuple[Path, ...] = ()  # folders beside the library's
    stand_in: bool = False
    real_time: bool = False
    on_line: Callable[[str], None] = lambda line: None

    @property
    def arguments(self) -> list[str]:
        flags = {"--tethered": True, "--stand-in": self.stand_in, "--real-time": self.real_time}
        return [flag for flag, wanted in flags.items() if wanted]


class Engine(ABC):
    """Starting returns at once, so that many can start together; `wait_ready` comes next."""

    name: str  # starts a sentence
    address = ""

    def __init__(self, config: EngineConfig) -> None:
        self._config = config
        self._log = LogTail()
        self._listening = ""  # the address as the engine itself knows it
        self._started, self._ended = threading.Event(), threading.Event()
        self._cleanup, self._listed = ExitStack(), ExitStack()
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    @abstractmethod
    def _start(self) -> None:
        """Puts what ends the engine on `_cleanup`, and has a thread `_read` its output."""

    @abstractmethod
    def _instance(self) -> RunningEngine:
        """Describes the engine, once it listens."""

    def wait_ready(self, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called all the while, and may raise to give up."""
        deadline = time.monotonic() + START_SECONDS
        while not self._started.wait(0.05):
            check()
            if time.monotonic() > deadline:
                late = f"{self.name} did not start within {START_SECONDS:g} s."
                raise EngineError(late + self.log_tail())
        self.check_alive()
        instance = self._instance()
        self.address = instance.address
        self._listed.enter_context(listed(instance))

    def check_alive(self) -> None:
        if self._ended.is_set():
            raise EngineError(f"{self.name} stopped while it started.{self.log_tail()}")

    def link(self) -> Link:
        """Closing it closes the engine."""
        return Link(self.address, self.name, self.log_tail, self.close)

    def log_tail(self) -> str:
        self._ended.wait(0.5)  # a connection breaks a moment before the output ends
        return self._log.quoted()

    def close(self) -> None:
        self._listed.close()
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read(self, pieces: Iterable[bytes]) -> None:
        rest = b""
        for piece in pieces:
            *lines, rest = (rest[:_LONGEST_LINE] + piece).split(b"\n")
            for line in lines:
                self._take(line)
        self._take(rest)
        self._listed.close()
        self._ended.set()
        self._started.set()

    def _take(self, data: bytes) -> None:
        line = data[:_LONGEST_LINE].decode(errors="replace").rstrip()
        if line.startswith(READY) and not self._listening:
            self._listening = line.removeprefix(READY)
            self._started.set()
        elif line:
            self._note(line)

    def _note(self, line: str) -> None:
        self._log.add(f"{line}\n".encode())
        self._config.on_line(line)
