"""The menu over a fight that is paused or has ended."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLayout, QPushButton, QWidget

from kumite.gui import theme
from kumite.gui.play.side_panel import CONTENT_WIDTH
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.layouts import STRETCH, Part, column, empty, row

Choice = tuple[str, Callable[[], object]]


class Offer(NamedTuple):
    title: str
    note: str
    choices: Sequence[Choice]
    seat: int | None = None  # whose colour the title has
    beside: bool = False  # the fight, so that the winner stays in view


class MatchMenu(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.note = label(role="title", wrap=True), label(role="muted", wrap=True)
        for text in (self.title, self.note):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.buttons: dict[str, QPushButton] = {}
        self._choices = column(gap=6)
        self._body = column(self.title, self.note, self._choices)
        self.setLayout(self._body)
        self.hide()

    def move_to(self, place: QLayout, is_beside: bool) -> None:
        """It is a card over the fight, and plain in the panel beside it."""
        place.addWidget(self)
        self.setProperty("role", "" if is_beside else "card")
        self.style().polish(self)
        self.setFixedWidth(CONTENT_WIDTH if is_beside else 380)
        self._body.setContentsMargins(*(0 if is_beside else 22,) * 4)

    def offer(self, offer: Offer) -> None:
        title, note, choices, seat, _ = offer
        self.title.setText(title)
        self.title.setStyleSheet(f"color: {theme.TEXT if seat is None else theme.SEATS[seat]}")
        self.note.setText(note)
        self.note.setVisible(bool(note))
        empty(self._choices)
        self.buttons = {}
        for text, on_click in choices:
            self.buttons[text] = button(text, on_click, "" if self.buttons else "primary")
            self._choices.addWidget(self.buttons[text])
            self.buttons[text].show()
        self.setFocusProxy(self.buttons[choices[0][0]])
        self.show()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.accept()  # keys that the buttons leave are not for the fight


def centre_over(below: QWidget, *cards: Part) -> None:
    below.setLayout(column(STRETCH, *(row(STRETCH, card, STRETCH) for card in cards), STRETCH))
