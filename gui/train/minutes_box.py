"""The field for how long a run is to train."""

from PySide6.QtWidgets import QDoubleSpinBox

from kumite.gui import theme

_MOST_MINUTES = 100_000


class MinutesBox(QDoubleSpinBox):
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
