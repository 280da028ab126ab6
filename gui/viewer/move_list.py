"""The fighters' moves, in arrows and buttons."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QLabel, QScrollArea

from kumite.engine import pad
from kumite.engine.spec import Character, MoveHint
from kumite.gui import theme
from kumite.gui.viewer import glyphs
from kumite.gui.widgets.basics import label
from kumite.gui.widgets.layouts import STRETCH, column, container, row

_GLYPH = 19
_LEGEND = "Facing right. A white button is any strength."


def glyph_label(draw: Callable[[float], QImage], name: str) -> QLabel:
    """Shows a glyph; `draw` is given the screen's scale."""
    result = QLabel()
    pixmap = QPixmap.fromImage(draw(result.devicePixelRatioF()))
    pixmap.setDevicePixelRatio(result.devicePixelRatioF())
    result.setPixmap(pixmap)
    result.setAccessibleName(name.replace("_", " "))
    return result


def move_line(move: MoveHint) -> QHBoxLayout:
    arrows = (
        glyph_label(partial(glyphs.direction, index, _GLYPH, theme.TEXT), pad.MOVE_NAMES[index])
        for index in move.motion
    )
    buttons = (glyph_label(partial(glyphs.button, n, 0, _GLYPH, True), n) for n in move.buttons)
    return row(label(move.name), STRETCH, *arrows, *buttons, gap=1)


class MoveList(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Moves")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._shown: list[tuple[int, Character]] = []
        self._note = ""

    def set_note(self, text: str) -> None:
        """Adds a line about the controls, from the next time that the moves are listed."""
        self._note, self._shown = text, []

    def show_fighters(self, fighters: list[tuple[int, Character]]) -> None:
        """Lists the moves of these characters, each of which comes with its seat."""
        if fighters == self._shown:
            return
        self._shown = fighters
        legend = label(f"{_LEGEND} {self._note}".strip(), "muted", wrap=True)
        layout = column(legend, gap=1, margin=(0, 0, 6, 0))
        for seat, character in fighters:
            heading = label(f"P{seat + 1}  {character.name}", "heading", colour=theme.SEATS[seat])
            layout.addSpacing(14)
            layout.addWidget(heading)
            for move in character.moves:
                layout.addSpacing(8)
                layout.addLayout(move_line(move))
                if move.note:
                    note = label(move.note, "muted", wrap=True)
                    note.setFont(theme.font(11))
                    layout.addWidget(note)
        layout.addStretch(1)
        self.setWidget(container(layout))
