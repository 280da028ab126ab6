"""The first step of a match: its agents and its game are looked up, once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from kumite.agents.catalog import ResolvedAgent, resolve_agent
from kumite.agents.controller import Controller
from kumite.agents.seat.delay import refuse_for_the_cpu
from kumite.engine.game import Game
from kumite.engine.registry import GameEntry, find_game, open_game, reopen_game
from kumite.engine.remote.launchers.choices import DOCKER, IN_PROCESS, PROCESS
from kumite.engine.remote.launchers.opening import open_on
from kumite.engine.setup import SeatSetup, Setup, check_setup
from kumite.engine.spec import GameSpec, Mode
from kumite.errors import EngineError, UsageError, unknown
from kumite.matches.request import MatchRequest
from kumite.matches.specials import has_one_button_specials


@dataclass(frozen=True, kw_only=True)
class ResolvedRequest(MatchRequest):
    """A request with what it names. A copy with another seed serves for the next match."""

    entry: GameEntry
    agents: Sequence[ResolvedAgent]

    def check(self) -> None:
        """Raises for whatever can be found wrong before the game has started."""
        controllers = self.controllers(self.entry.spec)
        # Any other engine has CPU levels and characters of its own.
        if self.engine in (IN_PROCESS, PROCESS, DOCKER):
            self.setup(self.entry.spec, controllers)

    def reversed(self) -> Self:
        """Returns the same match with the seats swapped. Each agent keeps what was asked for it."""
        return replace(
            self,
            players=self.players[::-1],
            agents=self.agents[::-1],
            characters=self.characters[::-1],
            outfits=self.outfits[::-1],
            people=self.people[::-1],
            delay=self.delays[::-1],
        )

    def open_game(
        self, on_stage: Callable[[str], None], check: Callable[[], None] = lambda: None
    ) -> Game:
        """Opens the game on the request's engine. `check` may raise to give up."""
        if self.engine != IN_PROCESS:
            agents = sum(not agent.spec.is_cpu for agent in self.agents)
            return open_on(self.engine, self.game, agents, on_stage, check)
        if self.entry.problem:
            raise EngineError(self.entry.problem)
        return self.entry.open()

    def controllers(self, spec: GameSpec) -> list[Controller]:
        refuse_for_the_cpu(self.delay, [agent.spec.is_cpu for agent in self.agents])
        controllers = [agent.controller(spec) for agent in self.agents]
        for controller, name in zip(controllers, self.people, strict=True):
            if controller.is_person and name:
                controller.name = name
        if self.one_button_specials and not has_one_button_specials(spec):
            raise UsageError(f"{spec.title} has no one-button specials. Switch them off.")
        if self.branch:
            self.branch.check_controllers(controllers)
        return controllers

    def setup(self, spec: GameSpec, controllers: Sequence[Controller]) -> Setup:
        if self.branch:
            return self.branch.replay.header.setup
        if self.mode not in spec.modes:
            raise unknown(f"{spec.title} mode", self.mode, spec.modes)
        first, second = (
            SeatSetup(each.cpu_level, tuple(characters) or each.characters_in(spec), outfit)
            for each, characters, outfit in zip(
                controllers, self.characters, self.outfits, strict=True
            )
        )
        setup = Setup(
            self.seed,
            (first, second),
            Mode(self.mode),
            self.continues,
            self.swapped,
            self.options,
            attended=any(agent.spec.is_person for agent in self.agents),
        )
        check_setup(spec, setup)
        return setup


def resolve(request: MatchRequest, game: Game | None = None) -> ResolvedRequest:
    """A game that is open already is not looked up."""
    if isinstance(request, ResolvedRequest):
        return request
    if point := request.branch:  # it goes on with the ROM and emulator that it began on
        stored = point.replay.header.spec
        entry = GameEntry(stored, partial(reopen_game, stored))
        agents = [point.resolve_agent(seat, text) for seat, text in enumerate(request.players)]
    else:
        opener = partial(open_game, request.game)
        entry = GameEntry(game.spec, opener) if game else find_game(request.game)
        if request.rules:
            entry = _with_rules(entry, request)
        agents = [resolve_agent(text) for text in request.players]
    return ResolvedRequest(**vars(request), entry=entry, agents=agents)


def _with_rules(entry: GameEntry, request: MatchRequest) -> GameEntry:
    if entry.with_rules is None:
        raise UsageError(f"The rounds and time of {entry.spec.title} cannot be changed.")
    if request.engine != IN_PROCESS:
        raise UsageError(
            "Other rounds or time need the game to run in the app. Choose that engine."
        )
    return entry.with_rules(request.rules)
