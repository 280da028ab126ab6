"""Imports files one after another, and shows how far it is."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from kumite.gui.context import Context
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.system.words import counted

if TYPE_CHECKING:
    from kumite.replays.sharing.importing import Imported


class Importer(TaskProgress):
    finished = Signal(str, int)  # what was imported, and the match's id if there was only one file

    def __init__(self, context: Context, banner: Banner) -> None:
        super().__init__()
        self._context, self._banner = context, banner
        self._waiting: list[Path] = []
        self._imported: list[Imported] = []
        self._problems: list[str] = []
        self._current: Task | None = None
        self.cancelled.connect(self._waiting.clear)

    def add(self, *paths: Path) -> None:
        self._waiting += paths
        if self._current is None:
            self._imported, self._problems = [], []
            self._banner.clear()
            self._go_on()

    def _go_on(self) -> None:
        if self._current is not None and self._current.cancelled:  # or the window is closing
            self._waiting.clear()
        self._current = None
        if not self._waiting:
            self._sum_up()
            return
        path, context = self._waiting.pop(0), self._context
        stage = f"Importing {path.name}"

        def work(task: Task) -> "Imported":
            from kumite.replays.sharing.importing import import_file

            return import_file(context.store(), path, task.report)

        self._current = Task(work)
        self.follow(self._current, stage)  # first, so that it lets go before the next file begins
        self._current.start(self._imported.append, self._problems.append, self._go_on)

    def _sum_up(self) -> None:
        self._banner.report("\n".join(self._problems))
        if not self._imported:
            return
        last, new = self._imported[-1], sum(each.new for each in self._imported)
        known = len(self._imported) - new
        several = f"Imported {counted(new, 'match')}" + (f"; {known} already here" if known else "")
        alone = new + known == 1 and not self._problems
        if alone:
            self.finished.emit(last.message, last.record.id)
        else:
            self.finished.emit(several, 0)
        self._context.matches_changed.emit()
