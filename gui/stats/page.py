"""The Stats page: a row of tabs over the results of one game."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QShowEvent

from kumite.gui import theme
from kumite.gui.context import Context, Page
from kumite.gui.stats.views import AgentView, RatesView, StatsView
from kumite.gui.warm_up import load_charts
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, drop_down, label
from kumite.gui.widgets.files import ask_where_to_save
from kumite.gui.widgets.layouts import STRETCH, Stack, column, row
from kumite.gui.widgets.notice import Notice
from kumite.gui.widgets.table import EmptyState
from kumite.gui.widgets.tabs import TabBar
from kumite.gui.widgets.task import LatestTask, Task
from kumite.replays.library import ReplayLibrary
from kumite.replays.scope import Scope
from kumite.replays.statistics.results import AgentStats
from kumite.replays.statistics.spreadsheet import write_csv
from kumite.replays.storage.tallies import Facet
from kumite.replays.store import Store

_RATES = {
    "Agents": Facet.ALL,
    "By version": Facet.VERSION,
    "By opponent": Facet.OPPONENT,
    "By character": Facet.CHARACTER,
    "By side": Facet.SIDE,
    "By date": Facet.DATE,
}
TABS = (*_RATES, "Head to head", "Behaviour", "Coach")


class _Overview(NamedTuple):
    titles: dict[Scope, str]
    agents: list[AgentStats]


def _overview(store: Store, wanted: Scope | None) -> _Overview:
    load_charts()
    games = ReplayLibrary(store).games()
    found = store.statistics.scopes()
    agents = store.statistics.results(wanted if wanted in found else found[0]) if found else []
    titles = {scope: scope.title(found, games.get(scope.game, "")) for scope in found}
    return _Overview(titles, agents)


class StatsPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._overview = _Overview({}, [])
        self._wanted: Scope | None = None
        self._agent_id = -1
        self._loading = LatestTask()
        self._views: dict[str, StatsView] = {}
        self.games = drop_down("Game", width=240)
        self.games.activated.connect(self._choose_game)
        self._export = button("Export CSV…", self._ask_where, keys="Ctrl+E")
        self.tabs = TabBar(TABS)
        self.tabs.opened.connect(self._show_tab)
        self.banner, self.notice = Banner(), Notice()
        self._nothing = EmptyState(
            "stats",
            "No results yet",
            "Finish a match, and each agent's record shows here.",
            ("Play a match", lambda: context.page_wanted.emit("Play")),
        )
        self._stack = Stack(self._nothing)
        heading = row(label("Stats", "title"), STRETCH, self.games, self._export)
        parts = (heading, self.tabs, self.banner, self.notice, self._stack)
        self.setLayout(column(*parts, margin=theme.MARGIN))
        self._show_tab()
        context.matches_changed.connect(self._refresh)

    @property
    def view(self) -> StatsView:
        return self._views[self.tabs.current]

    def write_csv(self, path: Path) -> None:
        rows = self.view.csv_rows()
        task = Task(lambda _: write_csv(path, rows()))
        task.start(lambda _: self.notice.tell(f"Saved {path}"), self.banner.report)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _show_tab(self) -> None:
        if (title := self.tabs.current) not in self._views:
            self._views[title] = view = self._make_view(title)
            view.picked.connect(self.context.matches_wanted)
            if isinstance(view, AgentView):
                view.agent_chosen.connect(self._remember_agent)
            self._stack.addWidget(view)
        self._stack.setCurrentWidget(self.view)
        self.setFocusProxy(self.view)
        self._load_view()

    def _make_view(self, title: str) -> StatsView:
        if title in _RATES:
            return RatesView(self.context, _RATES[title])
        if title == "Coach":
            from kumite.gui.stats.coach_view import CoachView

            return CoachView(self.context)
        from kumite.gui.stats.comparisons import BehaviourView, HeadToHeadView

        return BehaviourView(self.context) if title == "Behaviour" else HeadToHeadView(self.context)

    def _remember_agent(self, agent_id: int) -> None:
        self._agent_id = agent_id

    def _load_view(self) -> None:
        if isinstance(self.view, AgentView):
            self.view.prefer(self._agent_id)
        if self._overview.agents:
            self.view.load(self._overview.agents)

    def _choose_game(self, place: int) -> None:
        self._wanted = list(self._overview.titles)[place]
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        context, wanted = self.context, self._wanted
        self._loading.run(
            lambda _: _overview(context.store(), wanted), self._show, self.banner.report
        )

    def _show(self, overview: _Overview) -> None:
        self._overview = overview
        titles, agents = overview
        self.banner.clear()
        self.games.clear()
        self.games.addItems(list(titles.values()))
        for widget in (self.games, self._export, self.tabs):
            widget.setVisible(bool(agents))
        self._export.setEnabled(bool(agents))
        self._stack.setCurrentWidget(self.view if agents else self._nothing)
        if agents:
            self.games.setCurrentIndex(list(titles).index(agents[0].scope))
            self._load_view()

    def _ask_where(self) -> None:
        name = f"kumite-{self.tabs.current.lower().replace(' ', '-')}.csv"
        ask_where_to_save(self, "Export these figures", name, self.write_csv)
