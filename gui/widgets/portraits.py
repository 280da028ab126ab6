"""The face of a character or an agent, in any game."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPixmap, QPixmapCache

from kumite.engine.spec import Character, GameSpec
from kumite.gui import theme
from kumite.gui.icons import blank_image
from kumite.gui.looks import look_of, name_number
from kumite.gui.widgets.painting import antialiased
from kumite.resources import RESOURCES

_SCALE = 2  # so that a fine screen keeps the pixels' edges


def character_art(character: Character | None, outfit: int = 0) -> QImage | None:
    """Returns the game's own picture of a character, if it has one."""
    if character is None or not 0 <= outfit < len(character.portraits):
        return None
    image = QImage(str(RESOURCES / character.portraits[outfit]))
    return None if image.isNull() else image


def portrait(spec: GameSpec | None, name: str, side: int, character: str = "") -> QPixmap:
    """Returns a square picture for the agent `name`, which is the same every time.

    It shows `character`, or else one that the name picks. In a game without art it shows the
    name's initial.
    """
    key = f"portrait {spec and spec.id} {side} {character!r} {name}"
    if QPixmapCache.find(key, found := QPixmap()):
        return found
    look = look_of(spec, name, character)
    image = blank_image(side * _SCALE, side * _SCALE)
    with antialiased(image) as painter:
        area, outline = QRectF(image.rect()), QPainterPath()
        outline.addRoundedRect(area, area.width() / 9, area.width() / 9)
        painter.setClipPath(outline)
        painter.fillRect(area, theme.colour(theme.RAISED))
        if look and (art := character_art(*look)):
            shrinks = art.width() > area.width()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, shrinks)
            painter.drawImage(area, art)
        else:
            painter.setPen(theme.colour(theme.SHADES[name_number(name) % len(theme.SHADES)]))
            painter.setFont(theme.font(image.height() // 2, bold=True))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, name[:1].upper())
    result = QPixmap.fromImage(image)
    result.setDevicePixelRatio(_SCALE)
    QPixmapCache.insert(key, result)
    return result
