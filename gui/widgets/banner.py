"""An error, shown where it happened."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy

from kumite.gui import theme
from kumite.gui.icons import icon
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.layouts import Grow, row
from kumite.gui.widgets.messages import for_window

_MOST_LINES = 8
_MOST_CHARACTERS = 900


class Banner(QFrame):
    """An error message that can be selected and copied. It is hidden while it is empty."""

    def __init__(self, edge_to_edge: bool = False) -> None:
        super().__init__()
        self.setProperty("flush", edge_to_edge)
        self.setProperty("role", "banner")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self._text = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        sign = QLabel()
        sign.setPixmap(icon("warning", theme.DANGER).pixmap(20, 20))
        dismiss = button("Dismiss", self.clear, "tab")
        dismiss.setAutoDefault(False)  # in a dialog, Enter stays with the dialog's own button
        self.setLayout(row(sign, Grow(self._text), dismiss, margin=(12, 4, 4, 4)))
        self.hide()

    def text(self) -> str:
        return self._text.text()

    def report(self, problem: str) -> None:
        """Shows `problem`, or hides the banner if there is none."""
        lines = for_window(problem).strip().splitlines()
        if len(lines) > _MOST_LINES:  # the cause is first, and a traceback's point is last
            lines = [lines[0], "…", *lines[2 - _MOST_LINES :]]
        text = "\n".join(lines)
        self._text.setText(text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…")
        self.setVisible(bool(text))

    def clear(self) -> None:
        self.report("")
