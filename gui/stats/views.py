"""The views of the Stats page's tabs. Each loads its figures off the window's thread."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.widgets.basics import drop_down, label, offer, select
from kumite.gui.widgets.layouts import Grow, column, frame, row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable, from_list
from kumite.replays.record import Outcome
from kumite.replays.statistics.results import DECIDED, AgentStats
from kumite.replays.storage.tallies import Facet

if TYPE_CHECKING:
    from kumite.gui.stats.charts import DateChart, RateChart

_FORFEITS = (Outcome.FORFEIT_WIN, Outcome.FORFEIT_LOSS)


def _count(title: str, name: str, width: int, colour: str = theme.TEXT) -> Column:
    return Column(title, lambda each: f"{getattr(each, name):,}", width, colour, True)


def _rate_colour(stats: AgentStats) -> str:
    return theme.rate_colour(stats.win_rate)


# Each figure's column, the outcomes that it counts, and a word for them.
_FIGURES: tuple[tuple[Column, Sequence[Outcome], str], ...] = (
    (Column("Win rate", lambda s: s.rate_text, 80, _rate_colour, True), DECIDED, "decided matches"),
    (
        Column("Likely range", lambda s: s.interval_text, 106, theme.MUTED, True),
        DECIDED,
        "decided matches",
    ),
    (_count("Wins", "wins", 68), (Outcome.WIN,), "wins"),
    (_count("Losses", "losses", 70), (Outcome.LOSS,), "losses"),
    (_count("Draws", "draws", 66), (Outcome.DRAW,), "draws"),
    (
        Column("Forfeits W / L", lambda s: s.forfeits_text, 112, theme.MUTED, True),
        _FORFEITS,
        "forfeits",
    ),
    (_count("Taken over", "taken_over", 94, theme.MUTED), (Outcome.TAKEN_OVER,), "takeovers"),
)


class StatsView(QWidget):
    picked = Signal(object, str)  # a `Query` of the matches behind a figure, and words for them

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context

    def load(self, agents: Sequence[AgentStats]) -> None:
        """Shows these agents. They are all those of one scope, best first, and at least one."""
        raise NotImplementedError

    def csv_rows(self) -> Callable[[], list[dict[str, Any]]]:
        """Returns a function that gives the CSV's rows, and is called off the window's thread."""
        raise NotImplementedError


class AgentView(StatsView):
    """A view of the one agent that is chosen in `agent`."""

    agent_chosen = Signal(int)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._agents: Sequence[AgentStats] = ()
        self._agent_id: int | None = None
        self.agent = drop_down("Agent", width=240)
        self.agent.activated.connect(lambda _: self._choose_agent())

    @property
    def chosen(self) -> AgentStats:
        agents = self._agents
        return next((each for each in agents if each.agent.id == self._agent_id), agents[0])

    def prefer(self, agent_id: int) -> None:
        self._agent_id = agent_id

    def load(self, agents: Sequence[AgentStats]) -> None:
        self._agents = agents
        by_name = sorted(agents, key=lambda each: each.name.casefold())
        offer(self.agent, {each.agent.id: each.name for each in by_name})
        self._agent_id = self.chosen.agent.id
        select(self.agent, self._agent_id)
        self.show_agent(is_new=False)

    def show_agent(self, is_new: bool) -> None:
        raise NotImplementedError

    def _choose_agent(self) -> None:
        self.prefer(self.agent.currentData())
        self.agent_chosen.emit(self._agent_id)
        self.show_agent(is_new=True)


class RatesView(AgentView):
    """Every agent's win rate, or one agent's split by a facet."""

    def __init__(self, context: Context, facet: Facet) -> None:
        super().__init__(context)
        self._facet = facet
        whole = facet is Facet.ALL
        first = Column("Agent" if whole else facet.title(), lambda each: each.title)
        self.table = SearchTable(
            (first, *(shown for shown, _, _ in _FIGURES)),
            from_list(self._rows, lambda each: each.title),
            EmptyState("stats", "No results", "Choose another agent."),
            f"Search {first.title.lower()}s",
            lambda each: (each.agent.id, each.label),
        )
        self.table.bar.insertWidget(0, self.agent)
        self.agent.setHidden(whole)
        view = self.table.view
        view.setMouseTracking(True)
        view.entered.connect(self._point_at)
        view.clicked.connect(self._open_figure)
        self.table.opened.connect(lambda s: self.picked.emit(s.matches(), f"{s.subject}: all"))
        self.table.loaded.connect(self._draw)
        versions = "each" if facet is Facet.VERSION else "the latest"
        note = f"Of {versions} version, with its likely range. Click a figure to see its matches."
        heading = label("Win rate", "heading"), label(note, "muted", wrap=True)
        self._card = column(*heading, gap=4, margin=14)
        self.setLayout(row(Grow(self.table, 69), Grow(frame(self._card), 31)))
        self.setFocusProxy(view)

    @cached_property
    def chart(self) -> "RateChart | DateChart":
        from kumite.gui.stats.charts import DateChart, RateChart

        chart = DateChart() if self._facet is Facet.DATE else RateChart()
        chart.picked.connect(self.picked)
        bar = self.table.view.verticalScrollBar()
        bar.valueChanged.connect(lambda value: chart.follow(value / max(bar.maximum(), 1)))
        self._card.addWidget(chart, 1)
        return chart

    def show_agent(self, is_new: bool) -> None:
        if is_new:
            self.table.reload()
        else:
            self.table.refresh()

    def csv_rows(self) -> Callable[[], list[dict[str, Any]]]:
        return lambda: [each.to_json() for each in self._rows()]

    def _rows(self) -> Sequence[AgentStats]:
        if self._facet is Facet.ALL:
            return self._agents
        chosen = self.chosen
        found = self.context.store().statistics.results(chosen.scope, self._facet, chosen.agent)
        return found[::-1] if self._facet in (Facet.DATE, Facet.VERSION) else found

    def _draw(self) -> None:
        self.chart.draw(self.table.items)

    def _point_at(self, index: QModelIndex) -> None:
        shape = Qt.CursorShape.PointingHandCursor if index.column() else Qt.CursorShape.ArrowCursor
        self.table.view.viewport().setCursor(shape)

    def _open_figure(self, index: QModelIndex) -> None:
        stats: AgentStats = self.table.items[index.row()]
        self.agent_chosen.emit(stats.agent.id)
        if index.column():
            _, outcomes, words = _FIGURES[index.column() - 1]
            self.picked.emit(stats.matches(outcomes), f"{stats.subject}: {words}")
