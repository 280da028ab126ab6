"""The sprites at one picture size. Each is scaled when it is first drawn."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import FrameShape
from kumite.errors import UsageError
from kumite.games.dojo.names import SCREEN_HEIGHT, SCREEN_WIDTH
from kumite.games.dojo.picture.hud_layout import hud_for
from kumite.games.dojo.picture.sheets import record_of, sheets
from kumite.games.dojo.picture.simd import LANES
from kumite.games.dojo.spec import dojo_spec
from kumite.system.compiled import compiled

LARGEST = 512
SHAPES_KEPT = 6


# At `start` are its colours, already multiplied by opacity, and then its transparencies.
_SCALED = record_of("ready", "start", "width", "height", "left", "top")


class Art(NamedTuple):
    """What `paint` needs for one shape. Threads may share it."""

    height: int
    width: int
    channels: int
    scaled: NDArray[np.void]
    pixels: NDArray[np.uint8]
    indices: NDArray[np.uint8]
    palettes: NDArray[np.uint8]
    sprites: NDArray[np.void]
    groups: NDArray[np.int64]
    scenery: NDArray[np.void]
    hud: NDArray[np.void]  # one `HudLayout`, which is plain Dojo's until it is replaced


@lru_cache(SHAPES_KEPT)
def art_for(shape: FrameShape) -> Art:
    height, width = int(shape.height or SCREEN_HEIGHT), int(shape.width or SCREEN_WIDTH)
    if not (0 < height <= LARGEST and 0 < width <= LARGEST):
        raise UsageError(
            f"Dojo cannot draw {shape.height} by {shape.width} pixels. "
            f"Give a height and width from 1 to {LARGEST}, or 0 for its own."
        )
    channels = 1 if shape.grey else 3
    source = sheets().sprites
    left, widths = _extent(source["left"], source["width"], width, SCREEN_WIDTH)
    top, heights = _extent(source["top"], source["height"], height, SCREEN_HEIGHT)
    sizes = widths * heights * (channels + 1)
    margin = LANES * channels  # blending reads this far past either end of a line
    starts = margin + np.cumsum(sizes) - sizes
    scaled = np.stack([np.zeros_like(sizes), starts, widths, heights, left, top], axis=1)
    # The system gives memory only to the pages that get written.
    pixels = np.zeros(sizes.sum() + 2 * margin, np.uint8)
    hud = hud_for(dojo_spec())
    return Art(height, width, channels, scaled.view(_SCALED).ravel(), pixels, *sheets(), hud)


def _extent(
    start: NDArray[np.int64], length: NDArray[np.int64], size: int, native: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    first = start * size // native
    return first, -(-(start + length) * size // native) - first


@compiled
def scale(art: Art, sprite: int) -> None:
    """Averages by area. Threads that race here write the same bytes, so they need no lock."""
    source, scaled = art.sprites[sprite], art.scaled[sprite]
    width, height = scaled.width, scaled.height
    colours = scaled.start
    clears = colours + width * height * art.channels
    palette = source.palette
    whole = SCREEN_WIDTH * SCREEN_HEIGHT * 255
    for y in range(height):
        # In these units a target pixel is as large as the native screen, and the reverse.
        top = (y + scaled.top) * SCREEN_HEIGHT - source.top * art.height
        bottom = top + SCREEN_HEIGHT
        first_line = max(top // art.height, 0)
        last_line = min((bottom - 1) // art.height + 1, source.height)
        for x in range(width):
            left = (x + scaled.left) * SCREEN_WIDTH
            left -= source.left * art.width
            right = left + SCREEN_WIDTH
            first_column = max(left // art.width, 0)
            last_column = min((right - 1) // art.width + 1, source.width)
            red = green = blue = cover = 0
            for line in range(first_line, last_line):
                tall = min(bottom, (line + 1) * art.height) - max(top, line * art.height)
                start = source.start + line * source.stride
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
