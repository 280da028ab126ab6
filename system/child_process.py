"""The one way in which Kumite starts a process."""

import os
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from kumite.system import descendants
from kumite.system.framing import read_messages, write_message
from kumite.system.log_tail import LogTail
from kumite.system.process_guard import ProcessGuard

# Without this, Windows opens a console for each child of a windowed app.
_NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_JOIN_SECONDS = 0.5


class ChildProcess:
    """A process that ends with this one, together with those that it starts. It gets no Ctrl-C.

    `variables` are added to this process's own. `stdout` and `stderr` are as for `Popen`.
    `grace` is how long it may take to end by itself, once its input has ended.
    With `scratch`, its `folder` is removed if this process is killed.
    With `untrusted`, even the processes that it has detached are found and ended.

    A `foreground` process is a user's own command instead. It shares this one's terminal and
    streams, gets Ctrl-C, and is not guarded.
    """

    def __init__(
        self,
        command: Sequence[str],
        variables: Mapping[str, str] | None = None,
        folder: Path | None = None,
        *,
        stdout: int | IO[bytes] = subprocess.PIPE,
        stderr: int | IO[bytes] | None = None,
        grace: float = 0,
        scratch: bool = False,
        untrusted: bool = False,
        foreground: bool = False,
    ) -> None:
        environment = {**os.environ, **(variables or {})}
        mark = descendants.new_mark() if untrusted else 0
        if mark:
            environment[descendants.VARIABLE] = str(mark)
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=None if foreground else subprocess.PIPE,
            stdout=None if foreground else stdout,
            stderr=stderr,
            start_new_session=not foreground,
            creationflags=0 if foreground else _NO_CONSOLE,
        )
        self.pid = self._process.pid
        self.stdin = cast(IO[bytes], self._process.stdin)
        self.stdout = cast(IO[bytes], self._process.stdout)
        self.stderr = cast(IO[bytes], self._process.stderr)
        self.log = LogTail()  # of `stderr`, while that is followed
        self._grace, self._foreground = grace, foreground
        self._threads: list[threading.Thread] = []
        self._killing = threading.Lock()
        self._guard: ProcessGuard | None = None
        try:
            if not foreground:
                self._guard = ProcessGuard(self.pid, grace, folder if scratch else None, mark)
        except BaseException:
            self.close()
            raise

    def send(self, message: bytes | memoryview) -> None:
        """Raises `OSError` if the process has ended."""
        write_message(self.stdin, message)

    def receive(self) -> bytes:
        """Waits for the next message. Raises `EOFError` if the process has ended."""
        if (message := next(read_messages(self.stdout), None)) is None:
            raise EOFError
        return message

    def end_input(self) -> None:
        with suppress(OSError):
            self.stdin.close()

    def start_thread(self, work: Callable[[], object]) -> threading.Thread:
        """Starts work on the pipes, which can block at any time. `close` waits for it."""
        thread = threading.Thread(target=work, name=f"pipe of {self.pid}", daemon=True)
        thread.start()
        self._threads.append(thread)
        return thread

    def follow(self, pipe: IO[bytes], on_output: Callable[[bytes], object]) -> threading.Thread:
        """Hands on all that comes from `stdout` or `stderr`, as it comes."""

        def read() -> None:
            while piece := os.read(pipe.fileno(), 2**16):
                if pipe is self.stderr:
                    self.log.add(piece)
                on_output(piece)

        return self.start_thread(read)

    def exit_code(self, seconds: float | None = 0) -> int | None:
        """Waits this long for the process to end. Returns None if it still runs."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds)
        return None

    def wait(self) -> int:
        return self._process.wait()

    def kill(self) -> None:
        """Ends it at once, from any thread. What it has written can still be read."""
        with self._killing:
            if self._guard is not None:
                self._guard.kill_all()
                self._guard = None
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        """Asks it to end, kills what is left after its `grace`, and closes the pipes."""
        try:
            if self._foreground:
                self._process.terminate()
            elif self._grace:
                self.end_input()
            self.exit_code(self._grace)
        finally:
            self.kill()
        others = [thread for thread in self._threads if thread is not threading.current_thread()]
        for thread in others:
            thread.join(_JOIN_SECONDS)
        # A detached process can hold a pipe open. Closing it would then wait for its reader.
        if not any(thread.is_alive() for thread in others):
            for pipe in filter(None, (self.stdin, self.stdout, self.stderr)):
                with suppress(OSError):
                    pipe.close()
