"""The sprites at one picture size. Each is scaled when it is first drawn."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.engine.compiled import compiled
from kumite.engine.dojo.names import SCREEN_HEIGHT, SCREEN_WIDTH
from kumite.engine.dojo.picture.lanes import LANES, publish
from kumite.engine.dojo.picture.sheets import Source, sheets
from kumite.engine.game import FrameShape
from kumite.errors import UsageError

LARGEST = 512


class Scaled(IntEnum):
    """The columns of the table of scaled sprites."""

    READY = 0
    START = 1  # of its colours, already multiplied by opacity; its transparencies follow
    WIDTH = 2
    HEIGHT = 3
    LEFT = 4
    TOP = 5


class Art(NamedTuple):
    """What `paint` needs for one shape. Threads may share it."""

    height: int
    width: int
    channels: int
    scaled: NDArray[np.int64]
    pixels: NDArray[np.uint8]
    indices: NDArray[np.uint8]
    palettes: NDArray[np.uint8]
    sprites: NDArray[np.int64]
    groups: NDArray[np.int64]
    scenery: NDArray[np.int64]


@lru_cache(maxsize=6)
def art_for(shape: FrameShape) -> Art:
    height, width = int(shape.height or SCREEN_HEIGHT), int(shape.width or SCREEN_WIDTH)
    if not (0 < height <= LARGEST and 0 < width <= LARGEST):
        raise UsageError(
            f"Dojo cannot draw {shape.height} by {shape.width} pixels. "
            f"Give a height and width from 1 to {LARGEST}, or 0 for its own."
        )
    channels = 1 if shape.grey else 3
    source = sheets().sprites.T
    left, widths = _extent(source[Source.LEFT], source[Source.WIDTH], width, SCREEN_WIDTH)
    top, heights = _extent(source[Source.TOP], source[Source.HEIGHT], height, SCREEN_HEIGHT)
    sizes = widths * heights * (channels + 1)
    margin = LANES * channels  # blending reads this far past either end of a line
    starts = margin + np.cumsum(sizes) - sizes
    scaled = np.stack([np.zeros_like(sizes), starts, widths, heights, left, top], axis=1)
    # The system gives memory only to the pages that get written.
    pixels = np.zeros(sizes.sum() + 2 * margin, np.uint8)
    return Art(height, width, channels, scaled, pixels, *sheets())


def _extent(
    start: NDArray[np.int64], length: NDArray[np.int64], size: int, native: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    first = start * size // native
    return first, -(-(start + length) * size // native) - first


@compiled
def scale(art: Art, sprite: int) -> None:
    """Averages by area. Threads that race here write the same bytes, so they need no lock."""
    source, scaled = art.sprites[sprite], art.scaled[sprite]
    width, height = scaled[Scaled.WIDTH.value], scaled[Scaled.HEIGHT.value]
    colours = scaled[Scaled.START.value]
    clears = colours + width * height * art.channels
    palette = source[Source.PALETTE.value]
    whole = SCREEN_WIDTH * SCREEN_HEIGHT * 255
    for y in range(height):
        # In these units a target pixel is as large as the native screen, and the reverse.
        top = (y + scaled[Scaled.TOP.value]) * SCREEN_HEIGHT - source[Source.TOP.value] * art.height
        bottom = top + SCREEN_HEIGHT
        first_line = max(top // art.height, 0)
        last_line = min((bottom - 1) // art.height + 1, source[Source.HEIGHT.value])
        for x in range(width):
            left = (x + scaled[Scaled.LEFT.value]) * SCREEN_WIDTH
            left -= source[Source.LEFT.value] * art.width
            right = left + SCREEN_WIDTH
            first_column = max(left // art.width, 0)
            last_column = min((right - 1) // art.width + 1, source[Source.WIDTH.value])
            red = green = blue = cover = 0
            for line in range(first_line, last_line):
                tall = min(bottom, (line + 1) * art.height) - max(top, line * art.height)
                start = source[Source.START.value] + line * source[Source.STRIDE.value]
                for column in range(first_column, last_column):
                    wide = min(right, (column + 1) * art.width) - max(left, column * art.width)
                    index = art.indices[start + column]
                    weight = tall * wide * art.palettes[palette, index, 3]
                    red += weight * art.palettes[palette, index, 0]
                    green += weight * art.palettes[palette, index, 1]
                    blue += weight * art.palettes[palette, index, 2]
                    cover += weight
            at = y * width + x
            art.pixels[clears + at] = 255 - (cover * 255 + whole // 2) // whole
            if art.channels == 1:
                grey = (299 * red + 587 * green + 114 * blue) // 1000
                art.pixels[colours + at] = (grey + whole // 2) // whole
            else:
                art.pixels[colours + 3 * at] = (red + whole // 2) // whole
                art.pixels[colours + 3 * at + 1] = (green + whole // 2) // whole
                art.pixels[colours + 3 * at + 2] = (blue + whole // 2) // whole
    publish(art.scaled.ctypes.data + sprite * art.scaled.strides[0])
