"""Logs in to a hub, shows its leaderboard, matches and your entries, and submits to it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.context import Context, Page
from kumite.gui.hub.forms import LoginForm, SubmitForm
from kumite.gui.hub.tabs import EntriesTab, HubTab, LeaderboardTab, MatchesTab
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import ShortLabel, action, button, label
from kumite.gui.widgets.layouts import Grow, Stack, column, container, row
from kumite.gui.widgets.notice import Notice
from kumite.gui.widgets.table import EmptyState
from kumite.gui.widgets.tabs import TabBar
from kumite.gui.widgets.task import LatestTask, Task, TaskProgress
from kumite.hub.client import login
from kumite.hub.client.connection import Hub
from kumite.hub.messages import About, HubEntry, HubMatch, Refusal
from kumite.replays.sharing.importing import import_file
from kumite.system.progress import as_stage
from kumite.system.scratch import scratch_folder
from kumite.system.words import local_time

_REFRESH_MS = 10_000


class _Session(NamedTuple):
    about: About
    entrant: str  # nothing for a spectator
    problem: str  # with the token


class HubPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.hub: Hub | None = None
        self.session: _Session | None = None
        self._asking = LatestTask()
        self._unreachable = False
        self.banner, self.notice, self.progress = Banner(), Notice(), TaskProgress()
        self.leaderboard, self.matches = LeaderboardTab(), MatchesTab()
        self.entries = EntriesTab(self.submit)
        invitation = EmptyState(
            "globe",
            "Compete on a hub",
            "A hub is the competition of a class, a lab or a community, where your agent fights "
            "theirs. Its organiser gives you the address.",
            ("Log in…", self.log_in),
        )
        self._logged_out = container(column(label("Hub", "title"), Grow(invitation)))
        self._logged_in = self._make_logged_in()
        self._views = Stack(self._logged_out, self._logged_in)
        messages = self.banner, self.notice, self.progress
        self.setLayout(column(*messages, Grow(self._views), margin=theme.MARGIN))
        action(self, "Log in", "Ctrl+L", self.log_in)
        self.leaderboard.table.opened.connect(lambda row: self._matches_of(row.agent, row.agent_id))
        self.entries.table.opened.connect(self._matches_of_entry)
        self.matches.table.opened.connect(self.open_match)
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh_if_idle)

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def take_file(self, path: Path) -> None:
        self.submit(str(path))

    def refresh(self) -> None:
        if (hub := self.hub) is None:
            self._ask(login.saved_hub, self._take_saved)
        elif self.session is None:
            self._ask(partial(_open_session, hub), self._take_session)
        else:
            self._ask(self._tab.request(hub), self._tab.show_rows)

    def log_in(self) -> LoginForm:
        form = LoginForm(self, self.hub)
        form.succeeded.connect(self._take_login)
        form.open()
        return form

    def log_out(self) -> None:
        self._ask(login.log_out, lambda _: self._use_hub(None))

    def submit(self, spec: str = "") -> SubmitForm | None:
        if self.hub is None or not self.hub.token:
            self.log_in()
            return None
        form = SubmitForm(self, self.hub, spec)
        form.succeeded.connect(self._take_entry)
        form.open()
        return form

    def open_match(self, match: HubMatch) -> None:
        if (hub := self.hub) is None or not self.progress.isHidden():
            return
        stage, context = f"Fetching match {match.id}", self.context

        def fetch(task: Task) -> int | None:
            with scratch_folder() as folder:
                path = folder / f"match {match.id}.kumite"
                hub.download_replay(match.id, path, task.report)
                return import_file(context.store(), path, as_stage(task.report, stage)).record.id

        self.progress.follow(Task(fetch).start(self._show_replay, self.banner.report), stage)

    @property
    def _tab(self) -> HubTab:
        tab = self._tab_views.currentWidget()
        assert isinstance(tab, HubTab)
        return tab

    def _make_logged_in(self) -> QWidget:
        tabs = self.leaderboard, self.matches, self.entries
        self._tab_views = Stack(*tabs)
        for tab in tabs:
            tab.changed.connect(self.refresh)
        self.tabs = TabBar(("Leaderboard", "Matches", "Your entries"))
        self.tabs.opened.connect(self._show_tab)
        self.where = ShortLabel()
        head = row(
            label("Hub", "title"),
            Grow(self.where),
            button("Web pages", self._browse, keys="Ctrl+B"),
            button("Log out", self.log_out, keys="Ctrl+Shift+L"),
            button("Submit…", self.submit, "primary", keys="Ctrl+N"),
        )
        view = container(column(head, self.tabs, self._tab_views))
        view.setFocusProxy(self.leaderboard)
        action(view, "Refresh", "F5", self.refresh)
        return view

    def _show_tab(self, place: int) -> None:
        self._tab_views.setCurrentIndex(place)
        self._logged_in.setFocusProxy(self._tab)
        if self.hub is not None:
            self._logged_in.setFocus()
            self.refresh()

    def _ask(self, request: Callable[[], object], then: Callable[[Any], object]) -> None:
        self._asking.run(lambda _: request(), self._reached, self._failed).succeeded.connect(then)

    def _refresh_if_idle(self) -> None:
        if not self._asking.running:
            self.refresh()

    def _reached(self) -> None:
        if self._unreachable:
            self.banner.clear()
        self._unreachable = False

    def _failed(self, problem: str) -> None:
        self._unreachable = True
        self.banner.report(problem)

    def _take_saved(self, hub: Hub | None) -> None:
        if hub is not None:
            self._use_hub(hub)

    def _take_login(self, result: tuple[Hub, str]) -> None:
        hub, problem = result
        self._use_hub(hub)
        lasts = problem and f"You are logged in until Kumite closes. {problem}"
        self.notice.tell(" ".join(filter(None, (lasts, hub.token and hub.warning))))

    def _use_hub(self, hub: Hub | None) -> None:
        self.hub, self.session = hub, None
        self.banner.clear()
        self.notice.clear()
        self.matches.show_only("", "")
        for tab in (self.leaderboard, self.entries):
            tab.clear()
        view = self._logged_in if hub else self._logged_out
        self._views.setCurrentWidget(view)
        self.setFocusProxy(view)
        if hub is not None:
            self.where.setText(hub.address)
            self.setFocus()
            self.refresh()

    def _take_session(self, session: _Session) -> None:
        self.session, about = session, session.about
        closes = about.deadline and f"deadline {local_time(about.deadline)}"
        who = f"as {session.entrant}" if session.entrant else "watching"
        parts = (about.name, who, closes, self.hub and self.hub.address)
        self.where.setText("  ·  ".join(part for part in parts if part))
        if session.problem:
            self.notice.tell(session.problem, ("Log in…", self.log_in))
        self.leaderboard.offer(about.games)
        self.refresh()

    def _take_entry(self, result: tuple[HubEntry, bool]) -> None:
        entry, is_new = result
        news = "is in the hub's queue" if is_new else "is on the hub already"
        self.notice.tell(f"{entry.name} {news}, as entry {entry.id}.")
        self.entries.clear()  # so that the newest is chosen
        self.tabs.open("Your entries")

    def _matches_of(self, name: str, agent_id: str) -> None:
        self.matches.show_only(name, agent_id)
        self.tabs.open("Matches")

    def _matches_of_entry(self, entry: HubEntry) -> None:
        if entry.matches:
            self._matches_of(entry.name, entry.agent_id)

    def _show_replay(self, match_id: int) -> None:
        self.context.matches_changed.emit()
        self.context.replay_wanted.emit(match_id, 0)

    def _browse(self) -> None:
        if self.hub is not None:
            QDesktopServices.openUrl(QUrl(f"{self.hub.address}/"))


def _open_session(hub: Hub) -> _Session:
    about = hub.about()
    try:
        return _Session(about, hub.account().name if hub.token else "", "")
    except Refusal as refusal:
        if refusal.status != 401:
            raise
        return _Session(about, "", str(refusal))
