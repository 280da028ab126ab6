"""A grid of painted cards, each with a row of buttons. Only those on screen cost any time."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from kumite.gui import theme
from kumite.gui.widgets.basics import tooltip
from kumite.gui.widgets.painting import fill_rounded

_Index: TypeAlias = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_PADDING, _BUTTON_HEIGHT, _BUTTON_GAP = 10, 28, 6
LINE = 19  # the height of a line of text


def draw_line(
    painter: QPainter, area: QRect, text: str, ink: str, size: int = 12, bold: bool = False
) -> None:
    """Draws plain text, which ends in an ellipsis if it is too long."""
    painter.setFont(theme.font(size, bold))
    painter.setPen(theme.colour(ink))
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, shown)


class _Model(QAbstractListModel):
    def __init__(self, gallery: "CardGallery") -> None:
        super().__init__(gallery)
        self.items: Sequence[Any] = ()
        self._gallery = gallery

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self._gallery.describe(self.items[index.row()]))
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self._gallery.describe(self.items[index.row()])
        return None


class _Cards(QStyledItemDelegate):
    def __init__(self, gallery: "CardGallery") -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return self._gallery.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        gallery, card = self._gallery, _card_in(option.rect)
        chosen = option.state & QStyle.StateFlag.State_Selected
        edge = (theme.TEXT if gallery.hasFocus() else theme.FAINT) if chosen else theme.LINE
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme.colour(edge), 2 if chosen else 1))
        painter.setBrush(theme.colour(theme.SURFACE))
        painter.drawRoundedRect(card, 10, 10)
        face = card.adjusted(_PADDING, _PADDING, -_PADDING, -2 * _PADDING - _BUTTON_HEIGHT)
        gallery.paint_face(painter, face, gallery.items[index.row()])
        painter.setFont(theme.font(12))
        for title, area in gallery.button_areas(index.row()).items():
            shade = theme.HOVER if gallery.hovered == (index.row(), title) else theme.RAISED
            fill_rounded(painter, QRectF(area), theme.colour(shade), 7)
            painter.setPen(theme.colour(theme.TEXT))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, title)
        painter.restore()


def _card_in(cell: QRect) -> QRect:
    return cell.adjusted(1, 1, -theme.GAP, -theme.GAP)


class CardGallery(QListView):
    """The cards' buttons are for the mouse, so offer their commands to the keyboard too."""

    chosen = Signal()
    button_clicked = Signal(str)  # by its title, once its card is the chosen one

    def __init__(self, name: str, least_width: int) -> None:
        super().__init__()
        self.hovered: tuple[int, str] | None = None
        self._pressed: tuple[int, str] | None = None
        self._least_width = least_width
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Cards(self))
        self.setAccessibleName(name)
        self.setProperty("role", "gallery")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        bar = self.verticalScrollBar()  # it keeps its room, but shows only if it can scroll
        bar.setEnabled(False)
        bar.rangeChanged.connect(lambda least, most: bar.setEnabled(most > least))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().currentChanged.connect(self.chosen)

    def face_height(self, width: int) -> int:
        """Returns the height of the part above the buttons."""
        raise NotImplementedError

    def paint_face(self, painter: QPainter, area: QRect, item: Any) -> None:
        raise NotImplementedError

    def buttons_of(self, item: Any) -> Sequence[str]:
        raise NotImplementedError

    def describe(self, item: Any) -> str:
        """Returns the card in words, with its name first."""
        raise NotImplementedError

    @property
    def items(self) -> Sequence[Any]:
        return self._model.items

    def current(self) -> Any:
        """Returns the chosen item, or None."""
        index = self.currentIndex()
        return self.items[index.row()] if index.isValid() else None

    def show_items(self, items: Sequence[Any], is_wanted: Callable[[Any], bool]) -> None:
        """Chooses the wanted item, or else the first. Items equal to those shown keep the place."""
        if items == self.items:
            self._model.items = items
            self.viewport().update()
        else:
            self._model.beginResetModel()
            self._model.items = items
            self._model.endResetModel()
        place = next((place for place, item in enumerate(items) if is_wanted(item)), 0)
        selection = self.selectionModel()
        selection.setCurrentIndex(self._model.index(place), selection.SelectionFlag.ClearAndSelect)
        self.chosen.emit()

    def button_areas(self, place: int) -> dict[str, QRect]:
        titles = self.buttons_of(self.items[place])
        card = _card_in(self.visualRect(self._model.index(place)))
        step = (card.width() - 2 * _PADDING + _BUTTON_GAP) // max(len(titles), 1)
        left, top = card.left() + _PADDING, card.bottom() - _PADDING - _BUTTON_HEIGHT
        return {
            title: QRect(left + number * step, top, step - _BUTTON_GAP, _BUTTON_HEIGHT)
            for number, title in enumerate(titles)
        }

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.viewport().width() - 1
        width = room // max(room // self._least_width, 1)
        face = self.face_height(width - theme.GAP - 2 * _PADDING)
        self.setGridSize(QSize(width, face + 3 * _PADDING + _BUTTON_HEIGHT + theme.GAP + 1))
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # On macOS, Qt keeps Enter for editing.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.activated.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_left = event.button() == Qt.MouseButton.LeftButton
        self._pressed = self._button_at(event.position().toPoint()) if is_left else None
        if self._pressed is None:
            super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        if pressed is None:
            super().mouseReleaseEvent(event)
        elif pressed == self._button_at(event.position().toPoint()):
            self.setCurrentIndex(self._model.index(pressed[0]))
            self.button_clicked.emit(pressed[1])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._button_at(event.position().toPoint()) is None:
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._button_at(event.position().toPoint()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _hover(self, button: tuple[int, str] | None) -> None:
        if button != self.hovered:
            self.hovered = button
            self.viewport().update()

    def _button_at(self, point: QPoint) -> tuple[int, str] | None:
        index = self.indexAt(point)
        areas = self.button_areas(index.row()) if index.isValid() else {}
        return next(((index.row(), t) for t, area in areas.items() if area.contains(point)), None)
