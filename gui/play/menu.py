"""The menu over a fight that is paused or has ended."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from kumite.engine.spec import Mode
from kumite.gui import theme
from kumite.gui.viewer.scene import Scene
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.layouts import STRETCH, column, empty, row
from kumite.replays.record import Ending, MatchRecord

Choice = tuple[str, Callable[[], object]]


class MatchMenu(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setFixedWidth(380)
        self.title, self.note = label(role="title", wrap=True), label(role="muted", wrap=True)
        for text in (self.title, self.note):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.buttons: dict[str, QPushButton] = {}
        self._choices = column(gap=6)
        self.setLayout(column(self.title, self.note, self._choices, margin=22))
        self.hide()

    def offer(
        self, title: str, note: str, choices: Sequence[Choice], seat: int | None = None
    ) -> None:
        """The title takes the colour of `seat`."""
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


def centre_over(below: QWidget, *cards: QWidget) -> None:
    below.setLayout(column(STRETCH, *(row(STRETCH, card, STRETCH) for card in cards), STRETCH))


def result_texts(record: MatchRecord, last: Scene | None) -> tuple[str, str]:
    """Returns a title and a note for a finished match."""
    result = record.result
    if result is None or not result.ending.fought:
        return "Forfeit" if result and result.ending.counts else "No result", record.summary
    if last is not None and last.mode is Mode.ARCADE and last.spec.has("stage"):
        cleared = result.winner is not None and record.players[result.winner].kind != "cpu"
        reached = f"Stage {last.row['stage']} of {last.spec.stages}"
        return "Ladder cleared" if cleared else "Game over", reached
    if result.winner is None:
        return "Draw", ""
    how = "by knockout" if result.ending is Ending.KNOCKOUT else "on time"
    return f"{record.names[result.winner]} wins", f"P{result.winner + 1}, {how}"
