"""Arithmetic that treats left and right alike, and seeded dice."""

import numpy as np

from kumite.games.dojo.sim.state import Dice
from kumite.games.dojo.sim.tables import PIXEL, Span
from kumite.system.compiled import compiled


@compiled
def toward_zero(value: int, divisor: int) -> int:
    return value // divisor if value >= 0 else -(-value // divisor)


@compiled
def pixels(fine: int) -> int:
    return toward_zero(fine, PIXEL)


@compiled
def clamp(value: int, limit: int) -> int:
    return max(-limit, min(limit, value))


@compiled
def within(span: Span, frame: int) -> bool:
    return span.first <= frame <= span.last


@compiled
def roll(dice: Dice, sides: int) -> int:
    """A number from 0 to `sides` - 1, by Steele, Lea and Flood's SplitMix64."""
    mixed = np.uint64(dice.state) + np.uint64(0x9E3779B97F4A7C15)
    dice.state = np.int64(mixed)  # type: ignore[assignment]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.int64(mixed >> np.uint64(33)) * sides) >> 31  # type: ignore[return-value]


@compiled
def chance(dice: Dice, percent: int) -> bool:
    return roll(dice, 100) < percent
