"""A drop-down of games, which can be searched once there are many."""

from collections.abc import Iterable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFocusEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QCompleter, QListView, QStyledItemDelegate

from kumite.engine.registry import DEFAULT_GAME, GameEntry
from kumite.gui import theme
from kumite.gui.widgets.basics import select

_VISIBLE_ITEMS = 16
_LIST_WIDTH = 380


def _relevance(entry: GameEntry) -> tuple[bool, bool, bool, bool, str]:
    spec = entry.spec
    return (
        bool(entry.problem),
        spec.id != DEFAULT_GAME,
        not spec.rated,
        not spec.has("wins"),
        spec.title.casefold(),
    )


def _game_list() -> QListView:
    view = QListView(uniformItemSizes=True)
    view.setObjectName("choices")
    view.setMinimumWidth(_LIST_WIDTH)
    return view


class GameChooser(QComboBox):
    """Rated games come first, and then those that have a winner. An item's data is a game's id."""

    def __init__(self, width: int = 0) -> None:
        super().__init__(maxVisibleItems=_VISIBLE_ITEMS)
        self.setAccessibleName("Game")
        self.setView(_game_list())
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores the theme
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if width:
            self.setFixedWidth(width)
        self._items = QStandardItemModel(self)
        self.setModel(self._items)
        self._shown: list[tuple[str, str, bool]] = []

    def offer(self, entries: Iterable[GameEntry], unknown: str = "") -> None:
        """Keeps the choice. The id `unknown` is offered too, even if it is none of the games."""
        shown = [
            (entry.spec.id, entry.spec.title, not entry.problem)
            for entry in sorted(entries, key=_relevance)
        ]
        if unknown and all(game_id != unknown for game_id, _, _ in shown):
            shown.append((unknown, unknown, True))
        if shown == self._shown:
            return
        self._shown, chosen, items = shown, self.currentData(), []
        for game_id, title, is_ready in shown:
            item = QStandardItem(title if is_ready else f"{title} (not ready)")
            item.setData(game_id, Qt.ItemDataRole.UserRole)
            if not is_ready:
                item.setForeground(theme.colour(theme.MUTED))
            items.append(item)
        self._items.clear()
        self._items.appendColumn(items)
        if len(shown) > _VISIBLE_ITEMS and not self.isEditable():
            self._allow_search()
        select(self, chosen)
        self._show_choice()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if (text := self.lineEdit()) and event.reason() != Qt.FocusReason.PopupFocusReason:
            QTimer.singleShot(0, text, text.selectAll)  # after the click has placed the cursor

    def _allow_search(self) -> None:
        self.setEditable(True)
        self.setToolTip("Type any part of a title")
        completer = QCompleter(self._items, self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setMaxVisibleItems(_VISIBLE_ITEMS)
        completer.setPopup(popup := _game_list())
        popup.setStyleSheet("QListView { padding: 0; }")  # the completer leaves no room for it
        popup.setItemDelegate(QStyledItemDelegate(popup))
        self.setCompleter(completer)
        text = self.lineEdit()
        assert text is not None
        text.setPlaceholderText("Search games")
        text.returnPressed.connect(self._choose_first_match)
        text.editingFinished.connect(self._show_choice)
        self.currentIndexChanged.connect(self._show_choice)

    def _choose_first_match(self) -> None:
        typed = self.currentText()
        if typed and typed != self.itemText(self.currentIndex()):
            place = self.findText(typed, Qt.MatchFlag.MatchContains)
            if place >= 0:
                self.setCurrentIndex(place)
                self.activated.emit(place)

    def _show_choice(self) -> None:
        """Puts the chosen game's title back in place of a search, from its first letter."""
        if text := self.lineEdit():
            text.setText(self.itemText(self.currentIndex()))
            text.setCursorPosition(0)
