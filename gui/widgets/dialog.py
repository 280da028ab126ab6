"""The base of the window's dialogs, and the layout of their fields."""

from PySide6.QtWidgets import QDialog, QFormLayout, QLabel, QLayout, QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import label


class Dialog(QDialog):
    """A dialog that is deleted once it has been closed."""

    def __init__(self, parent: QWidget | None, title: str, min_width: int = 0) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(min_width)
        self.finished.connect(self.deleteLater)


class Fields(QFormLayout):
    """Rows of a title and a field, whose texts are level."""

    def __init__(self, gap: int = 20) -> None:
        super().__init__(horizontalSpacing=gap, verticalSpacing=theme.GAP)

    def add(self, title: str, field: QWidget | QLayout) -> QLabel:
        heading = label(title)
        heading.setMinimumHeight(32)
        self.addRow(heading, field)
        return heading
