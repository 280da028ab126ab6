"""The cross table and the bracket, which show who has beaten whom."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import tooltip
from kumite.gui.widgets.keyboard import KeyboardAccess
from kumite.gui.widgets.painting import antialiased, fill_rounded
from kumite.matches.ratings.tally import Tally
from kumite.matches.tournaments.schedule import Tie, round_name
from kumite.matches.tournaments.standings import Standing, Standings

ROW_HEIGHT = 30
_MOST_ACROSS = 64
_WIDEST_HEAD = 150
_HEAD, _TIE_HEIGHT, _TIE_GAP, _ROUND_GAP, _NARROWEST_TIE = 30, 46, 8, 26, 130
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class CrossTable(QTableWidget):
    """Rows and columns go by rank, as in the standings beside it."""

    picked = Signal(int, int)  # two entrants

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Cross table")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self._order: list[int] = []
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.verticalHeader().setStyleSheet(
            "QHeaderView::section { padding: 0 8px; border: none; }"
        )
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setStyleSheet("QHeaderView::section { padding: 8px 2px; }")
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setStyleSheet(
            f"QTableCornerButton::section {{ background: {theme.SURFACE}; border: 0; }}"
        )
        self.clicked.connect(self._pick)
        self.activated.connect(self._pick)

    def show_standings(self, standings: Standings) -> None:
        rows = standings.rows[:_MOST_ACROSS]
        self._order = [row.number for row in rows]
        self.setRowCount(len(rows))
        self.setColumnCount(len(rows))
        texts = _short_names(rows)
        self.setHorizontalHeaderLabels(texts)
        self.setVerticalHeaderLabels([str(row.rank or "-") for row in rows])
        for down, own in enumerate(rows):
            if head := self.horizontalHeaderItem(down):
                head.setToolTip(tooltip(own.name))
            for across, other in enumerate(rows):
                tally = standings.cross_table.get((own.number, other.number), Tally())
                item = QTableWidgetItem("·" if own is other else "")
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                if tally.matches:
                    _describe(item, tally, f"{own.name} against {other.name}")
                self.setItem(down, across, item)
                texts.append(item.text())
        widest = max(map(self.fontMetrics().horizontalAdvance, set(texts)), default=0)
        self.horizontalHeader().setMinimumSectionSize(min(widest + 24, _WIDEST_HEAD))

    def _pick(self) -> None:
        self.picked.emit(self._order[self.currentRow()], self._order[self.currentColumn()])


def _short_names(rows: list[Standing]) -> list[str]:
    """Shortens "bot (ann)" to "ann", as long as all the names stay distinct."""
    short = [row.name.removeprefix(row.entrant.name)[2:-1] or row.name for row in rows]
    return short if len(set(short)) == len(rows) else [row.name for row in rows]


def _describe(item: QTableWidgetItem, tally: Tally, meeting: str) -> None:
    lead = 2 * tally.points - tally.matches
    forfeits = f". Forfeits: {tally.forfeits_text}" if tally.forfeits_text else ""
    item.setText(f"{tally.points:g}/{tally.matches}{' F' if forfeits else ''}")
    ink = theme.GOOD if lead > 0 else theme.BEHIND
    item.setForeground(theme.colour(ink if lead else theme.TEXT))
    item.setToolTip(tooltip(f"{meeting}: {tally.fought_text} won, drawn and lost{forfeits}"))


class Bracket(QWidget):
    picked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__(accessibleName="Bracket")
        self._rounds: list[list[Tie]] = []
        self._names: list[str] = []
        self._forfeits: set[tuple[int, int]] = set()
        KeyboardAccess(self, self._links)

    def _links(self) -> Iterator[tuple[str, Callable[[], object]]]:
        for first, second in (tie.entrants for ties in self._rounds for tie in ties):
            if first is not None and second is not None:
                words = f"{self._names[first]} against {self._names[second]}"
                yield words, partial(self.picked.emit, first, second)

    def show_standings(self, standings: Standings) -> None:
        self._rounds, self._names = standings.plan.bracket, standings.tournament.names
        self._forfeits = {key for key, each in standings.cross_table.items() if each.forfeit_losses}
        width = len(self._rounds) * (_NARROWEST_TIE + _ROUND_GAP)
        self.setMinimumSize(width, _HEAD + len(self._rounds[0]) * (_TIE_HEIGHT + _TIE_GAP))
        self.update()

    def box(self, number: int, place: int) -> QRectF:
        across = self.width() / len(self._rounds)
        middle = _HEAD + (place + 0.5) * (self.height() - _HEAD) / len(self._rounds[number])
        left = number * across + _ROUND_GAP / 2
        return QRectF(left, middle - _TIE_HEIGHT / 2, across - _ROUND_GAP, _TIE_HEIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for number, ties in enumerate(self._rounds):
            for place, tie in enumerate(ties):
                if self.box(number, place).contains(event.position()) and None not in tie.entrants:
                    self.picked.emit(*tie.entrants)

    def paintEvent(self, event: QPaintEvent) -> None:
        with antialiased(self) as painter:
            for number, ties in enumerate(self._rounds):
                head = QRectF(self.box(number, 0).left() + 10, 0, 200, _HEAD)
                painter.setFont(theme.font())
                painter.setPen(theme.colour(theme.MUTED))
                painter.drawText(head, _LEFT, round_name(number, len(self._rounds)))
                for place, tie in enumerate(ties):
                    if number + 1 < len(self._rounds):
                        _join(painter, self.box(number, place), self.box(number + 1, place // 2))
                    self._paint_tie(painter, self.box(number, place), tie, "" if number else "bye")

    def _paint_tie(self, painter: QPainter, box: QRectF, tie: Tie, nobody: str) -> None:
        fill_rounded(painter, box, theme.colour(theme.RAISED), 7)
        for side, entrant in enumerate(tie.entrants):
            line = QRectF(box.left() + 10, box.top() + 3 + side * 20, box.width() - 20, 20)
            won = entrant is not None and entrant == tie.winner
            out = entrant is None or (tie.winner is not None and not won)
            painter.setFont(theme.font(bold=won))
            painter.setPen(theme.colour(theme.GOOD if won else theme.MUTED if out else theme.TEXT))
            name = nobody if entrant is None else self._names[entrant]
            room, mode = int(line.width()) - 40, Qt.TextElideMode.ElideRight
            painter.drawText(line, _LEFT, painter.fontMetrics().elidedText(name, mode, room))
            if None not in tie.entrants:
                forfeit = (entrant, tie.entrants[1 - side]) in self._forfeits
                painter.drawText(line, _RIGHT, f"{'F ' if forfeit else ''}{tie.points[side]:g}")


def _join(painter: QPainter, box: QRectF, onward: QRectF) -> None:
    bend, start, end = box.right() + _ROUND_GAP / 2, box.center().y(), onward.center().y()
    corners = ((box.right(), start), (bend, start), (bend, end), (onward.left(), end))
    painter.setPen(QPen(theme.colour(theme.FAINT), 1))
    painter.drawPolyline([QPointF(*corner) for corner in corners])
