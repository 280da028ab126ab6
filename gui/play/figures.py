"""A large figure with its caption."""

from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import label
from kumite.gui.widgets.layouts import column


class FigureTile(QWidget):
    def __init__(self, caption: str) -> None:
        super().__init__()
        self.value = label()
        self.value.setFont(theme.font(28, bold=True))
        self.setLayout(column(self.value, label(caption, "muted"), gap=0))

    def show_value(self, text: str) -> None:
        self.value.setText(text)
