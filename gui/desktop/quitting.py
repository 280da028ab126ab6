"""The question before quitting over running work."""

from collections.abc import Sequence

from PySide6.QtWidgets import QDialog, QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import STRETCH, button, column, label, row


class QuitDialog(QDialog):
    """Accepted means quit. Enter and Esc both stay."""

    def __init__(self, parent: QWidget, work: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Quit Kumite?")
        self.work = label("\n".join(work), wrap=True)
        self.quit_button = button("Stop and quit", self.accept)
        stay = button("Keep going", self.reject, "primary")
        note = label("Quitting stops this. Every saved match is kept.", "muted", wrap=True)
        parts = (label("Quit Kumite?", "title"), self.work, note)
        self.setLayout(column(*parts, row(STRETCH, self.quit_button, stay), margin=theme.MARGIN))
        self.setMinimumWidth(460)
        self.finished.connect(self.deleteLater)
        stay.setFocus()
