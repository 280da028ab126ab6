"""The base of the dialogs that export something in one of several formats."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from kumite.gui.widgets.basics import button, drop_down, label
from kumite.gui.widgets.layouts import STRETCH, row
from kumite.gui.widgets.task_dialog import TaskDialog


class FormatDialog(TaskDialog):
    """`formats` gives each format's key a title and a description. Subclasses add fields."""

    def __init__(
        self, parent: QWidget | None, title: str, formats: Mapping[str, tuple[str, str]]
    ) -> None:
        super().__init__(parent, title)
        self._formats = formats
        self.format = drop_down("Format", {key: name for key, (name, _) in formats.items()})
        self.format.currentIndexChanged.connect(lambda _: self.show_format())
        self._about = label(role="muted", wrap=True)
        self.fields.add("Format", self.format)
        self.fields.addRow("", self._about)
        self.export_button = button("Export…", self.ask_where, "primary", default=True)
        self.buttons = row(STRETCH, button("Close", self.reject), self.export_button)

    def ask_where(self) -> None:
        raise NotImplementedError

    def show_format(self) -> None:
        self._about.setText(self._formats[self.format.currentData()][1])

    def show_buttons(self) -> None:
        self.export_button.setEnabled(not self.busy)
