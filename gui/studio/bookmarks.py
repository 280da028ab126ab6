"""The open replay's bookmarks. A change shows at once, and is stored in the background."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from PySide6.QtCore import QObject, Signal

from kumite.gui.context import Context
from kumite.gui.widgets.task import Task
from kumite.replays.record import Bookmark
from kumite.replays.store import Store


class Bookmarks(QObject):
    changed = Signal()
    failed = Signal(str)

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self.notes: dict[int, str] = {}  # by frame
        self._context, self._match_id = context, 0
        self._unsaved: deque[Callable[[Store], None]] = deque()
        self._saving = False

    def __iter__(self) -> Iterator[Bookmark]:
        return (Bookmark(*each) for each in sorted(self.notes.items()))

    def begin(self, match_id: int, stored: Iterable[Bookmark]) -> None:
        self._match_id, self.notes = match_id, dict(stored)
        self.changed.emit()

    def put(self, frame: int, note: str) -> None:
        self.notes[frame] = note = note.strip()
        self._store(partial(Store.set_bookmark, match_id=self._match_id, frame=frame, note=note))

    def remove(self, frame: int) -> None:
        if self.notes.pop(frame, None) is not None:
            self._store(partial(Store.remove_bookmark, match_id=self._match_id, frame=frame))

    def _store(self, change: Callable[[Store], None]) -> None:
        self._unsaved.append(change)
        self.changed.emit()
        if not self._saving:
            self._save_more()

    def _save_more(self) -> None:
        """One task at a time, so that changes keep their order."""
        self._saving = bool(self._unsaved)
        if self._saving:
            task = Task(self._save)
            task.failed.connect(self.failed)
            task.ended.connect(self._save_more)
            task.start()

    def _save(self, task: Task) -> None:
        while self._unsaved:
            self._unsaved.popleft()(self._context.store())
