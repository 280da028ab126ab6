"""Style transfer as an observation wrapper, for one environment or a vector of them."""

from functools import lru_cache
from os import PathLike
from typing import Any, overload

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from numpy.typing import NDArray

from kumite.engine.game import Picture
from kumite.engine.style import Style
from kumite.errors import UsageError

_Model = str | PathLike[str]
_Env = gymnasium.Env[Any, Any]
_Envs = VectorEnv[Any, Any, Any]


@overload
def styled(env: _Env, model: _Model) -> _Env: ...
@overload
def styled(env: _Envs, model: _Model) -> _Envs: ...
def styled(env: _Env | _Envs, model: _Model) -> _Env | _Envs:
    """Wraps an environment so that an ONNX style model repaints each picture in its `frame`."""
    if isinstance(env, VectorEnv):
        return StyledVectorEnv(env, model)
    if isinstance(env, gymnasium.Env):
        return StyledEnv(env, model)
    raise UsageError(
        f"styled takes a Gymnasium environment or a vector of them, not {type(env).__name__}. "
        "With make_sb3_env, put (kumite.styled, {'model': ...}) in the settings' `wrappers`."
    )


class StyledEnv(gymnasium.ObservationWrapper[Any, Any, Any], RecordConstructorArgs):
    def __init__(self, env: _Env, model: _Model) -> None:
        RecordConstructorArgs.__init__(self, model=model)
        super().__init__(env)
        self._styler = _FrameStyler(model, env.unwrapped, env.observation_space, 1)

    def observation(self, observation: Any) -> Any:
        return self._styler.one(observation)


class StyledVectorEnv(VectorWrapper):
    def __init__(self, env: _Envs, model: _Model) -> None:
        super().__init__(env)
        self._styler = _FrameStyler(
            model, env.unwrapped, env.single_observation_space, env.num_envs
        )

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        observations, infos = self.env.reset(**arguments)
        return self._styler.many(observations), infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        if "final_obs" in infos:
            finals = infos["final_obs"].copy()
            infos = infos | {"final_obs": finals}
            for slot in np.flatnonzero(infos["_final_obs"]):
                finals[slot] = self._styler.one(finals[slot])
        return self._styler.many(observations), rewards, terminations, truncations, infos


class _FrameStyler:
    """A picture stays in a stack for several steps, and is painted only once."""

    def __init__(self, model: _Model, game_env: Any, space: Any, count: int) -> None:
        if not isinstance(space, gymnasium.spaces.Dict) or "frame" not in space.spaces:
            raise UsageError("styled needs observations with a `frame`. Set pixels=True.")
        view, shape = getattr(game_env, "view_settings", None), space["frame"].shape or ()
        self._stack = view.stack_frames if view else 1
        if len(shape) != 3 or shape[2] not in (self._stack, 3 * self._stack):
            raise UsageError(
                f"styled cannot find the pictures in a frame of shape {shape}. "
                "Apply it before any wrapper that reshapes the frame."
            )
        style, one = Style(model), (*shape[:2], shape[2] // self._stack)

        def paint(content: bytes) -> Picture:
            return style(np.frombuffer(content, np.uint8).reshape(one))

        history = (self._stack - 1) * (view.dilation if view else 1) + 1
        self._paint = lru_cache(2 * history * count)(paint)

    def one(self, observation: dict[str, Any]) -> dict[str, Any]:
        return observation | {"frame": self._frame(observation["frame"])}

    def many(self, observations: dict[str, Any]) -> dict[str, Any]:
        return observations | {"frame": np.stack(list(map(self._frame, observations["frame"])))}

    def _frame(self, frame: NDArray[Any]) -> NDArray[Any]:
        if frame.dtype != np.uint8:  # scaled to run from 0 to 1
            painted = self._frame((frame * 255).round().astype(np.uint8))
            return np.asarray(painted.astype(frame.dtype) / 255)
        pictures = np.split(frame, self._stack, axis=2)
        return np.concatenate([self._paint(picture.tobytes()) for picture in pictures], axis=2)
