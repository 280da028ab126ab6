"""The coach's advice for one seat, as a card for each of the costliest faults."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.layouts import STRETCH, Grow, column, empty, frame, row, scroll_area
from kumite.replays.analysis.advice import NO_FAULT, SHOWN, Advice, Moment


class AdvicePanel(QWidget):
    """The cards stand one below the other and scroll, or side by side if `across`.

    Both signals give a `Moment`, which has the match's id, the seat and the `drill_frame`.
    """

    moment_wanted = Signal(object)
    drill_wanted = Signal(object)

    def __init__(self, across: bool = False) -> None:
        super().__init__()
        self.advice: Sequence[Advice] = ()
        self._across = across
        self._cards = row(gap=8) if across else column(gap=8)
        inner = self._cards if across else scroll_area(column(self._cards, STRETCH))
        self.setLayout(column(inner))

    def show_advice(self, advice: Sequence[Advice], can_drill: bool = True) -> None:
        self.show_note("" if advice else NO_FAULT)
        self.advice = advice[:SHOWN]
        for each in self.advice:
            self._cards.addWidget(self._card(each, can_drill), int(self._across))

    def show_note(self, text: str) -> None:
        """Shows a line in place of the advice, such as that it is on its way."""
        self.advice = ()
        empty(self._cards)
        if text:
            self._cards.addWidget(label(text, "muted", wrap=True))

    def advice_of(self, moment: Moment) -> Advice:
        return next(each for each in self.advice if moment in each.moments)

    def _card(self, advice: Advice, can_drill: bool) -> QFrame:
        moments = cycle(advice.moments)  # each click shows the next
        show = button("Show me", lambda: self.moment_wanted.emit(next(moments)))
        show.setToolTip("Shows the costliest time that it happened, then the next")
        drill = button("Drill this", partial(self.drill_wanted.emit, advice.moments[0]))
        drill.setToolTip("Play this moment again and again")
        cost = label(f"\N{MINUS SIGN}{advice.damage}" if advice.damage else "", "title")
        cost.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        lines = [label(advice.text, wrap=True), label(advice.remedy, wrap=True, colour=theme.GOOD)]
        if advice.proof:
            lines.append(label(advice.proof, "muted", wrap=True))
        steps = row(show, drill, Grow(cost), gap=6)
        card = frame(column(*lines, STRETCH, steps, gap=6, margin=10))
        drill.setVisible(can_drill)
        return card
