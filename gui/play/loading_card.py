"""The card that stands in for a fight until its first frame."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QMovie
from PySide6.QtWidgets import QFrame, QLabel

from kumite.gui.widgets.layouts import column
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.resources import RESOURCES


class LoadingCard(QFrame):
    """A fighter shadow-boxes through any work that is long enough to be measured."""

    def __init__(self) -> None:
        super().__init__()
        self.progress = TaskProgress()
        self.animation = QMovie(str(RESOURCES / "dojo" / "shadow-boxing.gif"), parent=self)
        self._picture = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self._picture.setMovie(self.animation)
        self.setProperty("role", "card")
        self.setFixedWidth(560)
        self.setLayout(column(self._picture, self.progress, gap=18, margin=22))

    def follow(self, task: Task) -> None:
        self.progress.follow(task, "Starting")
        task.progressed.connect(self._animate)
        self._picture.hide()
        self.show()

    def hideEvent(self, event: QHideEvent) -> None:
        self.animation.stop()

    def _animate(self, _stage: str, done: float) -> None:
        if done >= 0 and self.isVisible():
            self._picture.show()
            self.animation.start()
