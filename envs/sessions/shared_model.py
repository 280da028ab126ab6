"""A model that plays the opponent in many environments, with one forward pass for them all."""

from itertools import count
from random import Random
from typing import Any

import numpy as np

from kumite.agents.controller import Policy
from kumite.agents.seat.batched import BatchedAgent
from kumite.engine.spec import GameSpec
from kumite.engine.view import Observation
from kumite.replays.record import Player


class SharedModel:
    def __init__(self, agent: BatchedAgent, player: Player) -> None:
        assert agent.policy is not None
        self.agent, self.player, self._policy = agent, player, agent.policy
        self.playing: set[int] = set()  # the lines of the policy's memory that are in use
        self._asked: dict[int, tuple[Observation, Random]] = {}
        self._actions: dict[int, list[int]] = {}

    def take_line(self) -> int:
        line = next(line for line in count() if line not in self.playing)
        self.playing.add(line)
        self._policy.forget([line])
        return line

    def free_line(self, line: int) -> None:
        self.playing.discard(line)
        self._asked.pop(line, None)

    def ask(self, line: int, observation: Observation, random: Random) -> None:
        self._asked[line] = observation, random

    def action_of(self, line: int) -> list[int]:
        """Decides for every line that has been asked."""
        if line in self._asked:
            asked, self._asked = self._asked, {}
            observations, randoms = zip(*asked.values(), strict=True)
            actions = self._policy.act(_stacked(observations), np.array(list(asked)), randoms)
            self._actions.update(zip(asked, actions.tolist(), strict=True))
        return self._actions[line]

    def close(self) -> None:
        """It holds nothing that needs closing."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_asked": {}, "_actions": {}}


class ModelSeat(Policy):
    """A shared model in one seat of one match. A copy of it has a copy of the model."""

    _line: int | None = None

    def __init__(self, model: SharedModel) -> None:
        player = model.player
        super().__init__(player.name)
        self.kind, self.spec_text, self.version = player.kind, player.source, player.version
        self.settings, self.characters = model.agent.view, model.agent.characters
        self._model = model

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        self._line, self._random = self._model.take_line(), Random(seed)

    def ask(self, observation: Observation) -> None:
        assert self._line is not None
        super().ask(observation)
        self._model.ask(self._line, observation, self._random)

    def decide(self, observation: Observation) -> object:
        assert self._line is not None
        action = self._model.action_of(self._line)
        return action[0] if len(action) == 1 else action

    def close(self) -> None:
        if self._line is not None:
            self._model.free_line(self._line)
            self._line = None


def _stacked(parts: Any) -> Any:
    if isinstance(parts[0], dict):
        return {key: _stacked([part[key] for part in parts]) for key in parts[0]}
    return np.array(parts)
