"""The panel beside a live fight, for its result, a drill or practice."""

from PySide6.QtWidgets import QFrame, QWidget

from kumite.gui.widgets.layouts import column

CONTENT_WIDTH = 310
_MARGIN = 16


class SidePanel(QFrame):
    def __init__(self, *contents: QWidget) -> None:
        super().__init__()
        self._contents = contents
        self.setProperty("role", "bar")
        self.setFixedWidth(CONTENT_WIDTH + 2 * _MARGIN)
        self.setLayout(column(*contents, margin=_MARGIN))
        self.show_only(None)

    def show_only(self, content: QWidget | None) -> None:
        for each in self._contents:
            each.setVisible(each is content)
        self.setVisible(content is not None)
