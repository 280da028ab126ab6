"""One seat during a match: its controller, its view, and whoever holds it."""

import math
from collections.abc import Callable
from typing import TypeAlias

from kumite.agents.controller import Controller, Forfeit, located
from kumite.agents.reports import Thought, checked
from kumite.engine.game import Game
from kumite.engine.pad import FIRST_BUTTON_BIT, without_opposites
from kumite.engine.rows import Rows
from kumite.engine.spec import Capability
from kumite.engine.view import Observation, View
from kumite.errors import UsageError
from kumite.matches.request import MatchRequest
from kumite.replays.analysis.eye import Decision
from kumite.replays.frames import Report, SeatStatus

# A person's pad as it is now. It is called once per frame, just before the game advances.
PadSource: TypeAlias = Callable[[], int]

_LONGEST_DECISION_US = 2_000_000_000  # fits the replay's 32 bits


class Seat:
    """Times are readings of the runner's stopwatch."""

    def __init__(self, index: int, controller: Controller, game: Game, seed: int) -> None:
        self.index = index
        self.controller = controller
        self.status = SeatStatus()
        self.failure: Forfeit | None = None
        self.asked_frame = 0
        self.report_fault = ""  # why the first report that had to be left out was
        self._observation: Observation = {}
        self._game = game
        self._person: PadSource | None = None
        self._asked_at: float | None = None  # None with no answer outstanding
        self._stale = False  # the outstanding answer is from before a person took the seat
        self._missed = False
        self._seconds_thought = 0.0
        self._view: View | None = None
        if controller.settings is not None:
            self._view = View(game.spec, controller.settings, index)
            self._view.start(game.state(), game, seed)
            controller.follow(self._view)
        controller.join(game)

    @property
    def can_change_hands(self) -> bool:
        return not self.controller.cpu_level or self._game.spec.can(Capability.CPU_HANDOVER)

    @property
    def thinking(self) -> bool:
        return self._asked_at is not None and self.failure is None

    def frames_ahead(self, most: int) -> int:
        return min(self._view.frames_ahead, most) if self._view else most

    def ask_if_due(self, frame: int, now: float) -> None:
        if self._view is None or not self._view.due or self._person is not None:
            return
        if self._asked_at is not None:
            self._count_miss()  # still busy with an earlier decision, so this one is lost
            return
        self._observation = self._view.observe()
        self.controller.ask(self._observation)
        self.asked_frame, self._asked_at = frame, now
        self._stale = self._missed = False

    def collect(self, wait: float, now: float, request: MatchRequest) -> Decision | None:
        """Takes the answer if it comes within `wait`. A failure is kept in `failure`."""
        assert self._view is not None and self._asked_at is not None
        if self._person is not None:  # being given back: the time away does not count
            self._asked_at = now
        remaining = (request.thinking_time or math.inf) - self._seconds_thought
        left = self._asked_at + min(request.timeout, remaining) - now
        try:
            answer = self.controller.answer(max(min(wait, left), 0))
        except Forfeit as failure:
            self.failure = failure
            return None
        if answer is None and left > 0:
            return None
        if answer is None and request.timeout <= remaining:
            self.failure = self.controller.overdue(request.timeout)
            return None
        if answer is None or answer.seconds > remaining:
            text = f"It used up the {request.thinking_time:g} s that it has for a whole match."
            self.failure = Forfeit("timeout", text)
            return None
        self._seconds_thought += answer.seconds
        self._asked_at = None
        microseconds = min(int(float(f"{answer.seconds * 1e6:.2g}")), _LONGEST_DECISION_US)
        person, decisions, _, misses = self.status
        self.status = SeatStatus(person, decisions + 1, microseconds, misses)
        if self._stale:
            return None
        try:
            action = self._view.actions.read(answer.action)
        except UsageError as error:
            self.failure = Forfeit("illegal", located(answer.origin, str(error)))
            return None
        self._view.act(action)
        report = self._report(answer.thought, self._view.actions.sizes)
        return Decision(self.asked_frame, self.index, self._observation, action, report)

    def note_if_late(self, now: float, allowed: float) -> None:
        """In real time, a frame is about to be played without the answer."""
        if self._asked_at is not None and not self._missed and now - self._asked_at >= allowed:
            self._missed = True
            self._count_miss()

    def hand_to(self, person: PadSource | None) -> None:
        held = person is not None
        self._person = person
        if held == self.status.person:
            return
        self.status = self.status._replace(person=held)
        self._stale = self._missed = True
        if self._view is not None:
            self._view.act(self._view.actions.no_op)
        if self.controller.cpu_level:
            self._game.set_cpu(self.index, 0 if held else self.controller.cpu_level)

    def pad(self) -> int:
        if self._person is None:
            return self._view.pad if self._view else 0
        every_bit = (1 << FIRST_BUTTON_BIT + len(self._game.spec.buttons)) - 1
        return without_opposites(self._person() & every_bit)

    def take(self, rows: Rows) -> None:
        if self._view is not None:
            self._view.take(rows, self._game)

    def _report(self, thought: Thought | None, sizes: tuple[int, ...]) -> Report | None:
        """A faulty report is left out, and costs no match."""
        try:
            if thought is not None:
                return Report(self.asked_frame, self.index, *checked(thought, sizes))
        except UsageError as error:
            self.report_fault = self.report_fault or str(error)
        return None

    def _count_miss(self) -> None:
        self.status = self.status._replace(misses=self.status.misses + 1)
