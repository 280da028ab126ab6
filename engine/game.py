"""The contract that every game keeps, whatever runs it."""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kumite.engine.pad import Pads
from kumite.engine.rows import Row, Rows
from kumite.engine.setup import Setup, check_setup
from kumite.engine.spec import Capability, GameSpec
from kumite.errors import UsageError

# Height by width by channels: red, green and blue, or one of grey.
Picture: TypeAlias = NDArray[np.uint8]
# Tracks by samples by left and right, at the spec's `sound_rate`.
Sound: TypeAlias = NDArray[np.int16]


class FrameShape(NamedTuple):
    """The form of a picture. A height and width of 0 keep the game's own size."""

    height: int = 0
    width: int = 0
    grey: bool = False

    def array_shape(self, spec: GameSpec) -> tuple[int, int, int]:
        return self.height or spec.height, self.width or spec.width, 1 if self.grey else 3


NATIVE = FrameShape()


class Box(NamedTuple):
    """A rectangle in the pixels of the native picture; right and bottom lie just outside it."""

    seat: int
    kind: Literal["hurt", "hit", "throw"]
    left: int
    top: int
    right: int
    bottom: int


class Game(ABC):
    """One match at a time, used from one thread at a time.

    Whatever a method returns is the caller's to keep: the game never changes it afterwards. A
    backend that fails raises `EngineError`. The methods from `sound` on work only where the spec
    has their `Capability`.
    """

    spec: GameSpec

    @abstractmethod
    def reset(self, setup: Setup) -> None:
        """Starts a match, or raises `UsageError` for a setup that the game cannot apply."""

    @abstractmethod
    def advance(self, pads: Pads, frames: int) -> Rows:
        """Holds `pads` for up to `frames` frames, and returns one row for each.

        It stops early after a frame that changes the phase, and returns no rows once the phase
        is `OVER`. A CPU seat ignores its pad; its rows show the CPU's own, where that is known.
        """

    @abstractmethod
    def state(self) -> Row:
        """The newest row; after `reset`, the state before the first frame."""

    @abstractmethod
    def picture(self, shape: FrameShape = NATIVE) -> Picture:
        """What the screen shows now."""

    def close(self) -> None:  # noqa: B027
        """Frees all that the game holds. Closing twice is fine."""

    def check_setup(self, setup: Setup) -> None:
        """Raises `UsageError` for a setup that the spec does not allow."""
        check_setup(self.spec, setup)

    def sound(self) -> Sound:
        """The sound of the frames of the last `advance`."""
        raise self._lacks(Capability.SOUND)

    def save(self) -> bytes:
        """A snapshot that `load` takes, in this or another instance of the same version."""
        raise self._lacks(Capability.SNAPSHOTS)

    def load(self, snapshot: bytes) -> None:
        raise self._lacks(Capability.SNAPSHOTS)

    def reseed(self, seed: int) -> None:
        """Gives the match in progress other chance from here on. Nothing that is seen changes."""
        raise UsageError(f"{self.spec.title} cannot be reseeded in a match. Leave the seed out.")

    def draw(self, row: Row, shape: FrameShape = NATIVE) -> Picture:
        """The picture of any stored row, without touching the match in progress."""
        raise self._lacks(Capability.DRAWS_ROWS)

    def sound_of(self, rows: Rows) -> Sound:
        """The sound of any stored rows."""
        raise self._lacks(Capability.DRAWS_ROWS)

    def boxes(self, row: Row) -> list[Box]:
        raise self._lacks(Capability.HITBOXES)

    def memory(self) -> bytes:
        raise self._lacks(Capability.MEMORY)

    def set_cpu(self, seat: int, level: int) -> None:
        """Hands a seat to the CPU between two frames, or with level 0 back to its pad."""
        raise self._lacks(Capability.CPU_HANDOVER)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _lacks(self, capability: Capability) -> UsageError:
        return UsageError(f"{self.spec.title} does not offer {capability.replace('_', ' ')}.")
