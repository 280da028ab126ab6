"""State rows: one record of 32-bit integers per frame, in the same form for every game.

A row holds the pads of a frame and the state after it. Read it by name: `row["timer"]`,
`row["health"][seat]`, or down a whole track, `rows["health"][:, seat]`.

Every game has the fields in `CORE_FIELDS`. Where a game has one of the following, it goes by
this name and means this, so overlays, observations and reports work for any game:

    stage, round, timer     counted from 1, from 1, and in seconds left
    health or points        per seat; health falls and points rise
    wins, character         per seat; rounds won, and an index into the spec's characters
    side                    per seat; 0 on the left, 1 on the right
    x, y, vx, vy            per seat; position, and velocity per frame
    move                    per seat; what the fighter is doing, named by the field's labels
    stance                  per seat; a `Stance`
    busy                    per seat; frames until the fighter can act
    combo                   per seat; hits in the combo that this seat is landing
    struck, struck_by       per seat; a `Struck` on the frame it happens, and the opponent's move
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from kumite.errors import ContractError, unknown

Row: TypeAlias = np.void
Rows: TypeAlias = NDArray[np.void]
Kind: TypeAlias = Literal["amount", "choice", "switch"]
Group: TypeAlias = Literal["basic", "position", "move", "hidden"]

NOBODY = -1
SEAT_FIELDS = (
    *("health", "points", "wins", "character", "side", "x", "y", "vx", "vy"),
    *("move", "stance", "busy", "combo", "struck", "struck_by"),
)


class Phase(IntEnum):
    """Agents are asked for pads only during `FIGHT`."""

    INTRO = 0
    FIGHT = 1
    ROUND_END = 2
    OVER = 3


class Flag(IntFlag):
    """Set for one frame: the one on which a round is decided.

    A versus match ends with `ROUND_DONE | GAME_DONE | EPISODE_DONE`. On the arcade ladder a won
    match is `STAGE_DONE`, a lost one `GAME_DONE`, and the last of either adds the rest.
    """

    ROUND_DONE = 1
    STAGE_DONE = 2
    GAME_DONE = 4
    EPISODE_DONE = 8


class Finish(IntEnum):
    """How the game says that it ended. `winner` and `finish` hold from `EPISODE_DONE` on."""

    NONE = 0
    KNOCKOUT = 1
    TIME = 2
    DRAW = 3


class Stance(IntEnum):
    FREE = 0
    STARTUP = 1
    ACTIVE = 2
    RECOVERY = 3
    HIT_STUN = 4
    BLOCK_STUN = 5
    DOWN = 6
    DIZZY = 7
    MOVING = 8  # committed to a dash, a take-off or a landing


class Struck(IntEnum):
    NONE = 0
    HIT = 1
    COUNTER_HIT = 2
    BLOCKED = 3
    THROWN = 4
    BROKE_THROW = 5
    ABSORBED = 6  # damaged through armour, without flinching


@dataclass(frozen=True)
class Field:
    """One named part of a row, with the range that it stays in."""

    name: str
    low: int
    high: int
    per_seat: bool = False
    width: int = 1  # numbers per seat: four for a box
    kind: Kind = "amount"
    labels: tuple[str, ...] = ()  # of a choice's values, from 0
    # Agents see "basic" fields by default, the next two on request, and "hidden" ones never.
    group: Group = "hidden"

    def __post_init__(self) -> None:
        for name, given, valid in (("kind", self.kind, Kind), ("group", self.group, Group)):
            if given not in get_args(valid):
                raise ContractError(f"Field {self.name!r}: {unknown(name, given, get_args(valid))}")

    @classmethod
    def choice(cls, name: str, choices: Sequence[str] | type[IntEnum], **details: Any) -> Self:
        """Makes a field whose values, counted from 0, stand for these names or this enum's."""
        labels = choice_labels(choices) if isinstance(choices, type) else tuple(choices)
        return cls(name, 0, len(labels) - 1, kind="choice", labels=labels, **details)

    @property
    def shape(self) -> tuple[int, ...]:
        return (*((2,) if self.per_seat else ()), *((self.width,) if self.width > 1 else ()))


def choice_labels(choices: type[IntEnum]) -> tuple[str, ...]:
    return tuple(choice.name.lower() for choice in choices)


CORE_FIELDS = (
    Field("pad", 0, 0xFFFF, per_seat=True),
    Field.choice("phase", Phase),
    Field("flags", 0, 15),
    Field("reward", -0x7FFF, 0x7FFF),  # of this frame, for seat 0; seat 1 gets the opposite
    Field("winner", NOBODY, 1),
    Field.choice("finish", Finish),
)


def row_type(fields: Iterable[Field]) -> np.dtype[np.void]:
    return np.dtype([(field.name, "<i4", field.shape) for field in fields], align=True)


def as_table(rows: Rows) -> NDArray[np.int32]:
    """The same numbers as a plain table, with one line per frame."""
    return np.ascontiguousarray(rows).view(np.int32).reshape(len(rows), rows.itemsize // 4)
