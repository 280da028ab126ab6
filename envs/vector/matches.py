"""One match of a vector environment, as a worker holds it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, TypeAlias, cast

import numpy as np

from kumite.envs.config import EnvConfig
from kumite.envs.gym_envs import GameEnv, OnePlayerEnv
from kumite.envs.sessions.session import Session
from kumite.envs.vector.slots import Env, SlotEnv

# Observation, reward, terminated, truncated and info, for each slot of a match.
Slots: TypeAlias = list[tuple[Any, float, bool, bool, dict[str, Any]]]


class WorkerMatch(ABC):
    session: Session
    envs: list[Env]  # one for each slot

    def __init__(self) -> None:
        self.kept_options: dict[str, Any] = {}  # for its next reset

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Slots:
        joined, self.kept_options = {**self.kept_options, **(options or {})}, {}
        return self._reset(seed, joined)

    def step_and_restart(self, actions: list[Any]) -> Slots:
        """Resets within the step that ends an episode, and tells of its end as Gymnasium does."""
        slots = self.step(actions)
        if not (slots[0][2] or slots[0][3]):
            return slots
        # A wrapper may write its next observation into the same array.
        finals = [{"final_obs": deepcopy(slot[0]), "final_info": slot[4]} for slot in slots]
        return [
            (fresh[0], *last[1:4], final | fresh[4])
            for last, final, fresh in zip(slots, finals, self.reset(), strict=True)
        ]

    @abstractmethod
    def step(self, actions: list[Any]) -> Slots: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _reset(self, seed: int | None, options: dict[str, Any]) -> Slots: ...


class OneSlot(WorkerMatch):
    def __init__(self, config: EnvConfig) -> None:
        super().__init__()
        self.envs = [config.env()]
        self.session = cast(GameEnv, self.envs[0].unwrapped).session

    def step(self, actions: list[Any]) -> Slots:
        observation, reward, terminated, truncated, info = self.envs[0].step(actions[0])
        number = np.asarray(reward).item()
        return [(observation, number, bool(terminated), bool(truncated), dict(info.items()))]

    def close(self) -> None:
        self.envs[0].close()  # type: ignore[no-untyped-call]

    def _reset(self, seed: int | None, options: dict[str, Any]) -> Slots:
        # Stable-Baselines3 takes a wrapper whose `reset` has no `options`.
        keywords: dict[str, Any] = {"options": options} if options else {}
        observation, info = self.envs[0].reset(seed=seed, **keywords)
        return [(observation, 0.0, False, False, dict(info.items()))]


class BothSeats(WorkerMatch):
    def __init__(self, config: EnvConfig) -> None:
        super().__init__()
        self.session = config.session()
        self.envs = [SlotEnv(OnePlayerEnv(self.session, agent)) for agent in (0, 1)]

    def step(self, actions: list[Any]) -> Slots:
        self.session.step(actions)
        return self._slots(self.session.reward(0), self.session.reward(1))

    def close(self) -> None:
        self.session.close()

    def _reset(self, seed: int | None, options: dict[str, Any]) -> Slots:
        self.session.reset(seed, options)
        return self._slots(0.0, 0.0)

    def _slots(self, *rewards: float) -> Slots:
        session = self.session
        ending = session.terminated, session.truncated
        return [
            (view.observe(), rewards[agent], *ending, dict(session.info(agent).items()))
            for agent, view in enumerate(session.views)
        ]
