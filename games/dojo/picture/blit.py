"""Lays a plan's sprites on a picture."""

import numpy as np

from kumite.engine.game import Picture
from kumite.games.dojo.names import SCREEN_HEIGHT, SCREEN_WIDTH
from kumite.games.dojo.picture import simd
from kumite.games.dojo.picture.art import Art, scale
from kumite.games.dojo.picture.draw_list import WHOLE, blank_plan
from kumite.games.dojo.picture.scene import plan_scene
from kumite.games.dojo.picture.simd import LANES
from kumite.system.compiled import Record, compiled


@compiled
def paint(art: Art, row: Record, out: Picture) -> None:
    """Fills `out`, a C-contiguous array of any dimensions that holds exactly one picture.

    A sprite that does not exist draws nothing, so no row can lead outside the arrays.
    """
    if out.size == art.height * art.width * art.channels:
        _paint_at(art, row, np.int64(out.ctypes.data))


@compiled
def _paint_at(art: Art, row: Record, target: np.int64) -> None:
    plan = blank_plan()
    plan.count = 0
    plan_scene(plan, row, art)
    simd.clear(target, art.height * art.width * art.channels)
    for item in range(plan.count):
        group = plan.group[item]
        if not 0 <= group < len(art.groups) - 1:
            continue
        sprite = art.groups[group] + plan.number[item]
        if not art.groups[group] <= sprite < art.groups[group + 1]:
            continue
        scaled = art.scaled[sprite]
        ready = art.scaled.ctypes.data + sprite * art.scaled.itemsize
        if not simd.is_published(ready):
            scale(art, sprite)
            simd.publish(ready)
        stride, mirrored = scaled.width, plan.facing[item] < 0
        width = (stride * plan.part[item] + WHOLE - 1) // WHOLE
        top = (plan.y[item] * art.height + SCREEN_HEIGHT // 2) // SCREEN_HEIGHT + scaled.top
        # A mirrored sprite is rounded from the other edge, so a mirrored fight looks mirrored.
        x = SCREEN_WIDTH - plan.x[item] if mirrored else plan.x[item]
        left = (x * art.width + SCREEN_WIDTH // 2) // SCREEN_WIDTH + scaled.left
        if mirrored:
            left = art.width - left - width
        lean = plan.lean[item] * art.width * SCREEN_HEIGHT // (SCREEN_WIDTH * art.height)
        colours = np.int64(art.pixels.ctypes.data) + scaled.start
        clears = colours + stride * scaled.height * art.channels
        line, last = max(0, -top), min(scaled.height, art.height - top)
        while line < last:
            lines = 1 if lean else last - line
            start = left + ((line * lean + 0x8000) >> 16)
            column, end = max(0, -start), min(width, art.width - start)
            while column < end:
                to = (top + line) * art.width + start + column
                at = line * stride + (width - LANES - column if mirrored else column)
                simd.blend(
                    art.channels,
                    mirrored,
                    target + to * art.channels,
                    colours + at * art.channels,
                    clears + at,
                    min(LANES, end - column),
                    lines,
                    art.width,
                    stride,
                    art.height * art.width - to,
                )
                column += LANES
            line += lines
