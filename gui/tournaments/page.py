"""The Tournaments page: the list, the leaderboards and the achievements."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from kumite.gui import theme
from kumite.gui.context import Context, Page
from kumite.gui.tournaments.achievements import AchievementsPanel
from kumite.gui.tournaments.detail import TournamentDetail
from kumite.gui.tournaments.form import AgentPicker, TournamentForm
from kumite.gui.tournaments.leaderboards import Leaderboards
from kumite.gui.tournaments.live import LiveMatchView
from kumite.gui.tournaments.running import RunningTournaments
from kumite.gui.tournaments.sharing import ResultSharing
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, label, log_view
from kumite.gui.widgets.confirm_dialog import ConfirmDialog
from kumite.gui.widgets.dialog import Dialog
from kumite.gui.widgets.files import ask_for_file
from kumite.gui.widgets.layouts import STRETCH, Grow, Stack, column, container, row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable, from_list, row_text
from kumite.gui.widgets.tabs import TabBar
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.matches.tournaments.file import read_tournament
from kumite.matches.tournaments.registration import add_entrants, create, state_of
from kumite.matches.tournaments.repository import TournamentRepository
from kumite.matches.tournaments.rules import TournamentEntry, TournamentRules
from kumite.matches.tournaments.state import Fixture, Tournament
from kumite.replays.store import Store
from kumite.system.progress import Progress
from kumite.system.words import counted, local_time


class _Listed(NamedTuple):
    tournament: Tournament
    state: str


_COLUMNS = (
    Column("ID", lambda each: each.tournament.id, 56, theme.MUTED, numeric=True),
    Column("Name", lambda each: each.tournament.name),
    Column("Format", lambda each: each.tournament.rules.format.label, 120),
    Column("Game", lambda each: each.tournament.rules.game, 96),
    Column("Entrants", lambda each: ", ".join(each.tournament.names), colour=theme.MUTED),
    Column("Began", lambda e: local_time(e.tournament.created), 150, theme.MUTED),
    Column("State", lambda each: each.state.capitalize(), 96),
)


class TournamentsPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.runs = RunningTournaments(context, self)
        self.banner, self._entering = Banner(), TaskProgress()
        self.sharing = ResultSharing(context, self)
        self._overview = self._make_overview()
        self._views = Stack(self._overview)
        self.setLayout(column(self.banner, self._entering, Grow(self._views), margin=theme.MARGIN))
        self.setFocusProxy(self.table.view)
        self.runs.failed.connect(self.banner.report)
        self.runs.failed.connect(self._leave_live_match)
        self.runs.started.connect(self.banner.clear)
        self.runs.changed.connect(self._refresh)

    # Each view is made when it is first wanted, so that the page opens at once.
    @cached_property
    def form(self) -> TournamentForm:
        self._views.addWidget(form := TournamentForm(self.context, self.show_list))
        form.wanted.connect(self._create)
        return form

    @cached_property
    def detail(self) -> TournamentDetail:
        self._views.addWidget(detail := TournamentDetail(self.context, self.runs, self.show_list))
        detail.watch_wanted.connect(self._watch)
        detail.entrants_wanted.connect(self._ask_for_entrants)
        self.sharing.add_buttons(detail)
        return detail

    @cached_property
    def live(self) -> LiveMatchView:
        self._views.addWidget(live := LiveMatchView(self.context, lambda: self._show(self.detail)))
        return live

    @cached_property
    def boards(self) -> Leaderboards:
        self._tab_views.addWidget(boards := Leaderboards(self.context, self.show_form))
        return boards

    @cached_property
    def achievements(self) -> AchievementsPanel:
        self._tab_views.addWidget(panel := AchievementsPanel(self.context))
        return panel

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._leave_live_match()

    def work_in_progress(self) -> str:
        running = "A tournament is running. It will pause, and you can resume it later."
        work = running if self.runs else super().work_in_progress()
        return "\n".join(filter(None, (work, self.sharing.work_in_progress())))

    def shut_down(self) -> None:
        self.sharing.shut_down()

    def take_file(self, path: Path) -> None:
        """Asks before it runs the file, since its entrants can be anyone's code."""
        self.banner.clear()
        task = Task(lambda _: read_tournament(path))
        task.start(lambda read: self._ask_to_run(path, *read), self.banner.report)

    def show_list(self) -> None:
        self._show(self._overview)
        self._refresh()

    def show_form(self) -> None:
        self._show(self.form)

    def open_tournament(self, tournament_id: int) -> None:
        self.detail.open(tournament_id)
        self._show(self.detail)

    def _make_overview(self) -> QWidget:
        nothing = EmptyState(
            "trophy",
            "No tournaments yet",
            "Pick some agents and let them fight it out, or drop a tournament's TOML file here.",
            ("New tournament", self.show_form),
        )
        fetch = from_list(self._listed, row_text(_COLUMNS))
        self.table = SearchTable(
            _COLUMNS, fetch, nothing, "Search tournaments", lambda each: each.tournament.id
        )
        self.table.opened.connect(lambda each: self.open_tournament(each.tournament.id))
        self.tabs = TabBar(("Tournaments", "Leaderboards", "Achievements"))
        self._tab_views = Stack(self.table)
        self.tabs.opened.connect(self._open_tab)
        browse = partial(ask_for_file, self, "Run a file", "Tournaments (*.toml)", self.take_file)
        head = row(
            label("Tournaments", "title"),
            STRETCH,
            button("Export…", self.sharing.export, keys="Ctrl+E"),
            button("Run a file…", browse, keys="Ctrl+O"),
            button("New tournament", self.show_form, "primary", keys="Ctrl+N"),
        )
        overview = container(column(head, self.tabs, self._tab_views))
        overview.setFocusProxy(self.table.view)
        return overview

    def _open_tab(self, place: int) -> None:
        view = self.achievements if place == 2 else self.boards if place else self.table
        self._tab_views.setCurrentWidget(view)

    def _listed(self) -> list[_Listed]:
        store = self.context.store()
        return [
            _Listed(each, state_of(store, each))
            for each in TournamentRepository(store).tournaments()
        ]

    def _refresh(self) -> None:
        if self._overview.isVisible():
            self.table.refresh()

    def _show(self, view: QWidget) -> None:
        if isinstance(shown := self._views.currentWidget(), LiveMatchView):
            shown.stop()
        self._views.switch_to(view)

    def _watch(self, tournament: Tournament, fixture: Fixture) -> None:
        self._show(self.live)
        self.live.watch(tournament, fixture)

    def _leave_live_match(self) -> None:
        if isinstance(self._views.currentWidget(), LiveMatchView):
            self._show(self.detail)

    def _ask_to_run(
        self, path: Path, rules: TournamentRules, entries: list[TournamentEntry]
    ) -> None:
        listed = log_view("Entrants")
        listed.setPlainText("\n".join(entry.agent for entry in entries))
        listed.setFixedHeight(170)
        note = (
            f"{rules.format.label} on {rules.game}, with {counted(len(entries), 'entrant')}. "
            "A script or a model runs with your own rights, and can read and change your files. "
            "Run this only if you trust whoever made them."
        )
        question = ConfirmDialog(self, f"Run {path.name}?", note, "Run", listed, safe_default=True)
        question.setMinimumWidth(620)
        question.accepted.connect(
            lambda: self._enter(partial(create, rules=rules, entries=entries), self.banner)
        )
        question.open()

    def _create(self, rules: TournamentRules, entries: list[TournamentEntry]) -> None:
        self._enter(partial(create, rules=rules, entries=entries), self.form.banner)

    def _enter(self, work: Callable[..., int], banner: Banner) -> None:
        """Freezes entrants off the window's thread, then runs the tournament that they are in."""
        if self._entering.isVisible():
            return
        self.banner.clear()
        task = Task(lambda task: work(self.context.store(), progress=task.report))
        task.succeeded.connect(self.open_tournament)
        self._entering.follow(task.start(self.runs.start, banner.report), "Freezing the entrants")

    def _ask_for_entrants(self, tournament: Tournament) -> None:
        dialog, picker = Dialog(self, "Add entrants"), AgentPicker()
        picker.offer_for(tournament.rules.game)
        picker.failed.connect(self.banner.report)
        heading = label(dialog.windowTitle(), "heading")
        note = label("The results so far stay. Only the new pairings are played.", "muted")
        cancel, accept = button("Cancel", dialog.reject), button("Add", dialog.accept, "primary")
        for each in (*picker.findChildren(QPushButton), cancel, accept):
            each.setAutoDefault(False)  # Enter in the search box adds what was typed, and no more
        dialog.setLayout(column(heading, note, picker, row(STRETCH, cancel, accept), margin=18))
        dialog.resize(620, 480)

        def add(store: Store, chosen: list[str], progress: Progress) -> int:
            entries = [TournamentEntry.checked(agent=spec) for spec in chosen]
            add_entrants(store, tournament.id, entries, progress)
            return tournament.id

        dialog.accepted.connect(
            lambda: self._enter(partial(add, chosen=picker.chosen), self.banner)
        )
        dialog.open()
