"""The Qt application. Start it through `launch.run`, which checks the system first."""

import ctypes
import os
import platform
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from kumite.errors import KumiteError
from kumite.gui import theme
from kumite.gui.desktop.errors import ErrorDialog
from kumite.gui.desktop.log import log, logging_to_file, report_of
from kumite.gui.widgets.task import Task, end_tasks
from kumite.resources import RESOURCES
from kumite.system.leftovers import clear_all_leftovers

if TYPE_CHECKING:
    from kumite.gui.window import MainWindow
    from kumite.matches.request import MatchRequest
    from kumite.replays.record import MatchRecord

# Python's usual 5 ms would let a busy thread hold up a frame at each call from Qt.
_SWITCH_SECONDS = 0.0005
_M_ARENA_MAX = -8


def application() -> QApplication:
    """Returns the Qt application, which it creates and styles on the first call."""
    # Qt would share each frame's scaling among threads, and then wait for the slowest: on a
    # machine that is busy training, that drops frames.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    if platform.libc_ver()[0] == "glibc":  # or each task's thread keeps a heap of freed memory
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    existing = QApplication.instance()
    app = existing if isinstance(existing, QApplication) else QApplication(["kumite"])
    app.setApplicationName("Kumite")
    app.setDesktopFileName("kumite")
    app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "app.png")))
    app.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    theme.apply(app)
    sys.setswitchinterval(_SWITCH_SECONDS)
    return app


class _FileOpenFilter(QObject):
    """macOS sends a double-clicked file to the running app, not on its command line."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return False
        self._window.open_file(Path(event.file()))
        return True


def run(
    watch: "Sequence[MatchRequest]",
    on_result: "Callable[[MatchRecord], object] | None",
    files: Sequence[Path],
) -> int:
    from kumite.gui.window import MainWindow

    app = application()
    with logging_to_file():
        window = MainWindow()
        _prepare(window)
        heard: list[int] = []

        def quit_on(number: int, _: object) -> None:  # runs at the next of the window's timers
            heard.append(number)
            QTimer.singleShot(0, window.quit_now)

        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, quit_on)
        Task(lambda _: clear_all_leftovers()).start()
        with window.errors.listening():
            window.show_as_before(with_page=not (watch or files))
            if watch:
                window.open_page("Play").play_in_turn(watch, on_result)
            for path in files:
                QTimer.singleShot(0, partial(window.open_file, path))
            QTimer.singleShot(0, lambda: log.info("The window is ready."))
            code = app.exec()
            if code == 0 and watch and window.open_page("Play").queue_failed:
                code = 1
        while window.to_restore is not None:
            window = restored_window(window)
            with window.errors.listening():
                code = app.exec()
    code = 128 + heard[0] if heard else code
    if not end_tasks(0):  # a compile cannot be interrupted, and would crash Python's shutdown
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(code)
    return code


def restored_window(closed: "MainWindow") -> "MainWindow":
    """Puts the backup that a window has unpacked in place, and opens a new window on it."""
    from kumite.agents.library.backup_notes import restore_note
    from kumite.gui.window import MainWindow

    assert closed.to_restore is not None
    news = problem = ""
    with closed.to_restore as backup:
        closed.context.close()  # it leaves the store open if a task, such as a compile, goes on
        try:
            news = backup.put_in_place().message
        except KumiteError as error:
            problem = f"The backup was not restored. {error}"
    closed.deleteLater()
    window = MainWindow()
    _prepare(window)
    window.show_as_before(with_page=False)
    card = window.open_page("Settings").backups
    card.notice.tell(news)
    card.banner.report(problem)
    if news:
        Task(lambda _: restore_note()).start(card.banner.report)
    return window


def _prepare(window: "MainWindow") -> None:
    window.asks_before_quitting = True
    if sys.platform == "darwin":
        application().installEventFilter(_FileOpenFilter(window))


def show_failed_start(error: Exception) -> None:
    application()
    cause = str(error) if isinstance(error, KumiteError) else "Copy this report to have it fixed."
    ErrorDialog(None, report_of(error), f"Kumite could not start. {cause}").exec()
