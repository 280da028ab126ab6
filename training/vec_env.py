"""Batches of matches that a learner plays in, one for each kind of opponent."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv

from kumite.engine.registry import find_game
from kumite.envs.episodes import EpisodeSampler
from kumite.envs.making import make_vec
from kumite.envs.vector.base import GameVectorEnv
from kumite.system.processes import usable_cores
from kumite.training.config import TrainingConfig
from kumite.training.environment import settings_for
from kumite.training.inputs import Batch, Inputs

_STATE_ENVS, _PIXEL_ENVS = 512, 64
_PROCESSES_PER_CORE = 4  # each such match has an emulator or an agent in a process of its own
_FIRST_SEED = 2**40


class BatchStep(NamedTuple):
    batch: Batch
    rewards: NDArray[np.float64]
    ended: NDArray[np.bool_]
    won: NDArray[np.bool_]


def is_batched(config: TrainingConfig, opponent: str | None) -> bool:
    entry = find_game(config.game)
    is_agent = (
        opponent and EpisodeSampler.of(entry.spec, settings_for(config, opponent)[0]).opponent
    )
    return entry.batch is not None and not is_agent and not any(config.view_settings.resize)


def env_count(config: TrainingConfig, opponents: Sequence[str | None]) -> int:
    if config.ppo.envs:
        return config.ppo.envs
    if not all(is_batched(config, opponent) for opponent in opponents):
        return max(min(usable_cores(), 8) * _PROCESSES_PER_CORE, len(opponents))
    return _STATE_ENVS if config.view_settings.frame_shape is None else _PIXEL_ENVS


def opened(config: TrainingConfig, opponent: str | None, matches: int) -> GameVectorEnv:
    """With no opponent, it has both seats."""
    settings, wrappers = settings_for(config, opponent, shaped=True)
    if not opponent:
        settings.opponent_characters = settings.characters
    return make_vec(
        config.game,
        matches * (1 if opponent else 2),
        settings,
        wrappers,
        both_seats=not opponent,
        workers=1 if is_batched(config, opponent) else None,  # torch has the other cores
        autoreset_mode=AutoresetMode.SAME_STEP,
    )


class OpponentGroup:
    """Against the CPU, or against an agent that is named."""

    def __init__(self, config: TrainingConfig, opponent: str | None, matches: int) -> None:
        self.matches = matches
        self.measure = "win_rate"
        self._inputs = Inputs(config)
        self._envs = opened(config, opponent, matches)

    def reset(self, seed: int) -> Batch:
        return self._inputs.of(self._envs.reset(seed=seed)[0])

    def step(self, actions: NDArray[Any]) -> BatchStep:
        flat = actions[:, 0] if self._inputs.actions.discrete else actions
        observations, rewards, terminated, truncated, infos = self._envs.step(flat)
        ended = terminated | truncated
        won = ended & infos["final_info"]["stage_done"] if ended.any() else ended
        return BatchStep(self._inputs.of(observations), rewards, ended, won)

    def close(self) -> None:
        self._envs.close()


class TrainingVecEnv(VecEnv):  # type: ignore[misc, unused-ignore]
    """Lanes side by side, as one of Stable-Baselines3's environments. It keeps the score."""

    def __init__(self, config: TrainingConfig, lanes: list[OpponentGroup], seed: int) -> None:
        self._lanes, self._seed, self._win_bonus = lanes, seed, config.ppo.win_bonus
        self._splits = np.cumsum([lane.matches for lane in lanes])
        inputs = Inputs(config)
        actions: spaces.Space[Any] = spaces.MultiDiscrete(list(inputs.actions.sizes))
        super().__init__(int(self._splits[-1]), inputs.space, actions)
        self._no_infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        self._returns = np.zeros(self.num_envs)
        self._results: dict[str, list[float]] = {}

    def reset(self) -> Batch:
        self._seed += 1
        self._returns[:] = 0
        first = first_seed(self._seed)
        starts = (0, *self._splits[:-1].tolist())
        lanes = zip(self._lanes, starts, strict=True)
        return _joined([lane.reset(first + start) for lane, start in lanes])

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = np.split(actions, self._splits[:-1])

    def step_wait(self) -> tuple[Batch, Any, Any, list[dict[str, Any]]]:
        steps = [lane.step(each) for lane, each in zip(self._lanes, self._actions, strict=True)]
        rewards, ended, won = (np.concatenate(part) for part in list(zip(*steps, strict=True))[1:])
        self._returns += rewards
        if ended.any():
            for lane, step in zip(self._lanes, steps, strict=True):
                self._results.setdefault(lane.measure, []).extend(step.won[step.ended].tolist())
            self._results.setdefault("reward", []).extend(self._returns[ended].tolist())
            self._returns[ended] = 0
        rewards += self._win_bonus * (2.0 * won - ended)
        return _joined([step.batch for step in steps]), rewards, ended, self._no_infos

    def results(self) -> dict[str, list[float]]:
        """Of each match that ended since the last call."""
        results, self._results = self._results, {}
        return results

    def close(self) -> None:
        for lane in self._lanes:
            lane.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [None] * self.num_envs  # it is asked only for `render_mode`

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError

    def env_method(self, method_name: str, *arguments: Any, **keywords: Any) -> list[Any]:
        raise NotImplementedError

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs


def lanes_for(config: TrainingConfig, matches: int, stack: ExitStack) -> list[OpponentGroup]:
    """One for each of the config's opponents, with an even share of the matches."""
    count = len(config.opponents)
    return [
        stack.enter_context(
            closing(OpponentGroup(config, opponent, max(1, (matches + place) // count)))
        )
        for place, opponent in enumerate(config.opponents)
    ]


def first_seed(number: int) -> int:
    """Of a block of seeds, far above those that `kumite match` draws."""
    return _FIRST_SEED + (number << 20) % 2**61


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    return {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}
