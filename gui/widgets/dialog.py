"""The base of the window's dialogs, and the layout of their fields."""

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QDialog, QFormLayout, QLabel, QLayout, QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import label

_REARRANGED = (QEvent.Type.Show, QEvent.Type.LayoutRequest)


class Dialog(QDialog):
    """A dialog that is deleted once it has been closed."""

    def __init__(self, parent: QWidget | None, title: str, min_width: int = 0) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(min_width)
        self.finished.connect(self.deleteLater)

    def event(self, event: QEvent) -> bool:
        """Grows to fit its text, which Qt would clip if it comes late or the screen is small."""
        handled = super().event(event)
        if event.type() in _REARRANGED and (layout := self.layout()):
            width = max(self.width(), layout.totalMinimumSize().width())
            self.resize(width, max(self.height(), layout.minimumHeightForWidth(width)))
        return handled


class Fields(QFormLayout):
    """Rows of a title and a field, whose texts are level."""

    def __init__(self, gap: int = 20) -> None:
        super().__init__(horizontalSpacing=gap, verticalSpacing=theme.GAP)

    def add(self, title: str, field: QWidget | QLayout) -> QLabel:
        heading = label(title)
        heading.setMinimumHeight(32)
        self.addRow(heading, field)
        return heading
