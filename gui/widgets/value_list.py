"""A scrolling list of labelled values that can be replaced at every frame."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from kumite.gui import theme
from kumite.gui.widgets.basics import tooltip
from kumite.gui.widgets.keyboard import KeyboardAccess

_LINE, _HEADING, _INSET, _ICON = 21, 32, 4, 18
_TEXT_SIZE = 12
_HEADING_COLOURS = {"P1": theme.SEATS[0], "P2": theme.SEATS[1]}
_WRAPPED = int(Qt.TextFlag.TextWordWrap) | int(Qt.AlignmentFlag.AlignTop)


@dataclass(frozen=True)
class ValueLine:
    label: str = ""
    cells: tuple[str, ...] = ()  # they stand at the right
    marked: tuple[bool, ...] = ()  # by cell
    colour: str = theme.MUTED
    heading: bool = False
    wraps: bool = False
    bar: float = 0.0  # the share of the width that is filled behind it
    icon: QImage | None = None
    picture: QImage | None = None  # in place of all else
    target: object = None  # what a click on it gives


def heading(text: str, *cells: str, colour: str = theme.TEXT) -> ValueLine:
    return ValueLine(text, cells, colour=colour, heading=True)


def note(text: str, colour: str = theme.MUTED, target: object = None) -> ValueLine:
    return ValueLine(text, colour=colour, wraps=True, target=target)


class ValueList(QAbstractScrollArea):
    """All of its text is plain. A click gives it no focus, since the keys belong to the fight."""

    chosen = Signal(object)

    def __init__(self, name: str, cell_width: int) -> None:
        super().__init__()
        self.lines: Sequence[ValueLine] = ()
        self.current: int | None = None
        self._cell_width = cell_width
        self._tops = [0]
        self.setAccessibleName(name)
        self.setFont(theme.font(_TEXT_SIZE))
        self.setFrameShape(QFrame.Shape.NoFrame)
        KeyboardAccess(self, self._links)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)
        self.verticalScrollBar().setSingleStep(_LINE)

    def show_lines(self, lines: Sequence[ValueLine]) -> None:
        self.lines = lines
        self._tops = list(accumulate(map(self._height, lines), initial=0))
        room = self.viewport().height()
        self.verticalScrollBar().setPageStep(room)
        self.verticalScrollBar().setRange(0, max(self._tops[-1] - room, 0))
        self.viewport().update()

    def set_current(self, place: int | None) -> None:
        """Highlights a line, and scrolls to it unless the pointer is over the list."""
        if place == self.current:
            return
        self.current = place
        if place is not None and not self.underMouse():
            bar, room = self.verticalScrollBar(), self.viewport().height()
            if not bar.value() <= self._tops[place] <= bar.value() + room - 2 * _LINE:
                bar.setValue(self._tops[place] - room // 3)
        self.viewport().update()

    def area_of(self, place: int) -> QRect:
        top = self._tops[place] - self.verticalScrollBar().value()
        return QRect(0, top, self.viewport().width(), self._tops[place + 1] - self._tops[place])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_lines(self.lines)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        linked = self._line_at(event.position().y()).target is not None
        shape = Qt.CursorShape.PointingHandCursor if linked else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(shape)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (target := self._line_at(event.position().y()).target) is not None:
            self.chosen.emit(target)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        line = self._line_at(event.pos().y())
        whole = "\n".join((line.label, *line.cells))[:2000]
        QToolTip.showText(event.globalPos(), tooltip(whole) if line.cells else "", self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.colour(theme.SURFACE))
            first = bisect_right(self._tops, self.verticalScrollBar().value()) - 1
            for place in range(first, len(self.lines)):
                area = self.area_of(place)
                if area.top() > self.viewport().height():
                    break
                if place == self.current:
                    painter.fillRect(area, theme.colour(theme.HOVER))
                self._paint_line(painter, self.lines[place], area)

    def _links(self) -> Iterator[tuple[str, Callable[[], object]]]:
        for line in self.lines:
            if line.target is not None:
                yield " ".join((line.label, *line.cells)), partial(self.chosen.emit, line.target)

    def _line_at(self, y: float) -> ValueLine:
        place = bisect_right(self._tops, y + self.verticalScrollBar().value()) - 1
        return self.lines[place] if 0 <= place < len(self.lines) else ValueLine()

    def _height(self, line: ValueLine) -> int:
        width = self.viewport().width() - 2 * _INSET
        if line.picture is not None:
            return width * line.picture.height() // line.picture.width() + 2 * _INSET
        if line.wraps:
            room = QRect(0, 0, width, 0)
            return self.fontMetrics().boundingRect(room, _WRAPPED, line.label).height() + 2 * _INSET
        return _HEADING if line.heading else _LINE

    def _paint_line(self, painter: QPainter, line: ValueLine, area: QRect) -> None:
        inner = area.adjusted(_INSET, 0, -_INSET, 0)
        painter.setFont(theme.font(_TEXT_SIZE, line.heading))
        painter.setPen(theme.colour(line.colour))
        if line.picture is not None:
            target = inner.adjusted(0, _INSET, 0, -_INSET)
            shrunk = line.picture.width() > target.width()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, shrunk)
            painter.drawImage(target, line.picture)
            return
        if line.wraps:
            painter.drawText(inner.adjusted(0, _INSET, 0, 0), _WRAPPED, line.label)
            return
        if line.heading:
            inner.setTop(inner.bottom() - _LINE)
            painter.fillRect(
                inner.left(), inner.bottom(), inner.width(), 1, theme.colour(theme.LINE)
            )
        if line.bar:
            filled = QRectF(0, area.top() + 2, area.width() * line.bar, _LINE - 4)
            painter.fillRect(filled, theme.colour(line.colour, 0.22))
        if line.icon is not None:
            half = line.icon.deviceIndependentSize().height() / 2
            painter.drawImage(QPointF(inner.left(), inner.top() + _LINE / 2 - half), line.icon)
            inner.setLeft(inner.left() + _ICON)
        metrics = painter.fontMetrics()
        width = self._cell_width
        if len(line.cells) == 1:  # a lone value may have all the room that its label leaves
            spare = inner.width() - metrics.horizontalAdvance(line.label) - 2 * _INSET
            width = min(max(spare, width), metrics.horizontalAdvance(line.cells[0]) + 2 * _INSET)
        left = inner.right() + 1 - width * len(line.cells)
        label = QRect(inner.left(), inner.top(), left - inner.left(), inner.height())
        _draw(painter, label, line.label, Qt.AlignmentFlag.AlignLeft)
        for place, text in enumerate(line.cells):
            cell = QRect(left + place * width, inner.top(), width, inner.height())
            colour = _HEADING_COLOURS.get(text, theme.MUTED) if line.heading else theme.TEXT
            if place < len(line.marked) and line.marked[place]:
                colour = theme.MARKED
                painter.fillRect(cell.adjusted(2, 1, _INSET, -1), theme.colour(colour, 0.12))
            painter.setPen(theme.colour(colour))
            _draw(painter, cell.adjusted(_INSET, 0, 0, 0), text, Qt.AlignmentFlag.AlignRight)


def _draw(painter: QPainter, area: QRect, text: str, side: Qt.AlignmentFlag) -> None:
    shown = painter.fontMetrics().elidedText(text[:200], Qt.TextElideMode.ElideRight, area.width())
    flags = int(side | Qt.AlignmentFlag.AlignVCenter) | int(Qt.TextFlag.TextSingleLine)
    painter.drawText(area, flags, shown)
