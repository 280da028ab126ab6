"""Directions, buttons and text, drawn once at each size and then copied."""

import math
from collections.abc import Callable
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QPen

from kumite.gui import theme
from kumite.gui.icons import blank_image, paint_icon
from kumite.gui.widgets.painting import antialiased

_LIMBS = {"P": "punch", "K": "kick"}
_STRENGTHS = dict(zip("LMH", theme.STRENGTHS, strict=True))
_KEY_SIGNS = {"Up": "↑", "Down": "↓", "Left": "←", "Right": "→"}


def _image(width: float, height: float, scale: float, draw: Callable[[QPainter], None]) -> QImage:
    image = blank_image(max(1, math.ceil(width * scale)), math.ceil(height * scale))
    with antialiased(image) as painter:
        painter.scale(scale, scale)
        painter.setPen(Qt.PenStyle.NoPen)
        draw(painter)
    return image


@lru_cache(maxsize=256)
def direction(move: int, size: int, colour: str, scale: float) -> QImage:
    """Draws an arrow for an index into `pad.MOVE_PADS`, or a dot for no direction."""

    def draw(painter: QPainter) -> None:
        painter.translate(size / 2, size / 2)
        if move:
            painter.rotate(135 + 45 * move)
            paint_icon(painter, "arrow", colour, QRectF(-size / 2, -size / 2, size, size))
        else:
            painter.setBrush(theme.colour(theme.FAINT))
            painter.drawEllipse(QPointF(), size / 8, size / 8)

    return _image(size, size, scale, draw)


@lru_cache(maxsize=256)
def button(name: str, index: int, size: int, lit: bool, scale: float) -> QImage:
    """Draws a fist or a foot for names such as LP and K, a name of one letter, or else pips."""
    limb = _LIMBS.get(name[-1:]) if len(name) <= 2 else None
    colour = _STRENGTHS.get(name[0], theme.TEXT) if limb else theme.STRENGTHS[index % 3]
    ink = theme.STAGE if lit else theme.FAINT

    def draw(painter: QPainter) -> None:
        painter.setBrush(theme.colour(colour if lit else theme.RAISED))
        painter.drawEllipse(QRectF(0, 0, size, size))
        if limb:
            paint_icon(
                painter, limb, ink, QRectF(size * 0.11, size * 0.11, size * 0.78, size * 0.78)
            )
            return
        if len(name) == 1:
            painter.setFont(theme.font(size * 3 // 5, True))
            painter.setPen(theme.colour(ink if lit else theme.MUTED))
            painter.drawText(QRectF(0, 0, size, size), Qt.AlignmentFlag.AlignCenter, name)
            return
        painter.setBrush(theme.colour(ink))
        painter.translate(size / 2, size / 2)
        radius = size * (0.1 if index else 0.17)
        for _ in range(index + 1):
            painter.drawEllipse(QPointF(0, -size * 0.24 if index else 0), radius, radius)
            painter.rotate(360 / (index + 1))

    return _image(size, size, scale, draw)


@lru_cache(maxsize=128)
def stick(move: int, size: int, colour: str, scale: float) -> QImage:
    """Draws an arcade stick in its eight-sided gate, seen from above."""

    def toward(index: int, reach: float) -> QPointF:
        angle = math.radians(135 + 45 * index)
        return QPointF(math.cos(angle), math.sin(angle)) * reach * size

    def draw(painter: QPainter) -> None:
        painter.translate(size / 2, size / 2)
        painter.setPen(QPen(theme.colour(theme.HOVER), 1.5))
        painter.setBrush(theme.colour(theme.SURFACE))
        painter.drawPolygon([toward(index, 0.48) for index in range(8)])
        knob = toward(move, 0.29 if move else 0)
        painter.setPen(QPen(theme.colour(theme.FAINT), 4, c=Qt.PenCapStyle.RoundCap))
        painter.drawLine(QPointF(), knob)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(colour))
        painter.drawEllipse(knob, size * 0.19, size * 0.19)

    return _image(size, size, scale, draw)


@lru_cache(maxsize=1024)
def text(words: str, size: int, colour: str, bold: bool, limit: int, scale: float) -> QImage:
    """Draws one line, cut short with an ellipsis where it is wider than `limit`."""
    font = theme.font(size, bold)
    metrics = QFontMetricsF(font)
    shown = metrics.elidedText(" ".join(words.split()), Qt.TextElideMode.ElideRight, limit)

    def draw(painter: QPainter) -> None:
        painter.setFont(font)
        painter.setPen(theme.colour(colour))
        painter.drawText(QPointF(0, metrics.ascent()), shown)

    return _image(metrics.horizontalAdvance(shown) + 1, metrics.height(), scale, draw)


@lru_cache(maxsize=32)
def switch(name: str, size: int, scale: float) -> QImage:
    """Draws Start as a triangle, Select as a bar and Coin as a coin."""

    def draw(painter: QPainter) -> None:
        painter.scale(size, size)
        painter.setBrush(theme.colour(theme.STRENGTHS[1] if name == "coin" else theme.TEXT))
        if name == "start":
            painter.drawPolygon([QPointF(0.25, 0.2), QPointF(0.85, 0.5), QPointF(0.25, 0.8)])
        elif name == "select":
            painter.drawRoundedRect(QRectF(0.12, 0.36, 0.76, 0.28), 0.14, 0.14)
        else:
            painter.drawEllipse(QPointF(0.5, 0.5), 0.4, 0.4)
            painter.fillRect(QRectF(0.44, 0.28, 0.12, 0.44), theme.colour(theme.SURFACE))

    return _image(size, size, scale, draw)


@lru_cache(maxsize=128)
def keycap(name: str, size: int, scale: float) -> QImage:
    def draw(painter: QPainter) -> None:
        area = QRectF(0.5, 0.5, size - 1, size - 1)
        sign = _KEY_SIGNS.get(name, name[:3])
        painter.setPen(theme.colour(theme.FAINT))
        painter.setBrush(theme.colour(theme.RAISED))
        painter.drawRoundedRect(area, 4, 4)
        painter.setFont(theme.font(size * 5 // (8 + 2 * max(0, len(sign) - 1)), True))
        painter.setPen(theme.colour(theme.TEXT))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, sign)

    return _image(size, size, scale, draw)
