"""Kumite: train, watch and fight fighting-game AI.

Every command and every agent imports this module, so each name loads only when it is used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kumite._gymnasium import register_with_gymnasium

if TYPE_CHECKING:
    from kumite.agents.directions import back, forward
    from kumite.agents.reports import report
    from kumite.envs.making import make, make_vec, parallel_env
    from kumite.envs.sb3 import make_sb3_env
    from kumite.envs.settings import (
        EnvironmentSettings,
        EnvironmentSettingsMultiAgent,
        RecordingSettings,
        Roles,
        SpaceTypes,
        WrappersSettings,
        load_settings_flat_dict,
    )
    from kumite.envs.styling import styled
    from kumite.training.learner import Learner
    from kumite.training.rllib.cluster import connect_ray

_MODULES = {
    "forward": "kumite.agents.directions",
    "back": "kumite.agents.directions",
    "report": "kumite.agents.reports",
    "make": "kumite.envs.making",
    "make_vec": "kumite.envs.making",
    "parallel_env": "kumite.envs.making",
    "styled": "kumite.envs.styling",
    "make_sb3_env": "kumite.envs.sb3",
    "EnvironmentSettings": "kumite.envs.settings",
    "EnvironmentSettingsMultiAgent": "kumite.envs.settings",
    "RecordingSettings": "kumite.envs.settings",
    "Roles": "kumite.envs.settings",
    "SpaceTypes": "kumite.envs.settings",
    "WrappersSettings": "kumite.envs.settings",
    "load_settings_flat_dict": "kumite.envs.settings",
    "Learner": "kumite.training.learner",
    "connect_ray": "kumite.training.rllib.cluster",
}

__all__ = [
    "EnvironmentSettings",
    "EnvironmentSettingsMultiAgent",
    "Learner",
    "RecordingSettings",
    "Roles",
    "SpaceTypes",
    "WrappersSettings",
    "back",
    "connect_ray",
    "forward",
    "load_settings_flat_dict",
    "make",
    "make_sb3_env",
    "make_vec",
    "parallel_env",
    "report",
    "styled",
]


def __getattr__(name: str) -> Any:
    if name == "errors":
        return import_module("kumite.errors")
    if name not in _MODULES:
        raise AttributeError(f"module 'kumite' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__


register_with_gymnasium()
