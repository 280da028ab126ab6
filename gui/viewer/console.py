"""What the agents printed, beside the fight."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from kumite.gui import theme
from kumite.replays.frames import ConsoleLine

MOST_LINES = 500
_LONGEST_LINE = 2000


class OutputConsole(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True, maximumBlockCount=MOST_LINES, undoRedoEnabled=False)
        self.setAccessibleName("Console")
        self.setFont(theme.font(12))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys to the fight
        self.setPlaceholderText("What a script prints shows here, with its frame.")

    def add(self, lines: Sequence[ConsoleLine]) -> None:
        bar = self.verticalScrollBar()
        following = bar.value() >= bar.maximum()
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        for line in lines[-MOST_LINES:]:
            if not cursor.atStart():
                cursor.insertBlock()
            cursor.insertText(f"{line.frame} ", _ink(theme.MUTED))
            if line.seat is not None:
                cursor.insertText(f"P{line.seat + 1} ", _ink(theme.SEATS[line.seat]))
            ink = _ink(theme.TEXT if line.kind == "stdout" else theme.DANGER)
            cursor.insertText(line.text.rstrip()[:_LONGEST_LINE], ink)
        cursor.endEditBlock()
        if following:
            bar.setValue(bar.maximum())


def _ink(colour: str) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(theme.colour(colour))
    return style
