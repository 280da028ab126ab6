"""A small dialog that stays open, with its error, until its work is done."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QFormLayout, QLayout, QLineEdit, QWidget

from kumite.gui import theme
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import STRETCH, button, column, form_label, label, row
from kumite.gui.widgets.files import ask_for_file, ask_for_folder
from kumite.gui.widgets.task import Task, TaskProgress

Work = Callable[[Task], object]


class FormDialog(QDialog):
    succeeded = Signal(object)

    def __init__(self, parent: QWidget, title: str, verb: str, advice: str = "") -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(620)
        self.fields = QFormLayout()
        self.fields.setSpacing(theme.GAP)
        self.fields.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.banner, self._progress = Banner(), TaskProgress()
        self._progress.cancel_button.hide()
        self.advice = label(advice, "muted", wrap=True)
        self.advice.setVisible(bool(advice))
        self.go = button(verb, self.submit, "primary")
        self.go.setDefault(True)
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
        task = Task(self.work())
        task.failed.connect(self._fail)
        task.succeeded.connect(self._succeed)
        self._progress.follow(task.start(), "Working")

    def add_field(self, title: str, hint: str = "", *beside: QWidget) -> QLineEdit:
        field = QLineEdit(placeholderText=hint)
        field.setAccessibleName(title)
        self.add_row(title, row(field, *beside, gap=8))
        return field

    def add_row(self, title: str, layout: QLayout) -> None:
        self.fields.addRow(form_label(title), layout)

    def browse(self, text: str, into: Callable[[], QLineEdit], pattern: str = "") -> QWidget:
        """A button that fills a field with a file that fits `pattern`, or else with a folder."""

        def fill(path: Path) -> None:
            into().setText(str(path))

        def choose() -> None:
            if pattern:
                ask_for_file(self, self.windowTitle(), pattern, fill)
            else:
                ask_for_folder(self, self.windowTitle(), fill)

        chooser = button(text, choose)
        chooser.setAutoDefault(False)
        return chooser

    def _fail(self, problem: str) -> None:
        self.go.setEnabled(True)
        self.banner.report(problem)
        self.adjustSize()

    def _succeed(self, result: object) -> None:
        self.succeeded.emit(result)
        self.accept()
