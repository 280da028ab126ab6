"""The conditions of a game file, such as `health.p1 < 0`."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(r"\s*(\w+)(?:\.p([12]))?\s*(==|!=|<=|>=|<|>)\s*(-?\d+|0x[\da-f]+)\s*")
_DELTA = re.compile(r"\s*delta\(\s*([\w.]+)\s*\)(.*)")


class FieldCondition(NamedTuple):
    field: str
    seat: int | None
    compare: Callable[[int, int], bool]
    value: int


class ConditionClause(NamedTuple):
    condition: str
    is_delta: bool  # whether it is about the field's change since the frame before


def parse_condition(text: str) -> FieldCondition:
    match = _CONDITION.fullmatch(text.lower())
    if not match:
        raise ValueError(f'{text!r} is not a condition. Write one like "timer == 0"')
    name, seat, sign, value = match.groups()
    number = int(value, 16 if value.startswith("0x") else 10)
    return FieldCondition(name, int(seat) - 1 if seat else None, _COMPARISONS[sign], number)


def clauses(text: str) -> list[ConditionClause]:
    """Splits a text such as `lives == 0 and delta(score) < 0`."""
    found = []
    for part in re.split(r"\s+and\s+", text.lower()):
        delta = _DELTA.fullmatch(part)
        found.append(
            ConditionClause(delta[1] + delta[2], True) if delta else ConditionClause(part, False)
        )
    return found
