"""The training processes that this window started."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from kumite.gui.widgets.task import Task
from kumite.training.runs import Run, Trainer

_POLL_MS = 250
_SAVING_SECONDS = 20  # for a last checkpoint, once the window has closed


class Trainers(QObject):
    started = Signal(object)  # a `Run`
    ended = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Trainer] = []
        self._starting: Task | None = None
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._reap)

    def start(self, begin: Callable[[], Trainer]) -> Task | None:
        """Calls `begin` off the window's thread. A second click meanwhile does nothing."""
        if self._starting is not None and self._starting.running:
            return None
        self._starting = Task(lambda _: begin(), discard=Trainer.kill)
        return self._starting.start(self._adopt, self.failed)

    def shut_down(self) -> None:
        self._timer.stop()
        deadline = time.monotonic() + _SAVING_SECONDS
        learning = [each for each in self.running if _has_learnt(each.run)]
        for trainer in learning:
            trainer.run.stop()
        for trainer in learning:
            trainer.wait(max(deadline - time.monotonic(), 0))
        while self.running:
            self.running.pop().kill()

    def _adopt(self, trainer: Trainer) -> None:
        trainer.lower_priority()
        self.running.append(trainer)
        self._timer.start()
        self.started.emit(trainer.run)

    def _reap(self) -> None:
        before, self.running = self.running, [each for each in self.running if not each.wait(0)]
        if not self.running:
            self._timer.stop()
        if before != self.running:
            self.ended.emit()


def _has_learnt(run: Run) -> bool:
    return run.folder.is_dir() and bool(run.points())
