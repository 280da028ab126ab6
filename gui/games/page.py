"""Every game at hand, with what it is and what it still needs."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit

from kumite.engine.cpu import cpu_name
from kumite.engine.game import Game
from kumite.engine.registry import find_game, variant_files
from kumite.errors import UsageError
from kumite.games.emulated.library import (
    GameState,
    GameSummary,
    RomLibrary,
    forget_folder,
    remembered_library,
    remove_game,
    scan_library,
)
from kumite.games.emulated.listing import GameListing
from kumite.games.emulated.roms.check import check_files
from kumite.games.emulated.roms.settings import change_settings, load_settings
from kumite.gui import theme
from kumite.gui.context import Context, Page
from kumite.gui.devices.controls import GamepadEvent
from kumite.gui.games.cards import FoldersCard, GameCard
from kumite.gui.games.gallery import Gallery
from kumite.gui.games.inventory import Inventory, is_emulated
from kumite.gui.games.thumbnails import Thumbnails
from kumite.gui.icons import icon
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action, button, drop_down, label, line_edit, offer, select
from kumite.gui.widgets.confirm_dialog import ConfirmDialog
from kumite.gui.widgets.files import ask_for_file, ask_for_folder, open_on_desktop
from kumite.gui.widgets.layouts import STRETCH, Grow, Stack, column, container, row
from kumite.gui.widgets.table import EmptyState
from kumite.gui.widgets.task import LatestTask, Task, TaskProgress
from kumite.matches.request import MatchRequest

if TYPE_CHECKING:
    from kumite.matches.form import GameForm

_SIDE_WIDTH = 372


def _match_to_watch(game_id: str) -> MatchRequest:
    """The game's best CPU takes each seat that it can."""
    spec = find_game(game_id).spec
    first, second = (
        cpu_name(max(spec.cpu_levels)) if seat in spec.cpu_seats else "random" for seat in (0, 1)
    )
    return MatchRequest((first, second), game_id)


class GamesPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.inventory: Inventory | None = None
        self.wizard: Any = None
        self._scanning, self._describing = LatestTask(), LatestTask()
        self._reading_results, self._starting = LatestTask(), LatestTask()
        self._wanted_game = ""
        self.banner, self.progress = Banner(), TaskProgress()
        self.thumbnails = Thumbnails(self._open_game, self)
        self.gallery, self.card = Gallery(self.thumbnails), GameCard(self.thumbnails)
        self.folders = FoldersCard()
        self.search = line_edit("Search", "Search by title or system")
        self.search.setClearButtonEnabled(True)
        self.search.addAction(icon("search", theme.MUTED), QLineEdit.ActionPosition.LeadingPosition)
        self.states = drop_down("State", {"": "All games"}, width=250)
        self._no_match = EmptyState("search", "Nothing found", "Try a wider search.")
        self._results = Stack(self.gallery, self._no_match)
        self._connect()
        self._arrange()

    def _connect(self) -> None:
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self.gallery.setFocus)
        self.states.activated.connect(self._filter)
        self.gallery.chosen.connect(self._describe_chosen)
        self.gallery.activated.connect(self._play)
        self.gallery.button_clicked.connect(self._take_click)
        self.card.watch_wanted.connect(self._watch)
        self.card.edit_wanted.connect(self._edit)
        self.card.play_wanted.connect(self._play)
        self.card.verify_wanted.connect(self._verify)
        self.card.removal_wanted.connect(self._remove)
        self.card.emulator_chosen.connect(self._choose_emulator)
        self.folders.removal_wanted.connect(lambda path: self._change(partial(forget_folder, path)))
        self.thumbnails.failed.connect(self._describe_chosen)

    def _arrange(self) -> None:
        heading = row(
            label("Games", "title"),
            STRETCH,
            button("Scan again", self.rescan, keys="F5"),
            button("Choose MAME…", self._ask_for_mame, keys="Ctrl+M"),
            button("Add ROM folder…", self._ask_for_folder, keys="Ctrl+O"),
            gap=8,
        )
        side = container(column(Grow(self.card), self.folders))
        side.setFixedWidth(_SIDE_WIDTH)
        games = column(row(Grow(self.search), self.states, gap=8), Grow(self._results))
        body = Grow(row(Grow(games), side))
        self._overview = container(
            column(heading, self.banner, self.progress, body, margin=theme.MARGIN)
        )
        self._overview.setFocusProxy(self.gallery)
        action(self._overview, "Search", "Ctrl+F", self.search.setFocus)
        self._stack = Stack(self._overview)
        self.setLayout(column(self._stack))
        self.setFocusProxy(self._overview)

    @property
    def busy(self) -> bool:
        return self._scanning.running

    def showEvent(self, event: QShowEvent) -> None:
        self._reading_results.run(self._read_results, self._show_results, self.banner.report)
        if self.busy or self.wizard:
            return
        if self.inventory:
            self.rescan()
            return

        def recall(_: Task) -> Inventory:
            return Inventory(remembered_library())

        def show_and_scan(inventory: Inventory) -> None:
            self._show_games(inventory)
            self.rescan()

        # What the last scan found shows at once, and a new one follows.
        self._scanning.run(recall, show_and_scan, self.banner.report)

    def hideEvent(self, event: QHideEvent) -> None:
        self.thumbnails.stop()

    def take_file(self, path: Path) -> None:
        """A dropped ROM brings in the folder that it lies in."""

        def add(task: Task) -> RomLibrary:
            if path.is_dir():
                return scan_library(task.report, [path])
            game, status = check_files(path)
            if not (game or status.ready):
                raise UsageError(status.message)
            self._wanted_game = game.id if game else ""
            return scan_library(task.report, [path.parent])

        self.search.clear()
        select(self.states, "")
        self._run(add, f"Looking at {path.name}")

    def take_gamepad(self, event: GamepadEvent) -> bool:
        return bool(self.wizard and self.wizard.take_gamepad(event))

    def work_in_progress(self) -> str:
        if self.wizard and self.wizard.unsaved:
            return "The game's new map is not saved yet."
        return super().work_in_progress()

    def rescan(self) -> None:
        self._change(lambda: None)

    def _change(self, change: Callable[[], object]) -> None:
        def work(task: Task) -> RomLibrary:
            change()
            return scan_library(task.report)

        self._run(work, "Looking for ROMs")

    def _run(self, work: Callable[[Task], RomLibrary], stage: str) -> None:
        self.banner.clear()
        task = self._scanning.run(
            lambda task: Inventory(work(task)), self._show_games, self.banner.report
        )
        self.progress.follow(task, stage)

    def _show_games(self, inventory: Inventory) -> None:
        self.inventory, library = inventory, inventory.library
        self.thumbnails.failures.clear()
        self.banner.report("\n".join(inventory.problems))
        self.folders.show_folders(library.folders, library.removable, inventory.left_out)
        counts = Counter(game.state for game in inventory.games)
        titles = {
            state.value: f"{state} ({counts[state]:,})" for state in GameState if counts[state]
        }
        offer(self.states, {"": f"All games ({len(inventory.games):,})", **titles})
        self._filter()

    def _read_results(self, task: Task) -> "dict[str, GameForm]":
        from kumite.matches.form import game_forms

        return game_forms(self.context.store())

    def _show_results(self, forms: "dict[str, GameForm]") -> None:
        self.gallery.forms = self.card.forms = forms
        self.gallery.viewport().update()
        self._describe_chosen()

    def _filter(self) -> None:
        words, state = self.search.text().casefold().split(), self.states.currentData()

        def matches(game: GameSummary) -> bool:
            text = f"{game.title} {game.id} {game.system} {game.where}".casefold()
            return state in ("", game.state) and all(word in text for word in words)

        games = list(filter(matches, self.inventory.games if self.inventory else ()))
        chosen = self.gallery.current()
        wanted = self._wanted_game or (chosen.id if chosen else "")
        self.gallery.show_items(games, lambda game: game.id == wanted)
        self._wanted_game = ""
        self._results.setCurrentWidget(self.gallery if games else self._no_match)

    def _describe_chosen(self) -> None:
        game, inventory = self.gallery.current(), self.inventory
        self._describing.cancel()
        self.card.show_game(game, None, False)
        if game is None or inventory is None:
            return

        def show(listing: GameListing | None) -> None:
            self.card.show_game(game, listing, game.id in inventory.own_files)

        self._describing.run(lambda _: inventory.listing(game.id), show, self.banner.report)

    def _open_game(self, game_id: str) -> Game:
        assert self.inventory
        return self.inventory.open(game_id)

    def _play(self) -> None:
        if (game := self.gallery.current()) and not game.problem:
            self.context.game_wanted.emit(game.id)

    def _take_click(self, title: str) -> None:
        {"Fight": self._play, "Watch": self._watch, "Edit": self._edit}[title]()

    def _watch(self) -> None:
        if game := self.gallery.current():
            start = self.context.match_wanted
            self._starting.run(lambda _: _match_to_watch(game.id), start, self.banner.report)

    def _edit(self) -> None:
        """A variant is a text file, and an emulated game's file is made by the wizard."""
        game, inventory = self.gallery.current(), self.inventory
        if game is None or inventory is None:
            return
        if is_emulated(game):
            find = inventory.listing
            self._starting.run(lambda _: find(game.id), self._open_wizard, self.banner.report)
        elif (path := variant_files().get(game.id)) and not open_on_desktop(path):
            self.banner.report(f"No program here opens {path}. Open it in a text editor.")

    def _verify(self) -> None:
        if (listing := self.card.listing) is None:
            return

        def check(task: Task) -> RomLibrary:
            from kumite.games.emulated.mapping.verify import verify_map

            self.card.verdicts[listing.proof] = verify_map(listing, task.report)
            return scan_library(task.report)

        self._run(check, f"Starting {listing.file.title}")

    def _open_wizard(self, listing: GameListing | None) -> None:
        from kumite.gui.games.wizard import MapWizard

        if listing and not self.wizard:
            self.thumbnails.stop()
            self.wizard = MapWizard(self.context, listing)
            self.wizard.closed.connect(self._close_wizard)
            self._stack.addWidget(self.wizard)
            self._stack.switch_to(self.wizard)

    def _close_wizard(self) -> None:
        self._stack.switch_to(self._overview)
        self._stack.removeWidget(self.wizard)
        self.wizard.deleteLater()
        self.wizard = None
        self.rescan()

    def _remove(self) -> None:
        if game := self.card.game:
            note = (
                "The file holds the map and the starts that you saved. The ROM and the matches "
                "stay, and a copy of the file is kept under games/removed in Kumite's home folder."
            )
            question = ConfirmDialog(self, f"Remove your file for {game.title}?", note, "Remove")
            question.accepted.connect(lambda: self._change(partial(remove_game, game.id)))
            question.open()

    def _choose_emulator(self, emulator: str) -> None:
        if game := self.card.game:
            choice = {game.id: emulator}
            self._change(lambda: change_settings(emulator=load_settings().emulator | choice))

    def _ask_for_folder(self) -> None:
        ask_for_folder(self, "The folder that holds your ROMs", self.take_file)

    def _ask_for_mame(self) -> None:
        from kumite.games.emulated.mame.program import mame_version

        def choose(program: Path) -> None:
            mame_version(program)
            change_settings(mame=str(program))

        ask_for_file(self, "The MAME program", "", lambda path: self._change(partial(choose, path)))
