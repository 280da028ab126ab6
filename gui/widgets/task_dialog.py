"""A dialog that writes files, and stays open to write more."""

from collections.abc import Callable

from PySide6.QtWidgets import QLayout, QWidget

from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import label
from kumite.gui.widgets.dialog import Dialog, Fields
from kumite.gui.widgets.layouts import STRETCH, column
from kumite.gui.widgets.notice import Notice
from kumite.gui.widgets.task import Slot, Task, TaskProgress, Work


class TaskDialog(Dialog):
    """A dialog that runs one task at a time, and cancels it when it is closed."""

    def __init__(self, parent: QWidget | None, title: str) -> None:
        super().__init__(parent, title)
        self.fields = Fields()
        self.banner, self.notice, self._progress = Banner(), Notice(), TaskProgress()
        self.busy = False
        self.finished.connect(lambda _: self._progress.cancel())

    def arrange(self, heading: str, about: str, buttons: QLayout) -> None:
        head = column(label(heading, "title"), label(about, "muted", wrap=True), gap=2)
        news = self.banner, self.notice, self._progress
        self.setLayout(column(head, self.fields, STRETCH, *news, buttons, gap=16, margin=24))

    def show_buttons(self) -> None:
        """Updates the buttons after `busy` has changed."""
        raise NotImplementedError

    def begin(
        self, work: Work, stage: str, then: Slot, discard: Callable[..., object] | None = None
    ) -> None:
        self.banner.clear()
        self.notice.clear()
        self.busy = True
        self.show_buttons()
        self._progress.follow(Task(work, discard).start(then, self.banner.report, self._end), stage)

    def _end(self) -> None:
        self.busy = False
        self.show_buttons()
