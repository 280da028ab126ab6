"""Choosing the game, the mode and each seat's controller and character."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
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
from kumite.gui.play.options import OptionsDialog, options_summary
from kumite.gui.play.profile import ProfileDialog, record_text
from kumite.gui.play.rival_card import RivalCard
from kumite.gui.play.seat_card import SeatCard
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import (
    action,
    button,
    drop_down,
    label,
    select,
    tool_button,
)
from kumite.gui.widgets.files import ask_for_file
from kumite.gui.widgets.game_chooser import GameChooser
from kumite.gui.widgets.layouts import STRETCH, Grow, Stack, column, empty, row
from kumite.gui.widgets.task import LatestTask
from kumite.matches.request import MatchRequest
from kumite.matches.rivals import PersonalRecord, personal_records
from kumite.replays.record import MatchHeader

_BROWSE = AgentOption("", "A script of your own…", "")
_LEAST_SIZE = QSize(1000, 620)
_BESIDE_CARDS, _AROUND_CARDS = 126, 226  # the room that the rest of the page needs
_STILL_LOOKING = "Kumite is still looking through the ROM folders. Try again in a moment."
_MODE_NOTES = {
    Mode.VERSUS: "Press 1 or 2 during the fight to take that seat yourself.",
    Mode.ARCADE: "Climb a ladder of CPU opponents, one stage at a time.",
    Mode.PRACTICE: "No clock and no end. The CPU begins as a dummy, and an agent fights back.",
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
        self._counting = LatestTask()
        self.profile_button = button("", self.show_profile)
        self.options = OptionsDialog(self, lineup)
        self.options.changed.connect(partial(self._change, lambda: None))
        self.engines, self.seed = self.options.engines, self.options.seed
        self.options_button = button("Match options", self.options.open)
        self.rivals_button = button("Rivals", partial(self._change, lineup.choose_rivals))
        self.rivals = RivalCard()
        self.rivals.rival_chosen.connect(partial(self._change, lineup.choose_agent, 1))
        self.modes: dict[Mode, QPushButton] = {}
        for mode in Mode:
            self.modes[mode] = button(
                mode.capitalize(), partial(self._change, lineup.choose_mode, mode)
            )
        for tab in (self.rivals_button, *self.modes.values()):
            tab.setCheckable(True)
            tab.setMinimumWidth(88)
        self.cards = (SeatCard(0), SeatCard(1))
        for seat, card in enumerate(self.cards):
            card.agent_chosen.connect(partial(self._choose_agent, seat))
            card.character_chosen.connect(partial(self._change, lineup.choose_character, seat))
            card.outfit_chosen.connect(partial(self._change, lineup.choose_outfit, seat))
        self._swap = action(self, "Swap", "Ctrl+X", partial(self._change, lineup.swap), "swap")
        self._note = label(role="muted", wrap=True)
        self._options = row(gap=8)
        self._options_for: tuple[str, Mode] | None = None
        self.start_button = button(" Start", self.start, "primary")
        self.start_button.setAutoDefault(True)  # so that Return presses it, as Space does
        self.start_button.setIcon(icon("play"))
        self.start_button.setFont(theme.font(16, bold=True))
        self.start_button.setFixedSize(200, 48)
        action(self, "Start", "Ctrl+Return", self.start)
        action(self, "Open a script", "Ctrl+O", partial(self._choose_agent, 0, _BROWSE.spec))
        self.setFocusProxy(self.start_button)
        context.games_listed.connect(self._take_games)
        context.matches_changed.connect(self._count_results)
        self._arrange()
        self.refresh()

    def start(self) -> None:
        problem = self.lineup.problem if self.lineup.is_settled else _STILL_LOOKING
        self.banner.report(problem)
        if not problem:
            self.started.emit(self.lineup.request())

    def show_profile(self) -> ProfileDialog:
        dialog = ProfileDialog(self, self._context, self.lineup.spec, self.lineup.records)
        dialog.finished.connect(self.refresh)
        dialog.open()
        return dialog

    def seat_match(self, request: MatchRequest, played: MatchHeader | None = None) -> None:
        """Shows a match that was set up elsewhere. Its game may have to be found first."""

        def take(entry: GameEntry) -> None:
            self.lineup.entries[entry.spec.id] = entry
            self._options_for = None
            self._change(self.lineup.choose_match, replace(request, game=entry.spec.id), played)
            self.start_button.setFocus()

        if entry := self.lineup.entries.get(request.game):
            take(entry)
        else:
            self._finding.run(lambda _: find_game(request.game), take, self.banner.report)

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
        self.options.refresh()
        name = self._context.settings.player_name
        self.profile_button.setText(name.replace("&", "&&") or "Your profile")
        self.start_button.setEnabled(not lineup.problem)
        for mode, shown in self.modes.items():
            shown.setVisible(
                mode in lineup.spec.modes and len(lineup.spec.modes) + lineup.has_rivals > 1
            )
            shown.setChecked(mode is lineup.mode and not lineup.climbs_rivals)
        self.rivals_button.setVisible(lineup.has_rivals)
        self.rivals_button.setChecked(lineup.climbs_rivals)
        self._opponent.setCurrentWidget(self.rivals if lineup.climbs_rivals else self.cards[1])
        if lineup.climbs_rivals:
            self.rivals.show_ladder(lineup)
        agents = lineup.agent(0), lineup.agent(1)
        for seat, card in enumerate(self.cards):
            browse = [_BROWSE] if lineup.takes_any_agent(seat) else []
            counts = agents[1 - seat] == HUMAN and lineup.mode is Mode.VERSUS
            record = record_text(lineup.record(agents[seat])) if counts else ""
            card.show_agents([*lineup.agents(seat), *browse], agents[seat], record)
            card.show_fighter(lineup.roster(seat), lineup.choice(seat))
        self.cards[1].show_ladder(lineup.spec.stages if lineup.mode is Mode.ARCADE else 0)
        self._swap.setEnabled(lineup.mode is Mode.VERSUS and not lineup.climbs_rivals)
        self._note.setText(options_summary(lineup) or self._advice())
        if self._options_for != (lineup.spec.id, lineup.mode):
            self._count_results()
            self._options_for = (lineup.spec.id, lineup.mode)
            self._show_options()

    def showEvent(self, event: QShowEvent) -> None:
        self._context.list_games()
        self._count_results()
        self._reading.run(lambda _: usable_library(), self._take_library, self.banner.report)
        self.banner.report(self.lineup.problem)
        self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for card in self.cards:
            card.fit((self.width() - _BESIDE_CARDS) // 2, self.height() - _AROUND_CARDS)
        self.rivals.fit(self.height() - _AROUND_CARDS)

    def _count_results(self) -> None:
        game = self.lineup.spec.id

        def take(records: dict[str, PersonalRecord]) -> None:
            if game == self.lineup.spec.id and records != self.lineup.records:
                self.lineup.take_records(records)
                self.refresh()

        if self.isVisible():  # a store that cannot be opened is explained when a match needs it
            self._counting.run(lambda _: personal_records(self._context.store(), game), take, None)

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
        if lineup.climbs_rivals:
            return "Win a match to move up. You can challenge any rival at any time."
        if lineup.mode is Mode.VERSUS and HUMAN in (lineup.agent(0), lineup.agent(1)):
            return "Choose your fighter. In the fight, Esc pauses and F2 lists the moves."
        return _MODE_NOTES[lineup.mode]

    def _arrange(self) -> None:
        modes = row(self.rivals_button, *self.modes.values(), gap=4)
        top = row(label("Play", "title"), STRETCH, modes, self.games, self.profile_button, gap=16)
        swap, title = tool_button(self._swap), label("VS", "title")
        swap.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        versus = column(STRETCH, title, swap, STRETCH, gap=4)
        self._opponent = Stack(self.cards[1], self.rivals)
        self._opponent.setSizePolicy(self.cards[1].sizePolicy())
        seats = row(Grow(self.cards[0]), versus, Grow(self._opponent), gap=8)
        foot = row(Grow(self._note), self._options, self.options_button, self.start_button, gap=16)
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
