"""Dojo's picture, a pure function of a state row. `docs/dojo-art.md` explains the parts."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np

from kumite.engine.game import NATIVE, FrameShape, Picture
from kumite.engine.rows import Row
from kumite.games.dojo.picture.art import SHAPES_KEPT, Art, art_for
from kumite.games.dojo.picture.blit import paint
from kumite.system.compiled import Record, compiled_entry

__all__ = ["Art", "art_for", "draw", "paint"]


def draw(row: Row, shape: FrameShape = NATIVE) -> Picture:
    painter, art = _painter(shape, row.dtype)
    picture = np.empty(art[:3], np.uint8)
    painter(art, np.asarray(row), picture)  # a bare record is slow to hand over
    return picture


@lru_cache(SHAPES_KEPT)
def _painter(shape: FrameShape, row_type: np.dtype[np.void]) -> tuple[Callable[..., None], Art]:
    """The machine code itself: numba takes longer to look at the arguments than to draw."""
    art = art_for(shape)
    dispatcher: Any = _paint
    boxed_row = numba.types.Array(numba.from_dtype(row_type), 0, "C", readonly=True)
    return dispatcher.compile((numba.typeof(art), boxed_row, numba.uint8[:, :, ::1])), art


@compiled_entry
def _paint(art: Art, boxed_row: Record, picture: Picture) -> None:
    paint(art, boxed_row[()], picture)
