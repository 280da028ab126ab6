"""Plays a Stable-Baselines3 model as a script agent, in whichever Python can load it.

It builds the policy alone, so one player serves PPO, A2C, DQN and recurrent models alike.
"""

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
_UNUSED = ("learning_rate", "lr_schedule", "clip_range", "clip_range_vf", "exploration_schedule")
_LEFTOVERS = ("_last_obs", "_last_original_obs", "_last_episode_starts", "_last_lstm_states")
_NO_MODEL = "is not a model that Stable-Baselines3 saved."


def _load(path: Path) -> Any:
    if not zipfile.is_zipfile(path):
        raise NotAnAgent(f"{path.name} {_NO_MODEL}")
    sys.path.insert(0, str(path.parent))  # where the classes of a user's own network may be
    left_out = dict.fromkeys(_UNUSED + _LEFTOVERS)
    data, weights, _ = load_from_zip_file(path, custom_objects=left_out, device="cpu")
    if not data or "policy" not in weights:
        raise NotAnAgent(f"{path.name} {_NO_MODEL}")
    spaces = data["observation_space"], data["action_space"]
    policy = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
    policy.load_state_dict(weights["policy"])
    policy.set_training_mode(False)
    return policy


def _described(space: Any) -> tuple[str, list[int]]:
    if hasattr(space, "nvec"):
        return "choices", space.nvec.tolist()
    if space.shape == () and hasattr(space, "n"):
        return "choices", [int(space.n)]
    return "fractions" if space.dtype.kind == "f" else "whole numbers", list(space.shape)


torch.set_num_threads(1)
_policy = _load(Path(sys.argv[1]))
_deterministic = sys.argv[2] == "1"
_memory = None
torch.manual_seed(random.getrandbits(32))

_seen = getattr(_policy.observation_space, "spaces", {"observation": _policy.observation_space})
VIEW = {
    "sees": {key: _described(space) for key, space in _seen.items()},
    "does": _described(_policy.action_space)[1],
}


def _report_on(observation: dict[str, Any]) -> None:
    """An actor keeps the distribution of its last action. Other policies report nothing."""
    if parts := getattr(getattr(_policy, "action_dist", None), "distribution", None):
        report(
            probabilities=[part.probs for part in (parts if isinstance(parts, list) else [parts])]
        )
        if _memory is None:  # a recurrent critic would need a memory of its own
            with torch.no_grad():
                report(value=_policy.predict_values(_policy.obs_to_tensor(observation)[0]))


def act(observation: dict[str, Any]) -> Any:
    global _memory
    first = np.array([_memory is None])
    action, _memory = _policy.predict(observation, _memory, first, _deterministic)
    _report_on(observation)
    return action
