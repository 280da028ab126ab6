"""The tournaments that this window is running."""

from PySide6.QtCore import QObject, Signal

from kumite.gui.context import Context
from kumite.gui.widgets.task import Task
from kumite.matches.tournaments.director import Director, TournamentProgress


class RunningTournaments(QObject):
    started = Signal()
    changed = Signal()
    failed = Signal(str)

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self._context = context
        self._tasks: dict[int, Task] = {}
        self.progress: dict[int, TournamentProgress] = {}

    def __contains__(self, tournament_id: int) -> bool:
        return tournament_id in self._tasks

    def __len__(self) -> int:
        return len(self._tasks)

    def start(self, tournament_id: int) -> None:
        if tournament_id in self:
            return

        def work(task: Task) -> None:
            def note(progress: TournamentProgress) -> None:
                task.check()
                self.progress[tournament_id] = progress

            Director(self._context.store(), tournament_id, on_progress=note).run()

        def ended() -> None:
            del self._tasks[tournament_id]
            self.progress.pop(tournament_id, None)
            self._context.matches_changed.emit()
            self.changed.emit()

        self._tasks[tournament_id] = Task(work).start(failed=self.failed, ended=ended)
        self.started.emit()
        self.changed.emit()

    def pause(self, tournament_id: int) -> None:
        if task := self._tasks.get(tournament_id):
            task.cancel()
