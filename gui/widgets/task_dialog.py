"""A dialog that writes files, and stays open to write more."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QDialog, QFormLayout, QLayout, QWidget

from kumite.gui import theme
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import STRETCH, column, label
from kumite.gui.widgets.notice import Notice
from kumite.gui.widgets.task import Task, TaskProgress


class TaskDialog(QDialog):
    """Closing it cancels the work."""

    def __init__(self, parent: QWidget | None, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.fields = QFormLayout(horizontalSpacing=20, verticalSpacing=theme.GAP)
        self.banner, self.notice, self._progress = Banner(), Notice(), TaskProgress()
        self.writing = False
        self.finished.connect(lambda _: self._progress.cancel())

    def arrange(self, heading: str, about: str, buttons: QLayout) -> None:
        head = column(label(heading, "title"), label(about, "muted", wrap=True), gap=2)
        news = self.banner, self.notice, self._progress
        self.setLayout(column(head, self.fields, STRETCH, *news, buttons, gap=16, margin=24))

    def show_buttons(self) -> None:
        """`writing` has changed."""
        raise NotImplementedError

    def begin(
        self,
        work: Callable[[Task], object],
        stage: str,
        then: Callable[[Any], None],
        discard: Callable[..., object] | None = None,
    ) -> None:
        self.banner.clear()
        self.notice.clear()
        self.writing = True
        self.show_buttons()
        task = Task(work, discard)
        task.succeeded.connect(then)
        task.failed.connect(self.banner.report)
        task.ended.connect(self._end)
        self._progress.follow(task.start(), stage)

    def _end(self) -> None:
        self.writing = False
        self.show_buttons()
