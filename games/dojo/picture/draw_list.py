"""The list of sprites that make one picture, from back to front."""

import numpy as np

from kumite.games.dojo.picture.simd import on_stack
from kumite.system.compiled import Record, compiled

WHOLE = 256
_MOST = 128
_COLUMNS = ("group", "number", "x", "y", "facing", "part", "lean")

blank_plan = on_stack(
    np.dtype([("count", np.int64), *((name, np.int64, _MOST) for name in _COLUMNS)], align=True)
)


@compiled
def put(plan: Record, group: int, number: int, x: int, y: int, facing: int) -> None:
    """Adds a sprite at a native position, mirrored if `facing` is negative."""
    at = min(plan.count, _MOST - 1)
    plan.group[at] = group
    plan.number[at] = number
    plan.x[at] = x
    plan.y[at] = y
    plan.facing[at] = facing
    plan.part[at] = WHOLE
    plan.lean[at] = 0
    plan.count = at + 1


@compiled
def shorten_last(plan: Record, amount: int, full: int) -> None:
    """Shows only that share of the last sprite's width."""
    plan.part[plan.count - 1] = min(amount * WHOLE // full, WHOLE)


@compiled
def lean_last(plan: Record, lean: int) -> None:
    """Moves each line of the last sprite a further `lean` 65536ths of a pixel."""
    plan.lean[plan.count - 1] = lean
