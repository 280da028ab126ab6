"""The matches that a learner trains in: one group for each kind of opponent."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from kumite.engine.registry import find_game
from kumite.envs.episodes import EpisodeSampler
from kumite.envs.making import make_vec
from kumite.envs.vector.opponents import batched_opponent
from kumite.system.processes import usable_cores
from kumite.training.config import TrainingConfig
from kumite.training.environment import settings_for
from kumite.training.inputs import Batch, Inputs

_STATE_ENVS, _PIXEL_ENVS = 512, 64
_PROCESSES_PER_CORE = 4  # each such match has an emulator or an agent in a process of its own
_FIRST_SEED = 2**40
_RECENT_MATCHES = 200


class BatchStep(NamedTuple):
    batch: Batch
    rewards: NDArray[np.float64]
    ended: NDArray[np.bool_]
    won: NDArray[np.bool_]


def is_batched(config: TrainingConfig, opponent: str | None) -> bool:
    entry = find_game(config.game)
    settings = settings_for(config, opponent)[0]
    agents, view = EpisodeSampler.of(entry.spec, settings).agents, config.view_settings
    if entry.batch is None or any(view.resize):
        return False
    return all(batched_opponent(agent, entry.spec, view) for agent in agents)


def env_count(config: TrainingConfig, opponents: Sequence[str | None]) -> int:
    if config.ppo.envs:
        return config.ppo.envs
    if not all(is_batched(config, opponent) for opponent in opponents):
        return max(min(usable_cores(), 8) * _PROCESSES_PER_CORE, len(opponents))
    return _STATE_ENVS if config.view_settings.frame_shape is None else _PIXEL_ENVS


def first_seed(number: int) -> int:
    """Returns the start of a block of seeds, far above those that `kumite match` draws."""
    return _FIRST_SEED + (number << 20) % 2**61


class OpponentGroup:
    """Matches against the CPU or a named agent. With no opponent, each match has two slots."""

    measure = "win_rate"  # the name under which its results are plotted

    def __init__(self, config: TrainingConfig, opponent: str | None, matches: int) -> None:
        self.slots = matches if opponent else 2 * matches
        self._inputs = Inputs(config)
        settings, wrappers = settings_for(config, opponent, shaped=True)
        if not opponent:
            settings.opponent_characters = settings.characters
        self._envs = make_vec(
            config.game,
            self.slots,
            settings,
            wrappers,
            both_seats=not opponent,
            workers=1 if is_batched(config, opponent) else None,  # the learner has the other cores
            autoreset_mode=AutoresetMode.SAME_STEP,
        )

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


def groups_for(config: TrainingConfig, matches: int, stack: ExitStack) -> list[OpponentGroup]:
    """Opens a group for each of the config's opponents, with an even share of the matches."""
    shares = (max(1, (matches + n) // len(config.opponents)) for n in range(len(config.opponents)))
    return [
        stack.enter_context(closing(OpponentGroup(config, opponent, share)))
        for opponent, share in zip(config.opponents, shares, strict=True)
    ]


class TrainingVecEnv:
    """Many matches side by side. One that ends begins anew within the same step."""

    observations: Batch  # the newest; each array has a row for each match

    def __init__(self, config: TrainingConfig, groups: Sequence[OpponentGroup], seed: int) -> None:
        self._groups, self._seed, self._win_bonus = groups, seed, config.ppo.win_bonus
        *self._starts, self.num_envs = np.cumsum([0, *(group.slots for group in groups)]).tolist()
        self.steps = 0  # of all its matches together
        self._returns = np.zeros(self.num_envs)
        self._results: dict[str, list[float]] = defaultdict(list)

    def reset(self) -> None:
        self._seed += 1
        self._returns[:] = 0
        groups = zip(self._groups, self._starts, strict=True)
        first = first_seed(self._seed)
        self.observations = _joined([group.reset(first + start) for group, start in groups])

    def step(self, actions: NDArray[Any]) -> tuple[Batch, NDArray[np.float64], NDArray[np.bool_]]:
        """Returns the observations, the rewards, and which matches have ended."""
        shares = zip(self._groups, np.split(actions, self._starts[1:]), strict=True)
        steps = [group.step(share) for group, share in shares]
        rewards = np.concatenate([step.rewards for step in steps])
        ended = np.concatenate([step.ended for step in steps])
        won = np.concatenate([step.won for step in steps])
        self._returns += rewards
        if ended.any():
            for group, step in zip(self._groups, steps, strict=True):
                self._results[group.measure] += step.won[step.ended].tolist()
            self._results["reward"] += self._returns[ended].tolist()
            self._returns[ended] = 0
        self.steps += self.num_envs
        self.observations = _joined([step.batch for step in steps])
        return self.observations, rewards + self._win_bonus * (2.0 * won - ended), ended

    def take_results(self) -> dict[str, list[float]]:
        """Returns the results of each match that has ended since the last call."""
        results, self._results = self._results, defaultdict(list)
        return results


class RecentResults:
    """The first matches to end are the one-sided ones, so a mean waits for `least` of them."""

    def __init__(self, least: float) -> None:
        self._least = min(least, _RECENT_MATCHES / 2)
        self._recent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_RECENT_MATCHES))

    def add(self, results: Mapping[str, list[float]]) -> None:
        for name, values in results.items():
            self._recent[name].extend(values)

    def means(self) -> dict[str, float]:
        enough = {name: each for name, each in self._recent.items() if len(each) >= self._least}
        return {name: float(np.mean(each)) for name, each in enough.items() if each}


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    return {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}
