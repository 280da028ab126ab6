"""Draws a scene. Overlays stand in bands around the picture, so that they hide none of it.

`paint_scene` needs a `QGuiApplication` but no window: it draws on an image just as well.
"""

import math
from collections.abc import Set

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF, QSize
from PySide6.QtGui import QImage, QPainter

from kumite.engine import pad
from kumite.engine.spec import GameSpec, Mode
from kumite.gui import theme
from kumite.gui.viewer import glyphs, history, meter
from kumite.gui.viewer.scene import (
    DEFAULT_OVERLAYS,
    Overlay,
    Scene,
    draws_own_hud,
    offered_overlays,
)
from kumite.gui.widgets.painting import fill_rounded
from kumite.replays.analysis.report import move_title
from kumite.system.words import counted

# Lengths are in the pixels of a viewer of this size; a larger one scales them up.
_PLAIN_WIDTH, _PLAIN_HEIGHT = 1210, 680
_TOP, _HEADING, _BOTTOM, _SIDE = 52, 34, 62, history.WIDTH
_MIDDLE = 42  # each side of the timer
_SCORES = {Overlay.HEALTH, Overlay.ROUNDS}  # these take a line below the heading
_ABOVE = {Overlay.NAMES, Overlay.DECISION_TIME, *_SCORES}
_BELOW = {Overlay.PADS, Overlay.MOVE, Overlay.COMBO, Overlay.KEYS}
_SMOOTH_BELOW = 4  # from this zoom on, pixels of uneven width no longer show


def _unit(size: QSize) -> float:
    fit = min(size.width() / _PLAIN_WIDTH, size.height() / _PLAIN_HEIGHT)
    return max(0.75, math.floor(fit * 8 + 1) / 8 if fit < 1 else math.floor(fit * 8) / 8)


def _bands(shown: Set[Overlay], unit: float) -> tuple[float, float, float]:
    """Returns the room that the overlays take above, below and at each side."""
    top = _TOP if shown & _SCORES else _HEADING if shown & _ABOVE else 0
    bottom = _BOTTOM if shown & _BELOW else 0
    if Overlay.METER in shown:
        bottom += meter.HEIGHT
    side = _SIDE if Overlay.HISTORY in shown else 0
    return top * unit, bottom * unit, side * unit


def size_around(picture: QSize, spec: GameSpec, overlays: Set[Overlay]) -> QSize:
    """Returns the even size at which the picture comes out as large as `picture`."""
    size, unit = picture, 0.0
    while _unit(size) > unit:
        unit = _unit(size)
        top, bottom, side = _bands(overlays & offered_overlays(spec), unit)
        size = picture + QSize(2 * math.ceil(side), 2 * math.ceil((top + bottom) / 2))
    return size


def picture_area(size: QSize, spec: GameSpec, overlays: Set[Overlay]) -> QRect:
    """Returns the picture's place, which is as large as the overlays' bands allow."""
    return _area_between(_bands(overlays & offered_overlays(spec), _unit(size)), size, spec)


def _area_between(bands: tuple[float, float, float], size: QSize, spec: GameSpec) -> QRect:
    top, bottom, side = bands
    room = size.height() - top - bottom
    height = max(1, int(min(room, (size.width() - 2 * side) / spec.aspect) + 1e-6))
    width = round(height * spec.aspect)
    return QRect((size.width() - width) // 2, round(top + (room - height) / 2), width, height)


def paint_scene(
    painter: QPainter, size: QSize, scene: Scene, overlays: Set[Overlay] = DEFAULT_OVERLAYS
) -> None:
    shown = overlays & offered_overlays(scene.spec)
    ratio = painter.device().devicePixelRatioF()
    area = _area_between(_bands(shown, _unit(size)), size, scene.spec)
    painter.save()
    painter.fillRect(QRect(QPoint(), size), theme.colour(theme.STAGE))
    # From here on one unit is one device pixel, so that glyphs are copied, not resampled.
    painter.scale(1 / ratio, 1 / ratio)
    area = QRect(area.topLeft() * ratio, area.size() * ratio)
    _paint_picture(painter, area, scene)
    if Overlay.BOXES in shown:
        _paint_boxes(painter, area, scene)
    for seat in (0, 1):
        side = _SeatOverlays(painter, area, _unit(size) * ratio, scene, seat, shown)
        side.paint()
    if Overlay.ROUNDS in shown and scene.mode is not Mode.PRACTICE:
        side.paint_clock()
    if Overlay.METER in shown:
        scale = _unit(size) * ratio
        below = area.bottom() + (_BOTTOM if shown & _BELOW else 2) * scale
        band = QRectF(area.left(), below, area.width(), meter.HEIGHT * scale)
        meter.paint_meter(painter, band, scale, scene)
    painter.restore()


def render_scene(scene: Scene, size: QSize, overlays: Set[Overlay] = DEFAULT_OVERLAYS) -> QImage:
    image = QImage(size, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        paint_scene(painter, size, scene, overlays)
    return image


def _paint_picture(painter: QPainter, area: QRect, scene: Scene) -> None:
    pixels = np.ascontiguousarray(scene.picture)
    height, width, channels = pixels.shape
    form = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_Grayscale8
    image = QImage(pixels.data, width, height, width * channels, form)
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    across, down = area.width() / width, area.height() / height
    smooth = min(across, down) < _SMOOTH_BELOW and not (across.is_integer() and down.is_integer())
    if smooth:  # whole steps first keep the pixels sharp; the rest keeps them even
        image = image.scaled(width * max(1, int(across)), height * max(1, int(down)))
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
    painter.drawImage(area, image)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)


def _paint_boxes(painter: QPainter, area: QRect, scene: Scene) -> None:
    across, down = area.width() / scene.spec.width, area.height() / scene.spec.height
    for box in scene.boxes:
        whole = QRectF(
            area.left() + box.left * across,
            area.top() + box.top * down,
            (box.right - box.left) * across,
            (box.bottom - box.top) * down,
        )
        if not (visible := whole.intersected(QRectF(area))).isEmpty():
            painter.setPen(theme.colour(theme.BOXES[box.kind]))
            painter.setBrush(theme.colour(theme.BOXES[box.kind], 0.22))
            painter.drawRect(visible)


class _SeatOverlays:
    """One seat's overlays. `x` runs inwards from that seat's edge of the picture."""

    def __init__(
        self,
        painter: QPainter,
        area: QRect,
        scale: float,
        scene: Scene,
        seat: int,
        shown: Set[Overlay],
    ) -> None:
        self._painter, self._scale, self._scene = painter, scale, scene
        self._seat, self._shown = seat, shown
        self._edge = area.left() + seat * area.width()
        self._top = area.top()
        self._half, self._height = area.width() / scale / 2, area.height() / scale
        self._colour = theme.SEATS[seat]
        self._label = scene.seats[seat]

    def paint(self) -> None:
        self._paint_heading()
        if Overlay.HEALTH in self._shown and self._scene.spec.has("health"):
            self._paint_health()
        elif Overlay.HEALTH in self._shown:
            self._paint_points()
        if Overlay.HISTORY in self._shown:
            self._paint_history()
        self._paint_footer()

    def paint_clock(self) -> None:
        spec, row = self._scene.spec, self._scene.row
        if spec.has("timer"):
            self._put(self._text(str(row["timer"]), 15, theme.TEXT, True), self._half, -15, 0.5)
        if self._scene.mode is Mode.ARCADE and spec.has("stage"):
            caption = f"STAGE {row['stage']}/{spec.stages}"
        else:
            caption = f"ROUND {row['round']}" if spec.has("round") else ""
        self._put(self._text(caption, 10, theme.MUTED, True), self._half, -33, 0.5)

    def _paint_heading(self) -> None:
        spec, y = self._scene.spec, -33 if self._shown & _SCORES else -_HEADING / 2
        inner = self._half - _MIDDLE
        if Overlay.ROUNDS in self._shown and spec.has("wins"):
            for index in range(spec.rounds_to_win):
                won = index < self._scene.row["wins"][self._seat]
                self._bar(inner - 10, y, 10, 10, self._colour if won else theme.HOVER)
                inner -= 15
        seconds = self._label.decision_seconds
        if Overlay.DECISION_TIME in self._shown and seconds is not None:
            late = seconds * spec.frame_rate > 1
            words = f"{seconds * 1e6:.0f} µs" if seconds < 0.001 else f"{seconds * 1000:.1f} ms"
            if misses := self._label.misses:
                words += f", {misses} late"
            self._put(self._text(words, 12, theme.DANGER if late else theme.MUTED), inner - 4, y, 1)
            inner -= 120 if misses else 64
        if Overlay.NAMES in self._shown:
            x = self._put(self._text(f"P{self._seat + 1}", 15, self._colour, True), 0, y) + 7
            x = self._put(self._text(self._label.name, 15, theme.TEXT, True, inner - x), x, y) + 7
            character = "" if draws_own_hud(spec) else self._scene.label("character", self._seat)
            aid = "one-button specials" if self._label.one_button_specials else ""
            self._put(
                self._text(
                    ", ".join(filter(None, (character, aid))), 13, theme.MUTED, limit=inner - x
                ),
                x,
                y,
            )

    def _paint_health(self) -> None:
        field, full = self._scene.spec.field("health"), self._half - _MIDDLE
        self._bar(0, -14, full, 8, theme.RAISED)
        health = int(self._scene.row["health"][self._seat])
        for amount, colour in ((self._scene.trail(self._seat), theme.TEXT), (health, self._colour)):
            width = full * min(1, (amount - field.low) / max(1, field.high - field.low))
            if width > 0:
                self._bar(full - width, -14, width, 8, colour)

    def _paint_points(self) -> None:
        points = int(self._scene.row["points"][self._seat])
        words = counted(points, "point")
        self._put(self._text(words, 14, self._colour, True), 0, -13)

    def _paint_history(self) -> None:
        lines = max(1, int(self._height // history.LINE))
        held = self._scene.input_history(self._seat, lines)
        newest, *older = ((mask, min(frames, 99)) for mask, frames in held)
        style = self._scene.spec.buttons, self._seat, self._scale
        for image in history.line(newest, *style), history.older_lines(tuple(older), lines, *style):
            left = self._left(-history.WIDTH, image.width())
            self._painter.drawImage(round(left), self._top, image)

    def _paint_footer(self) -> None:
        y, x = self._height + _BOTTOM / 2, 0.0
        keys = self._label.keys if Overlay.KEYS in self._shown else ()
        if Overlay.PADS in self._shown:
            x = self._paint_pad(y) + 14
        if keys:
            x = self._paint_keys(keys, x, y) + 14
        inner = self._half - 10
        if Overlay.COMBO in self._shown and (hits := self._scene.combo(self._seat)):
            combo = self._text(f"{hits} hits", 18, self._colour, True)
            self._put(combo, inner, y - 9, 1)
            inner -= combo.width() / self._scale + 6
        if Overlay.MOVE in self._shown:
            move, character = (self._scene.label(n, self._seat) for n in ("move", "character"))
            title = self._text(move_title(move, character), 14, theme.TEXT, True, inner - x)
            self._put(title, x, y - 9)
        if Overlay.KEYS in self._shown:
            self._put(
                self._text(self._label.hint, 12, theme.MUTED, limit=self._half - x), x, y + 12
            )

    def _paint_pad(self, y: float) -> float:
        """Draws the pad like an arcade panel, with the stick on the left for either seat."""
        held, buttons = int(self._scene.row["pad"][self._seat]), self._scene.spec.buttons
        places = self._button_places(26)
        width = 56 + 26 * math.ceil(len(buttons) / 2)
        stick = glyphs.stick(pad.move_of(held), 48, self._colour, self._scale)
        self._put_unmirrored(stick, 0, width, 0, y)
        for index, (across, down) in enumerate(places):
            lit = bool(held & pad.button(index))
            glyph = glyphs.button(buttons[index], index, 23, lit, self._scale)
            self._put_unmirrored(glyph, 0, width, 59 + across, y + down)
        return width

    def _paint_keys(self, keys: tuple[str, ...], x: float, y: float) -> float:
        """Each key stands where its direction or button does on the panel."""
        buttons = [(70 + across, down) for across, down in self._button_places(21)]
        places = [(21, -10.5), (21, 10.5), (0, 10.5), (42, 10.5), *buttons]
        width = max(across for across, _ in places) + 19
        for name, (across, down) in zip(keys, places, strict=False):
            self._put_unmirrored(glyphs.keycap(name, 19, self._scale), x, width, across, y + down)
        return x + width

    def _button_places(self, pitch: float) -> list[tuple[float, float]]:
        count = len(self._scene.spec.buttons)
        columns = math.ceil(count / 2)
        middle = 0.5 if count > 1 else 0
        return [(i % columns * pitch, (i // columns - middle) * pitch) for i in range(count)]

    def _text(
        self, words: str, size: int, colour: str, bold: bool = False, limit: float = 400
    ) -> QImage:
        return glyphs.text(words, size, colour, bold, int(limit), self._scale)

    def _left(self, x: float, width: float) -> float:
        return self._edge - x * self._scale - width if self._seat else self._edge + x * self._scale

    def _put(self, image: QImage, x: float, y: float, anchor: float = 0) -> float:
        """Centres `image` on `y`, with the part `anchor` of its width at `x`; returns its end."""
        width = image.width()
        x -= anchor * width / self._scale
        top = self._top + y * self._scale - image.height() / 2
        self._painter.drawImage(round(self._left(x, width)), round(top), image)
        return x + width / self._scale

    def _put_unmirrored(
        self, image: QImage, x: float, width: float, across: float, y: float
    ) -> None:
        self._put(image, x + (width - across if self._seat else across), y, self._seat)

    def _bar(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        width, height = width * self._scale, height * self._scale
        area = QRectF(self._left(x, width), self._top + y * self._scale - height / 2, width, height)
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        fill_rounded(self._painter, area, theme.colour(colour), height / 2)
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
