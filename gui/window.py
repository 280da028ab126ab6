"""The main window: a side bar, and the page that it opens."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QFrame, QMenuBar, QStackedWidget, QWidget

from kumite.agents.kinds import FILE_SUFFIXES
from kumite.gui import theme
from kumite.gui.context import Context, Page
from kumite.gui.desktop import placement
from kumite.gui.desktop.errors import ErrorReporter
from kumite.gui.desktop.help import (
    AboutDialog,
    HelpDialog,
    ShortcutsDialog,
    fighting_keys,
    keys_of,
    shortcuts_in,
)
from kumite.gui.desktop.manual import ManualServer
from kumite.gui.desktop.quitting import QuitDialog
from kumite.gui.desktop.welcome import Welcome
from kumite.gui.devices.navigation import navigate
from kumite.gui.doctor.dialog import DoctorDialog
from kumite.gui.train.config_files import is_training_config
from kumite.gui.warm_up import is_loaded, load_module
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action, tool_button
from kumite.gui.widgets.files import ask_for_file
from kumite.gui.widgets.keyboard import move_focus
from kumite.gui.widgets.layouts import STRETCH, column, frame, row
from kumite.gui.widgets.task import LatestTask, Task, end_tasks
from kumite.system.plugins import plugins

if TYPE_CHECKING:
    from kumite.matches.drill import Drill
    from kumite.replays.backup.restoring import UnpackedBackup


class PageEntry(NamedTuple):
    title: str
    icon: str  # in `resources/icons`
    page: str  # a `Page` class, imported when it is first opened
    suffixes: tuple[str, ...] = ()  # of the dropped files that it takes

    @property
    def module(self) -> str:
        return self.page.partition(":")[0]


_ROM_SUFFIXES = (
    *(".zip", ".7z", ".bin", ".rom", ".a26", ".a78", ".nes", ".sfc", ".smc", ".z64", ".n64"),
    *(".v64", ".gb", ".gbc", ".gba", ".nds", ".vb", ".sg", ".sms", ".gg", ".md", ".gen", ".smd"),
    *(".32x", ".pce", ".ws", ".wsc", ".ngp", ".ngc"),
)
_AGENT_SUFFIXES = (*FILE_SUFFIXES, ".toml", ".kumite-agent", ".yaml", ".yml")
_ENTRY_SUFFIXES = (".py", ".onnx", ".kumite-agent", ".tar", ".tgz", ".gz")

# The last one stands at the foot of the side bar.
PAGES = (
    PageEntry("Play", "gamepad", "kumite.gui.play.page:PlayPage", (".py",)),
    PageEntry("Games", "cartridge", "kumite.gui.games.page:GamesPage", _ROM_SUFFIXES),
    PageEntry("Agents", "robot", "kumite.gui.agents.page:AgentsPage", _AGENT_SUFFIXES),
    PageEntry("Replays", "replays", "kumite.gui.replays.page:ReplaysPage", (".kumite", ".diambra")),
    PageEntry("Stats", "stats", "kumite.gui.stats.page:StatsPage"),
    PageEntry("Tournaments", "trophy", "kumite.gui.tournaments.page:TournamentsPage"),
    PageEntry("Train", "train", "kumite.gui.train.page:TrainPage"),
    PageEntry("Hub", "globe", "kumite.gui.hub.page:HubPage", _ENTRY_SUFFIXES),
    PageEntry("Settings", "settings", "kumite.gui.settings.page:SettingsPage", (".kumite-backup",)),
)

# What the pages import only when it is first shown.
_VIEWS = ("stats.charts", "engines.panel", "replays.player", "workshop.view")

_POLL_MS, _IDLE_POLL_MS = 4, 200  # with a gamepad, and while waiting for one
_CLOSING_SECONDS = 5
_TITLE_BAR = 40  # pixels, at most


def load_pages(task: Task) -> None:
    """Imports every page, so that each opens at once."""
    for name in (*(entry.module for entry in PAGES), *(f"kumite.gui.{each}" for each in _VIEWS)):
        task.check()
        load_module(name)
    plugins("kumite.learners")  # the Train page asks for them, and the first time is slow


class MainWindow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Kumite")
        self.setAcceptDrops(True)
        self.context = Context(self)
        self.banner = Banner(edge_to_edge=True)
        self.errors = ErrorReporter(self)
        self.asks_before_quitting = False  # the app switches it on
        self.to_restore: UnpackedBackup | None = None  # once the window has closed
        self._pages: dict[str, Page] = {}
        self._manual = ManualServer()
        self._openers: dict[str, QAction] = {}
        self._stack = QStackedWidget()
        self._opening = LatestTask()
        self._side_bar = self._make_side_bar()
        self._menu_bar = self._make_menu_bar()
        layout = row(self._side_bar, column(self.banner, self._stack, gap=0), gap=0)
        layout.setMenuBar(self._menu_bar)
        self.setLayout(layout)
        self.errors.explained.connect(self.banner.report)
        self.errors.happened.connect(self._pause_pages)
        self.context.problem.connect(self.banner.report)
        self.context.page_wanted.connect(self.open_page)
        self.context.game_wanted.connect(lambda game: self.open_page("Play").set_up(game))
        self.context.match_wanted.connect(lambda request: self.open_page("Play").offer(request))
        self.context.drill_wanted.connect(self._start_drill)
        self.context.edit_wanted.connect(lambda *bot: self.open_page("Agents").edit(*bot))
        self.context.replay_wanted.connect(lambda *at: self.open_page("Replays").open_replay(*at))
        self.context.moment_wanted.connect(lambda at: self.open_page("Replays").open_moment(at))
        self.context.matches_wanted.connect(lambda *of: self.open_page("Replays").show_matches(*of))
        self.context.training_wanted.connect(lambda config: self.open_page("Train").start(config))
        self.context.restore_wanted.connect(self._ask_to_restore)
        self.context.full_screen_wanted.connect(self.toggle_full_screen)
        self.context.warmed_up.connect(self._load_the_rest)
        self.banner.report(self.context.settings_file.problem)
        self._gamepad_timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._gamepad_timer.timeout.connect(self.poll_gamepads)
        self._gamepad_timer.start(_IDLE_POLL_MS)
        self.resize(QSize(1280, 720).boundedTo(self.screen().availableSize()))
        self.open_page(PAGES[0].title)

    def open_page(self, title: str) -> Any:
        self._opening.cancel()
        if title not in self._pages:
            entry = next(entry for entry in PAGES if entry.title == title)
            self._pages[title] = resolve_name(entry.page)(self.context)
            self._stack.addWidget(self._pages[title])
        page = self._pages[title]
        self._openers[title].setChecked(True)
        self._stack.setCurrentWidget(page)
        page.setFocus()
        return page

    def show_as_before(self, with_page: bool) -> None:
        """Shows the window where it was left. A first start has the welcome for its page."""
        title = placement.restore(self)
        room = self.screen().availableSize().height()
        if title is None and self.height() + _TITLE_BAR > room:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.show()
        if with_page and title is None:
            self.show_welcome()
        else:
            self.open_page(title if with_page and title in self._openers else PAGES[0].title)

    def show_welcome(self) -> Welcome:
        welcome = Welcome(self.context)  # afresh, since it names the keys
        for opener in self._openers.values():
            opener.setChecked(False)
        self._stack.addWidget(welcome)
        self._stack.setCurrentWidget(welcome)
        self._stack.currentChanged.connect(welcome.deleteLater)
        welcome.setFocus()
        return welcome

    def quit_now(self) -> None:
        self.asks_before_quitting = False
        for dialog in self.findChildren(QDialog):
            dialog.hide()
        self.close()

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def poll_gamepads(self) -> None:
        gamepads = self.context.gamepads
        for event in gamepads.poll():
            page = self._stack.currentWidget()
            dialog = QApplication.activeModalWidget()
            if event.kind != "pressed":  # a hidden page, too, must hear that a button is let go
                for each in self._pages.values():
                    each.take_gamepad(event)
            elif dialog is not None:
                if self._in_use():
                    navigate(dialog, event.name, None)
            elif isinstance(page, Page) and self._in_use() and not page.take_gamepad(event):
                # Only left and right lead from a page to the side bar and back.
                in_page = event.name.endswith(("up", "down")) and not self._side_bar_has_focus()
                navigate(self, event.name, page if in_page else None)
        interval = _POLL_MS if gamepads.plugged_in() else _IDLE_POLL_MS
        if interval != self._gamepad_timer.interval():
            self._gamepad_timer.setInterval(interval)

    def focusNextPrevChild(self, next: bool) -> bool:
        return move_focus(self, next)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self._side_bar.setVisible(not self.isFullScreen())
            self._menu_bar.setVisible(not self.isFullScreen())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        for path in (Path(u.toLocalFile()) for u in event.mimeData().urls() if u.isLocalFile()):
            self.open_file(path)

    def open_file(self, path: Path) -> None:
        """Hands a file to its page. The open page goes first if several take that kind."""
        if path.is_dir() and self._openers["Hub"].isChecked():
            self.open_page("Hub").take_file(path)
            return
        if path.is_dir():
            is_agent = self._openers["Agents"].isChecked() or (path / "agent.toml").exists()
            self.open_page("Agents" if is_agent else "Games").take_file(path)
            return
        if path.suffix.casefold() == ".toml" and path.name.casefold() != "agent.toml":
            trains = is_training_config(path, if_unsure=self._openers["Train"].isChecked())
            self.open_page("Train" if trains else "Tournaments").take_file(path)
            return
        for entry in sorted(PAGES, key=lambda entry: not self._openers[entry.title].isChecked()):
            if path.suffix.casefold() in entry.suffixes:
                self.open_page(entry.title).take_file(path)
                return
        known = ", ".join(dict.fromkeys(suffix for entry in PAGES for suffix in entry.suffixes))
        self.banner.report(f"Kumite cannot open {path.name}. It takes files that end in {known}.")

    def closeEvent(self, event: QCloseEvent) -> None:
        work = self._work_in_progress()
        if work and self.asks_before_quitting:
            event.ignore()
            self._pause_pages()
            question = QuitDialog(self, work)
            question.accepted.connect(self.quit_now, Qt.ConnectionType.QueuedConnection)
            question.open()
            return
        if self.isVisible():
            placement.remember(self, self._open_title())
        self._gamepad_timer.stop()
        self.hide()
        self._manual.close()
        for page in self._pages.values():
            page.shut_down()
        if end_tasks(_CLOSING_SECONDS):
            self.context.close()

    def _start_drill(self, drill: "Drill") -> None:
        if script := drill.script:
            self.open_page("Agents").edit(script, drill)
        else:
            self.open_page("Play").start(drill)

    def _work_in_progress(self) -> list[str]:
        return [text for page in self._pages.values() if (text := page.work_in_progress())]

    def _ask_to_restore(self, path: Path) -> None:
        from kumite.gui.settings.backups import RestoreDialog

        self._pause_pages()
        question = RestoreDialog(self, path, self._work_in_progress())
        question.unpacked.connect(self._close_to_restore, Qt.ConnectionType.QueuedConnection)
        question.open()

    def _close_to_restore(self, backup: "UnpackedBackup") -> None:
        self.to_restore = backup
        self.quit_now()

    def _pause_pages(self) -> None:
        for page in self._pages.values():
            page.pause()

    def _side_bar_has_focus(self) -> bool:
        focus = self.focusWidget()
        return focus is not None and self._side_bar.isAncestorOf(focus)

    def _in_use(self) -> bool:
        """Returns whether the app is in front, since every program hears a gamepad at once."""
        return QApplication.applicationState() == Qt.ApplicationState.ApplicationActive

    def _open_once_loaded(self, entry: PageEntry) -> None:
        if entry.title in self._pages or is_loaded(entry.module):
            self.open_page(entry.title)
        else:
            self._opening.run(
                lambda _: load_module(entry.module),
                lambda _: self.open_page(entry.title),
                self.banner.report,
            )

    def _load_the_rest(self) -> None:
        if self.isVisible():
            Task(load_pages).start()

    def _open_title(self) -> str:
        return next((title for title, opener in self._openers.items() if opener.isChecked()), "")

    def _ask_for_file(self) -> None:
        self._pause_pages()
        ask_for_file(self, "Open a replay, an agent, a ROM or a config", "", self.open_file)

    def _show_help(self) -> HelpDialog:
        self._pause_pages()
        dialog = HelpDialog(self, self._open_title(), self._manual)
        dialog.open()
        return dialog

    def _show_manual(self) -> None:
        self._show_help().open_manual()

    def _show_shortcuts(self) -> None:
        groups = {
            "On this page": shortcuts_in(self._stack),
            "In a fight": fighting_keys(self.context.settings.keys[0]),
            "Anywhere": keys_of(self.actions()),
        }
        self._pause_pages()
        ShortcutsDialog(self, groups).open()

    def _check_machine(self) -> None:
        self._pause_pages()
        DoctorDialog(self).open()

    def _show_about(self) -> None:
        self._pause_pages()
        AboutDialog(self).open()

    def _make_menu_bar(self) -> QMenuBar:
        menus = {
            "&File": (
                action(self, "Open…", "", self._ask_for_file),
                action(self, "Quit", "Ctrl+Q", self.close),
            ),
            "&View": (
                *self._openers.values(),
                action(self, "Full screen", "F11", self.toggle_full_screen),
            ),
            "&Help": (
                action(self, "Help", "F1", self._show_help),
                action(self, "Manual", "Shift+F1", self._show_manual),
                action(self, "Keyboard shortcuts", "Ctrl+/", self._show_shortcuts),
                action(self, "Welcome", "", self.show_welcome),
                action(self, "Check this machine", "", self._check_machine),
                action(self, "About Kumite", "", self._show_about),
            ),
        }
        bar = QMenuBar(self)
        for title, commands in menus.items():
            menu = bar.addMenu(title)
            menu.addActions(commands)
            menu.insertSeparator(commands[-1])
            for command in commands:
                command.setIconVisibleInMenu(False)
        return bar

    def _make_side_bar(self) -> QFrame:
        group, buttons = QActionGroup(self), []
        for number, entry in enumerate(PAGES, 1):
            opens = partial(self._open_once_loaded, entry)
            opener = action(self, entry.title, f"Ctrl+{number}", opens, entry.icon)
            opener.setCheckable(True)
            self._openers[entry.title] = group.addAction(opener)
            button = tool_button(opener)
            button.setProperty("role", "page")
            button.setIconSize(QSize(24, 24))
            button.setFixedWidth(86)
            buttons.append(button)
        margin = 5, theme.GAP, 5, theme.GAP
        return frame(column(*buttons[:-1], STRETCH, buttons[-1], gap=4, margin=margin), "bar")
