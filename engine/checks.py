"""Checks the settings that users give in Python, with pydantic.

A setting's type says what it must be, in words too, as in `Annotated[int, between(1, 6)]`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, TypeAlias, get_origin

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from kumite.errors import UsageError, unknown

MAX_FRAME_SIDE = 512


def must_be(words: str) -> Any:
    return Field(description=words)


@cache
def between(low: int, high: int) -> Any:
    return Field(ge=low, le=high, description=f"a whole number from {low} to {high}")


def number_between(low: float, high: float) -> Any:
    return Field(ge=low, le=high, description=f"a number from {low:g} to {high:g}")


def one_of(name: str, valid: Sequence[str]) -> BeforeValidator:
    """Accepts any letter case. The error for another value names the nearest valid one."""

    def choose(value: object) -> str:
        for choice in valid:
            if isinstance(value, str) and value.casefold() == choice.casefold():
                return choice
        raise unknown(name, value, filter(None, valid))

    return BeforeValidator(choose)


def _has_both_sides_or_neither(shape: tuple[int, int, int]) -> tuple[int, int, int]:
    if bool(shape[0]) != bool(shape[1]):
        raise ValueError
    return shape


_Side: TypeAlias = Annotated[int, between(0, MAX_FRAME_SIDE)]
Switch: TypeAlias = Annotated[bool, must_be("True or False")]
Names: TypeAlias = Annotated[tuple[str, ...], must_be("a list of names")]
Shape: TypeAlias = Annotated[
    tuple[_Side, _Side, Annotated[int, between(0, 1)]],
    AfterValidator(_has_both_sides_or_neither),
    must_be(
        f"(height, width, grey). Height and width are from 1 to {MAX_FRAME_SIDE}, or both 0 to "
        "keep the size; grey is 1 for grey or 0 for colour"
    ),
]


def checked(name: str, value: object, annotation: Any) -> Any:
    """Returns the value as plain data, or raises a `UsageError` that says what it must be."""
    try:
        return _adapter(annotation).validate_python(_plain(value), strict=True)
    except ValidationError as error:
        cause = error.errors()[0].get("ctx", {}).get("error")
    if isinstance(cause, UsageError):
        raise cause
    rule, _, details = annotation.__metadata__[-1].description.partition(". ")
    message = f"{name} must be {rule}, not {value!r}."
    raise UsageError(f"{message} {details}." if details else message)


def checked_fields(settings: Any) -> dict[str, Any]:
    """Checks each field of a dataclass whose type is `Annotated`, and returns their values."""
    return {
        field.name: checked(field.name, getattr(settings, field.name), field.type)
        for field in fields(settings)
        if get_origin(field.type) is Annotated
    }


def whole(name: str, value: object, low: int, high: int) -> int:
    return int(checked(name, value, Annotated[int, between(low, high)]))


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def _plain(value: object) -> object:
    """Turns NumPy's numbers into Python's, and any kind of list into a tuple."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Iterable) and not (isinstance(value, str | Mapping) or callable(value)):
        return tuple(map(_plain, value))
    return value
