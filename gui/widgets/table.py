"""A list with search and an empty state, loaded in the background a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QLabel, QLineEdit, QTableView, QWidget

from kumite.gui import theme
from kumite.gui.icons import icon
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action, button, label, tooltip
from kumite.gui.widgets.layouts import STRETCH, Stack, column, frame, row
from kumite.gui.widgets.task import LatestTask

PAGE_ROWS = 200

# Given the search text, an offset and a limit. It runs off the window's thread.
Fetch: TypeAlias = Callable[[str, int, int], Sequence[Any]]
_Index: TypeAlias = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
# Looked up once: one paint asks for a thousand of these, and Qt's enums are slow to reach.
_TEXT = int(Qt.ItemDataRole.DisplayRole)
_ICON = int(Qt.ItemDataRole.DecorationRole)
_TIP = int(Qt.ItemDataRole.ToolTipRole)
_INK = int(Qt.ItemDataRole.ForegroundRole)
_ALIGN = int(Qt.ItemDataRole.TextAlignmentRole)
_ANSWERED = {_TEXT, _ICON, _TIP, _INK, _ALIGN}
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Column:
    title: str
    text: Callable[[Any], object]
    width: int = 0  # 0 shares the spare room
    colour: str | Callable[[Any], str] = theme.TEXT
    numeric: bool = False
    icon: Callable[[Any], QIcon] | None = None


def from_list(load: Callable[[], Sequence[Any]], words: Callable[[Any], str]) -> Fetch:
    """Makes a `Fetch` for a short list, which finds items whose `words` hold every search word."""

    def fetch(search: str, offset: int, limit: int) -> Sequence[Any]:
        wanted = search.casefold().split()
        found = [item for item in load() if all(w in words(item).casefold() for w in wanted)]
        return found[offset : offset + limit]

    return fetch


def row_text(columns: Sequence[Column]) -> Callable[[Any], str]:
    """Makes the `words` for `from_list` that let a search look at every column."""
    return lambda item: " ".join(str(each.text(item)) for each in columns)


class EmptyState(QWidget):
    """Says why there is nothing here, and what to do next."""

    def __init__(
        self,
        icon_name: str,
        title: str,
        advice: str,
        step: tuple[str, Callable[[], object]] | None = None,
    ) -> None:
        super().__init__()
        picture = QLabel()
        picture.setPixmap(icon(icon_name, theme.FAINT).pixmap(48, 48))
        texts = (picture, label(title, "heading"), label(advice, "muted", wrap=True))
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = [row(STRETCH, button(*step, role="primary"), STRETCH)] if step else []
        self.setLayout(column(frame(column(STRETCH, *texts, *buttons, STRETCH, margin=24))))


class _Model(QAbstractTableModel):
    wants_more = Signal()

    def __init__(self, columns: Sequence[Column], parent: QWidget) -> None:
        super().__init__(parent)
        self.items: list[Any] = []
        self.has_more = False
        self._columns = columns

    def take(self, offset: int, limit: int, items: Sequence[Any]) -> None:
        if offset == 0:
            self.beginResetModel()
            self.items = list(items)
            self.endResetModel()
        elif items:
            self.beginInsertRows(_ROOT, offset, offset + len(items) - 1)
            self.items += items
            self.endInsertRows()
        self.has_more = len(items) == limit

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self._columns)

    def canFetchMore(self, parent: _Index) -> bool:
        return self.has_more

    def fetchMore(self, parent: _Index) -> None:
        self.wants_more.emit()

    def data(self, index: _Index, role: int = _TEXT) -> object:
        if role not in _ANSWERED:
            return None
        shown, item = self._columns[index.column()], self.items[index.row()]
        if role == _TEXT:
            return str(shown.text(item))
        if role == _ICON:
            return shown.icon(item) if shown.icon else None
        if role == _TIP:
            return None if shown.numeric or shown.icon else tooltip(str(shown.text(item)))
        if role == _INK:
            return theme.colour(shown.colour(item) if callable(shown.colour) else shown.colour)
        return _RIGHT if shown.numeric else _LEFT

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> object:
        if role not in (_TEXT, _ALIGN) or orientation == Qt.Orientation.Vertical:
            return None
        shown = self._columns[section]
        alignment = _RIGHT if shown.numeric else _LEFT
        return shown.title if role == _TEXT else alignment


class _Rows(QTableView):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        # On macOS, Qt keeps Enter for editing.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.activated.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)


class SearchTable(QWidget):
    """Call `reload` to fill it. Put further controls beside the search box through `bar`."""

    opened = Signal(object)  # an item, by double click or Enter
    loaded = Signal()

    def __init__(
        self,
        columns: Sequence[Column],
        fetch: Fetch,
        nothing: QWidget,
        search_hint: str,
        key: Callable[[Any], object] = lambda item: item,
    ) -> None:
        """`key` identifies an item, so that it stays selected after a reload."""
        super().__init__()
        self.filtered = False  # set it while controls other than the search leave items out
        self._fetch, self._nothing, self._key = fetch, nothing, key
        self._loading = LatestTask()
        self._model = _Model(columns, self)
        self._model.wants_more.connect(lambda: self._load(len(self.items), PAGE_ROWS))
        self.search = QLineEdit(placeholderText=search_hint, clearButtonEnabled=True)
        self.search.setAccessibleName("Search")
        self.search.addAction(icon("search", theme.MUTED), QLineEdit.ActionPosition.LeadingPosition)
        self.search.textChanged.connect(self.reload)
        self.search_action = action(self, "Search", "Ctrl+F", self.search.setFocus)
        self.view = self._make_view(columns)
        self.view.setAccessibleName(f"Table of {', '.join(c.title for c in columns if c.title)}")
        self.banner = Banner()
        self._no_match = EmptyState("search", "Nothing found", "Try a wider search.")
        self._stack = Stack(self.view, nothing, self._no_match)
        self.bar = row(self.search)
        self.setLayout(column(self.bar, self.banner, self._stack))

    @property
    def items(self) -> list[Any]:
        return self._model.items

    def current(self) -> Any:
        """Returns the chosen item, or None."""
        index = self.view.currentIndex()
        return self.items[index.row()] if index.isValid() else None

    @property
    def narrowed(self) -> bool:
        return self.filtered or bool(self.search.text().strip())

    def selected(self) -> list[Any]:
        return [self.items[place] for place in self._selected_rows()]

    def reload(self) -> None:
        self._load(0, PAGE_ROWS)

    def clear(self) -> None:
        """Shows no rows, and no empty state, until the next load."""
        self._loading.cancel()
        self._model.take(0, PAGE_ROWS, ())
        self._stack.setCurrentWidget(self.view)

    def refresh(self) -> None:
        """Reloads, but keeps the rows loaded so far and the scroll position."""
        self._load(0, max(len(self.items), PAGE_ROWS), keep_place=True)

    def _selected_rows(self) -> list[int]:
        spans = self.view.selectionModel().selection().toList()
        return sorted({place for span in spans for place in range(span.top(), span.bottom() + 1)})

    def _make_view(self, columns: Sequence[Column]) -> QTableView:
        view = _Rows(showGrid=False, wordWrap=False)
        view.setTabKeyNavigation(False)
        view.setModel(self._model)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(38)
        header = view.horizontalHeader()
        header.setHighlightSections(False)
        for place, shown in enumerate(columns):
            if shown.width:
                header.resizeSection(place, shown.width)
            else:
                header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        view.activated.connect(lambda index: self.opened.emit(self.items[index.row()]))
        return view

    def _load(self, offset: int, limit: int, keep_place: bool = False) -> None:
        self._model.has_more = False
        search, fetch = self.search.text(), self._fetch
        self._loading.run(
            lambda _: (offset, limit, fetch(search, offset, limit), keep_place),
            self._show,
            self.banner.report,
        )

    def _show(self, page: tuple[int, int, Sequence[Any], bool]) -> None:
        offset, limit, items, keep_place = page
        rows, scrolled = self._selected_rows(), self.view.verticalScrollBar().value()
        chosen = [self._key(self.items[place]) for place in rows]
        self.banner.clear()
        self._model.take(offset, limit, items)
        if self.items and offset == 0:
            again = [place for place, item in enumerate(self.items) if self._key(item) in chosen]
            nearest = min(rows[0], len(self.items) - 1) if rows and keep_place else 0
            self._select(again or [nearest])
            if keep_place:
                self.view.verticalScrollBar().setValue(scrolled)
        missing = self._no_match if self.narrowed else self._nothing
        self._stack.setCurrentWidget(self.view if self.items else missing)
        self.loaded.emit()

    def _select(self, rows: list[int]) -> None:
        # The view's own `selectRow` would heed a Shift or Ctrl that is still held.
        chosen, flag = QItemSelection(), QItemSelectionModel.SelectionFlag
        for place in rows:
            chosen.select(self._model.index(place, 0), self._model.index(place, 0))
        self.view.selectionModel().setCurrentIndex(self._model.index(rows[0], 0), flag.NoUpdate)
        self.view.selectionModel().select(chosen, flag.ClearAndSelect | flag.Rows)
