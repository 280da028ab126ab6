"""Runs calls side by side in child processes, which a caller's window never has to wait for."""

import pickle
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import IO, Any, TypeVar

from kumite.errors import KumiteError
from kumite.system.child_process import ChildProcess
from kumite.system.framing import read_messages, take_standard_streams, write_message
from kumite.system.processes import ONE_THREAD, module_command

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.1


def run_in_children(
    calls: Sequence[Callable[..., _Result]], jobs: int, on_progress: Callable[[list[float]], object]
) -> list[_Result]:
    """Each call gets the keyword `progress`. `on_progress` gets the share done of each call.

    It may raise, which ends the children at once.
    """
    waiting, done = deque(enumerate(calls)), [0.0] * len(calls)
    results: dict[int, _Result] = {}
    news: SimpleQueue[tuple[int, str, Any]] = SimpleQueue()

    def feed(child: ChildProcess) -> None:
        with suppress(IndexError):  # no call is left
            while True:
                number, call = waiting.popleft()
                try:
                    child.send(pickle.dumps(call))
                    kind = "progress"
                    while kind == "progress":
                        kind, value = pickle.loads(child.receive())
                        news.put((number, kind, value))
                except (EOFError, OSError, ValueError):
                    problem = "A worker's process ended early. It may have run out of memory."
                    news.put((number, "error", KumiteError(problem)))
                    return

    with ExitStack() as stack:
        for _ in range(min(jobs, len(calls))):
            child = ChildProcess(module_command(__name__), ONE_THREAD)
            stack.enter_context(closing(child)).start_thread(partial(feed, child))
        while len(results) < len(calls):
            on_progress(done)
            with suppress(Empty):
                number, kind, value = news.get(timeout=_POLL_SECONDS)
                if kind == "error":
                    raise value
                if kind == "result":
                    results[number] = value
                done[number] = 1.0 if kind == "result" else value
    return [results[number] for number in range(len(calls))]


def _answer(call: Callable[..., object], replies: IO[bytes]) -> None:
    told = -1

    def progress(_stage: str, done: float) -> None:
        nonlocal told
        if told != (told := int(done * 100)):
            write_message(replies, pickle.dumps(("progress", done)))

    try:
        reply = "result", call(progress=progress)
    except KumiteError as error:
        reply = "error", KumiteError(str(error))
    except Exception:
        reply = "error", RuntimeError(traceback.format_exc())
    write_message(replies, pickle.dumps(reply))


if __name__ == "__main__":
    _requests, _replies = take_standard_streams()  # so that users' agents can print
    for _request in read_messages(_requests):
        _answer(pickle.loads(_request), _replies)
