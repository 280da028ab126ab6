"""Work that runs off the window's thread, shows its progress and can be cancelled."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from PySide6.QtCore import QObject, Qt, QTimer, Signal, SignalInstance
from PySide6.QtWidgets import QProgressBar, QWidget

from kumite.errors import KumiteError
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.layouts import Grow, column, row
from kumite.gui.widgets.messages import for_window
from kumite.system.progress import UNKNOWN

_STEPS = 200
_running: set["Task"] = set()

Work = Callable[["Task"], object]
Slot = Callable[..., object] | SignalInstance | None


class Cancelled(Exception):
    """Raised inside a task's work once the task is cancelled."""


def explain(error: BaseException) -> str:
    """Returns a message for the user. An unexpected error also goes to the log."""
    if isinstance(error, KumiteError):
        return for_window(str(error))
    logging.getLogger("kumite").error("Unexpected error", exc_info=error)
    return f"Unexpected error, a fault in Kumite: {type(error).__name__}: {error}"


class Task(QObject):
    """Calls `work(task)` on a thread of its own; every signal comes on the window's thread.

    A cancelled task signals only `ended`, and a result that comes too late goes to `discard`.
    """

    progressed = Signal(str, float)
    succeeded = Signal(object)
    failed = Signal(str)
    ended = Signal()

    _reported = Signal(str, float)
    _returned = Signal()

    def __init__(self, work: Work, discard: Callable[..., object] | None = None) -> None:
        super().__init__()
        self.cancelled = False
        self._work, self._discard = work, discard
        self._result: object = None
        self._shown: tuple[str, int] | None = None
        self._problem: str | None = None
        self._thread = threading.Thread(target=self._run, name="task", daemon=True)
        self._reported.connect(self._pass_on, Qt.ConnectionType.QueuedConnection)
        self._returned.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def running(self) -> bool:
        return self in _running

    def start(self, then: Slot = None, failed: Slot = None, ended: Slot = None) -> "Task":
        """`then` gets the result, `failed` the error's text, and `ended` comes last in any case."""
        for signal, slot in ((self.succeeded, then), (self.failed, failed), (self.ended, ended)):
            if slot is not None:
                signal.connect(slot)
        _running.add(self)
        self._thread.start()
        return self

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        """The work calls this or `report` now and then, and so stops once it is cancelled."""
        if self.cancelled:
            raise Cancelled

    def report(self, stage: str, fraction: float = UNKNOWN) -> None:
        """Reports progress, and passes on only the changes that a bar can show."""
        self.check()
        shown = stage, round(fraction * _STEPS)
        if shown != self._shown:
            self._shown = shown
            self._reported.emit(stage, fraction)

    def _run(self) -> None:
        try:
            self._result = self._work(self)
        except Cancelled:
            self._problem = ""
        except Exception as error:
            self._problem = explain(error)
        self._returned.emit()

    def _pass_on(self, stage: str, fraction: float) -> None:
        if not self.cancelled:
            self.progressed.emit(stage, fraction)

    def _finish(self) -> None:
        if not self.running:
            return
        self._thread.join()
        _running.discard(self)
        if self._problem is not None:
            if not self.cancelled:
                self.failed.emit(self._problem)
        elif not self.cancelled:
            self.succeeded.emit(self._result)
        elif self._discard:
            self._discard(self._result)
        self.ended.emit()
        self.deleteLater()  # with its connections, which would otherwise keep it for ever


class LatestTask:
    """Runs work of which only the newest result matters: each task cancels the one before."""

    def __init__(self) -> None:
        self._task: Task | None = None

    @property
    def running(self) -> bool:
        return self._task is not None and self._task.running and not self._task.cancelled

    def run(self, work: Work, then: Slot, failed: Slot) -> Task:
        self.cancel()
        self._task = Task(work).start(then, failed)
        return self._task

    def cancel(self) -> None:
        if self._task is not None:
            self._task.cancel()


class TaskQueue:
    """Runs tasks in the order in which they were asked for, as changes to the store need."""

    def __init__(self) -> None:
        self._last: Future[None] | None = None

    def run(self, work: Work, then: Slot = None, failed: Slot = None, ended: Slot = None) -> None:
        earlier = self._last
        self._last = done = Future[None]()

        def in_turn(task: Task) -> object:
            try:
                if earlier is not None:
                    earlier.result()
                return work(task)
            finally:
                done.set_result(None)

        Task(in_turn).start(then, failed, ended)


def end_tasks(seconds: float) -> bool:
    """Cancels every task and waits for them. Returns whether all have ended."""
    deadline = time.monotonic() + seconds
    for task in tuple(_running):
        task.cancel()
    for task in tuple(_running):
        task._thread.join(max(0, deadline - time.monotonic()))
        if not task._thread.is_alive():
            task._finish()
    return not _running


class TaskProgress(QWidget):
    """Shows a task's stage, progress, time and Cancel button. It is hidden without a task."""

    cancelled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._task: Task | None = None
        self._began = 0.0
        self._stage = label(wrap=True)
        self._elapsed = label(role="muted")
        self._bar = QProgressBar(textVisible=False)
        self._clock = QTimer(self, interval=500)
        self._clock.timeout.connect(self._show_time)
        self.cancel_button = button("Cancel", self.cancel)
        heading = row(Grow(self._stage), self._elapsed)
        self.setLayout(row(column(heading, self._bar, gap=8), self.cancel_button, gap=20))
        self.hide()

    def stage(self) -> str:
        return self._stage.text()

    def follow(self, task: Task, stage: str) -> None:
        self.stop_following()
        self._task, self._began = task, time.monotonic()
        task.progressed.connect(self._show)
        task.ended.connect(self.stop_following)
        self._show(stage, UNKNOWN)
        self._show_time()
        self._clock.start()
        self.show()

    def stop_following(self) -> None:
        if self._task is not None:
            self._task.progressed.disconnect(self._show)
            self._task.ended.disconnect(self.stop_following)
        self._task = None
        self._clock.stop()
        self.hide()

    def cancel(self) -> None:
        if self._task is not None:
            self._task.cancel()
            self.stop_following()
            self.cancelled.emit()

    def _show(self, stage: str, fraction: float) -> None:
        self._stage.setText(stage)
        self._bar.setRange(0, _STEPS if fraction >= 0 else 0)
        self._bar.setValue(int(fraction * _STEPS))

    def _show_time(self) -> None:
        seconds = int(time.monotonic() - self._began)
        self._elapsed.setText(f"{seconds} s" if seconds else "")
