"""A spawned process for each core. One that dies costs its own call, and is replaced."""

import os
import pickle
import queue
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

from kumite.errors import EngineError
from kumite.matches.executors.contract import Done, Executor, Folder
from kumite.system.child_process import ChildProcess
from kumite.system.framing import read_messages
from kumite.system.processes import ONE_THREAD, module_command, usable_cores

# glibc would give each match's arrays back to the system, and then fault them in again.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**26), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


class CoreExecutor(Executor):
    batch_seconds = 0.25

    def __init__(self, jobs: int | None = None) -> None:
        self._slots = jobs or usable_cores()
        # A worker, and its next answer. That is None once the worker has died.
        self._answers: queue.SimpleQueue[tuple[ChildProcess, bytes | None]] = queue.SimpleQueue()
        self._idle: list[ChildProcess] = []
        self._busy: dict[ChildProcess, object] = {}

    @property
    def slots(self) -> int:
        return self._slots

    def share(self, folder: Path) -> Folder:
        return partial(Path, folder)

    def submit(self, key: object, function: Callable[..., object], *arguments: object) -> None:
        call = pickle.dumps((function, arguments))
        worker = self._idle.pop() if self._idle else self._start_worker()
        self._busy[worker] = key
        with suppress(OSError):  # `collect` tells of its death
            worker.send(call)

    def collect(self, seconds: float) -> list[Done]:
        done: list[Done] = []
        with suppress(queue.Empty):
            while True:
                worker, answer = self._answers.get(timeout=0 if done else seconds)
                if answer is not None:
                    done.append(Done(self._busy.pop(worker), *pickle.loads(answer)))
                    self._idle.append(worker)
                    continue
                worker.close()
                if worker in self._busy:
                    failure = f"Its worker died (exit code {worker.wait()})."
                    done.append(Done(self._busy.pop(worker), failure=failure))
                else:
                    self._idle.remove(worker)
        return done

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.close()
        self._idle, self._busy, self._answers = [], {}, queue.SimpleQueue()

    def _start_worker(self) -> ChildProcess:
        command = module_command("kumite.matches.executors.worker")
        # Every core has a worker already, so a pool of threads in each would only get in the way.
        variables = ONE_THREAD | _KEEP_MEMORY | os.environ
        try:
            worker = ChildProcess(command, variables, stderr=DEVNULL)
        except OSError as error:
            raise EngineError(f"Cannot start a worker: {error}. Try fewer jobs.") from error

        def read() -> None:
            for answer in read_messages(worker.stdout):
                self._answers.put((worker, answer))
            self._answers.put((worker, None))

        worker.start_thread(read)
        return worker
