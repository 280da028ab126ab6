"""The question before quitting over running work."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.dialog import Dialog
from kumite.gui.widgets.layouts import STRETCH, column, row


class QuitDialog(Dialog):
    """Accepting this dialog quits. Enter and Esc both keep the app open."""

    def __init__(self, parent: QWidget, work: Sequence[str]) -> None:
        super().__init__(parent, "Quit Kumite?", min_width=460)
        self.work = label("\n".join(work), wrap=True)
        self.quit_button = button("Stop and quit", self.accept)
        stay = button("Keep going", self.reject, "primary")
        note = label("Quitting stops this. Every saved match is kept.", "muted", wrap=True)
        parts = (label("Quit Kumite?", "title"), self.work, note)
        self.setLayout(column(*parts, row(STRETCH, self.quit_button, stay), margin=theme.MARGIN))
        stay.setFocus()
