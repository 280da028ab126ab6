"""The Qt application. Start it through `launch.run`, which checks the system first."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from kumite.gui import theme
from kumite.gui.widgets.task import end_tasks, explain
from kumite.resources import RESOURCES

if TYPE_CHECKING:
    from kumite.matches.request import MatchRequest
    from kumite.replays.record import MatchRecord

# Python's usual 5 ms would let a busy thread hold up a frame at each call from Qt.
_SWITCH_SECONDS = 0.0005


def application() -> QApplication:
    """The one application, with the theme on."""
    # Qt would share each frame's scaling among threads, and then wait for the slowest: on a
    # machine that is busy training, that drops frames.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    existing = QApplication.instance()
    app = existing if isinstance(existing, QApplication) else QApplication(["kumite"])
    app.setApplicationName("Kumite")
    app.setDesktopFileName("kumite")
    app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "app.png")))
    app.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    theme.apply(app)
    sys.setswitchinterval(_SWITCH_SECONDS)
    return app


def run(
    watch: "Sequence[MatchRequest]", on_result: "Callable[[MatchRecord], object] | None"
) -> int:
    from kumite.gui.window import MainWindow

    app = application()
    window = MainWindow()

    def show_fault(_: object, error: BaseException, __: TracebackType | None) -> None:
        window.banner.report(explain(error))

    sys.excepthook = show_fault
    for stop in (signal.SIGINT, signal.SIGTERM):  # heard at the next of the window's timers
        signal.signal(stop, lambda *_: QTimer.singleShot(0, window.close))
    window.show()
    play = window.open_page("Play")
    play.play_in_turn(watch, on_result)
    code = app.exec() or int(play.queue_failed)
    sys.excepthook = sys.__excepthook__
    if not end_tasks(0):  # a compile cannot be interrupted, and would crash Python's shutdown
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(code)
    return code
