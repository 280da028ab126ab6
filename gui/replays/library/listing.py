"""The table of matches, with its search, filters and order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTableView

from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.icons import icon
from kumite.gui.widgets.basics import drop_down, offer
from kumite.gui.widgets.table import Column, EmptyState, SearchTable
from kumite.gui.widgets.task import LatestTask, Task
from kumite.replays.library import ReplayLibrary, size_text
from kumite.replays.record import Ending, MatchRecord
from kumite.replays.storage.query import MatchKind, Query, SortOrder
from kumite.system.words import local_time

_DELETED = "deleted"
_TAG = "tag:"
_KINDS = {
    MatchKind.ANY: "All matches",
    MatchKind.STARRED: "Starred",
    MatchKind.BOOKMARKED: "With bookmarks",
    MatchKind.RATED: "Rated",
    MatchKind.WITH_A_PERSON: "With a person",
    MatchKind.FORFEITS: "Forfeits",
    MatchKind.UNFINISHED: "Unfinished",
    MatchKind.BRANCHES: "Branches",
    MatchKind.IMPORTED: "Imported",
}
_HOW = {Ending.KNOCKOUT: "by knockout", Ending.TIME: "on time"}


def _player(record: MatchRecord, seat: int) -> str:
    player = record.players[seat]
    helped = " + human" if record.result and record.result.taken_over[seat] else ""
    return " · ".join(filter(None, (record.names[seat] + helped, player.character)))


def _result(record: MatchRecord) -> str:
    result, text = record.result, record.summary
    if result is not None and result.ending.counts and result.winner is not None:
        text = f"P{result.winner + 1} wins {_HOW.get(result.ending, 'by forfeit')}"
    return f"Branch: {text}" if record.branch else text


def _size(record: MatchRecord) -> str:
    if record.size:
        return size_text(record.size)
    return "cleaned" if record.result else ""


_COLUMNS = {
    SortOrder.STARRED: Column(
        "",
        lambda record: "",
        40,
        icon=lambda r: icon("starred", theme.STAR) if r.starred else icon("star", theme.FAINT),
    ),
    SortOrder.ID: Column("Match", lambda record: record.id, 80, theme.MUTED),
    SortOrder.STARTED: Column("Played", lambda r: local_time(r.started), 150, theme.MUTED),
    SortOrder.GAME: Column("Game", lambda record: record.game, 82),
    SortOrder.P1: Column("P1", lambda record: _player(record, 0), 0, theme.SEATS[0]),
    SortOrder.P2: Column("P2", lambda record: _player(record, 1), 0, theme.SEATS[1]),
    SortOrder.ENDING: Column("Result", _result, 176),
    SortOrder.TAGS: Column("Tags", lambda record: ", ".join(record.tags), 110, theme.GOOD),
    SortOrder.FRAMES: Column(
        "Frames", lambda r: f"{r.result.frames:,}" if r.result else "", 84, theme.MUTED, True
    ),
    SortOrder.SIZE: Column("Size", _size, 80, theme.MUTED, True),
}
_ORDERS = list(_COLUMNS)
_FROM_A_TO_Z = (SortOrder.GAME, SortOrder.P1, SortOrder.P2, SortOrder.ENDING)


class Totals(NamedTuple):
    shown: int
    stored: int
    disk_use: int
    games: dict[str, str]
    tags: list[str]


class MatchList(SearchTable):
    counted = Signal(object)  # `Totals`, after each load

    def __init__(self, context: Context, nothing: EmptyState) -> None:
        hint = "Search by agent, character, tag, note, ending or match number"
        super().__init__(list(_COLUMNS.values()), self._page, nothing, hint, lambda r: r.id)
        self._context = context
        self._query = self._base = Query()
        self._counting = LatestTask()
        self.totals = Totals(0, 0, 0, {}, [])
        self.game, self.kind = drop_down("Game"), drop_down("Which matches")
        for choices in (self.game, self.kind):
            choices.setFixedWidth(170)
            choices.activated.connect(self._apply)
            self.bar.addWidget(choices)
        self._offer_choices()
        self.view.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.view.horizontalHeader().sectionClicked.connect(self._sort_by)
        self.view.horizontalHeader().setSortIndicatorShown(True)
        self._show_order()
        self.loaded.connect(self._count)

    @property
    def query(self) -> Query:
        return replace(self._query, words=self.search.text())

    def show_only(self, base: Query) -> None:
        """Clears the search and the filters, and keeps to `base` until the next call."""
        self._base = base
        self._query = replace(self._query, order=SortOrder.ID, falling=True)
        self._show_order()
        self.game.setCurrentIndex(0)
        self.kind.setCurrentIndex(0)
        self.search.clear()
        self.view.clearSelection()
        self._apply()

    def _page(self, search: str, offset: int, limit: int) -> Sequence[MatchRecord]:
        return self._context.store().matches(limit, offset, replace(self._query, words=search))

    def _apply(self) -> None:
        chosen: str = self.kind.currentData()
        self._query = replace(
            self._base,
            game=self.game.currentData() or self._base.game,
            kind=MatchKind.__members__.get(chosen, MatchKind.ANY),
            tag=chosen.removeprefix(_TAG) if chosen.startswith(_TAG) else None,
            deleted=chosen == _DELETED,
            order=self._query.order,
            falling=self._query.falling,
        )
        self.filtered = replace(self._query, order=SortOrder.ID, falling=True) != Query()
        self.reload()

    def _sort_by(self, place: int) -> None:
        order = _ORDERS[place]
        again = order is self._query.order
        falling = not self._query.falling if again else order not in _FROM_A_TO_Z
        self._query = replace(self._query, order=order, falling=falling)
        self._show_order()
        self.view.clearSelection()
        self.reload()

    def _show_order(self) -> None:
        way = Qt.SortOrder.DescendingOrder if self._query.falling else Qt.SortOrder.AscendingOrder
        self.view.horizontalHeader().setSortIndicator(_ORDERS.index(self._query.order), way)

    def _count(self) -> None:
        context, query = self._context, self.query

        def count(task: Task) -> Totals:
            store = context.store()
            library = ReplayLibrary(store)
            counts = store.count(query), store.count()
            return Totals(*counts, library.disk_use(), library.games(), library.tags())

        self._counting.run(count, self._take_totals, self.banner.report)

    def _take_totals(self, totals: Totals) -> None:
        self.totals = totals
        self._offer_choices()
        self.counted.emit(totals)

    def _offer_choices(self) -> None:
        kinds = {kind.name: title for kind, title in _KINDS.items()}
        tags = dict.fromkeys(filter(None, (*self.totals.tags, self._query.tag)))
        tagged = {_TAG + tag: f"Tag: {tag}" for tag in tags}
        offer(self.game, {"": "All games"} | self.totals.games)
        offer(self.kind, kinds | {_DELETED: "Deleted"} | tagged)
