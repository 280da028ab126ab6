"""The two questions about a run: how much longer, and whether to remove it."""

from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import STRETCH, Part, button, column, label, row

_MOST_MINUTES = 100_000


class Minutes(QDoubleSpinBox):
    def __init__(self, name: str) -> None:
        super().__init__(minimum=0.1, maximum=_MOST_MINUTES, decimals=1, suffix=" min", value=5)
        self.setAccessibleName(name)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.setStyleSheet(
            f"QDoubleSpinBox {{ background: {theme.RAISED}; border: 1px solid {theme.LINE};"
            " border-radius: 8px; padding: 7px 12px; }"
            f"QDoubleSpinBox:focus {{ border-color: {theme.TEXT}; }}"
        )

    def textFromValue(self, value: float) -> str:
        return self.locale().toString(value, "g", 7).replace(self.locale().groupSeparator(), "")


class Question(QDialog):
    def __init__(self, parent: QWidget, title: str, note: str, yes: str, *fields: Part) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        no, self.yes = button("Cancel", self.reject), button(yes, self.accept, "primary")
        texts = label(title, "title", wrap=True), label(note, "muted", wrap=True)
        self.setLayout(column(*texts, *fields, row(STRETCH, no, self.yes), margin=theme.MARGIN))
        self.setMinimumWidth(440)
        self.finished.connect(self.deleteLater)
        (self.yes if fields else no).setDefault(True)  # so that Enter alone removes nothing
