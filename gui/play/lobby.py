"""Choosing the game, the mode and each seat's controller and character."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRegularExpression, QSize, Signal
from PySide6.QtGui import QRegularExpressionValidator, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from kumite.agents.catalog import usable_library
from kumite.agents.library.library import LibraryEntry
from kumite.agents.spec import HUMAN
from kumite.engine.registry import GameEntry, find_game
from kumite.engine.spec import Mode
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.icons import icon
from kumite.gui.play.lineup import CONTINUES, AgentOption, Lineup
from kumite.gui.play.seat_card import SeatCard
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import (
    action,
    button,
    drop_down,
    label,
    line_edit,
    offer,
    select,
    tool_button,
)
from kumite.gui.widgets.files import ask_for_file
from kumite.gui.widgets.game_chooser import GameChooser
from kumite.gui.widgets.layouts import STRETCH, Grow, column, empty, row
from kumite.gui.widgets.task import LatestTask

_BROWSE = AgentOption("", "A script of your own…", "")
_LEAST_SIZE = QSize(1000, 640)
_BESIDE_CARDS, _AROUND_CARDS = 126, 226  # the room that the rest of the page needs
_STILL_LOOKING = "Kumite is still looking through the ROM folders. Try again in a moment."
_MODE_NOTES = {
    Mode.VERSUS: "Press 1 or 2 during the fight to take that seat yourself.",
    Mode.ARCADE: "Climb a ladder of CPU opponents, one stage at a time.",
    Mode.PRACTICE: "No clock and no end: health refills, and the boxes are shown.",
}


class Lobby(QWidget):
    started = Signal(object)  # a `MatchRequest`
    game_chosen = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.lineup = lineup = Lineup(context.settings)
        self.banner, self._reading, self._finding = Banner(), LatestTask(), LatestTask()
        self.games = GameChooser(width=240)
        self.games.activated.connect(self._choose_game)
        self.engines = drop_down("Engine", width=160)
        self.engines.setToolTip("Where the game runs")
        self.engines.activated.connect(
            lambda _: self._change(lineup.choose_engine, self.engines.currentData())
        )
        self.modes: dict[Mode, QPushButton] = {}
        for mode in Mode:
            self.modes[mode] = button(
                mode.capitalize(), partial(self._change, lineup.choose_mode, mode)
            )
            self.modes[mode].setCheckable(True)
            self.modes[mode].setMinimumWidth(88)
        self.cards = (SeatCard(0), SeatCard(1))
        for seat, card in enumerate(self.cards):
            card.agent_chosen.connect(partial(self._choose_agent, seat))
            card.character_chosen.connect(partial(self._change, lineup.choose_character, seat))
            card.outfit_chosen.connect(partial(self._change, lineup.choose_outfit, seat))
        self._swap = action(
            self, "Swap seats", "Ctrl+X", partial(self._change, lineup.swap), "swap"
        )
        self._note = label(role="muted")
        self._options = row(gap=8)
        self._options_for: tuple[str, Mode] | None = None
        self.seed = line_edit("Seed", "Random", width=110)
        self.seed.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,18}"), self))
        self.seed.returnPressed.connect(self.start)
        self.start_button = button(" Start", self.start, "primary")
        self.start_button.setAutoDefault(True)  # so that Return presses it, as Space does
        self.start_button.setIcon(icon("play"))
        self.start_button.setFont(theme.font(16, bold=True))
        self.start_button.setFixedSize(200, 48)
        action(self, "Start", "Ctrl+Return", self.start)
        action(self, "Open a script", "Ctrl+O", partial(self._choose_agent, 0, _BROWSE.spec))
        self.setFocusProxy(self.start_button)
        context.games_listed.connect(self._take_games)
        self._arrange()
        self.refresh()

    def start(self) -> None:
        problem = self.lineup.problem if self.lineup.is_settled else _STILL_LOOKING
        self.banner.report(problem)
        if not problem:
            seed = int(self.seed.text()) if self.seed.text() else None
            self.started.emit(self.lineup.request(seed))

    def seat_player(self, game_id: str) -> None:
        """Sets the game up for the user to play. It shows before the long list of all has come."""
        self._change(self.lineup.choose_to_play, game_id)
        self._finding.run(lambda _: find_game(game_id), self._take_game, self.banner.report)
        self.start_button.setFocus()

    def seat_script(self, seat: int, path: Path) -> None:
        self._change(self.lineup.choose_script, seat, path)

    def refresh(self) -> None:
        lineup = self.lineup
        self.games.offer(lineup.offered_games())
        select(self.games, lineup.spec.id)
        offer(self.engines, lineup.engines())
        select(self.engines, lineup.engine)
        self.start_button.setEnabled(not lineup.problem)
        for mode, shown in self.modes.items():
            shown.setVisible(mode in lineup.spec.modes and len(lineup.spec.modes) > 1)
            shown.setChecked(mode is lineup.mode)
        for seat, card in enumerate(self.cards):
            browse = [_BROWSE] if lineup.takes_any_agent(seat) else []
            card.show_agents([*lineup.agents(seat), *browse], lineup.agent(seat))
            card.show_fighter(lineup.roster(seat), lineup.choice(seat))
        self.cards[1].show_ladder(lineup.spec.stages if lineup.mode is Mode.ARCADE else 0)
        self._swap.setEnabled(lineup.mode is Mode.VERSUS)
        self._note.setText(self._advice())
        if self._options_for != (lineup.spec.id, lineup.mode):
            self._options_for = (lineup.spec.id, lineup.mode)
            self._show_options()

    def showEvent(self, event: QShowEvent) -> None:
        self._context.list_games()
        self._reading.run(lambda _: usable_library(), self._take_library, self.banner.report)
        self.banner.report(self.lineup.problem)
        self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for card in self.cards:
            card.fit((self.width() - _BESIDE_CARDS) // 2, self.height() - _AROUND_CARDS)

    def _take_library(self, library: list[LibraryEntry]) -> None:
        if library != self.lineup.library:
            self.lineup.library = library
            self.refresh()

    def _take_games(self, entries: list[GameEntry]) -> None:
        lineup = self.lineup
        before = lineup.entry
        lineup.take_games(entries)
        if (before.spec, before.problem) == (lineup.spec, lineup.entry.problem):
            self.games.offer(lineup.offered_games())
        else:
            self._options_for = None
            self.banner.report(lineup.problem)
            self.refresh()

    def _take_game(self, entry: GameEntry) -> None:
        self.lineup.entries[entry.spec.id] = entry
        self._options_for = None
        self.banner.report(self.lineup.problem)
        self.refresh()

    def _advice(self) -> str:
        lineup = self.lineup
        if lineup.spec.switches and lineup.agent(0) == HUMAN and not lineup.spec.has("wins"):
            return 'Play for as long as you like. Esc pauses, and offers "Start matches from here".'
        return _MODE_NOTES[lineup.mode]

    def _arrange(self) -> None:
        modes = row(*self.modes.values(), gap=4)
        where = row(label("Engine", "muted"), self.engines, gap=8)
        top = row(label("Play", "title"), STRETCH, modes, self.games, where, gap=16)
        versus = column(STRETCH, label("VS", "title"), tool_button(self._swap), STRETCH, gap=4)
        seats = row(Grow(self.cards[0]), versus, Grow(self.cards[1]), gap=16)
        settings = row(self._options, label("Seed", "muted"), self.seed, gap=8)
        foot = row(self._note, STRETCH, settings, self.start_button, gap=16)
        body = column(self.banner, seats, foot, gap=16)
        self.setLayout(column(top, STRETCH, body, STRETCH, margin=theme.MARGIN, gap=8))
        self.setMinimumSize(_LEAST_SIZE)

    def _change(self, change: Callable[..., None], *arguments: object) -> None:
        change(*arguments)
        self._context.save_settings()
        self.banner.report(self.lineup.problem)
        self.refresh()

    def _choose_game(self) -> None:
        self._change(self.lineup.choose_game, self.games.currentData())
        self.game_chosen.emit(self.lineup.spec.id)

    def _choose_agent(self, seat: int, spec: str) -> None:
        if spec != _BROWSE.spec:
            self._change(self.lineup.choose_agent, seat, spec)
            return
        self.refresh()
        kinds = "Python scripts (*.py)"
        ask_for_file(self, "Choose a script", kinds, partial(self.seat_script, seat))

    def _show_options(self) -> None:
        empty(self._options)
        lineup = self.lineup
        for option in lineup.offered_options():
            titles = [each[:1].upper() + each[1:].replace("_", " ") for each in option.choices]
            change = partial(lineup.options.__setitem__, option.name)
            self._add_option(option.name, titles, lineup.options.get(option.name, 0), change)
        if lineup.mode is Mode.ARCADE:
            self._add_option(
                "continues",
                [str(count) for count in CONTINUES],
                CONTINUES.index(lineup.continues),
                lambda place: setattr(lineup, "continues", CONTINUES[place]),
            )

    def _add_option(
        self, name: str, titles: list[str], current: int, change: Callable[[int], None]
    ) -> None:
        title = name.replace("_", " ").capitalize()
        choices = drop_down(title)
        choices.addItems(titles)
        choices.setMinimumWidth(96)
        choices.setCurrentIndex(current)
        choices.activated.connect(change)
        self._options.addWidget(label(title, "muted"))
        self._options.addWidget(choices)
