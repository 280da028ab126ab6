"""The drawings in `resources/icons`, in any colour."""

from functools import cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from kumite.gui import theme
from kumite.resources import RESOURCES

_ICON_SIZES = (20, 24, 40, 48, 96)


@cache
def _drawing(name: str, colour: str) -> bytes:
    source = (RESOURCES / "icons" / f"{name}.svg").read_bytes()
    return source.replace(b"currentColor", colour.encode())


def paint_icon(painter: QPainter, name: str, colour: str, area: QRectF) -> None:
    QSvgRenderer(_drawing(name, colour)).render(painter, area)


def blank_image(width: int, height: int) -> QImage:
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    return image


@cache
def icon(name: str, colour: str = theme.TEXT) -> QIcon:
    result = QIcon()
    for mode, ink in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Disabled, theme.FAINT)):
        for size in _ICON_SIZES:
            image = blank_image(size, size)
            with QPainter(image) as painter:
                paint_icon(painter, name, ink, QRectF(0, 0, size, size))
            result.addPixmap(QPixmap.fromImage(image), mode)
    return result
