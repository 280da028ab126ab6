"""A vector environment behind Stable-Baselines3's own vector interface."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from kumite.envs.episodes import checked_seed
from kumite.envs.vector import slots
from kumite.envs.vector.base import GameVectorEnv, Infos, slot_of
from kumite.errors import UsageError


class Sb3VecEnv(VecEnv):  # type: ignore[misc, unused-ignore]
    """`vector_env` must reset within the step that ends an episode."""

    def __init__(self, vector_env: GameVectorEnv) -> None:
        self.vector_env = vector_env
        space = vector_env.single_observation_space
        if isinstance(space, spaces.Dict) and any(
            isinstance(part, spaces.Dict) for part in space.values()
        ):
            vector_env.close()
            raise UsageError(
                "Stable-Baselines3 takes no nested observations. "
                "Pass WrappersSettings(flatten=True)."
            )
        super().__init__(vector_env.num_envs, space, vector_env.single_action_space)
        self.metadata = vector_env.metadata

    @property
    def envs(self) -> list[slots.Env]:
        return self.vector_env.envs

    def reset(self) -> Any:
        results = self.vector_env.reset_results(self._seeds[0], None)
        self.reset_infos = _listed(results.infos, self.num_envs)
        self._reset_seeds()
        return results.observations

    def set_options(self, options: Any = None) -> None:
        """They reach each environment's next episode, since `learn` calls `reset` only once."""
        if isinstance(options, dict) and options.get("seed") is not None:
            self.seed(checked_seed(options["seed"]))
        if isinstance(options, dict):
            options = {name: value for name, value in options.items() if name != "seed"}
        self.vector_env.set_options(options or {})

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        results = self.vector_env.step_results(self._actions)
        dones = results.terminations | results.truncations
        infos = _listed(results.infos, self.num_envs)
        for slot in np.flatnonzero(dones).tolist():
            self.reset_infos[slot] = fresh = infos[slot]
            infos[slot] = fresh.pop("final_info")
            infos[slot]["terminal_observation"] = fresh.pop("final_obs")
        cut_short = results.truncations & ~results.terminations
        for info, truncated in zip(infos, cut_short.tolist(), strict=True):
            info["TimeLimit.truncated"] = truncated
        return results.observations, results.rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.vector_env.close()

    def get_images(self) -> Sequence[Any]:
        return self.vector_env.render()

    def has_attr(self, attr_name: str) -> bool:
        return all(self._apply(slots.has_attr, None, attr_name))

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return self._apply(slots.get_attr, indices, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._apply(slots.set_attr, indices, attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name == "reset":
            return [self._reset_one(slot, **method_kwargs) for slot in self._slots(indices)]
        return self._apply(slots.call, indices, method_name, method_args, method_kwargs)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return self._apply(slots.is_wrapped, indices, wrapper_class)

    def _apply(self, function: slots.EnvFunction, indices: Any, *arguments: Any) -> list[Any]:
        return self.vector_env.apply(function, [(slot, arguments) for slot in self._slots(indices)])

    def _slots(self, indices: Any) -> list[int]:
        every = range(self.num_envs)
        return [every[index] for index in self._get_indices(indices)]

    def _reset_one(
        self, slot: int, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        masked = {**(options or {}), "reset_mask": np.arange(self.num_envs) == slot}
        results = self.vector_env.reset_results([seed] * self.vector_env.num_matches, masked)
        return slot_of(results.observations, slot), _listed(results.infos, self.num_envs)[slot]


class Sb3Monitor(VecMonitor):  # type: ignore[misc, unused-ignore]
    def __reduce__(self) -> NoReturn:
        raise UsageError(
            "Stable-Baselines3's wrappers cannot be copied. Copy env.unwrapped and wrap that in a "
            "VecMonitor, or call make_sb3_env again."
        )


def _listed(infos: Infos, count: int) -> list[dict[str, Any]]:
    if isinstance(infos, list):
        return infos
    keys = [key for key in infos if f"_{key}" in infos]
    common = [key for key in keys if isinstance(infos[key], np.ndarray) and infos[f"_{key}"].all()]
    columns = [infos[key].tolist() if infos[key].ndim == 1 else infos[key] for key in common]
    lines = zip(*columns, strict=True) if common else [()] * count
    listed = [dict(zip(common, line, strict=True)) for line in lines]
    for key in set(keys).difference(common):
        for slot in np.flatnonzero(infos[f"_{key}"]).tolist():
            listed[slot][key] = _part(infos[key], slot)
    return listed


def _part(values: Any, slot: int) -> Any:
    if isinstance(values, dict):
        keys = [key for key in values if f"_{key}" in values and values[f"_{key}"][slot]]
        return {key: _part(values[key], slot) for key in keys}
    return values[slot].item() if isinstance(values[slot], np.generic) else values[slot]
