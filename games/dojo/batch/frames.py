"""The pictures of a batch."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.engine.batch import BatchConfig, SlotCommand
from kumite.engine.spec import GameSpec
from kumite.engine.view.batched import BufferPool, stack
from kumite.engine.view.layout import Encoding, ObservationKey, drawn_shape
from kumite.games.dojo.batch.stepping import EpisodeProgress
from kumite.games.dojo.picture import Art, art_for, paint
from kumite.games.dojo.picture.hud_layout import hud_for
from kumite.system.compiled import Record, compiled_entry


class BatchFrames:
    def __init__(
        self,
        spec: GameSpec,
        config: BatchConfig,
        entry: ObservationKey,
        progresses: Any,
        captures: Any,
    ) -> None:
        view = config.view
        self._art = art_for(drawn_shape(view))._replace(hud=hud_for(spec))
        self._agents = config.agents
        self._shape = (config.matches * config.agents, *entry.shape)
        self._dtype = entry.dtype
        self._memory = BufferPool(math.prod(self._shape) * entry.dtype.itemsize)
        self._unscaled = (
            np.empty(self._shape, np.uint8) if entry.form is Encoding.FRACTION else None
        )
        depth = (view.stack_frames - 1) * view.dilation + 1 if view.stack_frames > 1 else 0
        size = math.prod(entry.shape) // view.stack_frames
        self.history = history = np.empty((config.matches, depth, size), np.uint8)
        self._state = (config.agents, view.dilation, progresses, captures, history, *self._art)

    def blank(self) -> NDArray[Any]:
        return self._memory.take().view(self._dtype).reshape(self._shape)

    def fill(
        self, first: int, last: int, commands: NDArray[np.int8], amend: bool, frames: NDArray[Any]
    ) -> None:
        pixels = frames if self._unscaled is None else self._unscaled
        _fill(first, last, commands, amend, pixels.reshape(len(pixels), -1), *self._state)
        if self._unscaled is None:
            return
        spans = [(first, last)]
        if amend:
            changed = first + np.flatnonzero(commands[first:last] != SlotCommand.HOLD)
            spans = [(index, index + 1) for index in changed.tolist()]
        for start, end in spans:
            slots = slice(start * self._agents, end * self._agents)
            np.divide(pixels[slots], np.float32(255), out=frames[slots])


@compiled_entry
def _fill(
    first: int,
    last: int,
    commands: NDArray[np.int8],
    amend: bool,
    out: NDArray[np.uint8],
    agents: int,
    dilation: int,
    progresses: Sequence[EpisodeProgress],
    captures: Record,
    history: NDArray[np.uint8],
    *loose_art: Record,
) -> None:
    art, depth = Art(*loose_art), history.shape[1]
    for index in range(first, last):
        if amend and commands[index] == SlotCommand.HOLD.value:
            continue
        progress, frame = progresses[index], out[index * agents]
        picture = history[index, progress.decision % depth] if depth else frame
        paint(art, captures[index, progress.shown], picture)
        if depth:
            stack(history[index], progress.decision, dilation, art.channels, frame)
        if agents > 1:
            other = out[index * agents + 1]
            for at in range(len(frame)):
                other[at] = frame[at]
