"""The course of a machine's RAM over time, kept in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from kumite.games.emulated.gamefiles.number_types import type_size
from kumite.games.emulated.gamefiles.tables import Ram
from kumite.games.emulated.mapping.numbers import Bytes, Numbers, decode_bytes, offsets_around

MOST_CHANGES = 8_000_000  # of six bytes each
_MOST_SEEDS = 12_000
_CELLS_AT_ONCE = 1_000_000
_FEWEST_SAMPLES_TO_JUDGE = 4

Weights = NDArray[np.floating]


class Trace:
    """Holds the first sample of RAM whole, and of each later one only the bytes that changed.

    A *step* is what lies between two samples. Once the changes outgrow their limit, the bytes
    that change all the time are forgotten: those are display lists and sound buffers.
    """

    def __init__(self, ram: Ram, frame_rate: float, memory: bytes) -> None:
        self.ram, self.frame_rate = ram, frame_rate
        self.frames = [0]  # at which each sample was taken
        self.sticks: list[Sequence[float]] = []  # each step's P1 x, P1 y, P2 x and P2 y, -1 to 1
        self.is_full = False
        self._first = self._last = np.frombuffer(memory, np.uint8)
        self._steps: list[tuple[NDArray[np.int32], NDArray[np.int16]]] = []
        self._stored = 0
        self._is_kept = np.ones(len(memory), bool)

    def __len__(self) -> int:
        """Counts the steps."""
        return len(self._steps)

    @property
    def seconds(self) -> NDArray[np.float64]:
        """The time of each sample."""
        return np.array(self.frames, np.float64) / self.frame_rate

    def add(self, frames: int, memory: bytes, sticks: Sequence[float]) -> None:
        """Takes the sample that came `frames` after the last one, unless the trace is full."""
        if self.is_full:
            return
        now = np.frombuffer(memory, np.uint8)
        offsets = np.flatnonzero((now != self._last) & self._is_kept).astype(np.int32)
        self._steps.append((offsets, now[offsets].astype(np.int16) - self._last[offsets]))
        self._last = now
        self._stored += len(offsets)
        self.frames.append(self.frames[-1] + frames)
        self.sticks.append(sticks)
        if self._stored > MOST_CHANGES and len(self) >= _FEWEST_SAMPLES_TO_JUDGE:
            self._forget_noise()

    def read(self, offsets: Numbers, number_type: str) -> Numbers:
        """Returns a row for each sample, and a column for the number at each offset."""
        places = [offsets + place for place in range(type_size(number_type))]
        wanted = np.unique(np.concatenate(places))
        table = self._bytes(wanted)
        parts = [table[:, np.searchsorted(wanted, place)] for place in places]
        return decode_bytes(parts, number_type, self.ram)

    def series(self, offset: int, number_type: str) -> Numbers:
        return self.read(np.array([offset]), number_type)[:, 0]

    def numbers(self, seeds: Numbers, types: Iterable[str]) -> Iterator[tuple[str, Numbers]]:
        """Yields the offsets of the numbers that hold any of these bytes, in batches to `read`."""
        batch = max(1, _CELLS_AT_ONCE // len(self.frames))
        for number_type in types:
            size = type_size(number_type)
            offsets = offsets_around(seeds, size, self.ram)
            for place in range(size):
                offsets = offsets[self._is_kept[offsets + place]]
            for start in range(0, len(offsets), batch):
                yield number_type, offsets[start : start + batch]

    def tally(self, rises: Weights, falls: Weights) -> NDArray[np.float32]:
        """Adds up, for every byte, the weights of the steps in which it rose and fell."""
        total = np.zeros(len(self._first), np.float32)
        for (offsets, deltas), rise, fall in zip(self._steps, rises, falls, strict=True):
            if rise or fall:
                total[offsets] += np.where(deltas > 0, np.float32(rise), np.float32(fall))
        return total

    def changes(self, steps: NDArray[np.bool_] | None = None) -> NDArray[np.float32]:
        """Counts each byte's changes, in all steps or in the marked ones."""
        weights = np.ones(len(self)) if steps is None else steps.astype(float)
        return self.tally(weights, weights)

    def steadiness(self, steps: NDArray[np.bool_] | None = None) -> NDArray[np.float32]:
        """Nears 1 for a byte that keeps rising, and -1 for one that keeps falling.

        The highest byte that changes in a steady number is steady too, whatever its type.
        """
        weights = np.ones(len(self)) if steps is None else steps.astype(float)
        balance = self.tally(weights, -weights)
        balance /= self.changes(steps) + 2
        return balance

    def _bytes(self, wanted: Numbers) -> Bytes:
        table = np.zeros((len(self.frames), len(wanted)), np.uint8)
        table[0] = self._first[wanted]
        sought = wanted.astype(np.int32)
        for row, (offsets, deltas) in zip(table[1:], self._steps, strict=True):
            if len(offsets):
                places = offsets.searchsorted(sought).clip(max=len(offsets) - 1)
                row[:] = np.where(offsets[places] == sought, deltas[places], 0)
        return np.cumsum(table, axis=0, dtype=np.uint8)

    def _forget_noise(self) -> None:
        counts = np.zeros(len(self._first), np.uint16)
        for (offsets, deltas), frames in zip(
            self._steps, np.diff(self.frames).tolist(), strict=True
        ):
            # A clock is busy too. It falls by one, by seven in BCD, or by one a frame.
            is_tick = np.isin(deltas, (-1, -7, -frames, 256 - frames))
            counts[offsets[~is_tick]] += 1
        for share in (1 / 2, 1 / 3):
            self._is_kept &= counts <= max(2, share * len(self))
            for index, (offsets, deltas) in enumerate(self._steps):
                kept = self._is_kept[offsets]
                self._steps[index] = offsets[kept], deltas[kept]
            self._stored = sum(len(offsets) for offsets, _ in self._steps)
            if self._stored <= MOST_CHANGES * 0.75:
                return
        self.is_full = True


def best_bytes(merit: Weights, also: Iterable[int] = ()) -> Numbers:
    """Returns the bytes of the highest merit above 0, so that no RAM takes long to judge."""
    offsets = np.flatnonzero(merit > 0)
    if len(offsets) > _MOST_SEEDS:
        offsets = offsets[np.argpartition(merit[offsets], -_MOST_SEEDS)[-_MOST_SEEDS:]]
    return np.union1d(offsets, np.fromiter(also, np.int64))
