"""The open replay's bookmarks. A change shows at once, and is stored in the background."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from PySide6.QtCore import QObject, Signal

from kumite.gui.context import Context
from kumite.gui.widgets.task import TaskQueue
from kumite.replays.record import Bookmark
from kumite.replays.store import Store


class Bookmarks(QObject):
    changed = Signal()
    failed = Signal(str)

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self.notes: dict[int, str] = {}  # by frame
        self._context, self._match_id = context, 0
        self._saving = TaskQueue()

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
        self._saving.run(lambda _: change(self._context.store()), failed=self.failed)
        self.changed.emit()
