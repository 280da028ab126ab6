"""Gymnasium's vector interface and its three ways to reset, whatever steps the matches."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from kumite.engine.batch import SlotCommand
from kumite.envs.config import EnvConfig
from kumite.envs.episodes import EpisodeSampler, checked_seed, seed_at_reset
from kumite.envs.forks import FORKED, follow_forks
from kumite.envs.gym_envs import RENDER_MODES
from kumite.envs.snapshots import OTHER_SETTINGS, VectorSnapshot, require_same_rules
from kumite.envs.starts import resolved_start
from kumite.envs.vector import slots
from kumite.envs.vector.deferred import DeferredCalls
from kumite.errors import UsageError

# In Gymnasium's form, where `_key` says which slots have `key`, or as a list with one for each.
Infos: TypeAlias = dict[str, Any] | list[dict[str, Any]]
Options: TypeAlias = Mapping[str, Any]


class StepResults(NamedTuple):
    observations: Any
    rewards: NDArray[np.float64]
    terminations: NDArray[np.bool_]
    truncations: NDArray[np.bool_]
    infos: Infos


def slot_of(batched: Any, slot: int) -> Any:
    """Copies one environment's part of an observation."""
    if isinstance(batched, dict):
        return {key: slot_of(part, slot) for key, part in batched.items()}
    if isinstance(batched, tuple):
        return tuple(slot_of(part, slot) for part in batched)
    return batched[slot].copy()


class GameVectorEnv(DeferredCalls, ABC):
    """A match has one slot in every array, or with both seats two that start and end together."""

    compiled = False
    copy = True  # as Gymnasium's own say that the arrays which they return are the caller's
    observation_mode = "same"

    def __init__(
        self, config: EnvConfig, matches: int, agents: int, workers: int, mode: AutoresetMode
    ) -> None:
        self.game_spec = config.entry.spec
        self.view_settings = config.views[0]
        self.num_envs = matches * agents
        self.render_mode = config.settings.render_mode
        self.autoreset_mode = mode
        self.metadata = {
            "autoreset_mode": mode,
            "render_modes": list(RENDER_MODES),
            "render_fps": self.game_spec.frame_rate / self.view_settings.period,
        }
        self._config, self._most_workers = config, workers
        self._matches, self._agents = matches, agents
        self._wrapped = bool(config.wrappers.wrappers)
        self._samplers = [config.sampler()] * matches
        self._ended: NDArray[np.bool_] | None = None  # for each match, once all have started
        self._is_inherited = False  # its workers or threads are those of the process that forked
        self.single_observation_space, self.single_action_space = self._open(config, workers)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        follow_forks(self)

    @property
    def num_matches(self) -> int:
        return self._matches

    @property
    @abstractmethod
    def envs(self) -> list[slots.Env]:
        """The single environments, where they are in this process."""

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Match i gets `seed + i`, or the i-th of a list with one seed for each match."""
        results = self.reset_results(seed, options)
        return results.observations, self._batched(results.infos)

    def reset_results(self, seed: Any, options: Options | None) -> StepResults:
        self._ensure_open()
        if not isinstance(options, Mapping | None):
            raise UsageError(f"Reset options must be a dictionary, not {options!r}.")
        options = self._with_start_states(options or {})
        chosen = self._chosen(options.pop("reset_mask", None))
        seeds = self._seeds(seed_at_reset(seed, options))
        options.pop("seed", None)
        if options:
            self._change_settings([options if is_chosen else {} for is_chosen in chosen])
        super().reset(seed=seeds[0])
        ended, self._ended = self._ended, None
        results = self._reset(
            np.where(chosen, SlotCommand.RESET, SlotCommand.HOLD).astype(np.int8), seeds, options
        )
        self._ended = ~chosen if ended is None else ended & ~chosen
        return results

    def set_options(self, options: Options | Sequence[Options]) -> None:
        """Gives every match these reset options from its next episode on, or each its own."""
        self._ensure_open()
        listed: Any = options if isinstance(options, list | tuple) else [options] * self.num_envs
        if len(listed) != self.num_envs or not all(isinstance(one, Mapping) for one in listed):
            raise UsageError(f"Give a dictionary of options, or a list of {self.num_envs}.")
        if any("seed" in one or "reset_mask" in one for one in listed):
            raise UsageError("Only reset takes a seed or a mask. Leave them out of the options.")
        if self._agents == 2 and listed[::2] != listed[1::2]:
            raise UsageError("The two environments of a match take the same options.")
        distinct = {id(one): one for one in listed}
        resolved = {key: self._with_start_states(one) for key, one in distinct.items()}
        each_match = [resolved[id(one)] for one in listed[:: self._agents]]
        self._change_settings(each_match)
        self._keep_options(each_match)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminations, truncations, infos = self.step_results(actions)
        return observations, rewards, terminations, truncations, self._batched(infos)

    def step_results(self, actions: Any) -> StepResults:
        ended = self._ended
        if ended is None:
            raise self._not_running()
        if self.autoreset_mode is AutoresetMode.DISABLED and ended.any():
            raise UsageError("An episode is over. Call reset(options={'reset_mask': ...}) first.")
        actions = self._checked(actions)
        self._ended = None  # if this call fails half way, only a reset can go on
        results = self._step(ended.view(np.int8), actions)  # False is STEP, and True is RESET.
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            self._ended = np.zeros_like(ended)
        else:
            done = results.terminations | results.truncations
            self._ended = np.ascontiguousarray(done[:: self._agents])
        return results

    def render(self) -> tuple[Any, ...]:
        """Returns a picture for each environment."""
        if self._ended is None:
            raise self._not_running()
        return self.call("render")

    def snapshot(self) -> VectorSnapshot:
        if self._ended is None:
            raise self._not_running()
        spec = self.game_spec
        matches = self._snapshot()
        return VectorSnapshot(spec.id, spec.version, self._form(), matches, self._ended.copy())

    def restore(
        self, snapshot: VectorSnapshot, seed: int | Sequence[int | None] | None = None
    ) -> Any:
        """Takes every match back to a snapshot, and returns the observations of that moment.

        A seed draws anew what the agents cannot see. It is spread over the matches as by `reset`.
        """
        if not isinstance(snapshot, VectorSnapshot):
            raise UsageError(
                "This is not the snapshot of a vector environment. To begin episodes from a "
                "single environment's, use reset(options={'start': snapshot})."
            )
        if self._ended is None:
            raise self._not_running()
        require_same_rules(snapshot, self.game_spec)
        if snapshot._form != self._form():
            raise UsageError(OTHER_SETTINGS)
        observations = self._restore(snapshot._matches, self._seeds(seed))
        self._ended = snapshot._ended.copy()
        return observations

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Calls a method of each environment or of one of its wrappers, or reads an attribute."""
        given = name, arguments, keywords
        return tuple(self.apply(slots.call, [(slot, given) for slot in range(self.num_envs)]))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """A list or a tuple has a value for each environment. Anything else is for them all."""
        listed = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(listed) != self.num_envs:
            raise UsageError(f"Give one value, or a list of {self.num_envs}, not of {len(listed)}.")
        self.apply(slots.set_attr, [(slot, (name, value)) for slot, value in enumerate(listed)])

    def action_masks(self) -> NDArray[np.bool_]:
        return np.stack(self.call("action_masks"))

    def apply(self, function: slots.EnvFunction, calls: slots.Calls) -> list[Any]:
        """Returns `function(env, *arguments)` for some of the single environments."""
        self._ensure_open()
        return self._apply(function, calls)

    def close_extras(self, **_: Any) -> None:
        self._ended = None
        if hasattr(self, "action_space") and not self._is_inherited:  # it may have failed to open
            self._close()

    def after_fork(self) -> None:
        if not self.closed and not self._is_inherited:
            self._abandon()
            self._ended, self._is_inherited = None, True

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has workers of its own, and goes on from the same moment."""
        self._ensure_open()
        made_from = self._config, self._matches, self._agents, self._most_workers
        settings = [sampler.settings for sampler in self._samplers]
        ended = None if self._ended is None else self._ended.copy()
        state = self.spec, settings, self._save(), ended
        return type(self), (*made_from, self.autoreset_mode), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.spec, settings, saved, ended = state
        distinct = {id(each): each for each in settings}
        made = {key: EpisodeSampler.of(self.game_spec, each) for key, each in distinct.items()}
        self._samplers = [made[id(each)] for each in settings]
        self._use_samplers(self._samplers)
        self._load(saved)
        self._ended = ended

    def _form(self) -> tuple[Any, ...]:
        limit = self._config.settings.max_episode_steps
        return self.compiled, self.num_envs, self._config.views, limit, self.autoreset_mode

    def _with_start_states(self, options: Options) -> dict[str, Any]:
        """Plays a replay up to its frame once, and not in every match."""
        if "start" in options:
            return {**options, "start": resolved_start(self.game_spec, options["start"])}
        return dict(options)

    def _ensure_open(self) -> None:
        if self.closed:
            raise self._not_running()
        if self._is_inherited:
            self._open(self._config, self._most_workers)
            self._is_inherited = False

    def _batched(self, infos: Infos) -> dict[str, Any]:
        if isinstance(infos, dict):
            return infos
        batched: dict[str, Any] = {}
        for slot, info in enumerate(infos):
            batched = self._add_info(batched, info, slot)
        return batched

    def _change_settings(self, options: Sequence[Options]) -> None:
        """Takes the options of each match. A refusal changes nothing."""
        made: dict[tuple[int, int], EpisodeSampler] = {}
        samplers = []
        for sampler, own in zip(self._samplers, options, strict=True):
            key = id(sampler), id(own)
            if own and key not in made:
                made[key] = sampler.with_options(own, self._wrapped)
            samplers.append(made[key] if own else sampler)
        if any(new is not old for new, old in zip(samplers, self._samplers, strict=True)):
            self._use_samplers(samplers)
            self._samplers = samplers

    def _use_samplers(self, samplers: list[EpisodeSampler]) -> None:
        """Each match's next episode comes from these. It may refuse them."""

    def _keep_options(self, options: Sequence[Options]) -> None:
        """Each match's next reset gets its own of these."""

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
        if self._is_inherited:
            return UsageError(FORKED)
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
    def _step(self, commands: NDArray[np.int8], actions: Any) -> StepResults:
        """With `SAME_STEP`, it also resets the matches that end."""

    @abstractmethod
    def _apply(self, function: slots.EnvFunction, calls: slots.Calls) -> list[Any]: ...

    @abstractmethod
    def _snapshot(self) -> Any: ...

    @abstractmethod
    def _restore(self, snapshot: Any, seeds: list[int | None]) -> Any:
        """Returns the observations, or raises before any match has changed."""

    @abstractmethod
    def _save(self) -> Any:
        """Returns what `_load` needs to make a new environment a copy of this one."""

    @abstractmethod
    def _load(self, saved: Any) -> None: ...

    @abstractmethod
    def _abandon(self) -> None:
        """In a fork, leaves all that it has open to the parent."""

    @abstractmethod
    def _close(self) -> None: ...
