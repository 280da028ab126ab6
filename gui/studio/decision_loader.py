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


class LoadedDecision(NamedTuple):
    replay: Replay
    seat: int
    decision: Decision | None
    earlier: Decision | None = None
    remark: str = ""


class DecisionLoader(QObject):
    """Loads what a seat saw and did at a frame. It answers only the newest request."""

    loaded = Signal(object)

    def __init__(self, replay: Replay, has_game: bool) -> None:
        super().__init__()
        self._replay, self._has_game = replay, has_game
        self._changed = threading.Condition()
        self._wanted: tuple[int, int] | None = None
        self._stopped = False
        self._eyes: dict[int, Eye] = {}
        self._newest: tuple[tuple[int, int], LoadedDecision] | None = None

    def request(self, seat: int, frame: int) -> None:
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
                    self.loaded.emit(self._load(*wanted))
                except KumiteError as error:
                    self.loaded.emit(
                        LoadedDecision(self._replay, wanted[0], None, remark=str(error))
                    )

    def _next(self) -> tuple[int, int] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._wanted)
            wanted, self._wanted = self._wanted, None
            return None if self._stopped else wanted

    def _load(self, seat: int, frame: int) -> LoadedDecision:
        if self._replay.seats(frame)[seat].person:
            return LoadedDecision(self._replay, seat, None, remark=_UNASKED)
        if seat not in self._eyes:
            self._eyes[seat] = self._open(seat)
        eye = self._eyes[seat]
        if (number := eye.number_at(frame)) is None:
            return LoadedDecision(self._replay, seat, None)
        known, loaded = self._newest or (None, LoadedDecision(self._replay, seat, None))
        if known != (seat, number):
            follows = known == (seat, number - 1)
            earlier = loaded.decision if follows else eye.decision(max(number - 1, 0))
            remark = "" if eye.is_exact else _NO_GAME
            loaded = LoadedDecision(self._replay, seat, eye.decision(number), earlier, remark)
            self._newest = (seat, number), loaded
        return loaded

    def _open(self, seat: int) -> Eye:
        header = self._replay.header
        settings = settings_of(header, seat)
        if self._has_game and settings and needs_game(settings):
            with suppress(KumiteError):
                game = self._cleanup.enter_context(reopen_game(header.spec))
                return Eye(self._replay, seat, game)
        return Eye(self._replay, seat)
