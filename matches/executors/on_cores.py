"""A spawned process for each core. One that dies costs its own call, and is replaced."""

import os
import pickle
import queue
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from kumite.errors import EngineError
from kumite.matches.executors.contract import Done, Executor, Folder
from kumite.system.processes import launch_of, usable_cores

# Every core has a worker already, so a pool of threads in each would only get in the way.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# glibc would give each match's arrays back to the system, and then fault them in again.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**26), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


class _Worker:
    def __init__(self, answers: "queue.SimpleQueue[tuple[_Worker, object, str]]") -> None:
        command, options = launch_of("kumite.matches.executors.worker")
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=_ONE_THREAD | _KEEP_MEMORY | dict(os.environ),
                start_new_session=True,
                **options,
            )
        except OSError as error:
            raise EngineError(f"Cannot start a worker: {error}. Try fewer jobs.") from error
        self.alive = True
        self._answers = answers
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def send(self, call: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError):  # its reader tells of its death
            pickle.dump(call, self._process.stdin)
            self._process.stdin.flush()

    def end(self) -> None:
        self._process.kill()
        self._reader.join()
        with suppress(OSError), self._process:
            pass

    def _read(self) -> None:
        assert self._process.stdout
        try:
            with suppress(EOFError, pickle.UnpicklingError, OSError):
                while True:
                    value, failure = pickle.load(self._process.stdout)
                    self._answers.put((self, value, failure))
        finally:
            self.alive = False
            self._process.kill()
            self._answers.put((self, None, f"Its worker died (exit code {self._process.wait()})."))


class CoreExecutor(Executor):
    batch_seconds = 0.25

    def __init__(self, jobs: int | None = None) -> None:
        self._slots = jobs or usable_cores()
        self._answers: queue.SimpleQueue[tuple[_Worker, object, str]] = queue.SimpleQueue()
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, object] = {}

    @property
    def slots(self) -> int:
        return self._slots

    def share(self, folder: Path) -> Folder:
        return partial(Path, folder)

    def submit(self, key: object, function: Callable[..., object], *arguments: object) -> None:
        call = pickle.dumps((function, arguments))
        worker = self._idle.pop() if self._idle else _Worker(self._answers)
        self._busy[worker] = key
        worker.send(call)

    def collect(self, seconds: float) -> list[Done]:
        done: list[Done] = []
        with suppress(queue.Empty):
            while True:
                worker, value, failure = self._answers.get(timeout=0 if done else seconds)
                if worker in self._busy:
                    done.append(Done(self._busy.pop(worker), value, failure))
                elif worker in self._idle:
                    self._idle.remove(worker)
                if worker.alive:
                    self._idle.append(worker)
                else:
                    worker.end()
        return done

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.end()
        self._idle, self._busy = [], {}
