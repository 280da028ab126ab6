import os
from functools import partial

import pytest
from support import require_qt

require_qt()
os.environ["QT_QPA_PLATFORM"] = "offscreen"


@pytest.fixture(scope="session")
def app(qapp):
    from kumite.gui.app import application

    return application()


@pytest.fixture
def qtbot(qtbot):
    """Its waits would give up after 5 seconds, which a busy machine can need."""
    for name in ("waitUntil", "waitSignal", "waitActive"):
        setattr(qtbot, name, partial(getattr(qtbot, name), timeout=120_000))
    return qtbot


@pytest.fixture(scope="session")
def compiled_dojo(app):
    from kumite.games.dojo.spec import dojo_spec
    from kumite.gui.warm_up import warm_up
    from kumite.gui.widgets.task import Task
    from kumite.gui.window import load_pages

    warm_up(dojo_spec(), Task(lambda task: None))
    load_pages(Task(lambda task: None))  # with no bytecode yet, this would outlast a short test


@pytest.fixture
def open_window(app, qtbot, compiled_dojo, nothing_left_running):
    from PySide6.QtCore import QEvent

    from kumite.gui.window import MainWindow

    windows = []

    def open_window():
        window = MainWindow()
        windows.append(window)
        window.resize(1280, 720)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    yield open_window
    for window in windows:
        window.close()
        window.deleteLater()
    app.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture
def play(window):
    return window.open_page("Play")
