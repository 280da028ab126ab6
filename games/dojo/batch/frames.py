"""The pictures of a batch."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.engine.batch import BatchConfig, SlotCommand
from kumite.engine.view.batched import BufferPool, stack
from kumite.engine.view.layout import Encoding, ObservationKey, drawn_shape
from kumite.games.dojo.batch.stepping import EpisodeProgress
from kumite.games.dojo.picture import Art, art_for, paint
from kumite.system.compiled import Record, compiled_entry


class BatchFrames:
    def __init__(
        self, shape: BatchConfig, entry: ObservationKey, tracks: Any, glimpses: Any
    ) -> None:
        view = shape.view
        self._art = art_for(drawn_shape(view))
        self._agents = shape.agents
        self._shape = (shape.matches * shape.agents, *entry.shape)
        self._dtype = entry.dtype
        self._memory = BufferPool(math.prod(self._shape) * entry.dtype.itemsize)
        self._unscaled = (
            np.empty(self._shape, np.uint8) if entry.form is Encoding.FRACTION else None
        )
        depth = (view.stack_frames - 1) * view.dilation + 1 if view.stack_frames > 1 else 0
        size = math.prod(entry.shape) // view.stack_frames
        history = np.empty((shape.matches, depth, size), np.uint8)
        self._state = (shape.agents, view.dilation, tracks, glimpses, history, *self._art)

    def blank(self) -> NDArray[Any]:
        return self._memory.take().view(self._dtype).reshape(self._shape)

    def fill(
        self, first: int, last: int, orders: NDArray[np.int8], amend: bool, frames: NDArray[Any]
    ) -> None:
        pixels = frames if self._unscaled is None else self._unscaled
        _fill(first, last, orders, amend, pixels.reshape(len(pixels), -1), *self._state)
        if self._unscaled is None:
            return
        spans = [(first, last)]
        if amend:
            changed = first + np.flatnonzero(orders[first:last] != SlotCommand.HOLD)
            spans = [(index, index + 1) for index in changed.tolist()]
        for start, end in spans:
            slots = slice(start * self._agents, end * self._agents)
            np.divide(pixels[slots], np.float32(255), out=frames[slots])


@compiled_entry
def _fill(
    first: int,
    last: int,
    orders: NDArray[np.int8],
    amend: bool,
    out: NDArray[np.uint8],
    agents: int,
    dilation: int,
    tracks: Sequence[EpisodeProgress],
    glimpses: Record,
    history: NDArray[np.uint8],
    *loose_art: Record,
) -> None:
    art, depth = Art(*loose_art), history.shape[1]
    for index in range(first, last):
        if amend and orders[index] == SlotCommand.HOLD.value:
            continue
        track, frame = tracks[index], out[index * agents]
        picture = history[index, track.decision % depth] if depth else frame
        paint(art, glimpses[index, track.shown], picture)
        if depth:
            stack(history[index], track.decision, dilation, art.channels, frame)
        if agents > 1:
            other = out[index * agents + 1]
            for at in range(len(frame)):
                other[at] = frame[at]
