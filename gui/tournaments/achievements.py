"""Lists the achievements and who has earned them. Opening an award shows its frame."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.widgets.basics import button
from kumite.gui.widgets.layouts import Grow, column, row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable, from_list
from kumite.gui.widgets.task import LatestTask, Task, TaskProgress
from kumite.matches.achievements.awards import Award, awards, check_matches
from kumite.matches.achievements.rules import all_achievements


class _Goal(NamedTuple):
    id: str | None  # None stands for all of them
    title: str
    description: str
    holders: int


_GOALS = (
    Column("Achievement", lambda goal: goal.title, 150),
    Column("How", lambda goal: goal.description, colour=theme.MUTED),
    Column("Agents", lambda goal: goal.holders or "", 70, theme.STAR, numeric=True),
)
_AWARDS = (
    Column("Agent", lambda award: award.agent),
    Column("Earned", lambda award: award.achievement.title, 140, theme.STAR),
    Column("Game", lambda award: award.game, 76, theme.MUTED),
    Column("Times", lambda award: award.times, 62, theme.MUTED, numeric=True),
    Column("Match", lambda award: award.match, 66, theme.MUTED, numeric=True),
)


class AchievementsPanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._awards: list[Award] = []
        self._goal: str | None = None
        self._loading = LatestTask()
        self._progress = TaskProgress()
        self.goals = SearchTable(
            _GOALS,
            from_list(self._all_goals, lambda goal: f"{goal.title} {goal.description}"),
            EmptyState("star", "No achievements", ""),
            "Search achievements",
        )
        nothing = EmptyState(
            "star",
            "Nobody has earned this yet",
            "Every recorded match counts, yours and your agents'.",
            ("Play a match", lambda: context.page_wanted.emit("Play")),
        )
        fetch = from_list(self._chosen_awards, lambda award: f"{award.agent} {award.game}")
        self.awards = SearchTable(_AWARDS, fetch, nothing, "Search agents")
        self.goals.removeAction(self.goals.search_action)  # Ctrl+F can lead to only one table
        self._watch = button(
            "Watch the moment", lambda: self._open(self.awards.current()), "primary"
        )
        self._watch.setEnabled(False)
        self.awards.bar.addWidget(self._watch)
        self.awards.opened.connect(self._open)
        self.awards.loaded.connect(lambda: self._watch.setEnabled(bool(self.awards.items)))
        self.goals.view.selectionModel().currentRowChanged.connect(self._choose_goal)
        self.setLayout(column(self._progress, row(Grow(self.goals, 6), Grow(self.awards, 5))))
        self.setFocusProxy(self.goals.view)
        context.matches_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._progress.cancel()

    def _refresh(self) -> None:
        if not self.isVisible() or self._loading.running:
            return
        context = self._context

        def load(task: Task) -> list[Award]:
            check_matches(context.store(), task.report)
            return awards(context.store())

        stage = "Looking for achievements"
        self._progress.follow(self._loading.run(load, self._show, self.awards.banner.report), stage)

    def _show(self, found: list[Award]) -> None:
        self._awards = found
        self.goals.reload()
        self.awards.reload()

    def _all_goals(self) -> Sequence[_Goal]:
        held = {(award.achievement.id, award.player) for award in self._awards}
        holders = Counter(name for name, _ in held)
        everyone = len({player for _, player in held})
        goals = [_Goal(None, "All", "The newest first.", everyone)]
        for each in all_achievements().values():
            goals.append(_Goal(each.id, each.title, each.description, holders[each.id]))
        return goals

    def _chosen_awards(self) -> Sequence[Award]:
        return [award for award in self._awards if self._goal in (None, award.achievement.id)]

    def _choose_goal(self) -> None:
        goal = self.goals.current()
        self._goal = goal.id if goal else None
        self.awards.reload()

    def _open(self, award: Award) -> None:
        self._context.replay_wanted.emit(award.match, award.frame)
