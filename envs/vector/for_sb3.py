"""A vector environment behind Stable-Baselines3's own vector interface."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from kumite.envs.vector.base import GameVectorEnv
from kumite.errors import UsageError


class Sb3VecEnv(VecEnv):  # type: ignore[misc, unused-ignore]
    """`envs` must reset within the step that ends an episode."""

    def __init__(self, envs: GameVectorEnv) -> None:
        self.envs = envs
        space = envs.single_observation_space
        if isinstance(space, spaces.Dict) and any(
            isinstance(part, spaces.Dict) for part in space.values()
        ):
            envs.close()
            raise UsageError(
                "Stable-Baselines3 takes no nested observations. "
                "Pass WrappersSettings(flatten=True)."
            )
        super().__init__(envs.num_envs, space, envs.single_action_space)
        self.metadata = envs.metadata

    def reset(self) -> Any:
        if any(options != self._options[0] for options in self._options):
            raise UsageError("All environments take the same options. Pass one dictionary.")
        observations, infos = self.envs.reset(seed=self._seeds[0], options=self._options[0])
        self.reset_infos = _listed(infos, self.num_envs)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observations, rewards, terminations, truncations, batched = self.envs.step(self._actions)
        finals, final_infos = batched.pop("final_obs", ()), batched.pop("final_info", {})
        dones = terminations | truncations
        infos = _listed(batched, self.num_envs)
        for slot in np.flatnonzero(dones).tolist():
            self.reset_infos[slot] = infos[slot]
            infos[slot] = _info_of(final_infos, slot) | {
                "terminal_observation": finals[slot],
                "TimeLimit.truncated": bool(truncations[slot] and not terminations[slot]),
            }
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[Any]:
        return self.envs.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise UsageError("The environments of a batch have no attributes. Use set_options().")

    def env_method(self, method_name: str, *arguments: Any, **keywords: Any) -> list[Any]:
        raise UsageError("The environments of a batch have no methods. Use no_vec=True.")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def _info_of(infos: dict[str, Any], slot: int) -> dict[str, Any]:
    return {
        key: _info_of(value, slot) if isinstance(value, dict) else value[slot]
        for key, value in infos.items()
        if f"_{key}" in infos and infos[f"_{key}"][slot]
    }


def _listed(infos: dict[str, Any], count: int) -> list[dict[str, Any]]:
    keys = [key for key in infos if f"_{key}" in infos]
    if keys and all(isinstance(infos[key], np.ndarray) and infos[f"_{key}"].all() for key in keys):
        columns = [infos[key].tolist() if infos[key].ndim == 1 else infos[key] for key in keys]
        return [dict(zip(keys, line, strict=True)) for line in zip(*columns, strict=True)]
    return [_info_of(infos, slot) for slot in range(count)]
