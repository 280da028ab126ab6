"""Walks every page, tab and dialog. Set SCREENSHOTS to a folder to get a picture of each."""

import os
import re
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QMenu,
    QWidget,
)
from support import tournaments
from support.agents import use_memory_keyring
from support.player import settle
from support.playing import play, write_script
from support.screen_faults import faults_in
from support.training import trained

from kumite.agents.library import adding
from kumite.gui.widgets import task
from kumite.gui.widgets.table import SearchTable
from kumite.gui.window import PAGES

LONG = "These words need far more room than they are given"


class Walker:
    """Finds tabs, side panels and dialogs by itself. A command that ends in … opens a dialog."""

    def __init__(self, qtbot, window, state):
        self.qtbot, self.window, self.state = qtbot, window, state
        self.faults, self.seen, self.used = {}, set(), set()
        self.pictures = 0

    def wait(self):
        """Waits for the tasks that end by themselves, and for the layout."""
        lasting = ("ReplayPlayer.load", "DecisionLoader.run", "Fight", "Preview", "Match")

        def is_idle():
            QApplication.processEvents()
            names = [getattr(each._work, "__qualname__", "") for each in task._running]
            self.waiting = names
            return all(any(word in name for word in lasting) for name in names)

        try:
            self.qtbot.waitUntil(is_idle, timeout=15000)
        except Exception:
            print("WAITING", self.waiting)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        for _ in range(3):
            QApplication.processEvents()
        settle(QApplication.activeModalWidget() or self.window)

    def look(self, name, window=None):
        window = window or self.window
        self.wait()
        shown = [window, *(each for each in window.findChildren(QWidget) if each.isVisible())]
        self.seen.update(kind for each in shown for kind in type(each).__mro__)
        if folder := os.environ.get("SCREENSHOTS"):
            self.pictures += 1
            stem = re.sub(r"\W+", "-", f"{self.state} {self.pictures:03} {name}").strip("-")
            window.grab().save(str(Path(folder, f"{stem}.png")))
        for fault in faults_in(window):
            self.faults.setdefault(fault, name)

    def explore(self, name, window=None):
        """Looks at what is on screen, and at all that it opens."""
        window = window or self.window
        self.look(name, window)
        while opener := self._next_opener(window):
            self.used.add(opener)
            title = f"{name} {opener.text()}"
            opener.trigger() if isinstance(opener, QAction) else opener.click()
            self.wait()
            if not self.explore_dialog(title, window) and not opener.text().endswith("…"):
                self.look(title, window)

    def explore_dialog(self, name, over=None):
        dialogs = (each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog))
        dialog = next((each for each in dialogs if each.isVisible() and each is not over), None)
        if dialog is not None:
            if not isinstance(dialog, QFileDialog):  # that one is the system's
                self.explore(name, dialog)
            dialog.reject()
        return dialog is not None

    def _next_opener(self, window):
        shown = [each for each in window.findChildren(QWidget) if each.isVisible()]
        buttons = [each for each in shown if isinstance(each, QAbstractButton)]
        menus = (each for each in window.findChildren(QMenu) if each.parentWidget().isVisible())
        commands = [command for each in (*shown, *menus) for command in each.actions()]
        dialogs = [each for each in (*buttons, *commands) if each.text().endswith("…")]
        tabs = [
            each
            for each in reversed(buttons)  # the innermost first
            if each.isCheckable() and each.property("role") in ("tab", "tool")
        ]
        self.used.update(tab for tab in tabs if tab.isChecked())
        ready = (each for each in (*dialogs, *tabs) if each.isEnabled() and each not in self.used)
        return next((e for e in ready if not (hasattr(e, "menu") and e.menu())), None)

    def use(self, text, name):
        """Presses the button or the command of this name, and explores what it opens."""
        shown = [w for w in (self.window, *self.window.findChildren(QWidget)) if w.isVisible()]
        buttons = (each for each in shown if isinstance(each, QAbstractButton))
        commands = (command for widget in shown for command in widget.actions())
        found = next(each for each in (*buttons, *commands) if each.text() == text)
        found.trigger() if isinstance(found, QAction) else found.click()
        self.wait()
        if not self.explore_dialog(name):
            self.explore(name)

    def open_first_row(self, name):
        table = next(each for each in self.window.findChildren(SearchTable) if each.isVisible())
        table.opened.emit(table.items[0])
        self.wait()
        self.explore(name)

    def every_page(self):
        for entry in PAGES:
            self.window.open_page(entry.title)
            self.explore(entry.title)

    def report(self):
        return "\n".join(f"{place}: {fault}" for fault, place in self.faults.items())


def test_an_empty_home(qtbot, window):
    walker = Walker(qtbot, window, "empty")
    window.show_welcome()
    walker.explore("Welcome")
    walker.every_page()
    assert not walker.faults, walker.report()


@pytest.mark.shared_server
def test_a_full_home(qtbot, window, tmp_path, monkeypatch):
    use_memory_keyring(monkeypatch)
    store, walker = window.context.store(), Walker(qtbot, window, "full")
    script = write_script(tmp_path, "def act(observation):\n    return 'down', 'HK'", "sweeper.py")
    adding.add(str(script), {}, lambda *_: None)
    tournaments.run(store, "brawler", "sentinel", "cpu:3", pairs=1)
    trained()
    play("sweeper", "cpu:5", store)
    walker.every_page()

    window.open_page("Replays")
    walker.open_first_row("Replay")
    window.open_page("Replays").player.pause()
    walker.use("Take over", "Take over")
    window.open_page("Tournaments").show_list()
    walker.wait()
    walker.use("New tournament", "New tournament")
    assert not walker.faults, walker.report()
