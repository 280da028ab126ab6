"""Keeps opponents loaded from one episode to the next, for one environment or a worker's many."""

from contextlib import ExitStack
from typing import Any, NamedTuple

from kumite.agents.catalog import controller_for
from kumite.agents.controller import Controller
from kumite.agents.controllers.base import UserAgent
from kumite.agents.controllers.script import ScriptAgent
from kumite.agents.controllers.shared_script import ScriptCopy, SharedScript
from kumite.agents.seat.batched import load_batched
from kumite.agents.seat.driver import SeatLimits
from kumite.engine.spec import GameSpec
from kumite.envs.sessions.shared_model import ModelSeat, SharedModel
from kumite.matches.seat import player_of

_MOST_IDLE = 8  # agents that stay loaded while no match plays them


class _Loaded(NamedTuple):
    origin: tuple[Any, ...]  # all that it was made from
    agent: SharedScript | SharedModel


class SharedAgents:
    def __init__(self, shares_models: bool = False) -> None:
        self._shares_models = shares_models
        self._loaded: list[_Loaded] = []  # the newest last
        self._unbatched: list[tuple[Any, ...]] = []  # the origins of models that have no batch

    def controller(self, agent: str, spec: GameSpec, limits: SeatLimits) -> Controller:
        """Returns a controller for one episode. It is yet to be launched."""
        controller = controller_for(agent, spec)
        if type(controller) is ScriptAgent:
            return ScriptCopy(self._script(controller, spec, limits))
        if self._shares_models and controller.can_batch and isinstance(controller, UserAgent):
            model = self._model(controller, spec, limits)
            return ModelSeat(model) if model else controller_for(agent, spec)
        return controller

    def close(self) -> None:
        loaded, self._loaded = self._loaded, []
        with ExitStack() as stack:
            for each in loaded:
                stack.callback(each.agent.close)

    def _script(self, controller: ScriptAgent, spec: GameSpec, limits: SeatLimits) -> SharedScript:
        origin = controller.source, spec.id
        script = self._find(origin)
        if not (isinstance(script, SharedScript) and script.has_room(limits.timeout)):
            self._add(origin, script := SharedScript(controller.source))
        return script

    def _model(
        self, controller: UserAgent, spec: GameSpec, limits: SeatLimits
    ) -> SharedModel | None:
        file = controller.source.file.stat()  # a newer checkpoint may have the same name
        origin = controller.source, spec.id, limits.delay, file.st_mtime_ns, file.st_size
        if isinstance(model := self._find(origin), SharedModel):
            return model
        agent = None if origin in self._unbatched else load_batched(controller, spec, limits.delay)
        if agent is None or agent.policy is None:
            if origin not in self._unbatched:
                self._unbatched.append(origin)
            return None
        self._add(origin, model := SharedModel(agent, player_of(controller)))
        return model

    def _find(self, origin: tuple[Any, ...]) -> SharedScript | SharedModel | None:
        return next((each.agent for each in reversed(self._loaded) if each.origin == origin), None)

    def _add(self, origin: tuple[Any, ...], agent: SharedScript | SharedModel) -> None:
        idle = [each for each in reversed(self._loaded) if not each.agent.playing]
        for place, each in enumerate(idle):
            if place >= _MOST_IDLE or each.origin == origin:
                self._loaded.remove(each)
                each.agent.close()
        self._loaded.append(_Loaded(origin, agent))
