"""One tournament: its progress, standings, cross table or bracket, and matches."""

import time
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QScrollArea, QSizePolicy, QWidget

from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.icons import icon
from kumite.gui.tournaments.columns import (
    ARCADE_COLUMNS,
    POINTS,
    RANK,
    RATING_COLUMNS,
    RankedRow,
    fit_figures,
)
from kumite.gui.tournaments.grids import ROW_HEIGHT, Bracket, CrossTable
from kumite.gui.tournaments.running import RunningTournaments
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import ShortLabel, action, button, label, tool_button
from kumite.gui.widgets.layouts import Grow, Stack, column, frame, row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable
from kumite.gui.widgets.task import LatestTask, Task
from kumite.matches.tournaments.registration import state_of
from kumite.matches.tournaments.rules import TournamentFormat
from kumite.matches.tournaments.standings import Standings, standings_of
from kumite.matches.tournaments.state import Fixture, Tournament

_REFRESH_MS = 600
_PLAYING = "Playing…"


class MatchLine(NamedTuple):
    fixture: Fixture
    title: str
    summary: str
    note: str


_MATCH_COLUMNS = (
    Column("", lambda _: "", 40, icon=lambda m: icon("play", _play_colour(m))),
    Column("Match", lambda match: match.title, 280),
    Column("Pair", lambda match: match.fixture.pair + 1, 60, theme.MUTED, numeric=True),
    Column("Result", lambda match: match.summary),
    Column("Note", lambda match: match.note, colour=theme.MUTED),
)


def _play_colour(match: MatchLine) -> str:
    return theme.ACCENT if match.summary == _PLAYING else theme.MUTED


class TournamentDetail(QWidget):
    watch_wanted = Signal(object, object)  # a `Tournament` and a `Fixture`
    entrants_wanted = Signal(object)  # for a `Tournament`

    def __init__(
        self, context: Context, runs: RunningTournaments, back: Callable[[], object]
    ) -> None:
        super().__init__()
        self.tournament_id = 0
        self.standings: Standings | None = None
        self._context, self._runs = context, runs
        self._pairing: set[int] = set()
        self._loading = LatestTask()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.refresh)
        runs.changed.connect(self.refresh)

        self.banner = Banner()
        self._title, self._about, self.status = label(role="title"), ShortLabel(), label()
        for text in (self._title, self.status):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._bar = QProgressBar(textVisible=False)
        self.add_button = button("Add entrants…", self._ask_for_entrants, keys="Ctrl+N")
        self.run_button = button("Resume", self._pause_or_resume, "primary", keys="Ctrl+P")
        self.buttons = row(self.add_button, self.run_button)
        leave = tool_button(
            action(self, "All tournaments", "Esc", back, "back"), "Back", beside=True
        )
        head = row(leave, Grow(column(self._title, self._about, gap=0)), self.buttons)

        self._match_ranks = self._rank_table((POINTS, *RATING_COLUMNS))
        self._arcade_ranks = self._rank_table(ARCADE_COLUMNS)
        self.cross_table, self.bracket = CrossTable(), Bracket()
        scroller = QScrollArea(widgetResizable=True)
        scroller.setAccessibleName("Bracket")
        scroller.setWidget(self.bracket)
        self._grids = Stack(self.cross_table, frame(column(scroller, margin=6)))
        self.cross_table.picked.connect(self.show_pairing)
        self.bracket.picked.connect(self.show_pairing)
        upper = row(Grow(self._match_ranks, 7), Grow(self._arcade_ranks, 7), Grow(self._grids, 5))
        self.note = label(role="muted", wrap=True)

        nothing = EmptyState("trophy", "No matches yet", "They show here as they are played.")
        self.matches = SearchTable(
            _MATCH_COLUMNS, self._match_lines, nothing, "Search matches", lambda line: line.fixture
        )
        self.matches.view.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.matches.opened.connect(self._watch)
        self.matches.view.clicked.connect(lambda at: self._watch(self.matches.items[at.row()]))
        self._everyone = button("Show all matches", lambda: self.show_pairing(0, 0))
        self.matches.bar.addWidget(self._everyone)
        progress, tables = column(self.status, self._bar, gap=6), column(upper, self.note, gap=6)
        self.setLayout(column(head, self.banner, progress, Grow(tables), Grow(self.matches)))
        self.setFocusProxy(self.matches.view)

    @property
    def ranks(self) -> SearchTable:
        rules = self.standings and self.standings.tournament.rules
        is_arcade = rules and rules.format is TournamentFormat.ARCADE
        return self._arcade_ranks if is_arcade else self._match_ranks

    def open(self, tournament_id: int) -> None:
        self.tournament_id, self.standings = tournament_id, None
        self.banner.clear()
        tables = self._grids, self._match_ranks, self._arcade_ranks
        for widget in (self.add_button, self.run_button, *tables):
            widget.hide()
        for text in (self._title, self._about, self.status, self.note):
            text.clear()
        self.matches.search.clear()
        self.show_pairing(0, 0)
        self.refresh()

    def show_pairing(self, one: int, other: int) -> None:
        """Narrows the matches to those of two entrants. The same one twice shows all again."""
        self._pairing = set() if one == other else {one, other}
        self.matches.filtered = bool(self._pairing)
        self._everyone.setVisible(bool(self._pairing))
        self.matches.reload()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def refresh(self) -> None:
        self._loading.cancel()
        if not (self.isVisible() and self.tournament_id):
            return
        tournament_id = self.tournament_id

        def load(_: Task) -> tuple[Standings, str, float]:
            began, store = time.monotonic(), self._context.store()
            standings = standings_of(store, tournament_id)
            standings.rows  # noqa: B018 - the fit belongs on this thread
            return standings, state_of(store, standings.tournament), time.monotonic() - began

        self._loading.run(load, self._show, self.banner.report)

    def _show(self, loaded: tuple[Standings, str, float]) -> None:
        standings, state, seconds = loaded
        self.standings, tournament = standings, standings.tournament
        here, progress = tournament.id in self._runs, self._runs.progress.get(tournament.id)
        self._title.setText(tournament.name)
        self._about.setText(_about(tournament))
        if standings.finished:
            status = f"{standings.conclusion}  {standings.count_text}."
        elif here:
            status = progress.text if progress else "Starting"
        else:
            doing = "Running in another program" if state == "running" else "Paused"
            status = f"{doing}: {standings.count_text}."
        self.status.setText(status)
        self._bar.setRange(0, standings.plan.total)
        self._bar.setValue(len(standings.results))
        self._bar.setVisible(not standings.finished)
        self.run_button.setText("Pause" if here else "Resume")
        self.run_button.setVisible(not standings.finished and (here or state != "running"))
        self.add_button.setVisible(not standings.plan.adaptive and not here and state != "running")
        self._show_tables(standings)
        if here or not standings.finished:  # a large one must leave the cores to its matches
            self._timer.start(max(_REFRESH_MS, round(5000 * seconds)))

    def _show_tables(self, standings: Standings) -> None:
        for table in (self._match_ranks, self._arcade_ranks):
            table.setVisible(table is self.ranks)
        self.ranks.refresh()
        self.note.setText(" ".join(standings.notes))
        self.note.setVisible(bool(self.note.text()))
        self.matches.refresh()
        self._grids.setVisible(standings.tournament.rules.format is not TournamentFormat.ARCADE)
        self._grids.setCurrentIndex(bool(standings.plan.bracket))
        grid = self.bracket if standings.plan.bracket else self.cross_table
        grid.show_standings(standings)

    def _rank_table(self, figures: Sequence[Column]) -> SearchTable:
        def fetch(_search: str, offset: int, limit: int) -> list[RankedRow]:
            rows = self.standings.rows if self.standings else []
            return [RankedRow(row.name, row) for row in rows[offset : offset + limit]]

        columns = (RANK, Column("Agent", lambda line: line.title), *figures)
        nothing = EmptyState("trophy", "", "")
        table = SearchTable(columns, fetch, nothing, "", lambda line: line.name)
        fit_figures(table, columns)
        table.search.hide()
        table.removeAction(table.search_action)  # Ctrl+F searches the matches
        table.view.setAccessibleName("Standings")
        table.view.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        return table

    def _match_lines(self, search: str, offset: int, limit: int) -> list[MatchLine]:
        """Returns the matches in progress, and then the played ones from the newest."""
        if (standings := self.standings) is None:
            return []
        progress = self._runs.progress.get(standings.tournament.id)
        running = [f for f in (progress.running if progress else ()) if f not in standings.results]
        lines = (
            _line(standings, fixture)
            for fixture in (*running, *reversed(standings.results))
            if self._pairing <= {fixture.first, fixture.second}
        )
        words = search.casefold().split()
        found = (line for line in lines if all(w in " ".join(line[1:]).casefold() for w in words))
        return list(islice(found, offset, offset + limit))

    def _watch(self, match: MatchLine) -> None:
        if self.standings is None or not self.isVisible():  # a double click comes as a click too
            return
        result = self.standings.results.get(match.fixture)
        if result is None:
            self.watch_wanted.emit(self.standings.tournament, match.fixture)
        elif result.match_id is not None:
            self._context.replay_wanted.emit(result.match_id, 0)
        else:
            cause = "It was deleted." if result.checksum else result.detail
            self.banner.report(f"This match has no replay. {cause}")

    def _pause_or_resume(self) -> None:
        self.banner.clear()
        if self.tournament_id in self._runs:
            self._runs.pause(self.tournament_id)
        else:
            self._runs.start(self.tournament_id)

    def _ask_for_entrants(self) -> None:
        if self.standings:
            self.entrants_wanted.emit(self.standings.tournament)


def _line(standings: Standings, fixture: Fixture) -> MatchLine:
    if (result := standings.results.get(fixture)) is None:
        return MatchLine(fixture, standings.title(fixture), _PLAYING, "Click to watch it live")
    note = (
        result.detail if fixture in standings.counted else "Repeats another, so it is not counted"
    )
    return MatchLine(fixture, standings.title(fixture), standings.summary(fixture, result), note)


def _about(tournament: Tournament) -> str:
    rules = tournament.rules
    facts = (
        rules.format.label,
        rules.difficulty if rules.format is TournamentFormat.ARCADE else "",
        rules.game,
        f"{rules.timeout:g} s for a decision",
        f"{rules.limits['delay']} frames of delay" if rules.delay else "",
        f"seed {rules.seed}",
    )
    return "  ·  ".join(filter(None, facts))
