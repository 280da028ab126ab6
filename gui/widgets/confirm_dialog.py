"""A dialog that asks before something is done."""

from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.dialog import Dialog
from kumite.gui.widgets.layouts import STRETCH, Part, column, row


class ConfirmDialog(Dialog):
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
        super().__init__(parent, title, min_width=440)
        no, self.yes = button("Cancel", self.reject), button(yes, self.accept, "primary")
        texts = label(title, "title", wrap=True), label(note, "muted", wrap=True)
        self.setLayout(column(*texts, *fields, row(STRETCH, no, self.yes), margin=theme.MARGIN))
        default = self.yes if fields and not safe_default else no
        default.setDefault(True)
