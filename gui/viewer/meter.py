"""Draws the frame meter: a strip for each seat, with a cell for each frame."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from kumite.engine.rows import Stance
from kumite.gui import theme
from kumite.gui.viewer import glyphs
from kumite.gui.viewer.scene import Scene
from kumite.replays.analysis.meter import CELLS, Meter, meter_of

HEIGHT = 66
_STRIP, _CAPTION, _NAME = 13, 17, 24
_STANCES = {
    Stance.STARTUP: "startup",
    Stance.ACTIVE: "active",
    Stance.RECOVERY: "recovery",
    Stance.HIT_STUN: "stun",
    Stance.BLOCK_STUN: "stun",
    Stance.DIZZY: "stun",
    Stance.DOWN: "down",
    Stance.MOVING: "moving",
}


def paint_meter(painter: QPainter, area: QRectF, scale: float, scene: Scene) -> None:
    """`area` is in device pixels, and `scale` is the device pixels in one unit of `HEIGHT`."""
    meter = meter_of(scene.spec, scene.rows)

    def text(words: str, colour: str, size: int = 12, bold: bool = False) -> QImage:
        return glyphs.text(words, size, colour, bold, 400, scale)

    def put(image: QImage, x: float, y: float) -> float:
        painter.drawImage(round(x), round(y - image.height() / 2), image)
        return x + image.width()

    left = area.left() + _NAME * scale
    pitch, height = (area.right() - left) / CELLS, round(_STRIP * scale)
    edges = [round(left + cell * pitch) for cell in range(CELLS + 1)]
    for seat, runs in enumerate(meter.runs):
        top = round(area.top() + _CAPTION * scale) + seat * (height + round(2 * scale))
        put(text(f"P{seat + 1}", theme.SEATS[seat], bold=True), area.left(), top + height / 2)
        painter.fillRect(edges[0], top, edges[-1] - edges[0], height, theme.colour(theme.RAISED))
        cell, counts = 0, []
        for stance, frames in runs:
            start, cell = cell, cell + frames
            if stance in _STANCES:
                ink = theme.colour(theme.METER[_STANCES[stance]])
                painter.fillRect(edges[start], top, edges[cell] - edges[start], height, ink)
                count = text(str(frames), theme.STAGE, 11, True)
                if count.width() + 2 < edges[cell] - edges[start]:
                    counts.append((count, edges[cell] - count.width() - 1, ink))
        for edge in edges[1:]:
            painter.fillRect(edge - 1, top, 1, height, theme.colour(theme.STAGE, 0.6))
        for count, x, ink in counts:
            painter.fillRect(x - 1, top, count.width() + 1, height, ink)
            put(count, x, top + height / 2)
        end, y = left, top + (height + _CAPTION * scale / 2 if seat else -_CAPTION * scale / 2)
        for name, value, colour in _caption(meter, seat):
            end = put(text(name, colour), end, y) + 4 * scale
            end = put(text(value, theme.TEXT, bold=True), end, y) + 14 * scale
    right = area.right()
    for name in ("moving", "down", "stun"):  # the other colours are named by the captions
        key = text(name.capitalize(), theme.METER[name], 11)
        if (right := right - key.width()) > end:
            put(key, right, y)
        right -= 10 * scale


def _caption(meter: Meter, seat: int) -> list[tuple[str, str, str]]:
    timing, unknown = meter.timings[seat], "\N{EN DASH}"
    parts = [
        (name.capitalize(), str(timing[place]) if timing else unknown, theme.METER[name])
        for place, name in enumerate(("startup", "active", "recovery"))
    ]
    ahead = None if meter.advantage is None else meter.advantage * (-1 if seat else 1)
    signed = unknown if ahead is None else f"{ahead:+}".replace("-", "\N{MINUS SIGN}")
    return [*parts, ("Advantage", signed, theme.MUTED)]
