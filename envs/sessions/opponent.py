"""Drives an agent in the other seat. It is loaded, seeded and asked as in a match."""

from copy import deepcopy
from dataclasses import replace
from random import Random

from kumite.agents.catalog import controller_for
from kumite.agents.controller import LEAST_VIEW, Controller, Forfeit, Policy, SlowPolicy, seat_seed
from kumite.agents.controllers.shared_script import ScriptCopy
from kumite.agents.seat.driver import POLL_SECONDS, SeatDriver, SeatLimits
from kumite.engine.game import Game
from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.engine.view import View
from kumite.envs.sessions.shared_agents import SharedAgents
from kumite.envs.sessions.shared_model import ModelSeat
from kumite.errors import AgentError, UsageError
from kumite.matches.request import START_TIMEOUT
from kumite.matches.seat import player_of
from kumite.replays.record import Player

# A decision may take longer than in a match: training loads the machine, and nobody can forfeit.
_LIMITS = SeatLimits(timeout=60, start_timeout=START_TIMEOUT)


def check_opponent(agent: str, spec: GameSpec) -> None:
    if controller_for(agent, spec).is_person:
        raise UsageError("A person cannot be an environment's opponent. Play in the app.")


class Opponent:
    view: View

    def __init__(self, agent: str, shared: SharedAgents, delay: int = 0) -> None:
        self.agent, self._shared, self._limits = agent, shared, _LIMITS._replace(delay=delay)
        self._driver = SeatDriver(Controller(agent), 1, self._limits)  # until it is loaded

    @property
    def can_be_copied(self) -> bool:
        controller = self._driver.controller
        return isinstance(controller, Policy) or controller.settings is None

    @property
    def survives_fork(self) -> bool:
        return self.can_be_copied and not isinstance(self._driver.controller, SlowPolicy)

    @property
    def player(self) -> Player:
        return player_of(self._driver.controller)

    def load(self, spec: GameSpec, setup: Setup, seat: int) -> Setup:
        """Returns the setup with the agent's own characters, unless it names others."""
        self.close()
        controller = self._shared.controller(self.agent, spec, self._limits)
        self._driver = SeatDriver(controller, seat, self._limits)
        self._driver.launch(spec, seat_seed(setup.seed, seat))
        self._driver.wait_until_loaded()
        self.view = View(spec, controller.settings or LEAST_VIEW, seat)
        seats = list(setup.seats)
        characters = seats[seat].characters or controller.characters_in(spec)
        seats[seat] = replace(seats[seat], characters=characters)
        return replace(setup, seats=(seats[0], seats[1]))

    def join(self, game: Game, seed: int) -> None:
        self._driver.join(game, self.view, seed)

    def ask_early(self) -> None:
        """An agent that plays many matches can then answer for them all at once."""
        driver = self._driver
        is_shared = isinstance(driver.controller, ScriptCopy | ModelSeat)
        if is_shared and self.view.due and driver.asked_at is None:
            driver.ask(self.view.observe())

    def decide(self) -> None:
        driver = self._driver
        if driver.controller.settings is None:
            return
        try:
            if driver.asked_at is None:
                driver.ask(self.view.observe())
            else:  # the time that other matches have taken since then is not its own
                driver.restart_clock()
            while (answer := driver.poll(POLL_SECONDS)) is None:
                pass
            driver.act(answer)
        except Forfeit as error:
            raise AgentError(f"The opponent {driver.controller.name} failed: {error}") from error

    def snapshot(self) -> Controller | None:
        """Copies an agent that lives in this process. Another's memory is out of reach."""
        controller = self._driver.controller
        return deepcopy(controller) if isinstance(controller, Policy) else None

    def restore(self, snapshot: Controller | None, game: Game, setup: Setup, seat: int) -> None:
        self._driver.asked_at = None
        if seat != self.view.seat:
            self.load(game.spec, setup, seat)
            self.join(game, setup.seed)
        if snapshot and snapshot.spec_text == self._driver.controller.spec_text:
            self.close()
            self._driver.controller = deepcopy(snapshot)
            self._driver.controller.follow(self.view)
            self._driver.controller.join(game)

    def reseed(self, seed: int) -> None:
        """Reaches the generators of an agent in this process, as `snapshot` does."""
        for part in vars(self._driver.controller).values():
            if isinstance(part, Random):
                part.seed(seat_seed(seed, self.view.seat))

    def close(self) -> None:
        self._driver.controller.close()
