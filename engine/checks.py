"""Checks of single settings. Each returns the value as plain data, or names the valid ones."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np

from kumite.errors import UsageError, unknown

Shape: TypeAlias = tuple[int, int, int]

MAX_FRAME_SIDE = 512


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def whole(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, Integral) and is_whole(value) and low <= int(value) <= high:
        return int(value)
    raise UsageError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")


def number(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high:
        return float(value)
    raise UsageError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")


def switch(name: str, value: object) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise UsageError(f"{name} must be True or False, not {value!r}.")


def one_of(name: str, value: object, valid: Sequence[str]) -> str:
    if isinstance(value, str) and value.casefold() in valid:
        return value.casefold()
    raise unknown(name, value, valid)


def texts(name: str, value: object) -> tuple[str, ...]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        items = tuple(value)
        if all(isinstance(item, str) for item in items):
            return items
    raise UsageError(f"{name} must be a list of names, not {value!r}.")


def frame_shape(name: str, value: object) -> Shape:
    if isinstance(value, list | tuple) and len(value) == 3 and all(map(is_whole, value)):
        height, width, grey = map(int, value)
        sized = 0 < height <= MAX_FRAME_SIDE and 0 < width <= MAX_FRAME_SIDE
        if (sized or height == width == 0) and grey in (0, 1):
            return height, width, grey
    raise UsageError(
        f"{name} must be (height, width, grey), not {value!r}. Height and width are from 1 to "
        f"{MAX_FRAME_SIDE}, or both 0 to keep the size; grey is 1 for grey or 0 for colour."
    )
