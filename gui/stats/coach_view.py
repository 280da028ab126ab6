"""The tab that sums up what has cost one agent most."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.stats.views import AgentView
from kumite.gui.studio.advice_panel import AdvicePanel
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import label
from kumite.gui.widgets.layouts import Grow, column, container, frame, row
from kumite.gui.widgets.task import LatestTask, Task, TaskProgress
from kumite.gui.widgets.value_list import ValueLine, ValueList, heading
from kumite.matches.coaching import AgentAdvice, coach_agent, drill_of
from kumite.replays.analysis.advice import SHOWN, Advice, Moment
from kumite.system.words import counted


class CoachView(AgentView):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._advice: Sequence[Advice] = ()
        self._opening = LatestTask()
        self._banner, self._progress = Banner(), TaskProgress()
        self._about = label(role="muted", wrap=True)
        self.cards = AdvicePanel(across=True)
        self.cards.moment_wanted.connect(self.context.moment_wanted)
        self.cards.drill_wanted.connect(self._drill)
        top = row(self.agent, Grow(self._about))
        self.everything = ValueList("All that cost it", cell_width=64)
        self.everything.chosen.connect(self.context.moment_wanted)
        self._list = frame(column(self.everything, margin=12))
        room = Grow(container(column(self._list)))
        self.setLayout(column(top, self._banner, self._progress, self.cards, room))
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
        self._list.setVisible(len(self._advice) > SHOWN)
        self.everything.show_lines([heading("All that cost it", "Times", "Lost"), *self._lines()])
        if found and found.matches:
            self._about.setText(f"What cost it most, over {counted(found.matches, 'match')}.")
            self.cards.show_advice(found.advice)
        else:
            self._about.clear()
            self.cards.show_note("None of its matches was kept with its frames." if found else "")

    def _lines(self) -> Iterator[ValueLine]:
        for each in self._advice:
            words, share = each.text.partition(". ")[0], each.damage / (self._advice[0].damage or 1)
            cells, first = (str(len(each.moments)), str(each.damage)), each.moments[0]
            yield ValueLine(words.rstrip("."), cells, colour=theme.TEXT, bar=share, target=first)

    def _drill(self, moment: Moment) -> None:
        store, advice = self.context.store, self.cards.advice_of(moment)
        self._opening.run(
            lambda _: drill_of(store().replay(moment.match or 0), advice),
            self.context.drill_wanted,
            self._banner.report,
        )
