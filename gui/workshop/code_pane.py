"""The editor with its file: saving, drafts, changes made elsewhere, and the bot's error."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QTimer, Signal
from PySide6.QtWidgets import QWidget

from kumite.errors import KumiteError
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.layouts import STRETCH, Grow, column, frame, row
from kumite.gui.widgets.notice import Notice
from kumite.gui.workshop.editor import CodeEditor
from kumite.gui.workshop.script_file import ChangedElsewhere, ScriptFile

_DRAFT_MS = 300  # the most typing that a crash costs
_SETTLE_MS = 100  # another editor may save in several steps


class CodePane(QWidget):
    file_changed = Signal()  # by a save, here or elsewhere
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.file: ScriptFile | None = None
        self.editor = CodeEditor()
        self.error, self.file_problem, self.notice = Banner(), Banner(), Notice()
        self.keep_mine = button("Keep mine", lambda: self._settle(ScriptFile.keep_mine))
        self.take_theirs = button("Use the file's", lambda: self._settle(ScriptFile.take_theirs))
        question = label(
            "The file was changed elsewhere while you edited it. Choose one; a copy of the other "
            "is kept.",
            wrap=True,
        )
        choices = row(STRETCH, self.take_theirs, self.keep_mine, gap=8)
        self.conflict = frame(column(question, choices, gap=6, margin=10), "notice")
        self.conflict.hide()
        page = Grow(frame(column(self.editor, margin=(0, 8, 6, 6))))
        notes = (self.conflict, self.file_problem, self.notice)
        self.setLayout(column(*notes, page, self.error, gap=8))
        self.setFocusProxy(self.editor)
        self._drafting = QTimer(self, singleShot=True, interval=_DRAFT_MS)
        self._drafting.timeout.connect(self.keep_draft)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self.follow_file)
        self._watcher = QFileSystemWatcher(self)
        for signal in (self._watcher.fileChanged, self._watcher.directoryChanged):
            signal.connect(lambda _: self._settling.isActive() or self._settling.start())
        self.editor.document().contentsChange.connect(self._take_edit)

    @property
    def is_edited(self) -> bool:
        return self.file is not None and self.file.is_edited

    def open_file(self, file: ScriptFile) -> None:
        self.file = None
        self.editor.open_text(file.text)
        self.file = file
        self.file_problem.clear()
        self.conflict.hide()
        self.notice.tell("Your unsaved edit from last time is back." if file.is_edited else "")
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        self._watcher.addPath(str(file.path.parent))
        self.follow_file()
        self.edited.emit()

    def save(self) -> None:
        if self._try(ScriptFile.save):
            self.notice.clear()
            self.file_changed.emit()

    def keep_draft(self) -> bool:
        """Returns whether all that was typed is on the disk."""
        self._drafting.stop()
        try:
            if self.file is not None:
                self.file.keep_draft()
        except KumiteError as error:
            self.file_problem.report(f"Your unsaved edit is only in this window. {error}")
            return False
        return True

    def follow_file(self) -> None:
        if (file := self.file) is None:
            return
        if file.path.exists() and not self._watcher.files():  # a file that is replaced drops out
            self._watcher.addPath(str(file.path))
        before = file.base
        if not file.path.exists():
            self.file_problem.report(f"{file.path} is gone. Saving writes it again.")
        elif self._try(ScriptFile.follow) and file.base != before:
            self.file_changed.emit()

    def show_error(self, message: str, line: int) -> None:
        """The lines of an unsaved edit are not the file's, so none of them is marked."""
        self.error.report(message)
        self.editor.mark(0 if self.is_edited else line)

    def _settle(self, choice: Callable[[ScriptFile], Path]) -> None:
        def settle(file: ScriptFile) -> None:
            self.notice.tell(f"The other version is kept as {choice(file)}")

        if self._try(settle):
            self.editor.setFocus()
            self.file_changed.emit()

    def _try(self, step: Callable[[ScriptFile], object]) -> bool:
        if (file := self.file) is None:
            return False
        try:
            step(file)
        except ChangedElsewhere:
            self.conflict.show()
            return False
        except KumiteError as error:
            self.file_problem.report(str(error))
            return False
        self.conflict.hide()
        self.file_problem.clear()
        if file.text != self.editor.text:
            self.editor.replace_text(file.text)
        self.edited.emit()
        return True

    def _take_edit(self, *_: int) -> None:
        if self.file is not None and (text := self.editor.text) != self.file.text:
            self.file.text = text
            if not self._drafting.isActive():
                self._drafting.start()
            self.edited.emit()
