"""Where a vector's single environments live: in child processes, or in this one."""

import os
import pickle
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any
from weakref import finalize

import cloudpickle

from kumite.envs.forks import leave_to_parent
from kumite.errors import EngineError, UsageError
from kumite.system.child_process import ChildProcess
from kumite.system.processes import module_command

_CLOSING_SECONDS = 15


class WorkerProcesses:
    def __init__(self, count: int) -> None:
        self._children = [_start_worker() for _ in range(count)]
        self._stop = finalize(self, _stop, self._children)

    @property
    def closed(self) -> bool:
        return not self._stop.alive

    def ask(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Calls a method of every `VectorWorker`, each with its own arguments."""
        try:
            requests = [cloudpickle.dumps((method, one)) for one in arguments]
        except (TypeError, pickle.PicklingError, RuntimeError) as error:
            raise UsageError(
                f"A wrapper or an argument cannot be sent to a worker process: {error}. To keep "
                "the environments in this process, pass workers=0, or use_subprocess=False."
            ) from error
        try:
            for child, request in zip(self._children, requests, strict=True):
                child.send(request)
            messages = [child.receive() for child in self._children]
        except BaseException as error:
            self.close()  # requests and replies are out of step
            if isinstance(error, OSError | EOFError):
                raise EngineError(
                    "A worker process of the vector environment has died. Make a new environment."
                ) from error
            raise
        replies = [pickle.loads(message) for message in messages]
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        return replies

    def abandon(self) -> None:
        """In a fork, lets go of the pipes. Open, they would keep the parent's workers running."""
        self._stop.detach()
        leave_to_parent(self._children)
        with suppress(ValueError), open(os.devnull, "rb") as empty:  # noqa: PTH123
            for child in self._children:
                os.dup2(empty.fileno(), child.stdin.fileno())
                os.dup2(empty.fileno(), child.stdout.fileno())

    def close(self) -> None:
        self._stop()


class LocalWorker:
    """Pickles nothing, so that wrappers can share objects with the rest of the program."""

    closed = False

    def __init__(self) -> None:
        # The workers' main module must not be imported with the package that it is in.
        from kumite.envs.vector.worker import VectorWorker

        self._stack = ExitStack()
        self._worker = VectorWorker(self._stack)

    def ask(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        return [getattr(self._worker, method)(*arguments[0])]

    def abandon(self) -> None:
        leave_to_parent(self)

    def close(self) -> None:
        self.closed = True
        self._stack.close()


def _start_worker() -> ChildProcess:
    # With this program's import path, a worker finds the modules of the user's own wrappers.
    variables = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command = module_command("kumite.envs.vector.worker")
    return ChildProcess(command, variables, grace=_CLOSING_SECONDS)


def _stop(children: list[ChildProcess]) -> None:
    for child in children:  # so that all close their matches at the same time
        child.end_input()
        child.stdout.close()
    for child in children:
        child.close()
