"""The dialog that chooses who plays on from a frame, and the countdown before they do."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QLabel, QWidget

from kumite.agents.catalog import offers
from kumite.agents.kinds import FILE_PATTERNS
from kumite.agents.library.library import LibraryEntry
from kumite.agents.spec import HUMAN, AgentSpec
from kumite.engine.spec import Capability
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.widgets.basics import button, drop_down, label, select
from kumite.gui.widgets.dialog import Dialog
from kumite.gui.widgets.files import ask_for_file
from kumite.gui.widgets.layouts import STRETCH, column, row
from kumite.matches.branch import RECORDED, BranchPoint
from kumite.matches.request import MatchRequest

_BROWSE = ""
_COUNT, _TICK_MS = 3, 600


class TakeoverDialog(Dialog):
    def __init__(
        self, context: Context, point: BranchPoint, library: Sequence[LibraryEntry], parent: QWidget
    ) -> None:
        super().__init__(parent, "Take over from here", min_width=440)
        self._context, self._point, self._library = context, point, library
        self.seats = [
            drop_down(f"P{seat + 1}", dict(self._options(seat)), shrinks=True) for seat in (0, 1)
        ]
        lines = []
        for seat, choices in enumerate(self.seats):
            choices.setEnabled(choices.count() > 1)
            choices.activated.connect(partial(self._browse_if_asked, seat))
            name = label(f"P{seat + 1}", "heading", colour=theme.SEATS[seat])
            name.setFixedWidth(28)
            lines.append(row(name, choices))
        result = point.replay.record.result
        loser = int(result is not None and result.winner == 0)
        select(self.seats[1 - loser if point.fixed_cpu(loser) else loser], HUMAN)
        self.start_button = button("Start", self.accept, "primary", default=True)
        about = "A new, unrated match goes on from this frame. The original stays as it is."
        heading = label(f"Take over from frame {point.frame - 1}", "heading")
        note = label(about, "muted", wrap=True)
        buttons = row(STRETCH, button("Cancel", self.reject), self.start_button)
        self.setLayout(column(heading, note, *lines, buttons, margin=20))
        self.accepted.connect(self._start)

    def _options(self, seat: int) -> Iterator[tuple[str, str]]:
        replay = self._point.replay
        spec, player = replay.header.spec, replay.header.players[seat]
        if self._point.fixed_cpu(seat):
            yield RECORDED, f"{player.name}: this game's CPU keeps its seat"
            return
        yield RECORDED, f"{player.name}, pressing the same as before"
        yield HUMAN, "You"
        # A stranger's file must not get to name a program to run.
        if player.source not in ("", HUMAN) and not replay.record.imported:
            yield player.source, f"{player.name}, playing live"
        for agent, *_ in offers(spec, seat, self._library):
            can_sit = spec.can(Capability.CPU_HANDOVER) or not AgentSpec.parse(agent).is_cpu
            if can_sit and agent != HUMAN and (agent != player.source or replay.record.imported):
                yield agent, agent
        for path in self._context.settings.scripts:
            if path != player.source:
                yield path, Path(path).name
        yield _BROWSE, "An agent's file…"

    def _browse_if_asked(self, seat: int, place: int) -> None:
        choices = self.seats[seat]
        if choices.itemData(place) != _BROWSE:
            return

        def take(path: Path) -> None:
            choices.insertItem(place, path.name, str(path))
            select(choices, str(path))

        select(choices, RECORDED)
        ask_for_file(self, "An agent", f"Agents ({FILE_PATTERNS})", take)

    def _start(self) -> None:
        first, second = (choices.currentData() for choices in self.seats)
        self._context.match_wanted.emit(MatchRequest.branching(self._point, (first, second)))


class Countdown(QLabel):
    """Gives a person's hands time to get to the keys."""

    finished = Signal()

    def __init__(self, over: QWidget) -> None:
        super().__init__(over, alignment=Qt.AlignmentFlag.AlignCenter)
        self.setFixedSize(84, 84)
        self.setStyleSheet(
            f"background: {theme.SURFACE}; border-radius: 42px; font-size: 40px; font-weight: 600"
        )
        self._over, self._left = over, 0
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)
        self.hide()

    def start(self) -> None:
        self._left = _COUNT + 1
        self._timer.start()
        self._tick()
        self.show()

    def stop(self) -> None:
        self._timer.stop()
        self.hide()

    def _tick(self) -> None:
        self._left -= 1
        self.setNum(self._left)
        self.move((self._over.width() - self.width()) // 2, self._over.height() // 5)  # above heads
        if not self._left:
            self.stop()
            self.finished.emit()
