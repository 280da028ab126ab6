"""The advice on the bot's last fight, or the drill that is made from it."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from kumite.errors import StoreError
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.studio.advice_panel import AdvicePanel
from kumite.gui.widgets.basics import label
from kumite.gui.widgets.layouts import STRETCH, Grow, Stack, column, row, scroll_area
from kumite.gui.widgets.task import LatestTask, Task
from kumite.matches.coaching import coach, drill_of
from kumite.matches.drill import Attempt, Drill
from kumite.replays.analysis.advice import Advice, Moment
from kumite.replays.library import ReplayLibrary
from kumite.replays.replay import Replay
from kumite.system.progress import no_progress

_MOST_MOMENTS = 4  # of a drill


class BotCoachPanel(QWidget):
    drill_wanted = Signal(object)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.drill: Drill | None = None
        self.attempts: list[Attempt] = []  # one for each moment so far, since the last save
        self._context = context
        self._replay: Replay | None = None
        self._reviewing = LatestTask()
        self.advice = AdvicePanel(across=True)
        self.advice.moment_wanted.connect(self._show_moment)
        self.advice.drill_wanted.connect(self._ask_for_drill)
        self._fault, self._remedy = label(wrap=True), label(wrap=True, colour=theme.GOOD)
        self.tally, self._moments = label(role="title"), label(role="muted")
        how = "Each save plays these moments again. The opponent does what it did in the fight."
        words = column(self._fault, self._remedy, label(how, "muted", wrap=True), STRETCH, gap=8)
        figures = column(self.tally, self._moments, STRETCH, gap=4)
        self._drill_view = scroll_area(row(Grow(figures), Grow(words), gap=24, margin=8), "Drill")
        self._advice_view = scroll_area(column(self.advice))
        self._views = Stack(self._advice_view, self._drill_view)
        self.setLayout(column(self._views))

    def begin_fight(self) -> None:
        """The last fight's advice stays, to be read while the bot is changed."""
        self.attempts = []
        self._show_attempts()
        if not self.advice.advice:
            self.advice.show_note("When the fight ends, the coach says what cost your bot most.")

    def forget(self) -> None:
        self._reviewing.cancel()
        self.advice.show_note("")
        self.end_drill()

    def review(self, replay: Replay, seat: int) -> None:
        """Stores the fight among the replays, and advises on it."""
        context = self._context

        def work(task: Task) -> tuple[Replay, list[Advice]]:
            kept = replace(replay, record=replace(replay.record, id=None))
            try:
                record, _ = ReplayLibrary(context.store()).add(replay, (), no_progress)
                kept = replace(replay, record=record)
                context.matches_changed.emit()
            except StoreError as error:
                context.problem.emit(f"This fight was not recorded. {error}")
            return kept, coach(kept, seat, task.report)

        self.advice.show_note("The coach is going over the fight.")
        self._reviewing.run(work, self._show_advice, self.advice.show_note)

    def begin_drill(self, drill: Drill) -> None:
        self.drill = replace(drill, frames=drill.frames[:_MOST_MOMENTS])
        self._fault.setText(drill.text)
        self._remedy.setText(drill.remedy)
        self._views.setCurrentWidget(self._drill_view)

    def end_drill(self) -> None:
        self.drill = None
        self._views.setCurrentWidget(self._advice_view)

    def judge(self, replay: Replay) -> bool:
        """Notes how the bot did in a moment of the drill. Returns whether another is to come."""
        assert self.drill is not None
        moment = len(self.attempts)
        self.attempts.append(self.drill.judge(moment, replay.rows[self.drill.span(moment).start :]))
        self._show_attempts()
        return len(self.attempts) < len(self.drill.frames)

    def _show_attempts(self) -> None:
        count = len(self.drill.frames) if self.drill else 0
        passed, is_over = sum(each.passed for each in self.attempts), len(self.attempts) == count
        playing = f"Moment {len(self.attempts) + 1} of {count}"
        self.tally.setText(f"Passed {passed} of {count}" if is_over else playing)
        self.tally.setStyleSheet(f"color: {theme.GOOD if passed == count else theme.TEXT}")
        self._moments.setText(
            "\n".join(
                f"Moment {number}: {'passed' if each.passed else 'not yet'}. "
                f"It dealt {each.dealt} and took {each.taken}."
                for number, each in enumerate(self.attempts, start=1)
            )
        )

    def _show_advice(self, review: tuple[Replay, list[Advice]]) -> None:
        self._replay, advice = review
        self.advice.show_advice(advice, can_drill=not self._replay.clips)

    def _show_moment(self, moment: Moment) -> None:
        if moment.match is None:
            self._context.problem.emit("This fight was not recorded, so it cannot be shown again.")
        else:
            self._context.moment_wanted.emit(moment)

    def _ask_for_drill(self, moment: Moment) -> None:
        assert self._replay is not None
        self.drill_wanted.emit(drill_of(self._replay, self.advice.advice_of(moment)))
