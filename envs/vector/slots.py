"""The single environments that a vector's `call`, `get_attr` and `set_attr` reach."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

import gymnasium

from kumite.envs.gym_envs import OnePlayerEnv
from kumite.envs.settings import EnvironmentSettings
from kumite.errors import UsageError

Env: TypeAlias = gymnasium.Env[Any, Any]
# It takes an environment and further arguments, and runs wherever that environment lives.
EnvFunction: TypeAlias = Callable[..., Any]
Calls: TypeAlias = Sequence[tuple[int, tuple[Any, ...]]]  # slots, each with those arguments

_OF_THE_VECTOR = ("reset", "step", "restore", "close")


class SlotEnv(OnePlayerEnv):
    """Stands for a slot that has no environment of its own. Only the vector can move it."""

    def __init__(self, template: OnePlayerEnv) -> None:
        vars(self).update(vars(template))

    def reset(self, **_: Any) -> NoReturn:
        raise _vector_only("reset")

    def step(self, action: Any) -> NoReturn:
        raise _vector_only("step")

    def restore(self, *_: Any, **__: Any) -> NoReturn:
        raise _vector_only("restore")

    def close(self) -> NoReturn:
        raise _vector_only("close")


def call(env: Env, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    """Calls a method, or returns an attribute that is none."""
    if name in _OF_THE_VECTOR:
        raise _vector_only(name)
    found = env.get_wrapper_attr(name)
    return found(*arguments, **keywords) if callable(found) else found


def get_attr(env: Env, name: str) -> Any:
    return env.get_wrapper_attr(name)


def has_attr(env: Env, name: str) -> bool:
    return env.has_wrapper_attr(name)


def set_attr(env: Env, name: str, value: Any) -> None:
    if name in EnvironmentSettings.__dataclass_fields__ and not env.has_wrapper_attr(name):
        raise UsageError(
            f"{name} is a setting, and an attribute of that name would have no effect. "
            f"Use set_options({{{name!r}: ...}})."
        )
    env.set_wrapper_attr(name, value)


def is_wrapped(env: Env, wrapper_class: type) -> bool:
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, wrapper_class):
            return True
        env = env.env
    return False


def _vector_only(name: str) -> UsageError:
    return UsageError(f"Call {name}() on the vector environment, not on one of its environments.")
