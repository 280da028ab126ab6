"""Wins, losses and draws per agent, with a chart of win rates."""

from collections.abc import Sequence

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QShowEvent

from kumite.engine.registry import games
from kumite.gui import theme
from kumite.gui.context import Context, Page
from kumite.gui.widgets.basics import column, drop_down, frame, label, row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable, from_list
from kumite.replays.store import AgentStats

_MOST_BARS = 16
_FEWEST_ROWS = 8  # so that two agents do not make two huge bars
_NAME_WIDTH = 90


def _rate(agent: AgentStats) -> str:
    return "" if agent.win_rate is None else f"{agent.win_rate:.0%}"


_COLUMNS = (
    Column("Agent", lambda agent: agent.name),
    Column("Wins", lambda agent: agent.wins, 62, numeric=True),
    Column("Losses", lambda agent: agent.losses, 72, numeric=True),
    Column("Draws", lambda agent: agent.draws, 68, numeric=True),
    Column("Win rate", _rate, 82, theme.GOOD, True),
    Column(
        "Forfeits W / L", lambda a: f"{a.forfeit_wins} / {a.forfeit_losses}", 116, theme.MUTED, True
    ),
    Column("Taken over", lambda agent: agent.taken_over, 96, theme.MUTED, True),
)


class StatsPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._game_id: str | None = None
        nothing = EmptyState(
            "stats",
            "No results yet",
            "Finish a match, and each agent's record shows here.",
            ("Play a match", lambda: context.page_wanted.emit("Play")),
        )
        fetch = from_list(lambda: context.store().stats(self._game_id), lambda agent: agent.name)
        self.table = SearchTable(_COLUMNS, fetch, nothing, "Search agents")
        self.table.loaded.connect(self._draw)
        self._games = drop_down("Game")
        self._games.setMinimumWidth(150)
        self._games.addItem("All games")
        self._games.activated.connect(self._choose_game)
        self.table.bar.addWidget(self._games)
        for entry in games():
            if not entry.problem:
                self._games.addItem(entry.spec.title, entry.spec.id)

        self.chart = pyqtgraph.PlotWidget(background=theme.SURFACE, enableMenu=False)
        self._style_chart()
        note = label("Of the matches that an agent fought to the end by itself.", "muted", True)
        self._card = frame(column(label("Win rate", "heading"), note, self.chart, gap=4, margin=16))
        self._card.hide()
        body = row(self.table, self._card)
        body.setStretch(0, 3)
        body.setStretch(1, 2)
        self.setLayout(column(label("Stats", "title"), body, margin=theme.MARGIN))
        self.setFocusProxy(self.table.view)
        context.matches_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.table.reload()

    def _refresh(self) -> None:
        if self.isVisible():
            self.table.reload()

    def _choose_game(self) -> None:
        self._game_id = self._games.currentData()
        self.table.reload()

    def _style_chart(self) -> None:
        self.chart.setAccessibleName("Win rates")
        self.chart.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.chart.setMouseEnabled(False, False)
        self.chart.hideButtons()
        self.chart.invertY()
        self.chart.setXRange(0, 100, padding=0)
        self.chart.showAxis("right")
        self.chart.hideAxis("bottom")
        for side, ink in (("left", theme.TEXT), ("right", theme.MUTED)):
            axis = self.chart.getAxis(side)
            axis.setPen(theme.SURFACE)
            axis.setTextPen(ink)
            axis.setStyle(tickFont=theme.font(12), tickLength=0, tickTextOffset=8)
        self.chart.getAxis("left").setWidth(_NAME_WIDTH + 12)
        self.chart.getAxis("right").setWidth(_NAME_WIDTH + 12)

    def _draw(self) -> None:
        agents: Sequence[AgentStats] = [a for a in self.table.items if a.fought][:_MOST_BARS]
        self._card.setVisible(bool(agents))
        self.chart.clear()
        if not agents:
            return
        rates = [100 * (agent.win_rate or 0) for agent in agents]
        places = list(range(len(agents)))
        for widths, ink in ((100, theme.RAISED), (rates, theme.GOOD)):
            self.bars = pyqtgraph.BarGraphItem(
                x0=0, y=places, width=widths, height=0.4, brush=ink, pen=pyqtgraph.mkPen(None)
            )
            self.chart.addItem(self.bars)
        tallies = [f"{_rate(agent)} of {agent.fought:,}" for agent in agents]
        self.chart.getAxis("right").setTicks([list(enumerate(tallies))])
        metrics = QFontMetrics(theme.font(12))
        names = [
            metrics.elidedText(a.name, Qt.TextElideMode.ElideRight, _NAME_WIDTH) for a in agents
        ]
        self.chart.getAxis("left").setTicks([list(enumerate(names))])
        self.chart.setYRange(-0.6, max(len(agents), _FEWEST_ROWS) - 0.4, padding=0)
