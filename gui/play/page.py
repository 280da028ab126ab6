"""The Play page: the lobby, or the fight that it started."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCursor

from kumite.engine.spec import Mode
from kumite.gui.context import Context, Page
from kumite.gui.devices.controls import GamepadEvent
from kumite.gui.play.fight import FightView
from kumite.gui.play.lineup import with_profile
from kumite.gui.play.live_match import LiveMatch
from kumite.gui.play.lobby import Lobby
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.layouts import Stack, column
from kumite.gui.widgets.task import Task
from kumite.matches.drill import Drill
from kumite.matches.request import MatchRequest
from kumite.replays.record import Ending, MatchRecord
from kumite.system.words import counted

_WARM_UP_DELAY_MS = 300  # the window is drawn and SDL is loaded first
_BREAK_MS = 1500  # between the matches of a queue


class PlayPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.lobby = Lobby(context)
        self.fight = FightView(context)
        self.queue_failed = False
        self._is_from_lobby = False
        self._queue: list[MatchRequest] = []
        self._on_result: Callable[[MatchRecord], object] | None = None
        self._stack = Stack(self.lobby, self.fight)
        self.setLayout(column(self._stack))
        self.setFocusProxy(self.lobby)
        self.lobby.started.connect(self._start_from_lobby)
        self.lobby.game_chosen.connect(self._warm_up)
        self.fight.left.connect(self._return_to_lobby)
        self.fight.ended.connect(self._continue_queue)
        self._warm_up_timer = QTimer(self, singleShot=True, interval=_WARM_UP_DELAY_MS)
        self._warm_up_timer.timeout.connect(self._warm_up)
        self._warm_up_timer.start()
        self._break = QTimer(self, singleShot=True, interval=_BREAK_MS)
        self._break.timeout.connect(self._start_next)

    def start(self, request: MatchRequest | Drill, keeps_seed: bool = True) -> None:
        self._break.stop()
        if isinstance(request, Drill):
            self._seat_fighters(self.fight.match)
        self._is_from_lobby = self.fight.is_for_the_ladder = False
        self._stack.switch_to(self.fight)
        self.fight.start(request, keeps_seed)

    def offer(self, request: MatchRequest) -> None:
        """Starts the match, unless a person has a character to choose in the lobby first."""
        if self.lobby.lineup.leaves_a_choice(request):
            self.fight.leave()
            self.lobby.seat_match(request)
        else:
            self.start(self._with_profile(request))

    def set_up(self, game_id: str) -> None:
        """Shows the lobby with the user in P1. A match in progress is stored as far as it went."""
        self.fight.leave()
        self.lobby.seat_player(game_id)

    def play_in_turn(
        self, requests: Sequence[MatchRequest], on_result: Callable[[MatchRecord], object] | None
    ) -> None:
        """Leaving a match, or one that cannot start, ends the queue."""
        self._queue, self._on_result = list(requests), on_result
        self._start_next()

    def take_gamepad(self, event: GamepadEvent) -> bool:
        if self._stack.currentWidget() is self.fight:
            self.fight.take_gamepad(event)
        elif event.kind == "pressed" and event.name == "start":
            self.lobby.start()
        else:
            return False
        return True

    def take_file(self, path: Path) -> None:
        """A script goes to the seat on whose half of the page it was dropped."""
        seat = int(self.mapFromGlobal(QCursor.pos()).x() > self.width() / 2)
        self.fight.leave()
        self.lobby.seat_script(seat, path)

    def work_in_progress(self) -> str:
        """A single match that is only watched does not count: it is stored as far as it went."""
        if held := self.fight.unsaved:
            count = counted(len(held), "finished match")
            return f"{count} could not be saved yet, and would be lost. {held[0].unsaved}"
        if len(self._queue) > 1:
            return f"{len(self._queue)} matches are still to be played."
        match = self.fight.playing
        fights = match and match.people and match.is_stored and match.request.mode != Mode.PRACTICE
        return "You are in the middle of a match." if fights else ""

    def pause(self) -> None:
        if self.fight.playing and not self.fight.menu.isVisibleTo(self.fight):
            self.fight.toggle_menu()  # which pauses, and a paused match is written at once

    def shut_down(self) -> None:
        self._warm_up_timer.stop()
        self._break.stop()
        self.fight.shut_down()

    def _start_from_lobby(self, request: MatchRequest) -> None:
        if self._stack.currentWidget() is self.lobby:  # the clicks after the first do nothing
            self.start(request, keeps_seed=self.lobby.lineup.seed is not None)
            self._is_from_lobby = True
            self.fight.is_for_the_ladder = self.lobby.lineup.climbs_rivals

    def _start_next(self) -> None:
        if self._queue:
            self._queue[0] = self._with_profile(self._queue[0])
            self.start(self._queue[0])

    def _with_profile(self, request: MatchRequest) -> MatchRequest:
        entry = self.lobby.lineup.entries.get(request.game)
        return with_profile(request, self.context.settings, entry.spec if entry else None)

    def _return_to_lobby(self, match: LiveMatch | None) -> None:
        self._break.stop()
        self._seat_fighters(match)
        self._stack.switch_to(self.lobby)

    def _seat_fighters(self, match: LiveMatch | None) -> None:
        """The lobby takes on the fighters of a match that was started from elsewhere."""
        if match and not self._is_from_lobby and match.request.branch is None:
            self.lobby.seat_match(match.request, match.header)

    def _continue_queue(self, match: LiveMatch) -> None:
        if not self._queue or match.request is not self._queue[0]:
            return
        del self._queue[0]
        record = None if match.is_lost else match.record
        if record and self._on_result:
            self._on_result(record)
        if record is None or record.result is None or record.result.ending is Ending.ABORTED:
            self.queue_failed = record is None and not match.transport.aborted
            self._queue.clear()
        else:
            self._break.start()

    def _warm_up(self) -> None:
        spec = self.lobby.lineup.spec
        Task(partial(warm_up, spec)).start(ended=self.context.warmed_up)
