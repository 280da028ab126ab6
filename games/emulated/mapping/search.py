"""Narrows the addresses of RAM to those whose number changes as the game does."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.games.emulated.gamefiles.number_types import type_size
from kumite.games.emulated.gamefiles.tables import Ram
from kumite.games.emulated.mapping.numbers import alignment, decode_bytes


class Change(StrEnum):
    DOWN = "went down"
    UP = "went up"
    STAYED = "stayed"
    CHANGED = "changed"


_TESTS = {
    Change.DOWN: np.less,
    Change.UP: np.greater,
    Change.STAYED: np.equal,
    Change.CHANGED: np.not_equal,
}


class RamCandidate(NamedTuple):
    address: int
    value: int  # at the last narrowing


class RamSearch:
    """Each narrowing compares RAM with what it held at the one before."""

    def __init__(self, ram: Ram, number_type: str, memory: bytes) -> None:
        self.type, self._ram = number_type, ram
        size = type_size(number_type)
        stride = alignment(ram, size)
        self._offsets = np.arange(0, len(memory) - size + 1, stride, dtype=np.int32)
        self._values = self._read(memory)
        self._history: list[tuple[NDArray[np.int32], NDArray[np.int64]]] = []

    def __len__(self) -> int:
        return len(self._offsets)

    def narrow(self, memory: bytes, by: Change | int) -> None:
        """Keeps the addresses that changed in that way, or that now equal that number."""
        values = self._read(memory)
        kept = _TESTS[by](values, self._values) if isinstance(by, Change) else values == by
        self._history = [*self._history[-7:], (self._offsets, self._values)]
        self._offsets, self._values = self._offsets[kept], values[kept]

    def undo(self) -> None:
        if self._history:
            self._offsets, self._values = self._history.pop()

    def candidates(self, most: int) -> list[RamCandidate]:
        listed = zip(self._offsets[:most].tolist(), self._values[:most].tolist(), strict=True)
        return [RamCandidate(self._ram.start + at * self._ram.step, value) for at, value in listed]

    def _read(self, memory: bytes) -> NDArray[np.int64]:
        data, size = np.frombuffer(memory, np.uint8), type_size(self.type)
        parts = [data[self._offsets + place] for place in range(size)]
        return decode_bytes(parts, self.type, self._ram)
