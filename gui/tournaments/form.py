"""Asks for a new tournament's rules and entrants."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from kumite.agents.catalog import AgentOffer, offers
from kumite.agents.kinds import FILE_PATTERNS
from kumite.engine.registry import GameEntry, find_game
from kumite.engine.view.settings import MOST_DELAY
from kumite.errors import KumiteError
from kumite.gui import theme
from kumite.gui.context import Context, first_games
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action, button, drop_down, label, line_edit, spin_box
from kumite.gui.widgets.dialog import Fields
from kumite.gui.widgets.files import ask_for_file
from kumite.gui.widgets.game_chooser import GameChooser
from kumite.gui.widgets.layouts import STRETCH, column, frame, row
from kumite.gui.widgets.task import LatestTask, Task
from kumite.matches.request import DECISION_TIMEOUT
from kumite.matches.tournaments.rules import (
    MOST_PAIRS,
    TournamentEntry,
    TournamentFormat,
    TournamentRules,
)
from kumite.resources import RESOURCES

_SPEC = Qt.ItemDataRole.UserRole
_ABOUT = {
    TournamentFormat.ROUND_ROBIN: "Everyone plays everyone.",
    TournamentFormat.GAUNTLET: "The first that you tick plays each of the others.",
    TournamentFormat.KNOCKOUT: (
        "The loser of each tie is out. Seeds go by the order in which you tick."
    ),
    TournamentFormat.COMPARISON: (
        "Two agents play until it is clear whether the first is the stronger."
    ),
    TournamentFormat.ARCADE: "Each agent climbs the ladder of CPU opponents, for a score.",
}
_PAIRS = {TournamentFormat.COMPARISON: ("Most pairs", 1000), TournamentFormat.ARCADE: ("Runs", 5)}
_USUAL_PAIRS = "Pairs of matches", 10
_SHEET = f"""
QListWidget {{ background: transparent; border: none; outline: none; }}
QListWidget::item {{ padding: 6px 8px; border-radius: 6px; }}
QListWidget::item:selected, QListWidget::item:hover {{ background: {theme.HOVER}; }}
QListWidget::indicator {{ width: 16px; height: 16px; margin-right: 6px; border-radius: 4px;
    background: {theme.RAISED}; border: 1px solid {theme.FAINT}; }}
QListWidget::indicator:checked {{ image: url("{(RESOURCES / "icons" / "tick.svg").as_posix()}"); }}
"""


class AgentPicker(QWidget):
    """A list of agents to tick. `chosen` is in the order in which they were ticked."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.chosen: list[str] = []
        self._typed: list[AgentOffer] = []
        self._offered: list[AgentOffer] = []
        self._loading = LatestTask()
        self.list = QListWidget()
        self.list.setAccessibleName("Agents")
        self.list.setStyleSheet(_SHEET)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemClicked.connect(lambda item: self._toggle(item.data(_SPEC)))
        self.other = line_edit(
            "Search, or another agent", "Search, or type a path or docker:IMAGE and Enter"
        )
        self.other.textChanged.connect(self._fill)
        self.other.returnPressed.connect(lambda: self.add(self.other.text().strip()))
        action(self.list, "Tick", "Space", self._toggle_current).setShortcutContext(
            Qt.ShortcutContext.WidgetShortcut
        )
        self.setLayout(column(row(self.other, button("Browse…", self._browse)), self.list, gap=8))

    def offer_for(self, game: str) -> None:
        def work(_: Task) -> list[AgentOffer]:
            spec = find_game(game).spec
            return [o for o in offers(spec, max(spec.cpu_seats, default=1)) if o.spec != "human"]

        self._loading.run(work, self._take_offers, self.failed.emit)

    def add(self, spec: str) -> None:
        if spec and spec not in self.chosen:
            if all(offer.spec != spec for offer in (*self._typed, *self._offered)):
                self._typed.append(AgentOffer(spec, ""))
            self.chosen.append(spec)
        self.other.clear()
        self._fill()

    def _take_offers(self, offered: list[AgentOffer]) -> None:
        self._offered = offered
        known = {offer.spec for offer in (*self._typed, *offered)}
        self.chosen = [spec for spec in self.chosen if spec in known]
        self._fill()

    def _fill(self) -> None:
        place, wanted = self.list.currentRow(), self.other.text().strip().casefold()
        scrolled = self.list.verticalScrollBar().value()
        self.list.clear()
        for spec, description, *_ in (*self._typed, *self._offered):
            if wanted in f"{spec} {description}".casefold():
                ticked = spec in self.chosen
                order = f"{self.chosen.index(spec) + 1}.  " if ticked else ""
                name = Path(spec).name if Path(spec).is_absolute() else spec
                item = QListWidgetItem("  ·  ".join(filter(None, (order + name, description))))
                item.setData(_SPEC, spec)
                item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
                item.setForeground(theme.colour(theme.TEXT if ticked else theme.MUTED))
                self.list.addItem(item)
        self.list.setCurrentRow(max(place, 0))
        self.list.verticalScrollBar().setValue(scrolled)
        self.changed.emit()

    def _toggle_current(self) -> None:
        if item := self.list.currentItem():
            self._toggle(item.data(_SPEC))

    def _toggle(self, spec: str) -> None:
        if spec in self.chosen:
            self.chosen.remove(spec)
        else:
            self.chosen.append(spec)
        self._fill()

    def _browse(self) -> None:
        kinds = f"Agents ({FILE_PATTERNS} agent.toml)"
        ask_for_file(self, "An agent", kinds, lambda path: self.add(str(path)))


class TournamentForm(QWidget):
    wanted = Signal(object, object)  # `TournamentRules`, and a list of `TournamentEntry`

    def __init__(self, context: Context, cancel: Callable[[], object]) -> None:
        super().__init__()
        self._context = context
        self.banner, self.picker = Banner(), AgentPicker()
        self.name = line_edit("Name", "Optional")
        self.name.setMaxLength(80)
        self.format = drop_down("Format", {each.value: each.label for each in TournamentFormat})
        self.game, self.difficulty = GameChooser(), drop_down("Difficulty")
        self.difficulty.addItems(["Easy", "Medium", "Hard"])
        self.pairs = spin_box("Pairs or runs", minimum=1, maximum=MOST_PAIRS)
        self.delay = spin_box("Reaction delay", maximum=MOST_DELAY, suffix=" frames")
        self.timeout = spin_box(
            "Time for a decision", minimum=1, maximum=3_600_000, suffix=" ms", singleStep=100
        )
        self.timeout.setValue(round(1000 * DECISION_TIMEOUT))
        self._about, self._count = label(role="muted", wrap=True), label(role="muted")

        self._fields = fields = Fields()
        fields.add("Name", self.name)
        fields.add("Game", self.game)
        fields.add("Format", self.format)
        fields.addRow(self._about)
        fields.add("Difficulty", self.difficulty)
        self._pairs_label = fields.add("", self.pairs)
        fields.add("Time for a decision", self.timeout)
        fields.add("Reaction delay", self.delay)
        rules = frame(column(label("Rules", "heading"), fields, STRETCH, margin=18))
        rules.setFixedWidth(420)
        agents = frame(column(label("Entrants", "heading"), self.picker, margin=18))
        self.start_button = button("Start", self._start, "primary", keys="Ctrl+Return")
        foot = row(self._count, STRETCH, button("Cancel", cancel, keys="Esc"), self.start_button)
        self.setLayout(
            column(label("New tournament", "title"), self.banner, row(rules, agents), foot)
        )
        self.setFocusProxy(self.picker.list)
        self.format.currentIndexChanged.connect(self._show_format)
        self.game.activated.connect(lambda: self.picker.offer_for(self.game.currentData()))
        self.picker.changed.connect(
            lambda: self._count.setText(f"{len(self.picker.chosen)} chosen")
        )
        self.picker.failed.connect(self.banner.report)
        context.games_listed.connect(self._offer_games)
        self._offer_games(first_games())
        self._show_format()

    def showEvent(self, event: QShowEvent) -> None:
        self._context.list_games()
        self.picker.offer_for(self.game.currentData())

    def _offer_games(self, entries: list[GameEntry]) -> None:
        chosen = self.game.currentData()
        self.game.offer(entry for entry in entries if not entry.problem)
        if chosen not in (None, self.game.currentData()):
            self.picker.offer_for(self.game.currentData())

    def _show_format(self) -> None:
        chosen = TournamentFormat(self.format.currentData())
        self._about.setText(_ABOUT[chosen])
        self._fields.setRowVisible(self.difficulty, chosen is TournamentFormat.ARCADE)
        title, usual = _PAIRS.get(chosen, _USUAL_PAIRS)
        if title != self._pairs_label.text():
            self._pairs_label.setText(title)
            self.pairs.setValue(usual)

    def _start(self) -> None:
        self.banner.clear()
        try:
            rules = TournamentRules.checked(
                name=self.name.text(),
                format=self.format.currentData(),
                game=self.game.currentData(),
                pairs=self.pairs.value(),
                timeout=self.timeout.value() / 1000,
                delay=self.delay.value(),
                difficulty=self.difficulty.currentText(),
            )
            self.wanted.emit(
                rules, [TournamentEntry.checked(agent=spec) for spec in self.picker.chosen]
            )
        except KumiteError as error:
            self.banner.report(str(error))
