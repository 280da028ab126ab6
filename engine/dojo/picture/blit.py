"""Lays one sprite on a picture. Positions are native pixels, whatever the picture's size."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import types

from kumite.engine.compiled import compiled
from kumite.engine.dojo.names import SCREEN_HEIGHT, SCREEN_WIDTH
from kumite.engine.dojo.picture import lanes
from kumite.engine.dojo.picture.art import Art, Scaled, scale
from kumite.engine.dojo.picture.lanes import LANES
from kumite.engine.game import Picture

WHOLE = 256

_Function = TypeVar("_Function", bound=Callable[..., None])


def compiled_once(function: _Function) -> _Function:
    """For a function of art, picture and whole numbers, which numba would otherwise compile
    again for each constant that it is given."""
    dispatcher: Any = compiled(function)
    template = dispatcher.get_call_template

    def widened(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return template((*arguments[:2], *(types.int64 for _ in arguments[2:])), keywords)

    dispatcher.get_call_template = widened
    return cast(_Function, dispatcher)


@compiled_once
def blit(
    art: Art,
    out: Picture,
    group: int,
    number: int,
    x: int,
    y: int,
    facing: int,
    part: int,
    lean: int,
) -> None:
    """Draws `part` 256ths of a sprite's width, mirrored if `facing` is negative.

    Each line down moves a further `lean` 65536ths of a pixel. A sprite that does not exist draws
    nothing, so no row can make this read or write out of bounds.
    """
    if not 0 <= group < len(art.groups) - 1:
        return
    sprite = art.groups[group] + number
    if number < 0 or sprite >= art.groups[group + 1]:
        return
    if not lanes.is_published(art.scaled.ctypes.data + sprite * art.scaled.strides[0]):
        scale(art, sprite)
    scaled = art.scaled[sprite]
    stride, height = scaled[Scaled.WIDTH.value], scaled[Scaled.HEIGHT.value]
    width = (stride * min(part, WHOLE) + WHOLE - 1) // WHOLE
    top = (y * art.height + SCREEN_HEIGHT // 2) // SCREEN_HEIGHT + scaled[Scaled.TOP.value]
    mirrored = facing < 0
    if mirrored:  # rounded from the other edge, so that a mirrored fight looks mirrored
        x = ((SCREEN_WIDTH - x) * art.width + SCREEN_WIDTH // 2) // SCREEN_WIDTH
        left = art.width - x - scaled[Scaled.LEFT.value] - width
    else:
        left = (x * art.width + SCREEN_WIDTH // 2) // SCREEN_WIDTH + scaled[Scaled.LEFT.value]
    if lean:
        lean = lean * art.width * SCREEN_HEIGHT // (SCREEN_WIDTH * art.height)
    colours = scaled[Scaled.START.value]
    clears = colours + stride * height * art.channels
    target, pixels = np.int64(out.ctypes.data), np.int64(art.pixels.ctypes.data)
    last_safe = art.height * art.width - LANES
    for line in range(max(0, -top), min(height, art.height - top)):
        start = left + ((line * lean + 0x8000) >> 16)
        column, end = max(0, -start), min(width, art.width - start)
        while column < end:
            count = min(LANES, end - column)
            to = (top + line) * art.width + start + column
            at = line * stride + (width - LANES - column if mirrored else column)
            if to > last_safe:
                _blend_tail(art, out, to, colours + at * art.channels, clears + at, count, mirrored)
            elif art.channels == 1:
                colour, clear = pixels + colours + at, pixels + clears + at
                if mirrored:
                    lanes.blend_grey_mirrored(target + to, colour, clear, count)
                else:
                    lanes.blend_grey(target + to, colour, clear, count)
            else:
                colour, clear = pixels + colours + 3 * at, pixels + clears + at
                if mirrored:
                    lanes.blend_colour_mirrored(target + 3 * to, colour, clear, count)
                else:
                    lanes.blend_colour(target + 3 * to, colour, clear, count)
            column += LANES


@compiled
def _blend_tail(
    art: Art, out: Picture, to: int, colours: int, clears: int, count: int, mirrored: bool
) -> None:
    """The same sum for the picture's last pixels, where whole lanes would reach past its end."""
    flat = out.flat
    for pixel in range(count):
        lane = LANES - 1 - pixel if mirrored else pixel
        share = art.pixels[clears + lane] + 1
        for channel in range(art.channels):
            at = (to + pixel) * art.channels + channel
            flat[at] = (flat[at] * share >> 8) + art.pixels[colours + lane * art.channels + channel]


@compiled_once
def put(art: Art, out: Picture, group: int, number: int, x: int, y: int, facing: int) -> None:
    blit(art, out, group, number, x, y, facing, WHOLE, 0)
