"""Draws one seat's input history. The images are cached, since most lines seldom change."""

import math
from functools import lru_cache

from PySide6.QtGui import QImage, QPainter

from kumite.engine import pad
from kumite.gui import theme
from kumite.gui.icons import blank_image
from kumite.gui.viewer import glyphs

WIDTH = 98
LINE = 24

Entry = tuple[int, int]  # a pad, and the frames for which it was held


@lru_cache(maxsize=512)
def line(entry: Entry, buttons: tuple[str, ...], seat: int, scale: float) -> QImage:
    """Draws the frames, the direction and the buttons, from the picture's edge outwards."""
    held, frames = entry
    parts = [
        (glyphs.text(str(frames), 11, theme.MUTED, False, WIDTH, scale), 16.0),
        (glyphs.direction(pad.move_of(held), 18, theme.SEATS[seat], scale), 37.0),
    ]
    pressed = [
        glyphs.button(name, index, 19, True, scale)
        for index, name in enumerate(buttons)
        if held & pad.button(index)
    ]
    if len(buttons) <= pad.MOST_BUTTONS_BESIDE_SWITCHES:
        switches = (name for name, bit in pad.SWITCHES.items() if held & bit)
        pressed += (glyphs.switch(name, 19, scale) for name in switches)
    spacing = min(20, 26 / max(1, len(pressed) - 1))
    for place, glyph in enumerate(pressed):
        parts.append((glyph, 58.5 + place * spacing))
    image = blank_image(math.ceil(WIDTH * scale), math.ceil(LINE * scale))
    with QPainter(image) as painter:
        for glyph, outwards in parts:
            middle = (outwards if seat else WIDTH - outwards) * scale
            top = (image.height() - glyph.height()) // 2
            painter.drawImage(round(middle - glyph.width() / 2), top, glyph)
    return image


@lru_cache(maxsize=8)
def older_lines(
    entries: tuple[Entry, ...], lines: int, buttons: tuple[str, ...], seat: int, scale: float
) -> QImage:
    """Draws a column of `lines` lines that fades downwards, with the first left empty."""
    image = blank_image(math.ceil(WIDTH * scale), math.ceil(lines * LINE * scale))
    with QPainter(image) as painter:
        for place, entry in enumerate(entries, 1):
            painter.setOpacity(1 - 0.75 * place / lines)
            painter.drawImage(0, round(place * LINE * scale), line(entry, buttons, seat, scale))
    return image
