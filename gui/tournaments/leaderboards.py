"""The leaderboards, with a chart of how the chosen agent's rating has moved."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.icons import icon
from kumite.gui.stats.charts import Chart
from kumite.gui.tournaments.columns import (
    ARCADE_COLUMNS,
    RANK,
    RATING_COLUMNS,
    RankedRow,
    fit_figures,
)
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import drop_down, label
from kumite.gui.widgets.layouts import STRETCH, Grow, Stack, column, frame, row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable
from kumite.gui.widgets.task import LatestTask, Task
from kumite.matches.ratings import leaderboard as ranks
from kumite.matches.ratings.arcade import arcade_leaderboard
from kumite.matches.ratings.leaderboard import HistoryPoint
from kumite.matches.ratings.pool import Board
from kumite.matches.ratings.ranking import notes
from kumite.matches.ratings.rating import Rating
from kumite.matches.ratings.repository import RatingRepository
from kumite.replays.store import Store

_OWNER_COLUMN = 3
_CHART_MARGIN = 100  # Elo


class _Choice(NamedTuple):
    title: str
    board: Board | None  # None is across games
    arcade: bool = False


def _choices(store: Store) -> list[_Choice]:
    def titled(boards: list[Board], arcade: bool) -> list[_Choice]:
        return [
            _Choice(each.title(boards, each.game.capitalize()), each, arcade) for each in boards
        ]

    ratings = RatingRepository(store)
    rated = sorted(ratings.boards(), key=lambda board: bool(board.departures))
    return [
        *titled(rated, False),
        _Choice("All games", None),
        *titled(ratings.arcade_boards(), True),
    ]


class RatingChart(Chart):
    def __init__(self) -> None:
        super().__init__("Rating over time")
        self.showGrid(y=True, alpha=0.6)
        self.getAxis("left").setPen(theme.LINE)
        self.getAxis("left").setWidth(46)

    def draw(self, points: Sequence[tuple[int, Rating]]) -> None:
        """Each rating has a bar for its interval, and an open end runs off the chart.

        Ratings on another scale than the latest are grey.
        """
        self.clear()
        figures = np.array([(matches, *rating[:3]) for matches, rating in points])
        across, middle, low, high = figures.T
        known = figures[:, 1:][np.isfinite(figures[:, 1:])]
        bottom, top = known.min() - _CHART_MARGIN, known.max() + _CHART_MARGIN
        below, above = middle - low.clip(bottom), high.clip(max=top) - middle
        earlier = np.array([each.anchored != points[-1][1].anchored for _, each in points])
        for part, ink in ((~earlier, theme.GOOD), (earlier, theme.MUTED)):
            if part.any():
                x, y = across[part], middle[part]
                bars = pyqtgraph.mkPen(theme.colour(ink, 0.35), width=5)
                bars.setCapStyle(Qt.PenCapStyle.FlatCap)
                self.addItem(
                    pyqtgraph.ErrorBarItem(x=x, y=y, bottom=below[part], top=above[part], pen=bars)
                )
                dots = {"symbol": "o", "symbolSize": 6, "symbolBrush": ink, "symbolPen": None}
                self.plot(x, y, pen=pyqtgraph.mkPen(ink, width=2), antialias=True, **dots)
        self.setXRange(0, across[-1], padding=0.04)
        self.setYRange(bottom, top, padding=0)


class Leaderboards(QWidget):
    def __init__(self, context: Context, new_tournament: Callable[[], object]) -> None:
        super().__init__()
        self._context, self._new_tournament = context, new_tournament
        self._rows: list[Any] = []
        self._moments: list[HistoryPoint] = []
        self._opened: set[str] = set()
        self._loading = LatestTask()
        self.banner = Banner()
        self.board, self.grouping = drop_down("Leaderboard"), drop_down("Rank agents or owners")
        self.board.setMinimumWidth(240)
        self.grouping.addItems(["By agent", "By owner"])
        for chooser in (self.board, self.grouping):
            chooser.activated.connect(self.reload)
        difficulty = Column("Difficulty", lambda line: line.row.difficulty, 96, theme.MUTED)
        self._tables = Stack(
            self._table(RATING_COLUMNS), self._table((difficulty, *ARCADE_COLUMNS))
        )
        self.chart, self._heading = RatingChart(), label(role="heading")
        self._heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._span = label(role="muted", wrap=True)
        self._card = frame(column(column(self._heading, self._span, gap=4), self.chart, margin=16))
        self._card.hide()
        self._note = label(role="muted", wrap=True)
        head = row(self.board, self.grouping, STRETCH)
        body = row(Grow(self._tables, 2), Grow(self._card))
        self.setLayout(column(head, self.banner, Grow(body), self._note))
        context.matches_changed.connect(self.reload)

    @property
    def table(self) -> SearchTable:
        table = self._tables.currentWidget()
        assert isinstance(table, SearchTable)
        return table

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def reload(self) -> None:
        if not self.isVisible():
            return
        wanted, by_owner = self.board.currentText(), bool(self.grouping.currentIndex())

        def load(_: Task) -> tuple[list[_Choice], _Choice, list[Any], list[HistoryPoint]]:
            choices = _choices(store := self._context.store())
            choice = next((each for each in choices if each.title == wanted), choices[0])
            board, arcade = choice.board, choice.arcade
            if board and arcade:
                return choices, choice, arcade_leaderboard(store, board), []
            found = ranks.leaderboard(store, board) if board else ranks.across_games(store)
            moments = ranks.history(store, board) if board else []
            return choices, choice, found.owners if by_owner else found.agents, moments

        self._loading.run(load, self._show, self.banner.report)

    def _show(self, loaded: tuple[list[_Choice], _Choice, list[Any], list[HistoryPoint]]) -> None:
        choices, choice, self._rows, self._moments = loaded
        self.banner.clear()
        self.board.clear()
        self.board.addItems([each.title for each in choices])
        self.board.setCurrentText(choice.title)
        self.grouping.setEnabled(not choice.arcade)
        ratings = [] if choice.arcade else [each.rating for each in self._rows]
        self._note.setText(" ".join(notes([each.rank for each in self._rows], ratings)))
        self._note.setVisible(bool(self._note.text()))
        self._tables.setCurrentIndex(choice.arcade)
        owned = any(each.agent.owner for each in self._rows)
        self.table.view.setColumnHidden(_OWNER_COLUMN, not owned)
        self.table.reload()

    def _table(self, figures: Sequence[Column]) -> SearchTable:
        nothing = EmptyState(
            "trophy",
            "Nobody is ranked here yet",
            "Any match between two agents counts. To rank owners, give each agent its owner.",
            ("New tournament", self._new_tournament),
        )
        names = (
            Column("", lambda _: "", 36, icon=self._opener),
            RANK,
            Column("Name", lambda line: line.title),
            Column("Owner", lambda line: line.row.agent.owner, 110, theme.MUTED),
        )
        columns = (*names, *figures)
        table = SearchTable(columns, self._lines, nothing, "Search", attrgetter("name"))
        fit_figures(table, columns)
        table.view.setAccessibleName("Leaderboard")
        table.view.verticalHeader().setDefaultSectionSize(34)
        table.opened.connect(self._open_or_close)
        table.view.clicked.connect(self._take_click)
        table.view.selectionModel().currentRowChanged.connect(self._draw)
        table.loaded.connect(self._draw)
        return table

    def _lines(self, search: str, offset: int, limit: int) -> list[RankedRow]:
        lines, words = [], search.casefold().split()
        for place, each in enumerate(self._rows):
            if all(word in f"{each.name} {each.agent.owner}".casefold() for word in words):
                lines.append(RankedRow(each.name, each))
                parts = each.parts if each.name in self._opened else ()
                lines += (RankedRow(f"{place} {n}", part, True) for n, part in enumerate(parts))
        return lines[offset : offset + limit]

    def _opener(self, line: RankedRow) -> QIcon:
        if not _opens(line):
            return QIcon()
        return icon("chevron" if line.name in self._opened else "closed", theme.MUTED)

    def _take_click(self, index: QModelIndex) -> None:
        if index.column() == 0:
            self._open_or_close(self.table.items[index.row()])

    def _open_or_close(self, line: RankedRow) -> None:
        if _opens(line):
            self._opened ^= {line.name}
            self.table.refresh()

    def _draw(self) -> None:
        line = self.table.current()
        agent = line and line.row.agent
        moments = [moment for moment in self._moments if agent in moment.ratings]
        self._card.setVisible(bool(moments))
        if moments:
            first = f"{moments[0].time.astimezone():%Y-%m-%d}"
            last = f"{moments[-1].time.astimezone():%Y-%m-%d}"
            days = first if first == last else f"{first} to {last}"
            self._heading.setText(
                next((r.name for r in self._rows if r.agent == agent), agent.name)
            )
            points = [(moment.matches, moment.ratings[agent]) for moment in moments]
            caption = f"Its rating and likely range, by matches on this board ({days})."
            if len({rating.anchored for _, rating in points}) > 1:
                caption += " Grey is on another scale, with no link to the CPU."
            self._span.setText(caption)
            self.chart.draw(points)


def _opens(line: RankedRow) -> bool:
    """Returns whether a row can be expanded. A lone version would only repeat it."""
    parts = () if line.is_part else line.row.parts
    return len(parts) > 1 or any(part.name != part.version for part in parts)
