"""The settings that `benchmarks/sweep.py` has found to be the quickest for the built-in learner."""

from typing import Any

from kumite.training.config import BUILTIN, TrainingConfig
from kumite.training.vec_env import is_batched

TUNED: dict[str, dict[str, Any]] = {
    "network": {"hidden": [96, 64]},
    "ppo": {
        "envs": 1024,
        "rollout": 8,
        "minibatches": 8,
        "epochs": 1,
        "learning_rate": 0.007,
        "half_life": 2_000_000,
        "gamma": 0.98,
        "gae_lambda": 0.95,
        "clip": 0.1,
        "entropy": 0.01,
        "value_weight": 30,
    },
}


def with_tuned_settings(
    config: TrainingConfig, like: TrainingConfig | None = None
) -> TrainingConfig:
    """Writes them out where the config gives none, so that a later release resumes it unchanged.

    With `like`, they are those which that stored config has.
    """
    is_fresh = config.method in ("ppo", "league") and not config.start_from
    if not (is_fresh and config.learner_name == BUILTIN):
        return config
    if not all(is_batched(config, opponent) for opponent in config.opponents):
        return config  # where steps are dear, each is better learnt from more than once
    own, source = config.given(), like.given() if like else TUNED
    tables = {}
    for name, tuned in TUNED.items():
        given = own.get(name, {})
        kept = tuned.keys() - ({"rollout"} if "envs" in given else set())
        tables[name] = {
            key: each for key, each in source.get(name, {}).items() if key in kept
        } | given
    return config.changed(**tables)
