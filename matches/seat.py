"""One seat during a match. It adds people, real time and the replay's figures to the driver."""

from collections.abc import Callable
from typing import TypeAlias

from kumite.agents.controller import Answer, Controller, Forfeit, Printed
from kumite.agents.reports import checked
from kumite.agents.seat.driver import SeatDriver, SeatLimits
from kumite.engine.game import Game
from kumite.engine.pad import FIRST_BUTTON_BIT, SWITCHES, without_opposites
from kumite.engine.rows import Rows
from kumite.engine.spec import Capability
from kumite.engine.view import Observation, View
from kumite.errors import UsageError
from kumite.matches.specials import OneButtonSpecials
from kumite.replays.analysis.eye import Decision
from kumite.replays.frames import ConsoleLine, Report, SeatStatus
from kumite.replays.record import Player
from kumite.system.stopwatch import Stopwatch

# A person's pad as it is now. It is called once per frame, just before the game advances.
PadSource: TypeAlias = Callable[[], int]

_LONGEST_DECISION_US = 2_000_000_000  # fits the replay's 32 bits


def player_of(controller: Controller, character: str = "") -> Player:
    """Returns a controller as it is stored with a match."""
    view = controller.settings.to_json() if controller.settings else {}
    return Player(
        controller.name, controller.kind, controller.spec_text, controller.version, view, character
    )


class Seat(SeatDriver):
    def __init__(
        self,
        controller: Controller,
        seat: int,
        limits: SeatLimits,
        on_line: Callable[[ConsoleLine], None],
        check: Callable[[], None],
        watch: Stopwatch,
    ) -> None:
        super().__init__(controller, seat, limits, self._log_print, check, watch)
        self.status = SeatStatus()
        self.failure: Forfeit | None = None
        self.specials: OneButtonSpecials | None = None
        self._on_line = on_line
        self._asked_frame = 0
        self._observation: Observation = {}
        self._person: PadSource | None = None
        self._stale = False  # the outstanding answer is from before a person took the seat
        self._missed = self._had_faulty_report = False

    def start(self, game: Game, seed: int) -> None:
        self._game, settings = game, self.controller.settings
        self.join(game, View(game.spec, settings, self.index) if settings else None, seed)

    def rejoin(self) -> None:
        """The game has been moved to another moment, which the agent now sees afresh."""
        self._stale = self._missed = True
        if self.view is not None:
            self.view.start(self._game.state(), self._game)
        if self._game.spec.can(Capability.CPU_HANDOVER):
            self._game.set_cpu(self.index, 0 if self.status.person else self.controller.cpu_level)

    @property
    def can_change_hands(self) -> bool:
        return not self.controller.cpu_level or self._game.spec.can(Capability.CPU_HANDOVER)

    @property
    def thinking(self) -> bool:
        return self.asked_at is not None and self.failure is None

    def frames_ahead(self, most: int) -> int:
        return min(self.view.frames_ahead, most) if self.view else most

    def ask_if_due(self, frame: int) -> None:
        if self.view is None or not self.view.due or self._person is not None:
            return
        if self.asked_at is not None:
            self._count_miss()  # still busy with an earlier decision, so this one is lost
            return
        self._observation, self._asked_frame = self.view.observe(), frame
        self._stale = self._missed = False
        self.ask(self._observation)

    def collect(self, seconds: float) -> Decision | None:
        """Plays the answer if it comes within `seconds`. A forfeit is kept in `failure`."""
        if self._person is not None:  # it is being given back, and the time away does not count
            self.asked_at = self._clock()
        try:
            if (answer := self.poll(seconds)) is None:
                return None
            microseconds = min(int(float(f"{answer.seconds * 1e6:.2g}")), _LONGEST_DECISION_US)
            person, decisions, _, misses = self.status
            self.status = SeatStatus(person, decisions + 1, microseconds, misses)
            if self._stale:
                return None
            action = self.act(answer)
        except Forfeit as failure:
            self.failure = failure
            return None
        report = self._report(answer)
        return Decision(self._asked_frame, self.index, self._observation, action, report)

    def note_if_late(self, allowed: float) -> None:
        """In real time, a frame is about to be played without the answer."""
        is_late = self.asked_at is not None and self._clock() - self.asked_at >= allowed
        if is_late and not self._missed:
            self._missed = True
            self._count_miss()

    def hand_to(self, person: PadSource | None) -> None:
        held = person is not None
        self._person = person
        if held == self.status.person:
            return
        self.status = self.status._replace(person=held)
        self._stale = self._missed = True
        if self.view is not None:
            self.view.act(self.view.actions.no_op)
        if self.controller.cpu_level:
            self._game.set_cpu(self.index, 0 if held else self.controller.cpu_level)

    def pad(self) -> int:
        if self._person is None:
            return self.view.pad if self.view else 0
        spec = self._game.spec
        every_bit = (1 << FIRST_BUTTON_BIT + len(spec.buttons)) - 1
        every_bit |= sum(SWITCHES[name] for name in spec.switches)
        held = without_opposites(self._person())
        if self.specials:
            held = self.specials.translate(held, self._game.state())
        return held & every_bit

    def take(self, rows: Rows) -> None:
        if self.view is not None:
            self.view.take(rows, self._game)

    def log_error(self, text: str) -> None:
        for line in text.splitlines():
            self._on_line(ConsoleLine(self._asked_frame, self.index, "error", line))

    def _log_print(self, line: Printed) -> None:
        self._on_line(ConsoleLine(self._asked_frame, self.index, line.stream, line.text))

    def _report(self, answer: Answer) -> Report | None:
        """A faulty report is left out, and costs no match. Only the first one is complained of."""
        if answer.thought is None or self.view is None:
            return None
        try:
            parts = checked(answer.thought, self.view.actions.sizes)
        except UsageError as error:
            if not self._had_faulty_report:
                self.log_error(str(error))
            self._had_faulty_report = True
            return None
        return Report(self._asked_frame, self.index, *parts)

    def _count_miss(self) -> None:
        self.status = self.status._replace(misses=self.status.misses + 1)
