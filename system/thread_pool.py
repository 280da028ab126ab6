"""Threads that each take one share of a batch."""

from collections.abc import Callable
from itertools import pairwise
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeAlias
from weakref import finalize

_JOIN_SECONDS = 5  # seconds

_Work: TypeAlias = Callable[[int, int], None]
_Replies: TypeAlias = SimpleQueue[BaseException | None]
_Inbox: TypeAlias = SimpleQueue[tuple[_Work, _Replies] | None]


class ShardedThreadPool:
    """Lighter than an executor, whose futures cost as much as stepping a hundred matches."""

    def __init__(self, items: int, threads: int) -> None:
        edges = [items * share // threads for share in range(threads + 1)]
        self.shares = list(pairwise(edges))
        self._own, *shares = self.shares
        self._inboxes: list[_Inbox] = [SimpleQueue() for _ in shares]
        for inbox, share in zip(self._inboxes, shares, strict=True):
            Thread(target=_serve, args=(inbox, *share), name="kumite batch", daemon=True).start()
        self.close = finalize(self, _stop, self._inboxes)

    def run(self, work: _Work) -> None:
        """Calls `work(first, last)` for every share, and returns once all are done."""
        replies: _Replies = SimpleQueue()
        for inbox in self._inboxes:
            inbox.put((work, replies))
        try:
            work(*self._own)
        finally:
            errors = _collect(replies, len(self._inboxes))
        if errors:
            raise errors[0]


def _collect(replies: _Replies, count: int) -> list[BaseException]:
    """Waits through Ctrl-C too: a call after it must not meet a thread that is still at work."""
    errors: list[BaseException] = []
    while count:
        try:
            if error := replies.get(timeout=_JOIN_SECONDS if errors else None):
                errors.append(error)
            count -= 1
        except KeyboardInterrupt as interrupt:
            errors.append(interrupt)
        except Empty:
            break
    return errors


def _serve(inbox: _Inbox, first: int, last: int) -> None:
    while task := inbox.get():
        work, replies = task
        failure = None
        try:
            work(first, last)
        except BaseException as error:
            failure = error
        del work, task  # they hold the step's arrays, which cannot be recycled until let go
        replies.put(failure)


def _stop(inboxes: list[_Inbox]) -> None:
    for inbox in inboxes:
        inbox.put(None)
