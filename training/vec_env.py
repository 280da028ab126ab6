"""The matches that a learner trains in: one group for each kind of opponent."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from kumite.engine.registry import find_game
from kumite.envs.episodes import EpisodeSampler
from kumite.envs.making import make_vec
from kumite.envs.vector.compiled import CompiledVectorEnv
from kumite.envs.vector.opponents import batched_opponent
from kumite.errors import UsageError
from kumite.system.processes import usable_cores
from kumite.training.config import BUILTIN, SELF, TrainingConfig
from kumite.training.environment import settings_for
from kumite.training.inputs import Batch, Inputs
from kumite.training.rewards import RewardTerms

_STATE_ENVS, _PIXEL_ENVS = 512, 64
_PROCESSES_PER_CORE = 4  # each such match has an emulator or an agent in a process of its own
_FIRST_SEED = 2**40
_RECENT_MATCHES = 200


class StepOutcome(NamedTuple):
    rewards: NDArray[np.float64]
    ended: NDArray[np.bool_]
    won: NDArray[np.bool_]


def is_batched(config: TrainingConfig, opponent: str | None) -> bool:
    entry, opponent = find_game(config.game), None if opponent == SELF else opponent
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

    def __init__(
        self,
        config: TrainingConfig,
        opponent: str | None,
        matches: int,
        opponent_delay: int = 0,
        other_characters: Sequence[str] = (),
    ) -> None:
        self.slots = matches if opponent else 2 * matches
        self._inputs = Inputs(config)
        settings, wrappers = settings_for(config, opponent, shaped=True)
        settings.opponent_characters = tuple(other_characters) or None
        if opponent_delay:
            settings.delay = config.view_settings.delay, opponent_delay
        threads = config.thread_count if config.learner_name == BUILTIN else 1
        self._envs = make_vec(
            config.game,
            self.slots,
            settings,
            wrappers,
            both_seats=not opponent,
            workers=threads if is_batched(config, opponent) else None,
            autoreset_mode=AutoresetMode.SAME_STEP,
        )

    def write_to(self, buffers: Batch) -> None:
        """Each reset and step will leave its observations in these."""
        self._buffers, self._in_place = buffers, None
        if isinstance(self._envs, CompiledVectorEnv) and not self._inputs.frame:
            self._envs.write_state_to(buffers["state"])
            self._in_place = self._envs.step_in_place

    def reset(self, seed: int) -> None:
        observations = self._envs.reset(seed=seed)[0]
        if not self._in_place:
            self._copy(observations)

    def step(self, actions: NDArray[Any]) -> StepOutcome:
        flat = actions[:, 0] if self._inputs.actions.discrete else actions
        if self._in_place:
            return StepOutcome(*self._in_place(flat))
        observations, rewards, terminated, truncated, infos = self._envs.step(flat)
        self._copy(observations)
        ended = terminated | truncated
        won = ended & infos["final_info"]["stage_done"] if ended.any() else ended
        return StepOutcome(rewards, ended, won)

    def _copy(self, observations: Mapping[str, Any]) -> None:
        for key, part in self._inputs.of(observations).items():
            self._buffers[key][:] = part

    def close(self) -> None:
        self._envs.close()


class OneSeatGroup(OpponentGroup):
    """The learner has one seat of each match, and a subclass acts for the other."""

    def __init__(
        self, config: TrainingConfig, matches: int, other_characters: Sequence[str]
    ) -> None:
        super().__init__(config, None, matches, other_characters=other_characters)
        self.slots = matches

    def write_to(self, buffers: Batch) -> None:
        self._own = buffers
        super().write_to(self._inputs.blank(2 * self.slots))

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._show_own_seats()

    def step_both(self, own: NDArray[Any], others: NDArray[Any]) -> StepOutcome:
        """The outcome has the learner's seats at the even places."""
        step = super().step(np.stack((own, others), axis=1).reshape(2 * len(own), -1))
        self._show_own_seats()
        return step

    def _show_own_seats(self) -> None:
        for key, part in self._own.items():
            part[:] = self._buffers[key][::2]


def groups_for(config: TrainingConfig, matches: int, stack: ExitStack) -> list[OpponentGroup]:
    """Opens a group for each of the config's opponents, with an even share of the matches."""
    groups = []
    for place, opponent in enumerate(config.opponents):
        share = max(1, (matches + place) // len(config.opponents))
        if opponent == SELF:
            group = OpponentGroup(config, None, max(1, share // 2), 0, config.characters)
            group.measure = ""  # it wins half of them, however well it plays
        else:
            group = OpponentGroup(config, opponent, share)
        groups.append(stack.enter_context(closing(group)))
    return groups


class TrainingVecEnv:
    """Many matches side by side. One that ends begins anew within the same step."""

    def __init__(self, config: TrainingConfig, groups: Sequence[OpponentGroup], seed: int) -> None:
        edges = list(accumulate((group.slots for group in groups), initial=0))
        self._groups = dict(zip(groups, starmap(slice, pairwise(edges)), strict=True))
        self._seed, self._win_bonus, self.num_envs = seed, config.ppo.win_bonus, edges[-1]
        self.steps = 0  # of all its matches together
        self.buffers = Inputs(config).blank(self.num_envs)  # each step writes over them
        for group, slots in self._groups.items():
            group.write_to({key: part[slots] for key, part in self.buffers.items()})
        self._terms = RewardTerms(config, self.buffers.get("state"), self.num_envs)
        self._rewards, self._returns = np.zeros((2, self.num_envs))
        self._ended = np.zeros(self.num_envs, np.bool_)
        self._results: dict[str, list[float]] = defaultdict(list)

    @property
    def observations(self) -> Batch:
        """Copies the newest. Each array has a row for each match."""
        return {key: part.copy() for key, part in self.buffers.items()}

    def reset(self) -> None:
        self._seed += 1
        self._returns[:] = 0
        for group, slots in self._groups.items():
            group.reset(first_seed(self._seed) + slots.start)
        self._terms.reset()

    def step(self, actions: NDArray[Any]) -> tuple[Batch, NDArray[np.float64], NDArray[np.bool_]]:
        """Returns the observations, the rewards, and which matches have ended."""
        rewards, ended = self.step_in_place(actions)
        return self.observations, rewards.copy(), ended.copy()

    def step_in_place(self, actions: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Leaves the observations in `buffers`. The next step writes over its results, too."""
        if len(actions) != self.num_envs:
            raise UsageError(f"Give one action for each of {self.num_envs} matches.")
        for group, slots in self._groups.items():
            step, returns = group.step(actions[slots]), self._returns[slots]
            self._rewards[slots], self._ended[slots] = step.rewards, step.ended
            returns += step.rewards
            if len(ended := np.flatnonzero(step.ended)):
                if group.measure:
                    self._results[group.measure] += step.won[ended].tolist()
                    self._results["reward"] += returns[ended].tolist()
                self._rewards[slots][ended] += self._win_bonus * (2.0 * step.won[ended] - 1)
                returns[ended] = 0
        self._terms.add_to(self._rewards, actions, self._ended)
        self.steps += self.num_envs
        return self._rewards, self._ended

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
