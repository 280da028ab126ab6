"""Rebuilds a replay's observations on a thread of its own, since that may run an emulator."""

import threading
from contextlib import ExitStack, suppress
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from kumite.engine.registry import reopen_game
from kumite.errors import KumiteError
from kumite.gui.widgets.task import Task
from kumite.replays.analysis.eye import Decision, Eye, needs_game, settings_of
from kumite.replays.replay import Replay

_NO_GAME = "Its picture and sound are left out: this match cannot be run again here."
_UNASKED = "A person holds the seat, so the agent is not asked."


class Sight(NamedTuple):
    replay: Replay
    seat: int
    decision: Decision | None
    earlier: Decision | None = None
    remark: str = ""


class Lookout(QObject):
    """Answers only the newest request."""

    saw = Signal(object)

    def __init__(self, replay: Replay, has_game: bool) -> None:
        super().__init__()
        self._replay, self._has_game = replay, has_game
        self._changed = threading.Condition()
        self._wanted: tuple[int, int] | None = None
        self._stopped = False
        self._eyes: dict[int, Eye] = {}
        self._newest: tuple[tuple[int, int], Sight] | None = None

    def look(self, seat: int, frame: int) -> None:
        with self._changed:
            self._wanted = seat, frame
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def run(self, task: Task) -> None:
        with ExitStack() as self._cleanup:
            while wanted := self._next():
                try:
                    self.saw.emit(self._sight(*wanted))
                except KumiteError as error:
                    self.saw.emit(Sight(self._replay, wanted[0], None, remark=str(error)))

    def _next(self) -> tuple[int, int] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._wanted)
            wanted, self._wanted = self._wanted, None
            return None if self._stopped else wanted

    def _sight(self, seat: int, frame: int) -> Sight:
        if self._replay.seats(frame)[seat].person:
            return Sight(self._replay, seat, None, remark=_UNASKED)
        if seat not in self._eyes:
            self._eyes[seat] = self._open(seat)
        eye = self._eyes[seat]
        if (number := eye.number_at(frame)) is None:
            return Sight(self._replay, seat, None)
        known, sight = self._newest or (None, Sight(self._replay, seat, None))
        if known != (seat, number):
            follows = known == (seat, number - 1)
            earlier = sight.decision if follows else eye.decision(max(number - 1, 0))
            remark = "" if eye.is_exact else _NO_GAME
            sight = Sight(self._replay, seat, eye.decision(number), earlier, remark)
            self._newest = (seat, number), sight
        return sight

    def _open(self, seat: int) -> Eye:
        header = self._replay.header
        settings = settings_of(header, seat)
        if self._has_game and settings and needs_game(settings):
            with suppress(KumiteError):
                game = self._cleanup.enter_context(reopen_game(header.spec))
                return Eye(self._replay, seat, game)
        return Eye(self._replay, seat)
