"""Controllers that play any game."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.agents.controller import BatchPolicy, Controller, Policy
from kumite.engine.cpu import CPU, cpu_name
from kumite.engine.spec import GameSpec
from kumite.engine.view import Actions, Observation, ViewSettings


class Person(Controller):
    kind = "human"
    is_person = True


class Cpu(Controller):
    kind = CPU
    can_batch = True

    def __init__(self, level: int) -> None:
        super().__init__(cpu_name(level))
        self.cpu_level = level


class Idle(Controller):
    """It is never asked, so its pad stays neutral."""

    can_batch = True


class Random(Policy):
    # A view must show something, and a game may have no known state.
    _SETTINGS = ViewSettings(frame_shape=None, plain=True, add_last_action=True)
    can_batch = True

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        self.version = "1"
        self.settings = self._SETTINGS
        self._actions = list(Actions(spec, self.settings).pads)
        self._random = random.Random(seed)

    def decide(self, observation: Observation) -> object:
        # Only `random()` is promised to give the same numbers in every Python.
        return self._actions[int(self._random.random() * len(self._actions))]

    def batch_policy(self) -> BatchPolicy:
        return _RandomBatch(np.array(self._actions))


class _RandomBatch(NamedTuple):
    actions: NDArray[np.int64]

    def forget(self, matches: Sequence[int]) -> None:
        """It has no memory."""

    def act(
        self, observations: Observation, matches: NDArray[np.intp], randoms: Sequence[random.Random]
    ) -> NDArray[np.int64]:
        return self.actions[[int(each.random() * len(self.actions)) for each in randoms]]
