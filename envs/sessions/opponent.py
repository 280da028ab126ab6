"""Any agent in the other seat. It is loaded, seeded and asked as in a match."""

import sys
from copy import deepcopy
from dataclasses import replace

from kumite.agents.catalog import controller_for
from kumite.agents.controller import LEAST_VIEW, Controller, Forfeit, Policy, located, seat_seed
from kumite.engine.game import Game
from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.engine.view import View
from kumite.errors import AgentError, UsageError
from kumite.matches.request import START_TIMEOUT
from kumite.replays.record import Player

# Longer than in a match, since training loads the machine and there is no forfeit to fall back on.
_DECISION_SECONDS = 60.0


class Opponent:
    view: View

    def __init__(self, agent: str, spec: GameSpec) -> None:
        self._controller = controller_for(agent, spec)
        if self._controller.is_person:
            raise UsageError("A person cannot be an environment's opponent. Play in the app.")

    @property
    def player(self) -> Player:
        one = self._controller
        view = one.settings.to_json() if one.settings else {}
        return Player(one.name, one.kind, one.source, one.version, view)

    def load(self, spec: GameSpec, setup: Setup, seat: int) -> Setup:
        """Returns the setup with the agent's own characters, unless it names others."""
        self.close()
        self._controller = controller = controller_for(self._controller.source, spec)
        controller.timeout = _DECISION_SECONDS
        controller.launch(spec, seat, seat_seed(setup.seed, seat))
        while not controller.wait_ready(START_TIMEOUT):
            controller.stop_waiting(START_TIMEOUT)
        self.view = View(spec, controller.settings or LEAST_VIEW, seat)
        seats = list(setup.seats)
        characters = seats[seat].characters or controller.characters_in(spec)
        seats[seat] = replace(seats[seat], characters=characters)
        return replace(setup, seats=(seats[0], seats[1]))

    def join(self, game: Game, seed: int) -> None:
        self.view.start(game.state(), game, seed)
        self._controller.follow(self.view)
        self._controller.join(game)

    def decide(self) -> None:
        controller = self._controller
        if controller.settings is None:
            return
        controller.ask(self.view.observe())
        origin = ""
        try:
            answer = controller.answer(_DECISION_SECONDS)
            if answer is None or answer.seconds > _DECISION_SECONDS:
                raise controller.overdue(_DECISION_SECONDS)
            origin = answer.origin
            self.view.act(answer.action)
        except (Forfeit, UsageError) as error:
            cause = located(origin, str(error))
            raise AgentError(f"The opponent {controller.name} failed: {cause}") from error
        finally:
            for stream, text in controller.printed():
                print(text, file=getattr(sys, stream))

    def mind(self) -> Controller | None:
        """A copy of an agent that lives in this process. Another's memory is out of reach."""
        return deepcopy(self._controller) if isinstance(self._controller, Policy) else None

    def go_back(self, mind: Controller | None, game: Game, setup: Setup, seat: int) -> None:
        if seat != self.view.seat:
            self.load(game.spec, setup, seat)
            self.join(game, setup.seed)
        if mind and mind.source == self._controller.source:
            self.close()
            self._controller = deepcopy(mind)
            self._controller.join(game)

    def close(self) -> None:
        self._controller.close()
