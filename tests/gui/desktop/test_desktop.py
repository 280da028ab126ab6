import threading

import pytest
from PySide6.QtCore import Qt, QTimer, qWarning
from PySide6.QtGui import QAccessible, QFileOpenEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
    QWidget,
)
from support.player import WAIT_MS, begin, click, finish_tasks, hurry, settle, tap, wait_for_menu

from kumite.gui.app import _FileOpenFilter
from kumite.gui.desktop.help import HelpDialog, ShortcutsDialog
from kumite.gui.desktop.log import logging_to_file, report_of
from kumite.gui.desktop.quitting import QuitDialog
from kumite.gui.desktop.welcome import Welcome
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.gui.window import PAGES
from kumite.replays.store import Store
from kumite.system.home import log_path

CONTROLS = (
    *(QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox),
    *(QComboBox, QLineEdit, QPlainTextEdit),
)


def fail():
    raise KeyError("<b>odd</b>")


@pytest.mark.parametrize(("choice", "people"), [("Watch a fight", set()), ("Fight the CPU", {0})])
def test_a_first_start_is_one_click_from_a_fight(qtbot, window, choice, people):
    window.show_as_before(with_page=True)
    settle(window)
    click(window.findChild(Welcome).buttons[choice])
    fight = window.open_page("Play").fight
    qtbot.waitUntil(lambda: fight.viewer.scene is not None, timeout=WAIT_MS)
    assert fight.match.people == people and window.findChild(Welcome) is None


@pytest.mark.parametrize(("choice", "title"), [("Write a bot", "Agents"), ("Add games", "Games")])
def test_the_welcome_leads_to_adding_your_own(window, choice, title):
    window.show_welcome().buttons[choice].click()
    assert window._pages[title].isVisible()


def test_the_next_start_has_the_same_page_and_height_and_no_welcome(open_window):
    first = open_window()
    first.resize(1280, 645)
    first.open_page("Settings")
    first.close()
    second = open_window()
    second.show_as_before(with_page=True)
    assert second._pages["Settings"].isVisible() and second.findChild(Welcome) is None
    assert second.height() == 645


@pytest.mark.parametrize("content", [b"", b"\xff[", b'{"geometry": "AAAA", "page": "Gone"}'])
def test_a_damaged_placement_opens_the_play_page(window, home, content):
    (home / "window.json").write_bytes(content)
    window.show_as_before(with_page=True)
    assert window._pages["Play"].isVisible()


def test_a_newer_placement_is_neither_used_nor_written(window, home):
    (path := home / "window.json").write_text(content := '{"version": 2, "page": "Stats"}')
    window.show_as_before(with_page=True)
    assert window._pages["Play"].isVisible()
    window.close()
    assert path.read_text() == content


def test_a_fault_is_shown_once_and_logged_with_the_match_saved(qtbot, app, window, play):
    fight = begin(qtbot, play, "random", "random")
    with logging_to_file(), window.errors.listening():
        for _ in range(3):
            QTimer.singleShot(0, fail)
        qtbot.waitUntil(lambda: window.errors.dialog is not None)
        qWarning("a word from Qt")
    window.errors.dialog.copy_button.click()
    assert app.clipboard().text().count("KeyError: '<b>odd</b>'") == 1
    logged = log_path().read_text(encoding="utf-8")
    assert logged.count("KeyError: ") == 1 and "a word from Qt" in logged
    assert fight.match.transport.paused
    with Store() as store:
        qtbot.waitUntil(
            lambda: store.count() > 0 and len(store.replay(1).rows) > fight.viewer.scene.frame
        )


@pytest.mark.parametrize(
    "start", [lambda: Task(lambda _: fail()).start(), lambda: threading.Thread(target=fail).start()]
)
def test_a_fault_on_another_thread_is_shown_too(qtbot, window, start):
    with window.errors.listening():
        start()
        qtbot.waitUntil(lambda: window.errors.dialog is not None)
    assert "in fail" in window.errors.dialog.report.toPlainText()
    window.errors.dialog.reject()


def test_a_report_does_not_name_the_user(monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "zoe"))
    assert "zoe" not in report_of(OSError(5, "Input/output error", str(tmp_path / "zoe" / "x")))


def test_a_long_log_is_set_aside_at_the_next_start(app):
    log_path().parent.mkdir(parents=True)
    log_path().write_bytes(bytes(2_000_000))
    with logging_to_file():
        assert log_path().read_text(encoding="utf-8").count("\n") == 1
    assert log_path().with_suffix(".old.log").stat().st_size == 2_000_000


def test_quitting_a_fight_asks_first_and_keeps_the_match(qtbot, window, play):
    window.asks_before_quitting = True
    fight = begin(qtbot, play, "human", "idle")
    tap(window, "Q", Qt.KeyboardModifier.ControlModifier)
    assert window.isVisible() and fight.match.transport.paused
    tap(window.findChild(QuitDialog), "Escape")
    qtbot.waitUntil(lambda: window.findChild(QuitDialog) is None)
    assert not window.close()
    window.findChild(QuitDialog).quit_button.click()
    qtbot.waitUntil(window.isHidden)
    with Store() as store:
        assert len(store.replay(1).rows) > 0


@pytest.mark.parametrize("title", ["Settings", "Replays"])
def test_any_work_that_shows_progress_is_asked_about(window, title):
    window.asks_before_quitting = True
    page, done = window.open_page(title), threading.Event()
    progress = TaskProgress()
    progress.setParent(page)
    progress.follow(Task(lambda _: done.wait(120)).start(), "Exporting a video")
    assert not window.close()
    assert window.findChild(QuitDialog).work.text() == "Exporting a video"
    done.set()
    window.quit_now()
    assert window.isHidden()


def test_watching_is_not_asked_about(qtbot, window, play):
    window.asks_before_quitting = True
    begin(qtbot, play, "random", "idle")
    assert window.close()


def test_a_file_from_the_finder_goes_to_its_page(window, play, tmp_path):
    script = tmp_path / "my bot.py"
    script.write_text("def act(observation): return 0, 0")
    assert _FileOpenFilter(window).eventFilter(window, QFileOpenEvent(str(script)))
    assert window.context.settings.scripts == [str(script)]


def controls_of(page):
    for widget in page.findChildren(QWidget):
        part_of_another = isinstance(widget, QScrollBar | QHeaderView) or isinstance(
            widget.parent(), QAbstractSpinBox | QComboBox | QLineEdit
        )
        if isinstance(widget, CONTROLS) and widget.isVisible() and not part_of_another:
            yield widget


def flaws_of(page):
    for widget in controls_of(page):
        name = QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
        name = widget.accessibleName() if isinstance(widget, QComboBox) else name
        place = f"{type(widget).__name__} {name!r} in {type(widget.parent()).__name__}"
        if not name.strip():
            yield f"{place} has no accessible name"
        shortcut = any(not action.shortcut().isEmpty() for action in widget.actions())
        in_group = isinstance(widget, QAbstractButton) and (
            widget.autoExclusive() or widget.group()
        )
        if not (widget.focusPolicy() & Qt.FocusPolicy.TabFocus or shortcut or in_group):
            yield f"{place} is out of the keyboard's reach"


@pytest.mark.slow
def test_every_control_has_a_name_and_can_be_reached_by_keyboard(qtbot, window, play):
    fight = begin(qtbot, play, "brawler", "idle")
    hurry(qtbot, fight)
    wait_for_menu(qtbot, fight)
    flaws = [*flaws_of(window)]
    fight.leave()
    for entry in PAGES:
        window.open_page(entry.title)
        finish_tasks(qtbot)
        flaws += (f"{entry.title}: {flaw}" for flaw in flaws_of(window))
    window.context.replay_wanted.emit(1, 0)
    player = window.open_page("Replays").player
    qtbot.waitUntil(lambda: bool(player.review and player.viewer.scene))
    flaws += (f"Review: {flaw}" for flaw in flaws_of(window))
    flaws += flaws_of(window.show_welcome())
    assert not flaws, "\n".join(flaws)


def test_help_opens_at_the_page_and_the_shortcuts_are_the_pages_own(qtbot, window):
    window.open_page("Tournaments")
    tap(window, "F1")
    dialog = window.findChild(HelpDialog)
    assert dialog.tabs.current == "Tournaments"
    assert list(dialog.tabs.buttons) == [entry.title for entry in PAGES]
    dialog.reject()
    with qtbot.waitActive(window):
        window.activateWindow()
    tap(window, "Slash", Qt.KeyboardModifier.ControlModifier)
    listed = window.findChild(ShortcutsDialog).listed
    assert listed["On this page"]["New tournament"] == "Ctrl+N"
    assert listed["Anywhere"]["Quit"] == "Ctrl+Q" and listed["In a fight"]["Jump"] == "W"


def test_a_page_that_is_not_loaded_yet_opens_after_a_task(qtbot, window, monkeypatch):
    monkeypatch.setattr("kumite.gui.warm_up._imported", set())
    tap(window, "8", Qt.KeyboardModifier.ControlModifier)
    qtbot.waitUntil(lambda: "Hub" in window._pages and window._pages["Hub"].isVisible())
