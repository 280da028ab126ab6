"""The lobby's dialog of match options."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from kumite.gui.play.lineup import Lineup
from kumite.gui.widgets.basics import button, drop_down, label, line_edit, offer, select
from kumite.gui.widgets.dialog import Fields
from kumite.gui.widgets.layouts import STRETCH, column, row

_USUAL = 0
_RULES = {
    "rounds_to_win": {1: "One round"} | {wins: f"First to {wins}" for wins in (2, 3, 5)},
    "round_seconds": {seconds: f"{seconds} seconds" for seconds in (15, 30, 45, 99)},
}
_DELAYS = {
    _USUAL: "None",
    8: "8 frames, superhuman",
    15: "15 frames, a quick person",
    20: "20 frames, most people",
    30: "30 frames, a beginner",
}
_ABOUT = (
    "A match with other rounds, time or delay stays off the usual leaderboards. "
    "The delay is for agents: the CPU has reactions of its own."
)


def options_summary(lineup: Lineup) -> str:
    """Names the options that are not the usual ones."""
    parts = [_RULES[name][value] for name, value in lineup.played_rules().items()]
    if lineup.delay and lineup.takes_delay:
        parts.append(f"Agents react {lineup.delay} frames late")
    if lineup.seed is not None:
        parts.append(f"Seed {lineup.seed}")
    if lineup.engine != next(iter(lineup.engines())):
        parts.append(lineup.engines()[lineup.engine])
    return "  ·  ".join(parts)


class OptionsDialog(QDialog):
    """Each choice holds at once. It shows only the options that the match can take."""

    changed = Signal()

    def __init__(self, parent: QWidget, lineup: Lineup) -> None:
        super().__init__(parent)
        self._lineup = lineup
        self.setWindowTitle("Match options")
        self.setFixedWidth(440)
        self._fields = Fields()
        self.rules = {
            name: self._add(title, partial(lineup.choose_rule, name))
            for name, title in zip(_RULES, ("Rounds", "Time"), strict=True)
        }
        self.delay = self._add("Reaction delay", partial(setattr, lineup, "delay"))
        offer(self.delay, _DELAYS)
        self.seed = line_edit("Seed", "A new one for each match")
        self.seed.setToolTip("The same seed gives the same start and the same luck")
        self.seed.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,18}"), self))
        self.seed.textChanged.connect(self._take_seed)
        self._fields.add("Seed", self.seed)
        self.engines = self._add("Run the game", lineup.choose_engine)
        self._about = label(_ABOUT, "muted", wrap=True)
        done = row(STRETCH, button("Done", self.accept, "primary", default=True))
        heading = label("Match options", "heading")
        body = column(heading, self._fields, self._about, STRETCH, done, margin=24)
        self.setLayout(body)

    def refresh(self) -> None:
        lineup = self._lineup
        for name, choices in self.rules.items():
            titles = dict(_RULES[name])
            usual = titles.pop(lineup.spec.rounds_to_win, "") if name == "rounds_to_win" else ""
            offer(choices, {_USUAL: f"{usual}, as usual" if usual else "As usual"} | titles)
            select(choices, lineup.rules.get(name, _USUAL))
            self._fields.setRowVisible(choices, lineup.takes_rules)
        self._fields.setRowVisible(self.delay, lineup.takes_delay)
        self._about.setVisible(lineup.takes_rules or lineup.takes_delay)
        offer(self.engines, lineup.engines())
        select(self.engines, lineup.engine)
        self.adjustSize()

    def _add(self, title: str, choose: Callable[..., None]) -> QComboBox:
        def take() -> None:
            choose(choices.currentData())
            self.changed.emit()

        choices = drop_down(title, shrinks=True)
        choices.activated.connect(take)
        self._fields.add(title, choices)
        return choices

    def _take_seed(self, text: str) -> None:
        self._lineup.seed = int(text) if text else None
        self.changed.emit()
