"""Moves named from a fighter's own point of view, so that a script plays alike from both seats."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from kumite.errors import UsageError

Height: TypeAlias = Literal["", "up", "down"]


def forward(observation: Mapping[str, Any], height: Height = "") -> str:
    """Returns the move towards the opponent: with "up" a jump, and with "down" a crouch."""
    return _move(height, to_the_right=not _on_the_right(observation))


def back(observation: Mapping[str, Any], height: Height = "") -> str:
    """Returns the move away from the opponent, which blocks. With "down" it blocks low."""
    return _move(height, to_the_right=_on_the_right(observation))


def _on_the_right(observation: Mapping[str, Any]) -> bool:
    try:
        return bool(observation["own"]["side"])
    except (KeyError, TypeError, IndexError):
        raise UsageError(
            'forward and back need the whole observation, with ["own"]["side"] in it.'
        ) from None


def _move(height: str, to_the_right: bool) -> str:
    if height not in ("", "up", "down"):
        raise UsageError(f'A move\'s height is "up" or "down", not {height!r}.')
    way = "right" if to_the_right else "left"
    return f"{height}_{way}" if height else way
