"""A dialog that asks before something is done."""

from PySide6.QtWidgets import QDialog, QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import STRETCH, Part, button, column, label, row


class ConfirmDialog(QDialog):
    """Enter alone means Cancel, unless there are fields to fill in and no `safe_default`."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        note: str,
        yes: str,
        *fields: Part,
        safe_default: bool = False,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        no, self.yes = button("Cancel", self.reject), button(yes, self.accept, "primary")
        texts = label(title, "title", wrap=True), label(note, "muted", wrap=True)
        self.setLayout(column(*texts, *fields, row(STRETCH, no, self.yes), margin=theme.MARGIN))
        self.setMinimumWidth(440)
        self.finished.connect(self.deleteLater)
        (self.yes if fields and not safe_default else no).setDefault(True)
