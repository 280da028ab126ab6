"""Opens the app, once the system has been checked."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kumite.errors import KumiteError
from kumite.gui.display import check_system, missing_libraries

if TYPE_CHECKING:
    from kumite.matches.request import MatchRequest
    from kumite.replays.record import MatchRecord


def start_without_window() -> None:
    """Gets Qt ready to draw overlays on images, with or without a display."""
    on_linux = sys.platform.startswith("linux")
    if on_linux and (advice := missing_libraries()):
        raise KumiteError(f"Overlays need {advice}")
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    from PySide6.QtGui import QFontDatabase
    from PySide6.QtWidgets import QApplication

    # A process has one application for life, so it must be the kind that can have windows too.
    if QApplication.instance() is None:
        # Elsewhere there is always a desktop, and only its own platform finds the fonts.
        QApplication(["kumite", *(("-platform", "offscreen") if on_linux else ())])
    if not QFontDatabase.families():
        raise KumiteError("Overlays need a font, and there is none. Install fonts-dejavu-core.")


def run(
    watch: "Sequence[MatchRequest] | None" = None,
    on_result: "Callable[[MatchRecord], object] | None" = None,
    files: Sequence[Path] = (),
) -> int:
    """Shows the window until it is closed, and returns the exit code.

    The matches in `watch` are played in it one after another, and each goes to `on_result`.
    """
    check_system()
    from kumite.gui import app

    return app.run(watch or (), on_result, files)


def run_from_desktop(arguments: Sequence[str]) -> int:
    """Starts the app without a console, where a printed error would never be seen."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    try:
        check_system()
    except KumiteError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    from kumite.gui import app

    try:
        return app.run((), None, [Path(argument) for argument in arguments])
    except Exception as error:
        app.show_failed_start(error)
        return 1
