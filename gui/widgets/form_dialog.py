"""A small form that stays open, and shows any error, until its work has succeeded."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from kumite.gui import theme
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, label, line_edit
from kumite.gui.widgets.dialog import Dialog, Fields
from kumite.gui.widgets.files import ask_for_file, ask_for_folder
from kumite.gui.widgets.layouts import STRETCH, column, row
from kumite.gui.widgets.task import Task, TaskProgress, Work


class FormDialog(Dialog):
    succeeded = Signal(object)

    def __init__(self, parent: QWidget, title: str, verb: str, advice: str = "") -> None:
        super().__init__(parent, title, min_width=620)
        self.fields = Fields(gap=theme.GAP)
        self.fields.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.banner, self._progress = Banner(), TaskProgress()
        self._progress.cancel_button.hide()
        self.advice = label(advice, "muted", wrap=True)
        self.advice.setVisible(bool(advice))
        self.go = button(verb, self.submit, "primary", default=True)
        buttons = row(STRETCH, button("Cancel", self.reject), self.go)
        parts = (label(title, "heading"), self.advice, self.fields, self.banner, self._progress)
        self.setLayout(column(*parts, STRETCH, buttons, margin=24))
        self.rejected.connect(self._progress.cancel)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        (self.findChild(QLineEdit) or self.go).setFocus()

    def work(self) -> Work:
        """Reads the fields, and returns what is to be done off the window's thread."""
        raise NotImplementedError

    def submit(self) -> None:
        self.banner.clear()
        self.go.setEnabled(False)
        self._progress.follow(Task(self.work()).start(self._succeed, self._fail), "Working")

    def add_field(
        self, title: str, hint: str = "", files: str = "", folders: bool = False
    ) -> QLineEdit:
        """Buttons beside it fill it with a file that fits the filter `files`, or with a folder."""
        field = line_edit(title, hint)

        def fill(path: Path) -> None:
            field.setText(str(path))

        caption, buttons = self.windowTitle(), []
        if files:
            buttons.append(button("File…", partial(ask_for_file, self, caption, files, fill)))
        if folders:
            buttons.append(button("Folder…", partial(ask_for_folder, self, caption, fill)))
        for each in buttons:
            each.setAutoDefault(False)
        self.fields.add(title, row(field, *buttons, gap=8))
        return field

    def _fail(self, problem: str) -> None:
        self.go.setEnabled(True)
        self.banner.report(problem)
        self.adjustSize()

    def _succeed(self, result: object) -> None:
        self.succeeded.emit(result)
        self.accept()
