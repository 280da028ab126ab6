"""Goes through the window as a curious user would, and notes the faults of each screen."""

import os
import re
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QWidget

from kumite.gui.widgets import task
from kumite.gui.widgets.layouts import Stack
from kumite.gui.widgets.table import SearchTable
from kumite.gui.window import PAGES
from support.player import settle
from support.screen_faults import faults_in

# Parts of the names of the tasks that run for as long as their view is open.
_LASTING = (
    *("ReplayPlayer.load", "DecisionLoader.run", "PreviewListener.run", "Sparring.run"),
    *("Match.", "FightView.start", "MappingThread._run"),
)


class Walker:
    """Finds tabs, side panels and dialogs by itself: a command that ends in … opens a dialog."""

    def __init__(self, qtbot, window, state):
        self.qtbot, self.window, self.state = qtbot, window, state
        self.faults = {}  # and where each was first seen
        self.seen = set()  # the classes of the widgets
        self._used, self._looks = set(), 0

    def every_page(self):
        for entry in PAGES:
            self.window.open_page(entry.title)
            self.explore(entry.title)

    def explore(self, name, window=None):
        """Looks at what is on screen, and at all that it opens."""
        window = window or self.window
        self.look(name, window)
        while opener := self._next_opener(window):
            self._used.add(self._key(opener))
            title = f"{name} {opener.text()}"
            self._press(opener)
            if not self.explore_dialog(title, window) and not opener.text().endswith("…"):
                self.look(title, window)

    def explore_dialog(self, name, over=None):
        """Explores the dialog that is open and cancels it. Returns whether there was one."""
        self.wait()
        dialogs = (each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog))
        dialog = next((each for each in dialogs if each.isVisible() and each is not over), None)
        if dialog is not None:
            if not isinstance(dialog, QFileDialog):  # that one is the system's
                self.explore(name, dialog)
            dialog.reject()
            self.wait()
        return dialog is not None

    def use(self, text, name=""):
        """Presses the button or the command with this text, and explores what it opens."""
        self.wait()
        self._press(next(each for each in self._controls(self.window) if each.text() == text))
        if not self.explore_dialog(name or text):
            self.explore(name or text)

    def open_first_row(self, name):
        self.wait()
        table = next(each for each in self.window.findChildren(SearchTable) if each.isVisible())
        table.opened.emit(table.items[0])
        self.explore(name)

    def other_views(self, name):
        """Looks at the views of the open page that no step has led to, as they stand."""
        for stack in (each for each in self.window.findChildren(Stack) if each.isVisible()):
            before = stack.currentWidget()
            for view in map(stack.widget, range(stack.count())):
                if type(view) not in self.seen:
                    stack.setCurrentWidget(view)
                    self.look(f"{name} {type(view).__name__}")
            stack.setCurrentWidget(before)

    def look(self, name, window=None):
        window = window or self.window
        self.wait()
        settle(window)
        self.seen.update(kind for each in _shown(window) for kind in type(each).__mro__)
        self._looks += 1
        if folder := os.environ.get("SCREENSHOTS"):
            scale = f"{window.devicePixelRatio():.0f}x"
            stem = re.sub(r"\W+", "-", f"{scale} {self.state} {self._looks:03} {name}").strip("-")
            window.grab().save(str(Path(folder, f"{stem}.png")))
        for fault in faults_in(window):
            self.faults.setdefault(fault, name)

    def wait(self):
        """Waits for the tasks that end by themselves."""

        def check():
            QApplication.processEvents()
            names = (getattr(each._work, "__qualname__", "") for each in task._running)
            waiting = [name for name in names if not any(word in name for word in _LASTING)]
            assert not waiting, waiting

        self.qtbot.waitUntil(check, timeout=40000)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def report(self):
        return "\n".join(f"{place}: {fault}" for fault, place in self.faults.items())

    def _press(self, opener):
        opener.trigger() if isinstance(opener, QAction) else opener.click()

    def _controls(self, window):
        shown = _shown(window)
        buttons = [each for each in shown if isinstance(each, QAbstractButton)]
        return [*buttons, *(command for each in shown for command in each.actions())]

    def _key(self, opener):
        """A button and the command that presses it count as one."""
        owner = opener.parent()
        while owner.parent() and not type(owner).__module__.startswith("kumite"):
            owner = owner.parent()
        return owner, opener.text()

    def _next_opener(self, window):
        controls = [each for each in self._controls(window) if each.isEnabled()]
        dialogs = [e for e in controls if e.text().endswith("…") and not getattr(e, "menu", int)()]
        tabs = [
            each
            for each in reversed(controls)  # the innermost first
            if each.isCheckable() and each.property("role") in ("tab", "tool")
        ]
        self._used.update(self._key(tab) for tab in tabs if tab.isChecked())
        return next((each for each in (*dialogs, *tabs) if self._key(each) not in self._used), None)


def _shown(window):
    inside = (each for each in window.findChildren(QWidget) if each.window() is window)
    return [window, *(each for each in inside if each.isVisible())]
