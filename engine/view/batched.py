"""The View's encoder for many seats at once, in compiled code."""

import math
import sys
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.engine.pad import mirrored
from kumite.engine.spec import GameSpec
from kumite.engine.view.layout import (
    Encoding,
    Layout,
    Observation,
    ObservationKey,
    SeatStates,
    Source,
    nested,
)
from kumite.engine.view.masks import ActionMasks
from kumite.engine.view.settings import ViewSettings
from kumite.system.compiled import Record, compiled, compiled_entry

_CACHE_LINE = 64
_FLOAT_ONE_HOT = len(Encoding)  # a cell's form, beside those

# One number of an observation: where it comes from for each seat, and where it goes.
_CELL = np.dtype(
    [(name, np.int64) for name in ("form", "source", "low", "high", "size", "start", "stride")]
    # Where the number is turned round for an agent on the right, `sides` has that agent's column.
    + [("columns", np.int64, 2), ("sides", np.int64, 2)]
)


class BufferPool:
    """Hands out memory again once nothing refers to it: new pages cost more than drawing does."""

    _KEPT = 3

    def __init__(self, size: int) -> None:
        self._size = size
        self._blocks: list[NDArray[np.uint8]] = []
        self._unused = self._references([np.empty(0, np.uint8)], 0)

    def take(self) -> NDArray[np.uint8]:
        for place in range(len(self._blocks)):
            if self._references(self._blocks, place) == self._unused:
                return self._blocks[place]
        self._blocks = [np.empty(self._size, np.uint8), *self._blocks][: self._KEPT]
        return self._blocks[0]

    @staticmethod
    def _references(blocks: list[NDArray[np.uint8]], place: int) -> int:
        """Every array that is a view of a block counts."""
        return sys.getrefcount(blocks[place])


class Targets(NamedTuple):
    """One block of memory, as each type that the state is written in."""

    marks: NDArray[np.int8]
    amounts: NDArray[np.int16]
    fractions: NDArray[np.float32]
    indices: NDArray[np.int64]


class BatchLayout:
    """Lays each entry of the state out as one array with a line for each slot."""

    def __init__(self, layouts: tuple[Layout, Layout], slots: int) -> None:
        self._paths, self._entries = layouts[0].paths, layouts[0].entries
        self._matrix: NDArray[np.float32] | None = None
        self._sources = [entry.source for entry in layouts[0].entries]
        self._arrays: list[tuple[tuple[int, ...], np.dtype[Any], int] | None] = []
        cells: list[tuple[Any, ...]] = []
        offset = 0
        for entry, other in zip(layouts[0].entries, layouts[1].entries, strict=True):
            if entry.source in (Source.FRAME, Source.MASK):
                self._arrays.append(None)
                continue
            self._arrays.append(((slots, *entry.array_shape), entry.dtype, offset))
            turns = entry.source is Source.ROW and entry.column in layouts[0].sideways
            sides = [layout.side_column if turns else 0 for layout in layouts]
            cells += _cells(entry, other, offset // entry.dtype.itemsize, sides)
            size = slots * math.prod(entry.array_shape) * entry.dtype.itemsize
            offset += size + -size % _CACHE_LINE
        self.cells = np.array(cells, _CELL)
        self._memory = BufferPool(offset)

    def write_to(self, matrix: NDArray[np.float32]) -> None:
        """From now on, each slot's state is a row of floats in this, with its entries in order."""
        column, cells = 0, iter(self.cells)
        columns = []
        for entry in self._entries:
            width = math.prod(entry.array_shape)
            columns.append(matrix[:, column : column + width])
            if entry.source is not Source.MASK:
                start = column
                for cell in islice(cells, entry.shape[0]):
                    form = _FLOAT_ONE_HOT if entry.form is Encoding.ONE_HOT else Encoding.FRACTION
                    cell["form"], cell["start"], cell["stride"] = form, start, matrix.shape[1]
                    start += cell["size"]
            column += width
        self._matrix, self._views = matrix, nested(self._paths, columns)

    def targets(self) -> Targets:
        if self._matrix is not None:
            flat = self._matrix.reshape(-1)
            return Targets(flat.view(np.int8), flat.view(np.int16), flat, np.empty(0, np.int64))
        block = self._memory.take()
        return Targets(
            block.view(np.int8), block.view(np.int16), block.view(np.float32), block.view(np.int64)
        )

    def observation(
        self, targets: Targets, others: Mapping[Source, Any], slots: int | None = None
    ) -> Observation:
        """Gives all slots, or only so many of the first. `others` has pictures and masks."""
        if self._matrix is not None:
            if Source.MASK in self._sources:
                self._views["action_mask"][:] = others[Source.MASK]
            return self._views
        block = targets.marks
        arrays = [
            np.ndarray(place[0], place[1], block, place[2]) if place else others[source]
            for place, source in zip(self._arrays, self._sources, strict=True)
        ]
        if slots is not None:
            return nested(self._paths, (each[:slots] for each in arrays))
        return nested(self._paths, arrays)


class BatchView:
    """The state-only `View` of an agent that plays some matches of a batch, given their rows."""

    def __init__(self, spec: GameSpec, settings: ViewSettings, matches: int) -> None:
        layouts = Layout(spec, settings, 0), Layout(spec, settings, 1)
        actions = layouts[0].actions
        self._layout, self._actions = BatchLayout(layouts, matches), actions
        self._pads = np.array(list(actions.pads.values()), np.int64).reshape(actions.sizes)
        self._acted = np.zeros((matches, len(actions.sizes) * settings.stack_actions), np.int8)
        self._stacks_actions = settings.stack_actions > 1
        self._masks = ActionMasks(spec, settings, actions) if settings.action_masks else None
        self._side_column = layouts[0].side_column
        self._turned = np.zeros(matches, np.bool_)

    def forget(self, matches: Sequence[int]) -> None:
        self._acted[matches] = 0

    def observe(self, matches: NDArray[np.intp], states: SeatStates) -> Observation:
        """Each array has a line for each of `matches`."""
        if self._stacks_actions:
            self._acted[matches[states.begins_round]] = 0
        targets = self._layout.targets()
        _encode_all(self._layout.cells, states.rows, states.seats, self._acted[matches], *targets)
        if self._side_column:
            own_sides = np.arange(len(matches)), self._side_column + states.seats
            self._turned[matches] = states.rows[own_sides]
        others = {Source.MASK: self._masks.of(states.rows, states.seats)} if self._masks else {}
        return self._layout.observation(targets, others, len(matches))

    def act(self, matches: NDArray[np.intp], actions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Returns the pads, or raises `UsageError` for a line that is no action."""
        if (wrong := ((actions < 0) | (actions >= self._pads.shape)).any(axis=1)).any():
            raise self._actions.refusal(actions[wrong][0].tolist())
        older = self._acted[matches, actions.shape[1] :]
        self._acted[matches] = np.concatenate((older, actions), axis=1)
        pads = self._pads[tuple(actions.T)]
        return np.asarray(np.where(self._turned[matches], mirrored(pads), pads))


def _cells(
    entry: ObservationKey, other: ObservationKey, start: int, sides: list[int]
) -> list[tuple[Any, ...]]:
    stride = math.prod(entry.array_shape)
    cells = []
    for part in range(entry.shape[0]):
        size = entry.sizes[part] if entry.form is Encoding.ONE_HOT else 1
        columns = (entry.column + part, other.column + part)
        cells.append(
            (entry.form, entry.source, entry.low, entry.high, size, start, stride, columns, sides)
        )
        start += size
    return cells


@compiled
def encode(
    cells: Sequence[Record],
    row: NDArray[np.int32],
    seat: int,
    acted: NDArray[np.int8],
    slot: int,
    targets: Targets,
) -> None:
    for cell in cells:
        # Unsigned places spare numba its test for indices that count from the end.
        column = np.uint64(cell.columns[np.uint64(seat)])
        at = np.uint64(cell.start + slot * cell.stride)
        if cell.source == Source.ROW.value:
            number = np.int64(row[column])
            if cell.sides[0] and row[np.uint64(cell.sides[np.uint64(seat)])]:
                number = cell.low + cell.high - number
        elif cell.source == Source.ACTION.value:
            number = np.int64(acted[column])
        else:
            number = abs(np.int64(row[column]) - row[column + np.uint64(1)])
        number = min(max(number, cell.low), cell.high)
        if cell.form == Encoding.AMOUNT.value:
            targets.amounts[at] = number
        elif cell.form == Encoding.FRACTION.value:
            targets.fractions[at] = (number - cell.low) / max(cell.high - cell.low, 1)
        elif cell.form == Encoding.ONE_HOT.value:
            for choice in range(cell.size):
                targets.marks[at + np.uint64(choice)] = choice == number
        elif cell.form == _FLOAT_ONE_HOT:
            targets.fractions[at : at + np.uint64(cell.size)] = 0
            targets.fractions[at + np.uint64(number)] = 1
        else:
            targets.indices[at] = number


@compiled_entry
def _encode_all(
    cells: Record,
    rows: NDArray[np.int32],
    seats: NDArray[np.int32],
    acted: NDArray[np.int8],
    marks: NDArray[np.int8],
    amounts: NDArray[np.int16],
    fractions: NDArray[np.float32],
    indices: NDArray[np.int64],
) -> None:
    targets = Targets(marks, amounts, fractions, indices)
    for slot in range(len(rows)):
        encode(cells, rows[slot], seats[slot], acted[slot], slot, targets)


@compiled
def stack(
    history: NDArray[np.uint8], newest: int, dilation: int, channels: int, out: NDArray[np.uint8]
) -> None:
    """Joins pictures on the channel axis. The round's n-th lies at n modulo the history's size."""
    size = history.shape[1]
    count = len(out) // size
    if count == 4 and channels == 1:  # the usual stack, in a form that the compiler vectorises
        first = history[max(newest - 3 * dilation, 0) % len(history)]
        second = history[max(newest - 2 * dilation, 0) % len(history)]
        third = history[max(newest - dilation, 0) % len(history)]
        fourth = history[newest % len(history)]
        for pixel in range(size):
            out[4 * pixel] = first[pixel]
            out[4 * pixel + 1] = second[pixel]
            out[4 * pixel + 2] = third[pixel]
            out[4 * pixel + 3] = fourth[pixel]
        return
    for place in range(count):
        picture = history[max(newest - (count - 1 - place) * dilation, 0) % len(history)]
        if count == 1:
            for at in range(size):
                out[at] = picture[at]
            return
        for channel in range(channels):
            for pixel in range(size // channels):
                target = np.uint64((pixel * count + place) * channels + channel)
                out[target] = picture[np.uint64(pixel * channels + channel)]
