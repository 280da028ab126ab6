"""An emulator's process. Whether it dies or hangs, the caller gets an `EngineError`."""

import os
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from kumite.errors import EngineError
from kumite.system.processes import NO_CONSOLE, ProcessGuard

START_SECONDS = 120.0
ANSWER_SECONDS = 20.0
_TICK_SECONDS = 0.25
_QUOTED_LINES = 12


class _Deadline:
    """Kills a process that owes an answer for too long.

    It counts its own ticks and reads no clock, so a computer that slept blames nobody.
    """

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.seconds_left: float | None = None
        self.passed = False
        self.stopped = threading.Event()
        threading.Thread(target=self._watch, args=(process,), daemon=True).start()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        while not self.stopped.wait(_TICK_SECONDS):
            left = self.seconds_left
            if left is not None and left <= 0:
                self.passed = True
                process.kill()
                return
            if left is not None and self.seconds_left is left:
                self.seconds_left = left - _TICK_SECONDS


def _end(
    process: subprocess.Popen[bytes], deadline: _Deadline, leash: ProcessGuard, cleanup: ExitStack
) -> None:
    deadline.stopped.set()
    leash.pull()
    process.kill()  # it holds nothing worth keeping, and a polite exit could hang
    process.wait()
    for stream in (process.stdin, process.stdout):
        if stream:
            with suppress(OSError):
                stream.close()
    cleanup.close()


class Child:
    """Answers each line with one that starts with `@ok` or `@error`; other lines are its log.

    It runs in `folder`, which `cleanup` removes when it ends. It never outlives the app.
    """

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        cleanup: ExitStack,
    ) -> None:
        self.name = name
        self.folder = folder
        self._log: deque[bytes] = deque(maxlen=_QUOTED_LINES)
        self._failure = ""
        self._owes_answer = False
        try:
            with (folder / "log").open("wb") as log:
                self.process = subprocess.Popen(
                    command,
                    cwd=folder,
                    env={**os.environ, **environment},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    start_new_session=True,  # Ctrl-C is for Kumite to handle
                    creationflags=NO_CONSOLE,
                )
            leash = ProcessGuard(self.process.pid, folder)
        except OSError as error:
            cleanup.close()
            raise EngineError(f"Cannot start {name} ({command[0]}): {error.strerror}.") from error
        assert self.process.stdin and self.process.stdout
        self._requests, self._answers = self.process.stdin, self.process.stdout
        self._deadline = _Deadline(self.process)
        self._end = weakref.finalize(self, _end, self.process, self._deadline, leash, cleanup)

    def ask(self, request: str, seconds: float | None = None) -> bytes:
        if self._owes_answer and not self._failure:
            raise self.fail("was interrupted in the middle of a step")
        if self._failure:
            raise EngineError(self._failure)
        self._owes_answer = True
        self._deadline.seconds_left = seconds = seconds or ANSWER_SECONDS
        try:
            with suppress(OSError):  # a dead process's last words are still there to read
                self._requests.write(request.encode() + b"\n")
                self._requests.flush()
            for line in self._answers:
                if line.startswith(b"@ok "):
                    self._owes_answer = False
                    return line[4:].strip()
                if line.startswith(b"@error "):
                    raise self.fail(f"failed: {line[7:].decode(errors='replace').strip()}")
                if line.strip():
                    self._log.append(line)
            code = self.process.wait()
        finally:
            self._deadline.seconds_left = None
        if self._deadline.passed:
            raise self.fail(f"did not answer within {seconds:g} s, and was stopped")
        raise self.fail(f"stopped with exit code {code}")

    def fail(self, what: str) -> EngineError:
        """Ends the process, and returns the error that says why, with its last output."""
        lines = list(self._log)
        with suppress(OSError), (self.folder / "log").open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 4096))
            lines += log.readlines()
        texts = [line.decode(errors="replace").strip() for line in lines if line.strip()]
        quoted = "".join(f"\n  {text}" for text in texts[-_QUOTED_LINES:])
        self._failure = f"{self.name} {what}." + (f" Its last output:{quoted}" if quoted else "")
        self._end()
        return EngineError(self._failure)

    def close(self) -> None:
        self._failure = self._failure or f"{self.name} is closed."
        self._end()
