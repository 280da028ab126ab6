"""The tab that sums up what has cost one agent most."""

from collections.abc import Callable, Sequence
from typing import Any

from kumite.gui.context import Context
from kumite.gui.stats.views import AgentView
from kumite.gui.studio.advice_panel import AdvicePanel
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import label
from kumite.gui.widgets.layouts import STRETCH, Grow, column, row
from kumite.gui.widgets.task import LatestTask, Task, TaskProgress
from kumite.matches.coaching import AgentAdvice, coach_agent, drill_of
from kumite.replays.analysis.advice import Advice, Moment
from kumite.system.words import counted


class CoachView(AgentView):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._advice: Sequence[Advice] = ()
        self._opening = LatestTask()
        self._banner, self._progress = Banner(), TaskProgress()
        self._about = label(role="muted", wrap=True)
        self.cards = AdvicePanel(across=True)
        self.cards.moment_wanted.connect(self._show_moment)
        self.cards.drill_wanted.connect(self._drill)
        heading = row(self.agent, Grow(self._about))
        self.setLayout(column(heading, self._banner, self._progress, self.cards, STRETCH))
        self.setFocusProxy(self.agent)

    def csv_rows(self) -> Callable[[], list[dict[str, Any]]]:
        keys, advice = ("kind", "damage", "text", "remedy"), self._advice
        return lambda: [{key: each.to_json()[key] for key in keys} for each in advice]

    def show_agent(self, is_new: bool) -> None:
        store, agent = self.context.store, self.chosen
        self._progress.cancel()
        self._banner.clear()
        self._show(None)
        task = Task(lambda task: coach_agent(store(), agent, task.report))
        self._progress.follow(task.start(self._show, self._banner.report), "Reading its matches")

    def _show(self, found: AgentAdvice | None) -> None:
        self._advice = found.advice if found else ()
        if found and found.matches:
            self._about.setText(f"What cost it most in its last {counted(found.matches, 'match')}.")
            self.cards.show_advice(found.advice)
        else:
            self._about.clear()
            self.cards.show_note("None of its matches was kept with its frames." if found else "")

    def _show_moment(self, moment: Moment) -> None:
        self.context.replay_wanted.emit(moment.match, moment.drill_frame)

    def _drill(self, moment: Moment) -> None:
        store, advice = self.context.store, self.cards.advice_of(moment)
        self._opening.run(
            lambda _: drill_of(store().replay(moment.match or 0), advice),
            self.context.drill_wanted,
            self._banner.report,
        )
