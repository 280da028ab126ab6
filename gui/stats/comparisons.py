"""The tabs that set several agents side by side."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton

from kumite.gui.context import Context
from kumite.gui.stats.charts import Chart, elided
from kumite.gui.stats.grids import HeatMap, ProfileChart
from kumite.gui.stats.views import StatsView
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import label
from kumite.gui.widgets.layouts import Grow, column, frame, row
from kumite.gui.widgets.task import Slot, Task, TaskProgress, Work
from kumite.replays.analysis.play_style import RECENT_MATCHES, PlayStyle, Profiler
from kumite.replays.statistics.results import AgentStats
from kumite.replays.storage.tallies import Facet


class AgentDropDown(QPushButton):
    """Chooses up to `most` agents, at first the busiest. One too many drops the earliest."""

    changed = Signal()

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most
        self._agents: Sequence[AgentStats] = ()
        self._own_choice: list[int] = []
        self.setMenu(QMenu(self))
        self.menu().setStyleSheet("QMenu { menu-scrollable: 1; }")
        self.menu().aboutToShow.connect(self._fill_menu)

    def offer(self, agents: Sequence[AgentStats]) -> None:
        self._agents = agents
        self.setText(f"Agents: {len(self.chosen())} of {len(agents)}…")

    def chosen(self) -> list[AgentStats]:
        ids = self._chosen_ids()
        return [each for each in self._agents if each.agent.id in ids]

    def switch(self, agent_id: int) -> None:
        ids = self._chosen_ids()
        if agent_id not in ids:
            ids.append(agent_id)
        elif len(ids) > 1:  # the last one stays chosen
            ids.remove(agent_id)
        self._own_choice = ids[-self._most :]
        self.offer(self._agents)
        self.changed.emit()

    def _chosen_ids(self) -> list[int]:
        by_matches = [each.agent.id for each in sorted(self._agents, key=lambda each: each.fought)]
        chosen = [each for each in self._own_choice if each in by_matches]
        return chosen or by_matches[-self._most :]

    def _fill_menu(self) -> None:
        self.menu().clear()
        ids = self._chosen_ids()
        for stats in sorted(self._agents, key=lambda each: each.name.casefold()):
            entry = self.menu().addAction(elided(stats.name, 320).replace("&", "&&"))
            entry.setCheckable(True)
            entry.setChecked(stats.agent.id in ids)
            entry.triggered.connect(lambda _, agent_id=stats.agent.id: self.switch(agent_id))


class _Comparison(StatsView):
    def __init__(self, context: Context, title: str, note: str, chart: Chart, most: int) -> None:
        super().__init__(context)
        self.chart = chart
        self.picker = AgentDropDown(most)
        self._banner, self._progress = Banner(), TaskProgress()
        words = column(label(title, "heading"), label(note, "muted", wrap=True), gap=4)
        heading = row(Grow(words), self.picker)
        card = column(heading, self._banner, self._progress, Grow(chart), margin=14)
        self.setLayout(column(frame(card)))
        self.setFocusProxy(self.picker)
        self.picker.changed.connect(self._compare)
        chart.picked.connect(self.picked)

    def load(self, agents: Sequence[AgentStats]) -> None:
        self.picker.offer(agents)
        self._compare()

    def _compare(self) -> None:
        raise NotImplementedError

    def _run(self, work: Work, then: Slot) -> None:
        self._progress.cancel()
        self._banner.clear()
        self._progress.follow(Task(work).start(then, self._banner.report), "Counting")


class HeadToHeadView(_Comparison):
    def __init__(self, context: Context) -> None:
        note = (
            "Each row's win rate against each column. Green is ahead and violet behind; few "
            "matches colour a cell less. Click one to see its matches."
        )
        super().__init__(context, "Head to head", note, HeatMap(), most=12)

    def csv_rows(self) -> Callable[[], list[dict[str, Any]]]:
        chosen = self.picker.chosen()
        return lambda: [each.to_json() for each in self._pairings(chosen)]

    def _pairings(self, chosen: Sequence[AgentStats]) -> list[AgentStats]:
        return self.context.store().statistics.results(chosen[0].scope, Facet.OPPONENT)

    def _compare(self) -> None:
        chosen = self.picker.chosen()
        agents = [each.agent for each in chosen]
        self._run(lambda _: self._pairings(chosen), lambda found: self.chart.draw(agents, found))


class BehaviourView(_Comparison):
    def __init__(self, context: Context) -> None:
        note = (
            f"The match report's figures over each agent's last {RECENT_MATCHES} fought matches. "
            "Counts are per match. Click a figure to see them."
        )
        super().__init__(context, "Behaviour", note, ProfileChart(), most=4)
        self._profiler = Profiler()

    def csv_rows(self) -> Callable[[], list[dict[str, Any]]]:
        context, chosen = self.context, self.picker.chosen()
        return lambda: [self._profiler.profile(context.store(), each).to_json() for each in chosen]

    def _compare(self) -> None:
        store, chosen = self.context.store, self.picker.chosen()

        def read(task: Task) -> list[PlayStyle]:
            return [self._profiler.profile(store(), each, task.report) for each in chosen]

        self._run(read, self.chart.draw)
