"""An emulator's process. Whether it dies or hangs, the caller gets an `EngineError`."""

import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import PIPE

from kumite.errors import EngineError
from kumite.system.child_process import ChildProcess
from kumite.system.stopwatch import Watchdog

START_SECONDS = 120.0
ANSWER_SECONDS = 20.0


def _end(process: ChildProcess, watchdog: Watchdog, cleanup: ExitStack) -> None:
    watchdog.close()
    process.close()  # it holds nothing worth keeping, and a polite exit could hang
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
        self._failure = ""
        self._owes_answer = False
        try:
            self.process = ChildProcess(command, environment, folder, stderr=PIPE, scratch=True)
        except OSError as error:
            cleanup.close()
            raise EngineError(f"Cannot start {name} ({command[0]}): {error.strerror}.") from error
        self.process.follow(self.process.stderr, lambda output: None)
        self._watchdog = Watchdog(self.process.kill)
        self._end = weakref.finalize(self, _end, self.process, self._watchdog, cleanup)

    def ask(self, request: str, seconds: float | None = None) -> bytes:
        if self._owes_answer and not self._failure:
            raise self.fail("was interrupted in the middle of a step")
        if self._failure:
            raise EngineError(self._failure)
        self._owes_answer = True
        seconds = seconds or ANSWER_SECONDS
        self._watchdog.start(seconds)
        try:
            with suppress(OSError):  # a dead process's last words are still there to read
                self.process.stdin.write(request.encode() + b"\n")
                self.process.stdin.flush()
            for line in self.process.stdout:
                if line.startswith(b"@ok "):
                    self._owes_answer = False
                    return line[4:].strip()
                if line.startswith(b"@error "):
                    raise self.fail(f"failed: {line[7:].decode(errors='replace').strip()}")
                self.process.log.add(line)
            code = self.process.wait()
        finally:
            self._watchdog.stop()
        if self._watchdog.expired:
            raise self.fail(f"did not answer within {seconds:g} s, and was stopped")
        raise self.fail(f"stopped with exit code {code}")

    def fail(self, what: str) -> EngineError:
        """Ends the process, and returns the error that says why, with its last output."""
        self._end()
        self._failure = f"{self.name} {what}.{self.process.log.quoted()}"
        return EngineError(self._failure)

    def close(self) -> None:
        self._failure = self._failure or f"{self.name} is closed."
        self._end()
