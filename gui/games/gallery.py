"""The games as a grid of pictures, each with its title, system and state."""

from collections.abc import Sequence
from typing import TypeAlias

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from kumite.games.emulated.library import GameState, GameSummary
from kumite.gui import theme
from kumite.gui.games.thumbnails import Thumbnails
from kumite.gui.icons import icon
from kumite.gui.widgets.basics import tooltip

_Index: TypeAlias = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_LEAST_WIDTH, _PADDING, _LINE = 176, 10, 19

STATE_COLOURS = {
    GameState.RATED: theme.GOOD,
    GameState.UNVERIFIED: theme.STAR,
    GameState.NEEDS_MAP: theme.SEATS[0],
    GameState.NEEDS_CORE: theme.DANGER,
    GameState.BROKEN: theme.DANGER,
    GameState.NO_ROM: theme.MUTED,
}


def state_of(game: GameSummary, thumbnails: Thumbnails) -> GameState:
    """Taking its picture is the first time that a game is started, and may show it broken."""
    return GameState.BROKEN if game.id in thumbnails.failures else game.state


def paint_thumbnail(
    painter: QPainter, area: QRect, game: GameSummary, thumbnails: Thumbnails
) -> None:
    painter.setRenderHints(
        QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
    )
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(theme.STAGE))
    painter.drawRoundedRect(area, 6, 6)
    picture = thumbnails.get(game)
    size = (
        picture.size().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio) if picture else None
    )
    target = QRect(area.topLeft(), size or QSize(36, 36))
    target.moveCenter(area.center())
    if picture:
        painter.drawPixmap(target, picture)
    else:
        icon("cartridge", theme.HOVER).paint(painter, target)


class _Model(QAbstractListModel):
    games: Sequence[GameSummary] = ()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.games)

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        game = self.games[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(game.title)
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return f"{game.title}, {game.system}, {game.state}"
        return game.title if role == Qt.ItemDataRole.DisplayRole else None


class _Tiles(QStyledItemDelegate):
    def __init__(self, view: QListView, model: _Model, thumbnails: Thumbnails) -> None:
        super().__init__(view)
        self._view, self._model, self._thumbnails = view, model, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return self._view.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        game, tile = (
            self._model.games[index.row()],
            option.rect.adjusted(1, 1, -theme.GAP, -theme.GAP),
        )
        chosen = option.state & QStyle.StateFlag.State_Selected
        edge = (theme.TEXT if self._view.hasFocus() else theme.FAINT) if chosen else theme.LINE
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme.colour(edge), 2 if chosen else 1))
        painter.setBrush(theme.colour(theme.RAISED if chosen else theme.SURFACE))
        painter.drawRoundedRect(tile, 10, 10)
        inner = tile.adjusted(_PADDING, _PADDING, -_PADDING, -_PADDING)
        picture = inner.adjusted(0, 0, 0, -3 * _LINE - 4)
        paint_thumbnail(painter, picture, game, self._thumbnails)
        state = state_of(game, self._thumbnails)
        line = QRect(inner.left(), picture.bottom() + 8, inner.width(), _LINE)
        for text, font, ink in (
            (game.title, theme.font(bold=True), theme.TEXT),
            (game.system, theme.font(12), theme.MUTED),
            (state, theme.font(12), STATE_COLOURS[state]),
        ):
            painter.setFont(font)
            painter.setPen(theme.colour(ink))
            shown = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, line.width()
            )
            painter.drawText(line, shown)
            line.translate(0, _LINE)
        painter.restore()


class Gallery(QListView):
    chosen = Signal()

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Tiles(self, self._model, thumbnails))
        self.setAccessibleName("Games")
        self.setProperty("role", "gallery")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().currentChanged.connect(self.chosen)
        thumbnails.changed.connect(self.viewport().update)

    @property
    def games(self) -> Sequence[GameSummary]:
        return self._model.games

    def current(self) -> GameSummary | None:
        index = self.currentIndex()
        return self.games[index.row()] if index.isValid() else None

    def show_games(self, games: Sequence[GameSummary], wanted: str) -> None:
        """Chooses the game with the id `wanted`, or else the first."""
        if games != self.games:
            self._model.beginResetModel()
            self._model.games = games
            self._model.endResetModel()
        place = next((place for place, game in enumerate(games) if game.id == wanted), 0)
        selection = self.selectionModel()
        selection.setCurrentIndex(self._model.index(place), selection.SelectionFlag.ClearAndSelect)
        self.chosen.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.viewport().width() - 1
        width = room // max(room // _LEAST_WIDTH, 1)
        picture = (width - theme.GAP - 2 * _PADDING) * 3 // 4
        self.setGridSize(QSize(width, picture + 3 * _LINE + 2 * _PADDING + theme.GAP + 6))
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # On macOS, Qt keeps Enter for editing.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.activated.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)
