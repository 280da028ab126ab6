"""Catches unexpected errors, and shows each in a dialog with a report to copy."""

import logging
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from kumite.errors import KumiteError
from kumite.gui import theme
from kumite.gui.desktop.log import log, report_of
from kumite.gui.widgets.basics import button, label, log_view
from kumite.gui.widgets.files import open_on_desktop
from kumite.gui.widgets.layouts import STRETCH, column, frame, row
from kumite.system.home import log_path

_ADVICE = (
    "This is a fault in Kumite. Your matches are saved, and so is any that was running. You can "
    "go on, but restart Kumite if it misbehaves.\n\nNothing has been sent to anyone. To have the "
    "fault fixed, copy this report and say what you were doing."
)


class ErrorDialog(QDialog):
    def __init__(self, parent: QWidget | None, report: str, advice: str = _ADVICE) -> None:
        super().__init__(parent)
        self.setWindowTitle("Something went wrong")
        self.report = log_view("Report")
        self.report.setPlainText(report)
        self.copy_button = button("Copy the report", self._copy, "primary")
        logs = button("Show the log", lambda: open_on_desktop(log_path().parent))
        buttons = row(logs, STRETCH, self.copy_button, button("Close", self.reject))
        words = (label("Something went wrong", "title"), label(advice, wrap=True))
        body = frame(column(self.report, margin=8))
        self.setLayout(column(*words, body, buttons, margin=theme.MARGIN))
        self.resize(760, 520)
        self.copy_button.setFocus()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.report.toPlainText())
        self.copy_button.setText("Copied")


class ErrorReporter(QObject):
    """Catches unexpected errors on any thread, and shows each one once."""

    happened = Signal()
    explained = Signal(str)  # a `KumiteError` that nothing caught
    _reported = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.dialog: ErrorDialog | None = None
        self._window = window
        self._seen: set[tuple[object, ...]] = set()
        self._reported.connect(self._show, Qt.ConnectionType.QueuedConnection)

    @contextmanager
    def listening(self) -> Iterator[None]:
        hooks = sys.excepthook, threading.excepthook
        sys.excepthook = lambda _kind, error, _trace: self._take(error)
        threading.excepthook = lambda failure: self._take(failure.exc_value)
        log.addFilter(self._is_new)
        try:
            yield
        finally:
            log.removeFilter(self._is_new)
            sys.excepthook, threading.excepthook = hooks

    def _take(self, error: BaseException | None) -> None:
        if isinstance(error, KumiteError):
            self.explained.emit(str(error))
        elif not isinstance(error, SystemExit):
            log.error("Unexpected error", exc_info=error)

    def _is_new(self, record: logging.LogRecord) -> bool:
        """Filters out repeats, since an error in painting comes again with every frame."""
        error = record.exc_info[1] if record.exc_info else None
        if error is None or record.levelno < logging.ERROR:
            return True
        places = ((at.f_code.co_filename, n) for at, n in traceback.walk_tb(error.__traceback__))
        fault = (type(error), *places)
        if fault in self._seen:
            return False
        self._seen.add(fault)
        self._reported.emit(report_of(error))
        return True

    def _show(self, report: str) -> None:
        if self.dialog is not None:
            self.dialog.report.appendPlainText(report)
        elif self._window.isVisible():
            self.dialog = ErrorDialog(self._window, report)
            self.dialog.finished.connect(self._forget_dialog)
            self.dialog.open()
        self.happened.emit()

    def _forget_dialog(self) -> None:
        if self.dialog is not None:
            self.dialog.deleteLater()
        self.dialog = None
