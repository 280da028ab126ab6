"""Kumite: train, watch and fight fighting-game AI.

Every command and every agent imports this module, so each name loads only when it is used.
"""

# ruff: noqa: I001 - type checkers take `name as name` for an export, and it stays on one line

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kumite._gymnasium import register_with_gymnasium

if TYPE_CHECKING:
    from kumite.agents.directions import back as back, forward as forward
    from kumite.agents.reports import report as report
    from kumite.agents.specials import special as special
    from kumite.engine.conformance import check_game as check_game
    from kumite.engine.game import Box as Box, FrameShape as FrameShape, Game as Game
    from kumite.engine.rows import (
        Field as Field,
        Finish as Finish,
        Flag as Flag,
        Phase as Phase,
        Stance as Stance,
        Struck as Struck,
    )
    from kumite.engine.simple_game import SimpleGame as SimpleGame
    from kumite.engine.spec import (
        Character as Character,
        FrameData as FrameData,
        GameSpec as GameSpec,
        Option as Option,
    )
    from kumite.envs.exporting import export_agent as export_agent
    from kumite.envs.loaded_agent import load_agent as load_agent
    from kumite.envs.making import make as make, make_vec as make_vec, parallel_env as parallel_env
    from kumite.envs.sb3 import make_sb3_env as make_sb3_env
    from kumite.envs.settings import (
        EnvironmentSettings as EnvironmentSettings,
        EnvironmentSettingsMultiAgent as EnvironmentSettingsMultiAgent,
        RecordingSettings as RecordingSettings,
        Roles as Roles,
        SpaceTypes as SpaceTypes,
        WrappersSettings as WrappersSettings,
        load_settings_flat_dict as load_settings_flat_dict,
    )
    from kumite.envs.styling import styled as styled
    from kumite.matches.public import evaluate as evaluate, leaderboard as leaderboard, play as play
    from kumite.replays.public import list_matches as list_matches, open_replay as open_replay
    from kumite.training.public import train as train
    from kumite.training.learner import Learner as Learner
    from kumite.training.rllib.cluster import connect_ray as connect_ray

    __version__: str

_NAMES = {
    "kumite.agents.directions": ["back", "forward"],
    "kumite.agents.reports": ["report"],
    "kumite.agents.specials": ["special"],
    "kumite.engine.conformance": ["check_game"],
    "kumite.engine.game": ["Box", "FrameShape", "Game"],
    "kumite.engine.rows": ["Field", "Finish", "Flag", "Phase", "Stance", "Struck"],
    "kumite.engine.simple_game": ["SimpleGame"],
    "kumite.engine.spec": ["Character", "FrameData", "GameSpec", "Option"],
    "kumite.envs.exporting": ["export_agent"],
    "kumite.envs.loaded_agent": ["load_agent"],
    "kumite.envs.making": ["make", "make_vec", "parallel_env"],
    "kumite.envs.sb3": ["make_sb3_env"],
    "kumite.envs.settings": [
        "EnvironmentSettings",
        "EnvironmentSettingsMultiAgent",
        "RecordingSettings",
        "Roles",
        "SpaceTypes",
        "WrappersSettings",
        "load_settings_flat_dict",
    ],
    "kumite.envs.styling": ["styled"],
    "kumite.matches.public": ["evaluate", "leaderboard", "play"],
    "kumite.replays.public": ["list_matches", "open_replay"],
    "kumite.training.public": ["train"],
    "kumite.training.learner": ["Learner"],
    "kumite.training.rllib.cluster": ["connect_ray"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name == "errors":
        return import_module("kumite.errors")
    if name == "__version__":
        return import_module("importlib.metadata").version("kumite")
    if name not in _MODULES:
        raise AttributeError(f"module 'kumite' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__


register_with_gymnasium()
