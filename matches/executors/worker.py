"""The program of a worker on this machine. It ends when its parent does, in whatever way."""

import os
import pickle
import queue
import signal
import threading
from contextlib import suppress
from typing import Any, BinaryIO

from kumite.matches.executors.contract import attempt


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    # The pipes move aside, so that nothing a library prints can garble them.
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls, waiting), daemon=True).start()
    with suppress(OSError):
        while True:
            answers.write(pickle.dumps(attempt(_call, waiting.get())))
            answers.flush()
    os._exit(0)


def _call(packed: bytes) -> Any:
    function, arguments = pickle.loads(packed)
    return function(*arguments)


def _listen(calls: BinaryIO, waiting: "queue.SimpleQueue[bytes]") -> None:
    try:
        while True:
            waiting.put(pickle.load(calls))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
