"""The one way to play a controller in a seat: load it, ask it, wait for it and check its answer."""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

from kumite.agents.controller import Answer, Controller, Forfeit, Printed, located
from kumite.engine.game import Game
from kumite.engine.spec import GameSpec
from kumite.engine.view import Action, Observation, View
from kumite.errors import UsageError
from kumite.system.stopwatch import Stopwatch

POLL_SECONDS = 0.01  # the longest wait between two calls of `check`


class SeatLimits(NamedTuple):
    timeout: float = math.inf  # seconds for one decision
    start_timeout: float = math.inf  # seconds to load
    thinking_time: float | None = None  # seconds for all of its decisions together
    delay: int = 0  # it sees the game at least this many frames late


def echo(line: Printed) -> None:
    print(line.text, file=getattr(sys, line.stream))


class SeatDriver:
    """Call `launch`, `wait_until_loaded` and `join`, and then `decide` and `act` in turns.

    A caller that has other things to wait for uses `ask` and `poll` in place of `decide`. An agent
    that fails raises `AgentError` while it loads, and `Forfeit` after that.
    """

    def __init__(
        self,
        controller: Controller,
        seat: int,
        limits: SeatLimits,
        on_print: Callable[[Printed], object] = echo,
        check: Callable[[], None] = lambda: None,
        watch: Stopwatch | None = None,
    ) -> None:
        """`check` is called during long waits, and may raise to end them."""
        self.controller, self.index = controller, seat
        self.view: View | None = None
        self.asked_at: float | None = None  # None while no answer is outstanding
        self.was_late_to_load = False
        self._limits, self._on_print, self._check = limits, on_print, check
        self._clock = (watch or Stopwatch()).read
        self._thinking_left = limits.thinking_time or math.inf

    def launch(self, spec: GameSpec, seed: int) -> None:
        """Begins to load the agent. `seed` is the seat's own."""
        self.controller.timeout = self._limits.timeout
        self.controller.launch(spec, self.index, seed)

    def wait_until_loaded(self, since: float | None = None) -> None:
        """Its time to load counts from the stopwatch's reading `since`, or from now."""
        controller, limits = self.controller, self._limits
        deadline = (self._clock() if since is None else since) + limits.start_timeout
        try:
            while not controller.wait_ready(POLL_SECONDS):
                self.relay_prints()
                self._check()
                if self._clock() > deadline:
                    self.was_late_to_load = True
                    controller.stop_waiting(limits.start_timeout)
        finally:
            self.relay_prints()
        controller.finish_loading()
        if controller.settings and controller.settings.delay < limits.delay:
            controller.settings = controller.settings.changed({"delay": limits.delay})

    def join(self, game: Game, view: View | None, seed: int) -> None:
        """Starts the agent's view at the game's present state."""
        self.view = view
        if view is not None:
            view.start(game.state(), game, seed)
            self.controller.follow(view)
        self.controller.join(game)

    def ask(self, observation: Observation) -> None:
        self.asked_at = self._clock()
        self.controller.ask(observation)

    def restart_clock(self) -> None:
        """The time for the outstanding answer counts from now."""
        self.asked_at = self._clock()

    def poll(self, seconds: float) -> Answer | None:
        """Returns the answer to the last `ask`, if it comes within `seconds`."""
        assert self.asked_at is not None
        timeout = self._limits.timeout
        left = self.asked_at + min(timeout, self._thinking_left) - self._clock()
        try:
            answer = self.controller.answer(max(min(seconds, left), 0))
        finally:
            self.relay_prints()
        if answer is None and left > 0:
            return None
        if answer is None and timeout <= self._thinking_left:
            raise self.controller.overdue(timeout)
        if answer is None or answer.seconds > self._thinking_left:
            text = f"It used up the {self._limits.thinking_time:g} s that it has for a whole match."
            raise Forfeit("timeout", text)
        self._thinking_left -= answer.seconds
        self.asked_at = None
        return answer

    def decide(self, observation: Observation) -> Answer:
        self.ask(observation)
        while (answer := self.poll(POLL_SECONDS)) is None:
            self._check()
        return answer

    def act(self, answer: Answer) -> Action:
        """Checks the answer's action, and has the view hold it."""
        assert self.view is not None
        try:
            action = self.view.actions.read(answer.action)
        except UsageError as error:
            raise Forfeit("illegal", located(answer.origin, str(error))) from error
        self.view.act(action)
        return action

    def relay_prints(self) -> None:
        for line in self.controller.printed():
            self._on_print(line)

    def close(self) -> None:
        self.controller.close()
        self.relay_prints()
