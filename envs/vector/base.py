"""Gymnasium's vector interface and its three ways to reset, whatever steps the matches."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from kumite.engine.batch import SlotCommand
from kumite.envs.config import EnvConfig
from kumite.envs.episodes import EpisodeSampler, checked_seed, seed_at_reset
from kumite.errors import UsageError


class StepResults(NamedTuple):
    observations: Any
    rewards: NDArray[np.float64]
    terminations: NDArray[np.bool_]
    truncations: NDArray[np.bool_]
    infos: dict[str, Any]


def slot_of(batched: Any, slot: int) -> Any:
    """Copies one environment's part of an observation."""
    if isinstance(batched, dict):
        return {key: slot_of(part, slot) for key, part in batched.items()}
    if isinstance(batched, tuple):
        return tuple(slot_of(part, slot) for part in batched)
    return batched[slot].copy()


class GameVectorEnv(VectorEnv[Any, Any, Any], ABC):
    """A match has one slot in every array, or with both seats two that start and end together."""

    compiled = False

    def __init__(
        self, config: EnvConfig, matches: int, agents: int, workers: int, mode: AutoresetMode
    ) -> None:
        self.game_spec = config.entry.spec
        self.view_settings = config.views[0]
        self.num_envs = matches * agents
        self.render_mode = config.settings.render_mode
        self.metadata = {
            "autoreset_mode": mode,
            "render_modes": ["rgb_array"],
            "render_fps": self.game_spec.frame_rate / self.view_settings.period,
        }
        self._matches, self._agents, self._mode = matches, agents, mode
        self._wrapped = bool(config.wrappers.wrappers)
        self._samplers = [config.sampler()] * matches
        self._ended: NDArray[np.bool_] | None = None  # for each match, once all have started
        self.single_observation_space, self.single_action_space = self._open(config, workers)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Match i gets `seed + i`, or the i-th of a list with one seed for each match."""
        if self.closed:
            raise self._not_running()
        if not isinstance(options, Mapping | None):
            raise UsageError(f"Reset options must be a dictionary, not {options!r}.")
        options = dict(options or {})
        chosen = self._chosen(options.pop("reset_mask", None))
        seeds = self._seeds(seed_at_reset(seed, options))
        options.pop("seed", None)
        self._change_settings(chosen, options)
        super().reset(seed=seeds[0])
        ended, self._ended = self._ended, None
        results = self._reset(
            np.where(chosen, SlotCommand.RESET, SlotCommand.HOLD).astype(np.int8), seeds, options
        )
        self._ended = ~chosen if ended is None else ended & ~chosen
        return results.observations, results.infos

    def set_options(self, options: Mapping[str, Any]) -> None:
        """Gives every match these reset options from its next episode on."""
        if self.closed:
            raise self._not_running()
        if not isinstance(options, Mapping) or {"seed", "reset_mask"} & options.keys():
            raise UsageError("Give a dictionary of options. Only reset takes a seed or a mask.")
        self._change_settings(np.ones(self._matches, np.bool_), options)
        self._keep_options(options)

    def _change_settings(self, chosen: NDArray[np.bool_], options: Mapping[str, Any]) -> None:
        distinct = {id(sampler): sampler for sampler in self._samplers}
        changed = {key: each.with_options(options, self._wrapped) for key, each in distinct.items()}
        if any(changed[key] is not sampler for key, sampler in distinct.items()):
            samplers = [
                changed[id(sampler)] if is_chosen else sampler
                for sampler, is_chosen in zip(self._samplers, chosen, strict=True)
            ]
            self._use_samplers(samplers)
            self._samplers = samplers

    def _use_samplers(self, samplers: list[EpisodeSampler]) -> None:
        """Each match's next episode comes from these. It may refuse them."""

    def _keep_options(self, options: Mapping[str, Any]) -> None:
        """Each match's next reset gets these."""

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        ended = self._ended
        if ended is None:
            raise self._not_running()
        if self._mode is AutoresetMode.DISABLED and ended.any():
            raise UsageError("An episode is over. Call reset(options={'reset_mask': ...}) first.")
        actions = self._checked(actions)
        self._ended = None  # if this call fails half way, only a reset can go on
        results = self._step(ended.view(np.int8), actions)  # False is STEP, and True is RESET.
        done = results.terminations | results.truncations
        ended = np.ascontiguousarray(done[:: self._agents])
        if self._mode is AutoresetMode.SAME_STEP and ended.any():
            results = self._restarted(results, ended, done)
            ended = np.zeros_like(ended)
        self._ended = ended
        return tuple(results)  # type: ignore[return-value]

    def render(self) -> Any:
        """Returns a picture of each match."""
        if self._ended is None:
            raise self._not_running()
        return self._pictures() if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self._ended = None
        self._close()

    def _restarted(
        self, results: StepResults, ended: NDArray[np.bool_], done: NDArray[np.bool_]
    ) -> StepResults:
        finals = np.full(self.num_envs, None, object)
        slots = np.flatnonzero(done)
        for slot in slots.tolist():
            finals[slot] = slot_of(results.observations, slot)
        fresh = self._restart(np.where(ended, SlotCommand.RESET, SlotCommand.HOLD).astype(np.int8))
        final_infos = _moved(results.infos, {}, slots)
        infos = _moved(fresh.infos, results.infos, slots)
        infos |= {"final_obs": finals, "_final_obs": done}
        infos |= {"final_info": final_infos, "_final_info": done.copy()}
        return results._replace(observations=fresh.observations, infos=infos)

    def _chosen(self, mask: Any) -> NDArray[np.bool_]:
        if mask is None:
            return np.ones(self._matches, np.bool_)
        mask = np.asarray(mask)
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise UsageError(f"reset_mask must be an array of {self.num_envs} booleans.")
        if self._ended is None and not mask.all():
            raise UsageError("Not every environment is running. Call reset() with no mask first.")
        return np.asarray(mask.reshape(self._matches, self._agents).any(axis=1))

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self._matches
        if np.ndim(seed) == 0:
            return [checked_seed(seed, match) for match in range(self._matches)]
        if len(seed) != self._matches:
            raise UsageError(f"Give one seed, or a list of {self._matches}, not of {len(seed)}.")
        return [None if one is None else checked_seed(one) for one in seed]

    def _not_running(self) -> UsageError:
        if self.closed:
            return UsageError("This environment is closed. Make a new one.")
        return UsageError("No episode is running. Call reset() first.")

    @abstractmethod
    def _open(self, config: EnvConfig, workers: int) -> tuple[Space[Any], Space[Any]]:
        """Returns the observation and action spaces of one slot."""

    @abstractmethod
    def _checked(self, actions: Any) -> Any:
        """Returns the actions as `_step` takes them, or raises before any match has moved."""

    @abstractmethod
    def _reset(
        self, commands: NDArray[np.int8], seeds: list[int | None], options: Mapping[str, Any]
    ) -> StepResults: ...

    @abstractmethod
    def _step(self, commands: NDArray[np.int8], actions: Any) -> StepResults: ...

    @abstractmethod
    def _restart(self, commands: NDArray[np.int8]) -> StepResults:
        """Resets within a step. It may write over that step's observations."""

    @abstractmethod
    def _pictures(self) -> tuple[Any, ...]: ...

    @abstractmethod
    def _close(self) -> None: ...


def _moved(source: dict[str, Any], target: dict[str, Any], slots: NDArray[Any]) -> dict[str, Any]:
    """Moves some slots' infos. They are in Gymnasium's form: `_key` says which slots have `key`."""
    for key, values in source.items():
        if isinstance(values, dict):
            target[key] = _moved(values, target.get(key, {}), slots)
            continue
        if key not in target:
            target[key] = np.zeros(values.shape, values.dtype)
        target[key][slots] = values[slots]
        values[slots] = 0
    return target
