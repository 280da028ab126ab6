"""Tells a training config from a tournament, since both are TOML files."""

from pathlib import Path

from kumite.errors import KumiteError

_TRAINING_KEYS = {"method", "minutes", "steps", "opponents", "network", "ppo", "league", "rllib"}


def is_training_config(path: Path, if_unsure: bool) -> bool:
    from kumite.system.tables import read_keys  # the window starts without it

    try:
        keys = read_keys(path, dict).keys()
    except KumiteError:  # the page that gets it says what is wrong
        return if_unsure
    return "entrants" not in keys and (if_unsure or bool(keys & _TRAINING_KEYS))
