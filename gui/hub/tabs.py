"""A hub's three lists. The page fetches the visible one, and a search filters it locally."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.widgets.basics import action, button, drop_down, log_view, offer, select
from kumite.gui.widgets.layouts import column
from kumite.gui.widgets.table import Column, EmptyState, SearchTable, from_list, row_text
from kumite.gui.widgets.task import LatestTask
from kumite.hub.client.connection import Hub
from kumite.hub.messages import EntryState, HubEntry, HubStanding
from kumite.matches.ratings.ranking import Rank
from kumite.matches.ratings.rating import Rating
from kumite.system.words import local_time

_MATCHES = 200


def _rating(row: HubStanding) -> Rating:
    if row.low is None or row.high is None:
        return Rating(row.rating, row.rating - row.margin, row.rating + row.margin)
    return Rating(row.rating, row.low, row.high, row.group)


def _rank(row: HubStanding) -> str:
    return "-" if row.provisional else str(Rank(row.rank, row.worst_rank or row.rank))


_STANDING_COLUMNS = (
    Column("#", _rank, 64, theme.MUTED, numeric=True),
    Column("Agent", lambda row: f"{row.agent} (provisional)" if row.provisional else row.agent),
    Column("Entrant", lambda row: row.owner, colour=theme.MUTED),
    Column("Rating", lambda row: _rating(row).text, 80, theme.TEXT, True),
    Column("Likely range", lambda row: _rating(row).interval_text, 120, theme.MUTED, True),
    Column("W-D-L", lambda row: f"{row.wins}-{row.draws}-{row.losses}", 124, numeric=True),
    Column("Forfeits", lambda row: row.forfeit_losses or "", 90, theme.DANGER, True),
)
_MATCH_COLUMNS = (
    Column("ID", lambda match: match.id, 72, theme.MUTED, numeric=True),
    Column("Played", lambda m: local_time(m.started), 150, theme.MUTED),
    Column("Game", lambda match: match.game, 90, theme.MUTED),
    Column("P1", lambda match: match.p1, 190, theme.SEATS[0]),
    Column("P2", lambda match: match.p2, 190, theme.SEATS[1]),
    Column("Result", lambda match: match.summary),
)
_ENTRY_COLUMNS = (
    Column("ID", lambda entry: entry.id, 56, theme.MUTED, numeric=True),
    Column("Name", lambda entry: entry.name, 200),
    Column("Kind", lambda entry: entry.kind, 76, theme.MUTED),
    Column("Sent", lambda e: local_time(e.submitted), 150, theme.MUTED),
    Column("Matches", lambda entry: entry.matches, 84, numeric=True),
    Column("State", lambda entry: entry.state.capitalize(), 96),
    Column("Reason", lambda entry: entry.reason, colour=theme.DANGER),
)


class HubTab(QWidget):
    changed = Signal()  # it wants other rows

    def __init__(
        self, columns: Sequence[Column], nothing: EmptyState, hint: str, key: str = "id"
    ) -> None:
        super().__init__()
        self._rows: Sequence[Any] | None = None
        fetch = from_list(lambda: self._rows or (), row_text(columns))
        self.table = SearchTable(columns, fetch, nothing, hint, lambda item: getattr(item, key))
        self.box = column(self.table)
        self.setLayout(self.box)
        self.setFocusProxy(self.table.view)

    def request(self, hub: Hub) -> Callable[[], Sequence[Any]]:
        """Reads the controls, and returns what is to be done off the window's thread."""
        raise NotImplementedError

    def clear(self) -> None:
        self._rows = None
        self.table.clear()

    def show_rows(self, rows: Sequence[Any]) -> None:
        if rows != self._rows:
            self._rows = rows
            self.table.refresh()


class LeaderboardTab(HubTab):
    def __init__(self) -> None:
        nothing = EmptyState("trophy", "Nobody is ranked yet", "The first entry will start it.")
        super().__init__(_STANDING_COLUMNS, nothing, "Search the leaderboard", "agent_id")
        self.game = drop_down("Game")
        self.by = drop_down("Ranking", {"agent": "By agent", "entrant": "By entrant"})
        self.game.setSizeAdjustPolicy(self.game.SizeAdjustPolicy.AdjustToContents)
        for choices in (self.game, self.by):
            choices.activated.connect(self.changed)
            self.table.bar.addWidget(choices)

    def offer(self, games: Sequence[str]) -> None:
        across = {"all": "All games"} if len(games) > 1 else {}
        offer(self.game, {game: game for game in games} | across)

    def request(self, hub: Hub) -> Callable[[], Sequence[Any]]:
        game, by = self.game.currentData(), self.by.currentData()
        return lambda: hub.leaderboard(game, by)


class MatchesTab(HubTab):
    def __init__(self) -> None:
        nothing = EmptyState("replays", "No matches yet", "They appear here as they are played.")
        super().__init__(_MATCH_COLUMNS, nothing, f"Search the newest {_MATCHES} matches")
        self.whose = drop_down("Whose matches", width=220)
        self.whose.activated.connect(self.changed)
        self.table.bar.addWidget(self.whose)
        self.table.bar.addWidget(button("Open in the studio", self._open))
        self.show_only("", "")

    def show_only(self, name: str, agent_id: str) -> None:
        self.whose.clear()
        self.whose.addItem("Of all agents", "")
        if agent_id:
            self.whose.addItem(f"Of {name}", agent_id)
        select(self.whose, agent_id)
        self.clear()

    def request(self, hub: Hub) -> Callable[[], Sequence[Any]]:
        agent_id = self.whose.currentData() or None
        return lambda: hub.matches(agent_id, _MATCHES)

    def _open(self) -> None:
        if match := self.table.current():
            self.table.opened.emit(match)


class EntriesTab(HubTab):
    def __init__(self, submit: Callable[[], object]) -> None:
        advice = "Submit a script, an ONNX policy or an image, or drop one here."
        nothing = EmptyState("robot", "No entries yet", advice, ("Submit an agent…", submit))
        super().__init__(_ENTRY_COLUMNS, nothing, "Search your entries")
        self._hub: Hub | None = None
        self._logged: HubEntry | None = None
        self._loading = LatestTask()
        self.log = log_view("The entry's log")
        self.log.setStyleSheet(
            f"QPlainTextEdit {{ background: {theme.SURFACE}; border-radius: 12px; padding: 10px }}"
        )
        self.log.hide()
        self.box.setStretchFactor(self.table, 1)
        self.box.addWidget(self.log, 1)
        action(self, "Go to the log", "Ctrl+G", self.log.setFocus)
        self.table.loaded.connect(self._load_log)
        self.table.view.selectionModel().currentChanged.connect(self._load_log)

    def request(self, hub: Hub) -> Callable[[], Sequence[Any]]:
        self._hub = hub
        return lambda: hub.entries() if hub.token else []

    def clear(self) -> None:
        super().clear()
        self._load_log()

    def _load_log(self) -> None:
        entry, hub, before = self.table.current(), self._hub, self._logged
        self.log.setVisible(entry is not None)
        if entry == before or hub is None:
            return
        self._logged = entry
        self._loading.cancel()
        if not (entry and before and entry.id == before.id):
            self.log.clear()
        waiting = entry and entry.state == EntryState.QUEUED
        self.log.setPlaceholderText("Its log comes once the hub has checked it." if waiting else "")
        if entry:
            self._loading.run(
                lambda _: "\n".join(hub.log(entry.id)), self._show_log, self.table.banner.report
            )

    def _show_log(self, text: str) -> None:
        place = self.log.verticalScrollBar().value()
        self.log.setPlainText(text)
        self.log.verticalScrollBar().setValue(place)
