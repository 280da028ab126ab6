"""The functions that make environments. `docs/environments.md` is their manual."""

from copy import copy
from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.vector import AutoresetMode

from kumite.engine import checks
from kumite.envs.config import EnvConfig
from kumite.envs.gym_envs import RENDER_MODES
from kumite.envs.settings import (
    AnySettings,
    EnvironmentSettings,
    RecordingSettings,
    WrappersSettings,
)
from kumite.envs.vector.base import GameVectorEnv
from kumite.envs.vector.compiled import CompiledVectorEnv
from kumite.envs.vector.processes import ProcessVectorEnv
from kumite.errors import UsageError, unknown
from kumite.system.processes import usable_cores

if TYPE_CHECKING:
    from kumite.envs.parallel import TwoPlayerParallelEnv


def make(
    game_id: str,
    env_settings: AnySettings | None = None,
    wrappers_settings: WrappersSettings | None = None,
    episode_recording_settings: RecordingSettings | None = None,
    render_mode: str | None = None,
    rank: int = 0,
) -> gymnasium.Env[Any, Any]:
    """Makes a Gymnasium environment for one agent, or with multi-agent settings for two.

    `reset(seed=s)` plays the match with the seed `s + rank`, and fixes all later episodes. With
    `render_mode="rgb_array"`, `render()` returns the game's own picture. With `"human"`, a window
    shows every frame at real speed until you close it.

    Each `info` has the agent's `role`, and these flags: `round_done`, `stage_done` for a won match,
    `game_done` for a lost match on the ladder or a decided episode, `episode_done`, which equals
    `terminated`, and `env_done`, which is always false. `info["settings"]` has the seed, role,
    difficulty and characters that were drawn. It is not among `info.keys()`, so that a library can
    turn the rest into tensors.
    """
    config = EnvConfig.of(
        game_id, env_settings, wrappers_settings, episode_recording_settings, render_mode, rank
    )
    return config.on_its_engine().env()


def parallel_env(
    game_id: str,
    env_settings: AnySettings | None = None,
    wrappers_settings: WrappersSettings | None = None,
    episode_recording_settings: RecordingSettings | None = None,
    render_mode: str | None = None,
    rank: int = 0,
) -> "TwoPlayerParallelEnv":
    """Makes a PettingZoo parallel environment for `agent_0` and `agent_1`."""
    from kumite.envs.parallel import TwoPlayerParallelEnv

    config = EnvConfig.of(
        game_id, env_settings, wrappers_settings, episode_recording_settings, render_mode, rank
    )
    return TwoPlayerParallelEnv(_for_both_seats(config).on_its_engine().session())


def make_vec(
    game_id: str,
    num_envs: int,
    env_settings: AnySettings | None = None,
    wrappers_settings: WrappersSettings | None = None,
    episode_recording_settings: RecordingSettings | None = None,
    render_mode: str | None = None,
    *,
    both_seats: bool = False,
    workers: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
) -> GameVectorEnv:
    """Makes a Gymnasium vector environment.

    Environment `i` gives what a single one gives with the seed `seed + i`, except that `infos` has
    no `settings`. The arrays that it returns are yours to keep.

    `workers` is the most threads or processes to use, by default one for each core. With 0,
    everything runs in your process, so wrappers can share its objects. With `both_seats`,
    environments `2i` and `2i + 1` are the two agents of match `i`. `autoreset_mode` is
    `"NextStep"`, `"SameStep"` or `"Disabled"`.

    `call`, `get_attr` and `set_attr` reach each single environment and its wrappers. `envs` lists
    them, if they are compiled or made with `workers=0`. `action_masks()` returns their masks, and
    `render()` a picture for each. `step_async` and `step_wait`, and the same pairs for `reset` and
    `call`, do their work in the second call.
    """
    config = EnvConfig.of(
        game_id, env_settings, wrappers_settings, episode_recording_settings, render_mode
    )
    num_envs = checks.whole("num_envs", num_envs, 1, 2**20)
    workers = usable_cores() if workers is None else checks.whole("workers", workers, 0, 1024)
    modes = [mode.value for mode in AutoresetMode]
    if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
        raise unknown("autoreset_mode", autoreset_mode, modes)
    if config.settings.rank or config.settings.env_address is not None:
        raise UsageError(
            "A vector environment runs its own games, with the seeds seed + i. "
            "Leave out rank and env_address."
        )
    if checks.checked("both_seats", both_seats, checks.Switch):
        config = _for_both_seats(config)
        if num_envs % 2:
            raise UsageError(f"With both_seats, num_envs must be even, not {num_envs}.")
        if len({view.action_space for view in config.views}) > 1:
            raise UsageError("With both_seats, both agents need the same action_space.")
    agents = 2 if both_seats else 1
    kind = CompiledVectorEnv if CompiledVectorEnv.supports(config, agents) else ProcessVectorEnv
    return kind(config, num_envs // agents, agents, workers, AutoresetMode(autoreset_mode))


def make_registered(**arguments: Any) -> gymnasium.Env[Any, Any]:
    """Serves `gymnasium.make`, which also takes single settings as keywords."""
    return make(**_grouped(arguments))


def make_registered_vec(**arguments: Any) -> GameVectorEnv:
    return make_vec(**_grouped(arguments))


# Gymnasium reads the render modes from the entry point.
vars(make_registered)["metadata"] = {"render_modes": list(RENDER_MODES)}


def _grouped(arguments: dict[str, Any]) -> dict[str, Any]:
    whole = {"game_id", "render_mode", "rank", "num_envs", "both_seats", "workers"}
    whole |= {"autoreset_mode", "env_settings", "wrappers_settings", "episode_recording_settings"}
    grouped = {name: value for name, value in arguments.items() if name in whole}
    settings = copy(grouped.get("env_settings")) or EnvironmentSettings()
    wrappers = copy(grouped.get("wrappers_settings")) or WrappersSettings()
    for name in arguments.keys() - whole:
        if name not in vars(settings) | vars(wrappers):
            raise unknown("setting", name, vars(settings) | vars(wrappers))
        setattr(settings if name in vars(settings) else wrappers, name, arguments[name])
    return grouped | {"env_settings": settings, "wrappers_settings": wrappers}


def _for_both_seats(config: EnvConfig) -> EnvConfig:
    if config.wrappers.wrappers:
        raise UsageError(
            "The classes in `wrappers` wrap a Gymnasium environment, and this is none. "
            "Leave them out, and wrap what this function returns."
        )
    return config.for_two()
