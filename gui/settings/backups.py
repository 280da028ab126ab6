"""The card that makes a backup, and the question before one is restored."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from kumite.agents.library.backup_notes import backup_note
from kumite.gui.context import Context
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import ShortLabel, button, label
from kumite.gui.widgets.files import ask_for_file, ask_where_to_save
from kumite.gui.widgets.layouts import STRETCH, Grow, column, row
from kumite.gui.widgets.notice import Notice
from kumite.gui.widgets.task import LatestTask, Task, TaskProgress
from kumite.gui.widgets.task_dialog import TaskDialog
from kumite.replays.backup.contents import SUFFIX, Description
from kumite.replays.backup.restoring import UnpackedBackup
from kumite.replays.backup.saving import back_up
from kumite.replays.backup.unpacking import describe
from kumite.system.words import counted, local_time

_ABOUT = "Your matches, agents, tournaments, runs, games and settings, in one file."
_RESTORING = (
    "Your matches, agents and settings become those of the backup, and the window opens anew. "
    "What is here now is not deleted: it is kept in a folder of its own, in the data folder."
)


class BackupCard(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._context = context
        self.banner, self.notice, self.progress = Banner(), Notice(), TaskProgress()
        self.backup_button = button("Back up…", self._ask_where)
        self.restore_button = button("Restore…", self._ask_which)
        words = column(label("Backup", "heading"), label(_ABOUT, "muted", wrap=True), gap=2)
        top = row(Grow(words), self.backup_button, self.restore_button, gap=8)
        messages = self.progress, self.banner, self.notice
        self.setLayout(column(top, *messages, gap=8, margin=(18, 11, 18, 11)))

    def back_up(self, path: Path) -> None:
        def work(task: Task) -> str:
            back_up(path, task.report)
            return f"Saved {path.name}. {backup_note()}".strip()

        self.banner.clear()
        self.notice.clear()
        self._offer(False)
        task = Task(work).start(self.notice.tell, self.banner.report, partial(self._offer, True))
        self.progress.follow(task, "Making a backup")

    def _offer(self, free: bool) -> None:
        self.backup_button.setEnabled(free)
        self.restore_button.setEnabled(free)

    def _ask_where(self) -> None:
        ask_where_to_save(self, "Back up Kumite", f"Kumite {date.today()}{SUFFIX}", self.back_up)

    def _ask_which(self) -> None:
        kinds = f"Kumite's backups (*{SUFFIX});;All files (*)"
        ask_for_file(self, "Restore a backup", kinds, self._context.restore_wanted.emit)


class RestoreDialog(TaskDialog):
    """Unpacks and checks the backup. Whoever takes `unpacked` puts it in place, and closes it."""

    unpacked = Signal(object)

    def __init__(self, parent: QWidget, path: Path, work: Sequence[str]) -> None:
        super().__init__(parent, "Restore a backup")
        self._path = path
        self.restore_button = button("Restore", self._restore, "primary")
        self._close = button("Cancel", self.reject, default=True)
        name = ShortLabel()
        name.setText(path.name)
        self.made, self.holds = label(), label(wrap=True)
        for title, text in (("File", name), ("Made", self.made), ("Holds", self.holds)):
            self.fields.addRow(label(title, "muted"), text)
        if work:
            self.fields.addRow(label("Stops", "muted"), label("\n".join(work), wrap=True))
        self.arrange(
            "Restore this backup?", _RESTORING, row(STRETCH, self._close, self.restore_button)
        )
        self.setMinimumWidth(560)
        self._reading = LatestTask()
        self._reading.run(lambda _: describe(path), self._show, self.banner.report)
        self.finished.connect(lambda _: self._reading.cancel())

    def show_buttons(self) -> None:
        for each in (self._close, self.restore_button):
            each.setVisible(not self.busy)

    def _show(self, description: Description) -> None:
        self.made.setText(local_time(description.made))
        counts = [counted(count, noun) for noun, count in description.holds.items() if count]
        self.holds.setText(", ".join([*counts, "settings"]))

    def _restore(self) -> None:
        def work(task: Task) -> UnpackedBackup:
            return UnpackedBackup(self._path, task.report)

        self.begin(work, "Unpacking", self.unpacked.emit, discard=UnpackedBackup.close)
