"""The coach beside a replay: the advice for either seat."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from kumite.gui.studio.advice_panel import AdvicePanel
from kumite.gui.widgets.basics import drop_down, offer, select
from kumite.gui.widgets.layouts import column
from kumite.gui.widgets.task import LatestTask
from kumite.matches.coaching import coach, drill_of
from kumite.replays.analysis.advice import Moment
from kumite.replays.replay import Replay


class ReplayCoachPanel(QWidget):
    """It sets to work when it is first shown, since checking a remedy may start an emulator."""

    drill_wanted = Signal(object)  # a `Drill`

    def __init__(self) -> None:
        super().__init__()
        self._replay: Replay | None = None
        self._can_drill = self._stale = False
        self._work = LatestTask()
        self.seat = drop_down("Whom to coach", shrinks=True)
        self.seat.activated.connect(self._advise)
        self.cards = AdvicePanel()
        self.cards.drill_wanted.connect(self._drill)
        self.setLayout(column(self.seat, self.cards, gap=8))

    def begin(self, replay: Replay | None, can_drill: bool = False) -> None:
        """Starts with the person's seat, or else the loser's."""
        self._work.cancel()
        self._replay, self._can_drill, self._stale = replay, can_drill, True
        self.cards.show_note("")
        if replay is None:
            return
        record = replay.record
        offer(self.seat, {seat: f"P{seat + 1} {name}" for seat, name in enumerate(record.names)})
        people = [seat for seat, player in enumerate(record.players) if player.kind == "human"]
        loser = int(record.result is not None and record.result.winner == 0)
        select(self.seat, people[0] if len(people) == 1 else loser)
        if self.isVisible():
            self._advise()

    def choose_seat(self, seat: int) -> None:
        if seat != self.seat.currentData():
            select(self.seat, seat)
            self._advise()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._advise()

    def _advise(self) -> None:
        if (replay := self._replay) is None:
            return
        seat, self._stale = self.seat.currentData(), False
        can_drill = self._can_drill and replay.shows_pads(seat)
        self.cards.show_note("Studying the match…")
        self._work.run(
            lambda task: coach(replay, seat, task.report),
            lambda advice: self.cards.show_advice(advice, can_drill),
            self.cards.show_note,
        )

    def _drill(self, moment: Moment) -> None:
        if self._replay is not None:
            self.drill_wanted.emit(drill_of(self._replay, self.cards.advice_of(moment)))
