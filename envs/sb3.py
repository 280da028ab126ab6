"""Environments for Stable-Baselines3, which is in the `train` extra."""

from copy import copy
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from gymnasium.vector import AutoresetMode

from kumite.engine import checks
from kumite.envs.config import engine_addresses
from kumite.envs.episodes import checked_seed
from kumite.envs.making import make, make_vec
from kumite.envs.settings import (
    AnySettings,
    EnvironmentSettings,
    RecordingSettings,
    WrappersSettings,
)
from kumite.errors import KumiteError, UsageError, unknown
from kumite.system.extras import needs_extra


def make_sb3_env(
    game_id: str,
    env_settings: AnySettings | None = None,
    wrappers_settings: WrappersSettings | None = None,
    episode_recording_settings: RecordingSettings | None = None,
    render_mode: str | None = "rgb_array",
    seed: int | None = None,
    start_index: int = 0,
    allow_early_resets: bool = True,
    start_method: str | None = None,
    no_vec: bool = False,
    use_subprocess: bool = True,
    log_dir_base: str | PathLike[str] | None = None,
    *,
    num_envs: int = 1,
    both_seats: bool = False,
) -> tuple[Any, int]:
    """Returns a monitored `VecEnv`, or with `no_vec` one environment, and how many there are.

    The positional arguments are DIAMBRA's. With `DIAMBRA_ENVS` set and `num_envs` left out,
    there is one environment for each engine.

    It needs the `train` extra, and `flatten=True` among the wrappers. The last observation of an
    episode is in `info["terminal_observation"]`. `log_dir_base` names a folder for the monitor's
    CSV file. `env_method`, `get_attr`, `set_attr`, `has_attr` and `env_is_wrapped` reach your own
    wrappers, and `use_subprocess=False` keeps those in your process. `set_options` takes effect
    with each environment's next episode. Without engines, `start_method` can only be `"spawn"`.
    """
    try:
        from stable_baselines3.common.monitor import Monitor
        from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

        from kumite.envs.vector.for_sb3 import Sb3Monitor, Sb3VecEnv
    except ImportError as error:
        raise KumiteError(needs_extra("train", "make_sb3_env")) from error

    if not isinstance(env_settings, AnySettings | None):
        raise UsageError(
            f"The second argument is the settings, not {env_settings!r}. Give a count as num_envs."
        )
    start_index = checks.whole("start_index", start_index, 0, 2**31 - 1)
    _check_combination(no_vec, num_envs, both_seats, allow_early_resets)
    on_engines = not no_vec and num_envs == 1 and not both_seats and bool(engine_addresses())
    if start_method not in (None, "spawn") and not (on_engines and use_subprocess):
        raise unknown("start_method", start_method, (None, "spawn"))
    log = None
    if log_dir_base is not None:
        Path(log_dir_base).mkdir(parents=True, exist_ok=True)
        log = str(Path(log_dir_base) / str(start_index))
    settings = copy(env_settings) or EnvironmentSettings()
    if seed is not None:
        settings.seed = seed
    if render_mode == "rgb_array":  # the default gives way to the settings
        render_mode = settings.render_mode or render_mode

    def one(rank: int) -> Any:
        return make(
            game_id, settings, wrappers_settings, episode_recording_settings, render_mode, rank
        )

    if no_vec:
        return Monitor(one(start_index), log, allow_early_resets), 1
    if on_engines:
        ranks = range(start_index, max(len(engine_addresses()), start_index + 1))
        makers = [partial(one, rank) for rank in ranks]
        in_processes = use_subprocess and len(ranks) > 1
        joined = SubprocVecEnv(makers, start_method) if in_processes else DummyVecEnv(makers)
        return Sb3Monitor(joined, log), len(ranks)
    envs = make_vec(
        game_id,
        num_envs,
        env_settings,
        wrappers_settings,
        episode_recording_settings,
        render_mode,
        both_seats=both_seats,
        workers=None if use_subprocess else 0,
        autoreset_mode=AutoresetMode.SAME_STEP,
    )
    vec_env = Sb3VecEnv(envs)
    if settings.seed is not None:
        vec_env.seed(checked_seed(settings.seed, start_index))
    return Sb3Monitor(vec_env, log), num_envs


def _check_combination(
    no_vec: bool, num_envs: int, both_seats: bool, allow_early_resets: bool
) -> None:
    if no_vec and (num_envs != 1 or both_seats):
        raise UsageError("no_vec gives one environment. Leave out num_envs and both_seats.")
    if not allow_early_resets and not no_vec:
        raise UsageError("allow_early_resets=False has no effect unless no_vec=True.")
