"""Plays a Stable-Baselines3 model as a script agent, in whichever Python can load it.

It builds the policy alone, so one player serves every algorithm, sb3-contrib's too.
"""

import base64
import inspect
import json
import pickle
import random
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from kumite.agents.reports import report
from kumite.agents.script.loading import NotAnAgent

try:
    import torch
    from stable_baselines3.common.save_util import load_from_zip_file
except ImportError as error:
    raise NotAnAgent(
        f"Stable-Baselines3 cannot be imported ({error}). Install Kumite's Python package with its "
        "`train` extra, or name the Python that trained the model: `python` in its agent.toml."
    ) from None

# Only training needs these, and they are what fails to load in another version of Python.
_UNUSED = (
    *("learning_rate", "lr_schedule", "clip_range", "clip_range_vf", "exploration_schedule"),
    *("delta_std", "delta_std_schedule"),
)
_LEFTOVERS = ("_last_obs", "_last_original_obs", "_last_episode_starts", "_last_lstm_states")
_NO_MODEL = "is not a model that Stable-Baselines3 saved."


def _load(path: Path) -> Any:
    if not zipfile.is_zipfile(path):
        raise NotAnAgent(f"{path.name} {_NO_MODEL}")
    sys.path.insert(0, str(path.parent))  # where the classes of a user's own network may be
    left_out = dict.fromkeys(_UNUSED + _LEFTOVERS)
    try:
        data, weights, _ = load_from_zip_file(path, custom_objects=left_out, device="cpu")
    except ModuleNotFoundError as error:
        raise NotAnAgent(
            f"{path.name} needs the module {error.name}. Install it, put it beside the model, or "
            "name the Python that trained the model: `python` in its agent.toml."
        ) from None
    if not data or "policy" not in weights:
        raise NotAnAgent(f"{path.name} {_NO_MODEL}")
    spaces = data["observation_space"], data["action_space"]
    is_ars = any(base.__name__ == "ARSPolicy" for base in data["policy_class"].__mro__)
    schedule = () if is_ars else (lambda _: 0.0,)  # ARS has no optimizer
    policy = data["policy_class"](*spaces, *schedule, **data["policy_kwargs"])
    policy.load_state_dict(weights["policy"])
    policy.set_training_mode(False)
    return policy


def _last_observations(path: Path) -> list[Any]:
    """The last one of its training, as it got it and as the environment gave it. A model that
    has never been trained has neither, and one that had no VecNormalize may lack the second.
    """
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
    try:
        stored = (data.get(key) for key in ("_last_obs", "_last_original_obs"))
        return [each and pickle.loads(base64.b64decode(each[":serialized:"])) for each in stored]
    except Exception:  # another version of NumPy wrote them
        return [None, None]


def _by_key(whole: Any) -> dict[str, Any]:
    """Gives a lone array or space the empty key, so that it can be treated as a dictionary."""
    parts = getattr(whole, "spaces", whole)
    return parts if isinstance(parts, dict) else {"": parts}


def _is_raw(observation: dict[str, Any]) -> bool:
    """Whether the environment itself could have given it."""
    boxes = ((observation[key], space) for key, space in _seen.items() if hasattr(space, "low"))
    return all(
        (space.dtype.kind == "f" or values.dtype.kind != "f")
        and np.all((space.low <= values) & (values <= space.high))
        for values, space in boxes
    )


def _load_statistics(model: Path, statistics: str) -> Any:
    """The model's VecNormalize, or None if it was trained on raw observations."""
    last, original = _last_observations(model)
    is_raw = last is None or _is_raw(_by_key(last))
    if not statistics:
        if original is not None and not is_raw:
            raise NotAnAgent(
                f"{model.name} was trained behind VecNormalize, and its statistics were not found. "
                f"Save them beside it with env.save('{model.stem}_vecnormalize.pkl'), or name "
                "their file in an agent.toml, as `vecnormalize`."
            )
        return None
    with Path(statistics).open("rb") as file:
        loaded = pickle.load(file)
    if not hasattr(loaded, "normalize_obs") or set(_by_key(loaded.observation_space)) != set(_seen):
        raise NotAnAgent(f"{Path(statistics).name} is not the VecNormalize of {model.name}.")
    # An off-policy algorithm keeps an original observation even with no VecNormalize.
    if original is not None and not hasattr(_policy, "action_dist"):
        scaled, got = _by_key(loaded.normalize_obs(original)), _by_key(last)
        if not all(np.allclose(scaled[key], got[key], atol=0.1) for key in got):
            original = None
    if last is not None and original is None and is_raw:
        print(f"{Path(statistics).name} is not applied: {model.name} was trained without it.")
        return None
    return loaded


def _described(space: Any) -> tuple[str, list[int]]:
    if hasattr(space, "nvec"):
        return "choices", space.nvec.tolist()
    if space.shape == () and hasattr(space, "n"):
        return "choices", [int(space.n)]
    # VecNormalize describes a picture by the range that it clips to.
    is_fractions = space.dtype.kind == "f" and not (len(space.shape) == 3 and space.low.min() < 0)
    return "fractions" if is_fractions else "whole numbers", list(space.shape)


torch.set_num_threads(1)
_policy = _load(Path(sys.argv[1]))
_deterministic = sys.argv[2] == "1"
_takes_masks = "action_masks" in inspect.signature(_policy.predict).parameters
_memories: dict[int, Any] = {}  # a recurrent policy's state in each match
torch.manual_seed(random.getrandbits(32))

_seen = _by_key(_policy.observation_space)
_statistics = _load_statistics(Path(sys.argv[1]), sys.argv[3])
VIEW = {
    "sees": {key: _described(space) for key, space in _seen.items()},
    "does": _described(_policy.action_space)[1],
}


def _report_on(observation: Any, is_recurrent: bool) -> None:
    """An actor keeps the distribution of its last action. Other policies report nothing."""
    kept = getattr(_policy, "action_dist", None)
    if parts := getattr(kept, "distributions", None) or getattr(kept, "distribution", None):
        report(
            probabilities=[part.probs for part in (parts if isinstance(parts, list) else [parts])]
        )
        if not is_recurrent:  # a recurrent critic would need a memory of its own
            with torch.no_grad():
                report(value=_policy.predict_values(_policy.obs_to_tensor(observation)[0]))


def _shaped(values: Any, space: Any) -> Any:
    """The library moves the channels first only in a picture of bytes."""
    if np.ndim(values) == 3 and values.shape != space.shape:
        return np.moveaxis(values, -1, 0)
    return np.reshape(values, space.shape)


def act(request: dict[str, Any]) -> Any:
    seen, match, first = request["seen"], request["match"], request["first"]
    if _statistics is not None:
        seen = _statistics.normalize_obs(seen)
    parts = {key: _shaped(values, _seen[key]) for key, values in _by_key(seen).items()}
    observation = parts.get("", parts)
    memory = None if first else _memories[match]
    masks = {"action_masks": request["mask"]} if _takes_masks else {}
    starts = np.array([first])
    action, memory = _policy.predict(observation, memory, starts, _deterministic, **masks)
    _memories[match] = memory
    _report_on(observation, memory is not None)
    return action
