"""Makes an ONNX agent of a torch module and the environment that it was trained on."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorActionWrapper, VectorObservationWrapper
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from kumite.agents.files.manifest import Output
from kumite.agents.models.network import OnnxNetwork, add_view
from kumite.agents.models.ports import CHOICES
from kumite.engine.view import Layout
from kumite.engine.view.spaces import action_space, observation_space
from kumite.errors import KumiteError, UsageError, unknown
from kumite.system.extras import needs_extra
from kumite.system.files import expanded, replacing

_STEPS, _BATCH = 6, 3  # of the observations on which the export is compared with the module
_INNER = ("venv", "vector_env", "env", "envs")  # where wrappers keep what they wrap
_FIX = "Do that work inside the module, or with WrappersSettings, and export again."
# Gymnasium's and Stable-Baselines3's classes whose step is one step of what they wrap.
_PLAIN_STEPS = {
    *("Wrapper", "ObservationWrapper", "RewardWrapper", "NormalizeReward", "TimeLimit"),
    *("VectorWrapper", "VectorObservationWrapper", "VectorRewardWrapper", "DictInfoToList"),
    *("OrderEnforcing", "PassiveEnvChecker", "Autoreset", "RecordEpisodeStatistics"),
    *("RecordVideo", "RenderCollection", "HumanRendering", "Monitor", "VecMonitor"),
    *("VecNormalize", "VecTransposeImage", "VecCheckNan", "VecVideoRecorder"),
    "VectorizeTransformObservation",
}


def export_agent(
    module: Any,
    env: Any,
    path: str | PathLike[str],
    *,
    state: Any = None,
    output: Output | None = None,
) -> Path:
    """Writes a torch module as an ONNX agent that carries the settings of `env`.

    The module is called with a batch of observations as `env` gives them, as tensors: `int64` for
    choices and `float32` for the rest. It returns the scores of the moves and of the attacks, or
    the action itself, and then its value if it has one. Scores are logits unless `output` is
    "probabilities" or "q_values".

    For a recurrent module, `state` is the zero state of a batch of one. It is then called as
    `module(observations, state)`, and returns its next state last.

    No file is written unless the export acts as the module does. `env` is not stepped.

    >>> import gymnasium, kumite, torch
    >>> settings = kumite.EnvironmentSettings(pixels=False)
    >>> wrappers = kumite.WrappersSettings(scale=True, role_relative=True)
    >>> env = gymnasium.wrappers.FlattenObservation(kumite.make("dojo", settings, wrappers))
    >>> module = torch.nn.Linear(env.observation_space.shape[0], sum(env.action_space.nvec))
    >>> kumite.export_agent(module, env, "mine.onnx").name
    'mine.onnx'
    >>> env.close()
    """
    try:
        from kumite.agents.models.torch_export import Sample, TorchExport
    except ImportError as error:
        raise KumiteError(needs_extra("train", "export_agent")) from error

    target = expanded(path).absolute()
    if target.suffix.casefold() != ".onnx":
        raise UsageError(f"An ONNX agent's name ends in .onnx, and {target.name} does not.")
    if output is not None and output not in CHOICES:
        raise unknown("output", output, CHOICES)
    *wrappers, base = _layers(env)
    view = base.view_settings
    view = next(iter(view.values())) if isinstance(view, Mapping) else view
    layout = Layout(base.game_spec, view, 0)
    raw_space = deepcopy(observation_space(layout.entries))
    _check_layers(wrappers, base, raw_space, action_space(layout.actions))

    raw_space.seed(0)
    samples, given_space = [], _space(env, "observation_space")
    for _ in range(_STEPS):
        raw = given = [raw_space.sample() for _ in range(_BATCH)]
        for wrapper in reversed(wrappers):
            if transform := _transform_of(wrapper):
                given = list(map(transform, deepcopy(given)))
        batch = _for_torch(given_space, _batched(given_space, given))
        samples.append(Sample(_batched(raw_space, raw), batch, _BATCH))

    export = TorchExport(module, layout, samples, state)
    with replacing(target, UsageError, make_folder=True) as draft:
        export.write(draft, list(_input_names(given_space)), output)
        add_view(draft, view, base.game_spec.id)
        network = OnnxNetwork(draft, layout)
        network.check_outputs()
        if network.differences or export.differs_from(network):
            raise UsageError(_mismatch(wrappers, network.differences))
    return target


def _layers(env: Any) -> list[Any]:
    """Lists the wrappers from the outside in, and then Kumite's own environment."""
    layers = [env]
    while "view_settings" not in (own := getattr(layers[-1], "__dict__", {})):
        inner = next((own[name] for name in _INNER if name in own), None)
        if inner is None:
            raise UsageError(
                f"export_agent finds no environment of Kumite's in this {type(env).__name__}. "
                "Pass one from kumite.make or kumite.make_vec, made as it was for training."
            )
        layers.append(inner[0] if isinstance(inner, list) else inner)
    return layers


def _space(env: Any, name: str) -> Any:
    """Returns the space of one agent in one match."""
    space = vars(env).get(f"single_{name}", None)
    if space is None:
        is_vector = isinstance(env, gymnasium.vector.VectorEnv)
        space = getattr(env, f"single_{name}" if is_vector else name)
    return space(env.possible_agents[0]) if callable(space) else space


def _check_layers(
    wrappers: list[Any], base: Any, observations: spaces.Dict, actions: spaces.Space[Any]
) -> None:
    """A match has none of the user's wrappers, so an agent cannot depend on what they do."""
    is_standard = _space(base, "observation_space") == observations
    if not is_standard or getattr(base, "_wrapped", False):
        raise UsageError(
            "This environment plays both fighters at once, or has wrappers that cannot be seen "
            "from here. Pass a one-player environment from kumite.make, with the same settings."
        )
    for wrapper, inner in zip(wrappers, [*wrappers, base][1:], strict=True):
        name = type(wrapper).__name__
        if vars(wrapper).get("norm_obs", "obs_rms" in vars(wrapper)):
            raise UsageError(f"{name} scales observations by statistics that a match lacks. {_FIX}")
        is_action_wrapper = isinstance(wrapper, gymnasium.ActionWrapper | VectorActionWrapper)
        if is_action_wrapper or _space(wrapper, "action_space") != actions:
            raise UsageError(f"{name} changes the actions, which a match would not do. {_FIX}")
        is_same = _space(wrapper, "observation_space") == _space(inner, "observation_space")
        if not is_same and _transform_of(wrapper) is None:
            raise UsageError(f"{name} changes the observations, which a match would not do. {_FIX}")
        if _has_its_own_step(wrapper):
            raise UsageError(
                f"{name} has a step of its own, which a match would not take. To skip frames, "
                "train with step_ratio or repeat_action. If it changes neither what the module "
                "sees nor when it acts, pass an environment without it."
            )


def _has_its_own_step(layer: Any) -> bool:
    if isinstance(layer, gymnasium.Wrapper | gymnasium.vector.VectorWrapper):
        method = "step"
    elif "venv" in vars(layer):
        method = "step_wait"
    else:
        return False
    owner = next(kind for kind in type(layer).__mro__ if method in vars(kind))
    return owner.__name__ not in _PLAIN_STEPS and not owner.__module__.startswith("kumite.")


def _transform_of(wrapper: Any) -> Callable[[Any], Any] | None:
    """Returns what the wrapper does to one observation, where it has a method for that."""
    if isinstance(wrapper, gymnasium.ObservationWrapper):
        return wrapper.observation
    if isinstance(wrapper, VectorObservationWrapper):
        return partial(_through_vector_wrapper, wrapper)
    if hasattr(type(wrapper), "transpose_observations"):  # Stable-Baselines3's VecTransposeImage
        transpose: Callable[[Any], Any] = wrapper.transpose_observations
        return transpose
    return None


def _through_vector_wrapper(wrapper: Any, observation: Any) -> Any:
    batch = _batched(wrapper.env.single_observation_space, [observation] * wrapper.num_envs)
    return deepcopy(next(iterate(wrapper.observation_space, wrapper.observations(batch))))


def _batched(space: spaces.Space[Any], observations: list[Any]) -> Any:
    return concatenate(space, observations, create_empty_array(space, len(observations)))


def _for_torch(space: spaces.Space[Any], batch: Any) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _for_torch(part, batch[key]) for key, part in space.items()}
    is_choice = isinstance(space, spaces.Discrete | spaces.MultiDiscrete)
    return np.asarray(batch, np.int64 if is_choice else np.float32)


def _input_names(space: spaces.Space[Any], path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            yield from _input_names(part, (*path, key))
    else:
        yield "_".join(path) or "observation"


def _mismatch(wrappers: list[Any], differences: list[str]) -> str:
    causes = (
        "A module must not draw at random, keep a state of its own, or branch on its inputs' "
        "values in Python."
    )
    if names := [type(each).__name__ for each in wrappers if _transform_of(each)]:
        causes += (
            f" A match can flatten, filter and transpose observations, but can do nothing else "
            f"that {' or '.join(names)} may do. {_FIX}"
        )
    listed = "".join(f"\n  {line}" for line in differences)
    return f"The export does not act as the module does, so it was not written. {causes}{listed}"
