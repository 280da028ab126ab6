"""Dojo's picture, a pure function of a state row. `docs/dojo-art.md` explains the parts."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numba
import numpy as np

from kumite.engine.game import NATIVE, FrameShape, Picture
from kumite.engine.rows import Row
from kumite.engine.spec import GameSpec
from kumite.games.dojo.picture.art import SHAPES_KEPT, Art, art_for
from kumite.games.dojo.picture.blit import paint
from kumite.games.dojo.picture.hud_layout import hud_for
from kumite.system.compiled import Record, compiled_entry

__all__ = ["Art", "art_for", "draw", "drawer_for", "paint"]


def draw(row: Row, shape: FrameShape = NATIVE, hud: bytes = b"") -> Picture:
    """`hud` is a `HudLayout`, by default plain Dojo's."""
    painter, art = _painter(shape, row.dtype, hud)
    picture = np.empty(art[:3], np.uint8)
    painter(art, np.asarray(row), picture)  # a bare record is slow to hand over
    return picture


def drawer_for(spec: GameSpec) -> Callable[[Row, FrameShape], Picture]:
    """Returns `draw` for the rows of a variant, or of any version of Dojo."""
    return partial(draw, hud=hud_for(spec).tobytes())


@lru_cache(SHAPES_KEPT)
def _painter(
    shape: FrameShape, row_type: np.dtype[np.void], hud: bytes
) -> tuple[Callable[..., None], Art]:
    """The machine code itself: numba takes longer to look at the arguments than to draw."""
    art = art_for(shape)
    if hud:
        art = art._replace(hud=np.frombuffer(bytearray(hud), art.hud.dtype))
    dispatcher: Any = _paint
    boxed_row = numba.types.Array(numba.from_dtype(row_type), 0, "C", readonly=True)
    return dispatcher.compile((numba.typeof(art), boxed_row, numba.uint8[:, :, ::1])), art


@compiled_entry
def _paint(art: Art, boxed_row: Record, picture: Picture) -> None:
    paint(art, boxed_row[()], picture)
