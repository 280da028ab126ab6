"""A line of information, with a button for the next step."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QSizePolicy

from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.layouts import Grow, row
from kumite.gui.widgets.messages import for_window


class Notice(QFrame):
    """It is hidden while it has no text."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self._text = label(wrap=True)
        self._text.setMinimumHeight(32)
        self._step: Callable[[], object] = self.clear
        self.button = button("", self._take_step)
        self.setLayout(row(Grow(self._text), self.button, margin=(14, 4, 4, 4)))
        self.hide()

    def text(self) -> str:
        return self._text.text()

    def tell(self, text: str, step: tuple[str, Callable[[], object]] | None = None) -> None:
        title, self._step = step or ("Dismiss", self.clear)
        self._text.setText(for_window(text))
        self.button.setText(title)
        self.setVisible(bool(text))

    def clear(self) -> None:
        self.tell("")

    def _take_step(self) -> None:
        self._step()
