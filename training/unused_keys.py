"""Refuses the keys of a config that would have no effect on its run."""

import re
from collections.abc import Iterator

from kumite.errors import UsageError
from kumite.training.config import BUILTIN, SB3, SELF, TrainingConfig
from kumite.training.learners import learner_class

_BY_REWARD = ("ppo", "league", "rllib")
# The methods that read a key or a table. All of them read the rest.
_METHODS = {
    "shaping": _BY_REWARD,
    "rewards": _BY_REWARD,
    "correction_weight": ("ppo", "clone"),
    "ppo": _BY_REWARD,
    "ppo.gamma": (*_BY_REWARD, "clone"),  # a clone learns what states are worth, too
    "ppo.win_bonus": (*_BY_REWARD, "clone"),
    "ppo.centre": ("ppo", "league"),
    "ppo.average": ("ppo", "league"),
    "learner": ("ppo", "league", "clone"),
    "league": ("league",),
    "clone": ("clone",),
    "rllib": ("rllib",),
}
_OPTIONS = re.compile(r"options\.")
_LEARNERS_KEYS = re.compile(
    r"options\.|network\.|ppo\.(?!envs|win_bonus)|device|threads|correction_"
)


def keys_given(config: TrainingConfig) -> list[str]:
    """Lists the keys that are set, such as `ppo.envs`. An empty text or list sets none."""
    flat: dict[str, object] = {}
    for key, value in config.given().items():
        inner = value if isinstance(value, dict) else {"": value}
        flat |= {f"{key}.{name}".rstrip("."): each for name, each in inner.items()}
    return [key for key, value in flat.items() if value not in ("", [])]


def refuse_unused(keys: list[str], config: TrainingConfig) -> None:
    """`keys` are those that the user gave, and `config` also has what it inherits."""
    for key in keys:
        methods = _METHODS.get(key) or _METHODS.get(key.partition(".")[0])
        if methods and config.method not in methods:
            raise UsageError(
                f'{key} has no effect with method = "{config.method}". Remove it, or use a '
                f"method that reads it: {', '.join(methods)}."
            )
    # Kumite's own learners read all of them but the options, and take seconds to import.
    read = () if config.has_own_learner else learner_class(config).config_keys
    for key in filter(_OPTIONS.match if config.has_own_learner else _LEARNERS_KEYS.match, keys):
        if key not in read:
            raise UsageError(
                f"The learner {config.learner_name} does not read {key}. Remove it."
                + (f" It reads {', '.join(read)}." if read else "")
            )
    for key, why in _overruled(config):
        if key in keys:
            raise UsageError(f"{key} {why}.")


def _overruled(config: TrainingConfig) -> Iterator[tuple[str, str]]:
    """Yields each key that other values make useless, with the cause and the fix."""
    view = config.view_settings
    if config.learner == BUILTIN and (need := config.needs_torch_for):
        yield "learner", f'cannot be "{BUILTIN}" with {need}. Remove it, and Kumite picks one'
    if config.method == "clone" and not config.has_own_learner:
        yield "learner", f'must be "{BUILTIN}" or "{SB3}" for a clone. Remove it'
    if config.learner_name == SB3:
        for key in ("ppo.centre", "ppo.average"):
            yield key, "works only with the built-in learner, on state. Remove it"
    if view.action_masks and config.learner_name != BUILTIN:
        yield "view.action_masks", "works only with the built-in learner, on state. Remove it"
    if SELF in config.opponents and config.method in ("clone", "rllib"):
        yield "opponents", f'can have "{SELF}" only with the methods ppo and league. Remove it'
    if config.network.custom:
        yield "network.hidden", "has no effect beside network.custom. Remove one of them"
    if view.frame_shape is None:
        for name in ("stack_frames", "dilation", "resize"):
            if getattr(view, name) not in (1, (0, 0, 0)):
                yield f"view.{name}", "works on the picture. Remove it, or set view.frame_shape"
    if not view.normalize_reward:
        yield "view.normalization_factor", "needs view.normalize_reward. Remove one of them"
    if config.clone.dataset:
        for name in ("player", "replays", "takeovers"):
            yield f"clone.{name}", "has no effect beside clone.dataset. Remove one of them"
    if config.method == "clone" and len(config.opponents) > 1:
        yield "opponents", "names the one agent that a clone meets while you correct it. Give one"
    if config.method == "league" and config.league.shares >= 1:
        yield "opponents", "are never met when the league takes every match. Lower league.share"
        for key in ("league.tactics", "league.adversaries") * (config.league.shares > 1):
            yield key, "and the league's other shares add up to more than 1. Lower one of them"
    if config.league.adversaries and view.frame_shape is not None:
        yield "league.adversaries", "learn from state, and not beside a picture. Remove one of them"
    if config.league.tactics and view.action_space == "discrete":
        yield "league.tactics", "needs the multi_discrete action space. Remove one of them"
    if config.league.tactics and view.frame_shape is not None:
        yield "league.tactics", "are too slow to evolve beside a picture. Remove one of them"
    if config.method == "rllib" and config.device == "mps":
        yield "device", 'cannot be "mps" with RLlib. Valid: auto, cpu, cuda, cuda:N'
    if config.ppo.envs and config.ppo.envs < (least := _fewest_envs(config)):
        yield "ppo.envs", f"must be {least} or more, so that each opponent and worker has a match"


def _fewest_envs(config: TrainingConfig) -> int:
    opponents = len(config.opponents)
    if config.method == "rllib":
        return config.rllib.workers * (opponents if config.rllib.policies == 1 else 1)
    others = 1 + bool(config.league.tactics) + bool(config.league.adversaries)
    return opponents + others if config.method == "league" else opponents
