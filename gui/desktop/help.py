"""The dialogs of the Help menu."""

import platform
import tomllib
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import Qt, QUrl, qVersion
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence, QPixmap
from PySide6.QtWidgets import QGridLayout, QLabel, QLayout, QWidget

from kumite.gui import theme
from kumite.gui.desktop.manual import ManualServer, manual_folder
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.dialog import Dialog
from kumite.gui.widgets.files import open_on_desktop
from kumite.gui.widgets.layouts import STRETCH, Grow, Part, column, empty, row, scroll_area
from kumite.gui.widgets.tabs import TabBar
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.resources import RESOURCES
from kumite.system.home import home, log_path
from kumite.system.processes import is_frozen

_LOGO = 72


class _Note(Dialog):
    """A dialog that only tells."""

    def arrange(self, *parts: Part, beside_close: Sequence[Part] = ()) -> None:
        close = button("Close", self.reject, default=True)
        self.setLayout(column(*parts, row(*beside_close, STRETCH, close), margin=20))


class HelpDialog(_Note):
    """Answers the commonest questions about each page, from `resources/help.toml`.

    It also opens the manual in the user's browser.
    """

    def __init__(self, parent: QWidget, page: str, manual: ManualServer) -> None:
        super().__init__(parent, "Help")
        self._manual = manual
        self._pages: dict[str, dict[str, str]] = tomllib.loads(
            (RESOURCES / "help.toml").read_text(encoding="utf-8")
        )
        self.tabs = TabBar(self._pages)
        self.tabs.opened.connect(self._show_page)
        self._answers = column(gap=4)
        self.banner, self._progress = Banner(), TaskProgress()
        self.finished.connect(lambda _: self._progress.cancel())
        self._opener = button("Open the manual", self.open_manual)
        self.address = label("", "muted")
        self.address.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        answers = Grow(scroll_area(column(self._answers, STRETCH), "Answers"))
        news = self.banner, self._progress
        self.arrange(self.tabs, answers, *news, beside_close=(self._opener, self.address))
        self.resize(800, 420)
        self.tabs.open(page if page in self._pages else self.tabs.current)

    def open_manual(self) -> None:
        self.banner.clear()
        if self._manual.address:
            self._browse()
            return
        self._opener.setEnabled(False)
        task = Task(lambda task: manual_folder(task.check))
        task.start(self._serve, self.banner.report, self._allow_opening)
        self._progress.follow(task, "Preparing the manual")

    def _allow_opening(self) -> None:
        self._opener.setEnabled(True)

    def _serve(self, folder: Path) -> None:
        self._manual.serve(folder)
        self._browse()

    def _browse(self) -> None:
        self.address.setText(f"It is at {self._manual.address} while Kumite runs.")
        if not QDesktopServices.openUrl(QUrl(self._manual.address)):
            self.banner.report("No browser opened. Type the address below into one.")

    def _show_page(self) -> None:
        empty(self._answers)
        for question, answer in self._pages[self.tabs.current].items():
            self._answers.addSpacing(10)
            self._answers.addWidget(label(question, "heading"))
            self._answers.addWidget(label(answer, "muted", wrap=True))


def shortcuts_in(view: QWidget) -> dict[str, str]:
    """Reads the keys from the commands that are on screen, so the list cannot fall behind."""
    shown = (each for each in (view, *view.findChildren(QWidget)) if each.isVisible())
    return keys_of(command for widget in shown for command in widget.actions())


class ShortcutsDialog(_Note):
    """Each group has a title, and the keys of each thing in it."""

    def __init__(self, parent: QWidget, groups: dict[str, dict[str, str]]) -> None:
        super().__init__(parent, "Keyboard shortcuts")
        self.listed = groups
        lists = (_list(title, keys) for title, keys in self.listed.items() if keys)
        self.arrange(Grow(scroll_area(row(*map(Grow, lists), gap=32), "Shortcuts")))
        self.resize(940, 590)


def keys_of(commands: Iterable[QAction]) -> dict[str, str]:
    keys: dict[str, dict[str, None]] = {}
    for command in commands:
        text = command.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        if text and command.text() and command.isVisible():
            keys.setdefault(command.text().removesuffix("…"), {})[text] = None
    return {name: " or ".join(texts) for name, texts in keys.items()}


def fighting_keys(keys: Sequence[str]) -> dict[str, str]:
    """Names a seat's keys, which are in the order of a pad's bits."""
    buttons = (
        f"{how} {what}" for what in ("punch", "kick") for how in ("Light", "Medium", "Heavy")
    )
    named = zip(("Jump", "Crouch", "Left", "Right", *buttons), keys, strict=False)
    return {name: key for name, key in named if key}


def _list(title: str, keys: dict[str, str]) -> QLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(6)
    grid.setColumnStretch(0, 1)
    for place, (name, text) in enumerate(keys.items()):
        grid.addWidget(label(name, "muted"), place, 0)
        grid.addWidget(label(text), place, 1, Qt.AlignmentFlag.AlignRight)
    return column(label(title, "heading"), grid, STRETCH, margin=(2, 0, 8, 0))


class AboutDialog(_Note):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "About Kumite", min_width=480)
        picture = QPixmap(RESOURCES / "icons" / "app.png").scaledToWidth(
            2 * _LOGO, Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(2)
        logo = QLabel()
        logo.setPixmap(picture)
        words = column(
            label(f"Kumite {version('kumite')}", "title"),
            label("Train, watch and fight fighting-game AI."),
            label(f"Python {platform.python_version()}, Qt {qVersion()}", "muted"),
            label("Free software with no warranty, made with Qt and FFmpeg.", "muted"),
            label("It sends nothing about you to anyone.", "muted"),
            gap=4,
        )
        folders = {"Data folder": home(), "Log": log_path().parent}
        if is_frozen():
            folders["Licences"] = RESOURCES.parents[1] / "LICENCES.txt"
        openers = [button(text, partial(open_on_desktop, path)) for text, path in folders.items()]
        self.arrange(row(logo, Grow(words), gap=theme.MARGIN), beside_close=openers)
