"""Which games are ready, and what is wrong with the rest."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QInputDialog, QStackedWidget, QWidget

from kumite.engine.registry import GameEntry, games, plugin_problems
from kumite.errors import UsageError
from kumite.games.emulated.library import GameListing, RomLibrary, forget_folder, scan_library
from kumite.games.emulated.roms.check import check_files
from kumite.games.emulated.roms.settings import change_settings, load_settings
from kumite.gui import theme
from kumite.gui.context import Context, Page
from kumite.gui.games.cards import FoldersCard, GameCard, ListedGame, state_of
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action, button, label
from kumite.gui.widgets.files import ask_for_file, ask_for_folder
from kumite.gui.widgets.layouts import STRETCH, column, row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable, from_list
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.system.plugins import OWN_PACKAGE

_ARCADE = "Arcade set for MAME"
_ROM_STATES = ("ready", "faulty", "missing")


def _map_status(game: ListedGame) -> str:
    if isinstance(game, GameEntry):
        return "Needs none"
    return game.map_status[0].upper() + game.map_status[1:]


def _place(game: ListedGame) -> tuple[int, str]:
    state = game.rom.state if isinstance(game, GameListing) else "ready"
    return _ROM_STATES.index(state), game.spec.title


_COLUMNS = (
    Column("Game", lambda game: game.spec.title),
    Column("State", lambda game: state_of(game)[0], 108),
    Column("RAM map", _map_status, 244, theme.MUTED),
)


class GamesPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.library: RomLibrary | None = None
        self._added: list[GameEntry] = []  # by other packages
        self.finder: Any = None
        self._task: Task | None = None
        self._wanted_game = ""
        self.banner, self.progress = Banner(), TaskProgress()
        nothing = EmptyState("cartridge", "No games yet", "They show here once the scan has ended.")
        fetch = from_list(self._games, lambda game: f"{game.spec.title} {game.spec.id}")
        self.table = SearchTable(_COLUMNS, fetch, nothing, "Search games")
        self.card, self.folders = GameCard(), FoldersCard()
        self.table.view.selectionModel().currentRowChanged.connect(self._show_chosen)
        self.table.loaded.connect(self._choose_wanted)
        self.table.opened.connect(self._play)
        self.card.play_wanted.connect(self._play)
        self.card.verify_wanted.connect(self.verify)
        self.card.finder_wanted.connect(self.open_finder)
        self.card.emulator_chosen.connect(self._choose_emulator)
        self.folders.removal_wanted.connect(lambda path: self._change(partial(forget_folder, path)))
        commands = (
            ("Scan again", "F5", self.rescan, ""),
            ("Choose MAME…", "Ctrl+M", self._ask_for_mame, ""),
            ("New game…", "Ctrl+N", self._ask_for_new_game, ""),
            ("Add ROM folder…", "Ctrl+O", self._ask_for_folder, "primary"),
        )
        self._listing = QWidget()
        heading = row(label("Games", "title"), STRETCH, gap=8)
        for text, keys, on_use, role in commands:
            shown = button(text, on_use, role)
            shown.setToolTip(action(self._listing, text, keys, on_use).toolTip())
            heading.addWidget(shown)
        side = column(self.card, self.folders)
        side.setStretch(0, 1)
        body = row(self.table, side)
        body.setStretch(0, 3)
        body.setStretch(1, 2)
        layout = column(heading, self.banner, self.progress, body, margin=theme.MARGIN)
        layout.setStretch(3, 1)
        self._listing.setLayout(layout)
        self._stack = QStackedWidget()
        self._stack.addWidget(self._listing)
        self.setLayout(column(self._stack))
        self.setFocusProxy(self.table.view)

    @property
    def busy(self) -> bool:
        return self._task is not None

    def showEvent(self, event: QShowEvent) -> None:
        if not (self.busy or self.finder):
            self.rescan()

    def take_file(self, path: Path) -> None:
        """A dropped ROM brings in the folder that it lies in."""

        def add(task: Task) -> RomLibrary:
            if path.is_dir():
                return scan_library(task.report, [path])
            game, status = check_files(path)
            if game is None:
                raise UsageError(status.message)
            self._wanted_game = game.id
            return scan_library(task.report, [path.parent])

        self._run(add, f"Looking at {path.name}")

    def take_gamepad(self, event: Any) -> bool:
        return bool(self.finder and self.finder.take_gamepad(event))

    def work_in_progress(self) -> str:
        if self.finder and self.finder.unwritten:
            return "What the RAM finder has found is not written yet."
        return super().work_in_progress()

    def rescan(self) -> None:
        self._run(lambda task: scan_library(task.report), "Looking for ROMs")

    def new_game(self, rom: Path, console: str) -> None:
        def draft(task: Task) -> RomLibrary:
            from kumite.games.emulated.mapping.drafts import draft_game

            self._wanted_game = draft_game(rom, console, lambda *_: task.check()).id
            return scan_library(task.report)

        self._run(draft, f"Writing a game file for {rom.name}")

    def verify(self, game: GameListing) -> None:
        def check(task: Task) -> RomLibrary:
            from kumite.games.emulated.mapping.verify import verify_map

            self.card.verdicts[game.proof] = verify_map(game, task.report)
            return scan_library(task.report)

        self._run(check, f"Starting {game.file.title}")

    def open_finder(self, game: GameListing) -> None:
        from kumite.gui.games.finder import FinderView

        self.finder = FinderView(self.context, game)
        self.finder.closed.connect(self._close_finder)
        self._stack.setCurrentIndex(self._stack.addWidget(self.finder))
        self.setFocusProxy(self.finder)
        self.finder.setFocus()

    def _close_finder(self) -> None:
        self.setFocusProxy(self.table.view)
        self._stack.removeWidget(self.finder)
        self.finder.deleteLater()
        self.finder = None
        self.setFocus()
        self.rescan()

    def _run(self, scan: Callable[[Task], RomLibrary], stage: str) -> None:
        def work(task: Task) -> object:
            library = scan(task)
            added = [game for game in games() if game.package != OWN_PACKAGE]
            return library, added, plugin_problems()

        if self._task is not None:
            self._task.cancel()
        self._task = task = Task(work)
        task.succeeded.connect(self._show_games)
        task.failed.connect(self.banner.report)
        task.ended.connect(
            lambda: setattr(self, "_task", None if self._task is task else self._task)
        )
        self.banner.clear()
        self.progress.follow(task, stage)
        task.start()

    def _change(self, change: Callable[[], None]) -> None:
        def work(task: Task) -> RomLibrary:
            change()
            return scan_library(task.report)

        self._run(work, "Looking for ROMs")

    def _games(self) -> list[ListedGame]:
        return sorted([*self._added, *(self.library.games if self.library else ())], key=_place)

    def _show_games(self, found: tuple[RomLibrary, list[GameEntry], list[str]]) -> None:
        library, self._added, problems = found
        self.library = library
        chosen = self.table.current()
        self._wanted_game = self._wanted_game or (chosen.spec.id if chosen else "")
        problems += [*map(str, library.broken.values()), *library.folder_problems]
        self.banner.report("\n".join(problems))
        self.folders.show_folders(library.folders, library.removable)
        self.table.reload()

    def _choose_wanted(self) -> None:
        for place, game in enumerate(self.table.items):
            if game.spec.id == self._wanted_game:
                self.table.view.selectRow(place)
        self._wanted_game = ""
        self._show_chosen()

    def _show_chosen(self) -> None:
        self.card.show_game(self.table.current())

    def _play(self, game: ListedGame) -> None:
        if not game.problem:
            self.context.settings.game = game.spec.id
            self.context.page_wanted.emit("Play")

    def _choose_emulator(self, game_id: str, emulator: str) -> None:
        self._change(
            lambda: change_settings(emulator=load_settings().emulator | {game_id: emulator})
        )

    def _ask_for_folder(self) -> None:
        ask_for_folder(self, "The folder that holds your ROMs", self.take_file)

    def _ask_for_mame(self) -> None:
        from kumite.games.emulated.mame.program import mame_version

        def choose(program: Path) -> None:
            mame_version(program)
            change_settings(mame=str(program))

        ask_for_file(self, "The MAME program", "", lambda path: self._change(partial(choose, path)))

    def _ask_for_new_game(self) -> None:
        ask_for_file(self, "The ROM of a game that is not listed", "", self._ask_for_console)

    def _ask_for_console(self, rom: Path) -> None:
        from kumite.games.emulated.mapping.drafts import console_of, consoles

        systems = [_ARCADE, *consoles()]
        guess = systems.index(console_of(str(rom)) or _ARCADE)
        system, agreed = QInputDialog.getItem(
            self, "New game", "What is this ROM for?", systems, guess, False
        )
        if agreed:
            self.new_game(rom, "" if system == _ARCADE else system)
