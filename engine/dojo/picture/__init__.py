"""Dojo's picture, a pure function of a state row. `docs/dojo-art.md` explains the parts."""

import numpy as np

from kumite.engine.compiled import Record, compiled_entry
from kumite.engine.dojo.picture.art import Art, art_for
from kumite.engine.dojo.picture.scene import paint
from kumite.engine.game import NATIVE, FrameShape, Picture
from kumite.engine.rows import Row

__all__ = ["Art", "art_for", "draw", "paint"]


def draw(row: Row, shape: FrameShape = NATIVE) -> Picture:
    art = art_for(shape)
    picture = np.empty((art.height, art.width, art.channels), np.uint8)
    _paint(row, picture, *art)
    return picture


@compiled_entry
def _paint(row: Record, picture: Picture, *art: Record) -> None:
    # Python hands numba loose arguments several times faster than a named tuple.
    paint(Art(*art), row, picture)
