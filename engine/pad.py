"""A pad is one bit mask: four directions, then the game's buttons in the spec's order."""

from typing import Any, TypeAlias, TypeVar

Pads: TypeAlias = tuple[int, int]
_Pad = TypeVar("_Pad", int, Any)

DIRECTIONS = ("up", "down", "left", "right")  # in the order of their bits
UP = 1
DOWN = 2
LEFT = 4
RIGHT = 8
STICK = UP | DOWN | LEFT | RIGHT
FIRST_BUTTON_BIT = 4
# The last bits work the machine itself. No action holds them, so only a person can.
SWITCHES = {"start": 1 << 13, "select": 1 << 14, "coin": 1 << 15}
MOST_BUTTONS_BESIDE_SWITCHES = 9

NEUTRAL: Pads = (0, 0)

# An action's move is an index into these: screen directions, clockwise from the left.
MOVE_PADS = (0, LEFT, UP | LEFT, UP, UP | RIGHT, RIGHT, DOWN | RIGHT, DOWN, DOWN | LEFT)
MOVE_NAMES = (
    "none",
    "left",
    "up_left",
    "up",
    "up_right",
    "right",
    "down_right",
    "down",
    "down_left",
)


def button(index: int) -> int:
    """The bit of the spec's button at `index`."""
    return 1 << (FIRST_BUTTON_BIT + index)


def without_opposites(pad: int) -> int:
    """Left with right is neutral, and so is up with down."""
    for pair in (LEFT | RIGHT, UP | DOWN):
        if pad & pair == pair:
            pad &= ~pair
    return pad


def move_of(pad: int) -> int:
    """The index in `MOVE_PADS` of the direction that `pad` holds."""
    return MOVE_PADS.index(without_opposites(pad) & STICK)


def mirrored(pad: _Pad) -> _Pad:
    """Exchanges left and right, in a pad or in an array of pads."""
    return pad & ~(LEFT | RIGHT) | (pad & RIGHT) >> 1 | (pad & LEFT) << 1
