"""The bot's run up the CPU levels, and whether this edit is better than the last."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QWidget

from kumite.engine.spec import GameSpec
from kumite.gui import theme
from kumite.gui.widgets.basics import label
from kumite.gui.widgets.layouts import STRETCH, Grow, column, row
from kumite.gui.widgets.messages import for_window
from kumite.gui.widgets.painting import antialiased, fill_rounded
from kumite.gui.widgets.task import LatestTask, Task, TaskProgress
from kumite.matches.level_trial import (
    MATCHES_A_LEVEL,
    BotFailed,
    LevelTrial,
    TrialHistory,
    compare,
    run_trial,
)

_Wins = Mapping[int, Sequence[bool]]
_TEXT_HEIGHT = 20
_VERDICTS = {
    1: ("Better than the last edit", theme.GOOD),
    0: ("No clear difference from the last edit", theme.TEXT),
    -1: ("Worse than the last edit", theme.DANGER),
}


class _Bars(QWidget):
    """A bar for each level, with the last edit's as a thin one beside it."""

    def __init__(self) -> None:
        super().__init__()
        self._now: _Wins = {}
        self._before: _Wins = {}
        self.setAccessibleName("Wins at each level")

    def show_wins(self, now: _Wins, before: _Wins) -> None:
        self._now, self._before = now, before
        counts = (f"level {level}: {sum(won)} of {len(won)}" for level, won in now.items())
        self.setAccessibleDescription(", ".join(counts))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        width = self.width() / max(len(self._now), 1)
        room = self.height() - 2 * _TEXT_HEIGHT
        with antialiased(self) as painter:
            painter.setFont(theme.font(12))
            for place, (level, won) in enumerate(self._now.items()):
                bar = QRectF((place + 0.25) * width, _TEXT_HEIGHT, width / 2, room)
                fill_rounded(painter, bar, theme.colour(theme.RAISED), 4)
                thin = QRectF(bar.right() + 3, bar.top(), 5, room)
                for area, wins, ink in (
                    (bar, sum(won), theme.SEATS[0]),
                    (thin, sum(self._before.get(level, ())), theme.FAINT),
                ):
                    filled = area.adjusted(0, room * (1 - wins / MATCHES_A_LEVEL), 0, 0)
                    fill_rounded(painter, filled, theme.colour(ink), 3)
                for text, top, ink in (
                    (f"{sum(won)} of {len(won)}" if won else "", 0, theme.TEXT),
                    (f"Level {level}", bar.bottom(), theme.MUTED),
                ):
                    painter.setPen(theme.colour(ink))
                    area = QRectF(place * width, top, width, _TEXT_HEIGHT)
                    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)


class LevelsPanel(QWidget):
    bot_failed = Signal(object)  # a `MatchRequest` that shows the fault
    _played = Signal(object, int, bool)

    def __init__(self) -> None:
        super().__init__()
        self.trials: list[LevelTrial] = []  # the newest first
        self.verdict, self.detail = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.progress, self._bars = TaskProgress(), _Bars()
        self._task = LatestTask()
        self._so_far: dict[int, list[bool]] = {}
        self._played.connect(self._count)
        self.progress.cancelled.connect(self._show_trials)
        words = column(STRETCH, self.verdict, self.detail, self.progress, STRETCH, gap=6)
        self.setLayout(row(Grow(words, 4), Grow(self._bars, 5), gap=24, margin=(8, 0, 8, 0)))

    @property
    def busy(self) -> bool:
        return self._task.running

    def show_bot(self, agent: str, spec: GameSpec) -> None:
        self.progress.cancel()
        self._agent, self._spec = agent, spec
        self._history = TrialHistory(agent, spec.id, spec.version)
        self.trials = self._history.read()
        self.note_edit()

    def note_edit(self) -> None:
        """The file has changed, so a test in progress would mix two edits."""
        was_busy, self._is_current = self.busy, False
        self.progress.cancel()
        self._show_trials()
        if was_busy:
            self._say("The test was stopped", "The bot changed while it ran. Test it again.")

    def start(self) -> None:
        agent, game, history = self._agent, self._spec.id, self._history

        def work(task: Task) -> list[LevelTrial] | BotFailed:
            try:
                trial = run_trial(agent, game, task.report, lambda *r: self._played.emit(task, *r))
            except BotFailed as failure:
                return failure
            return history.add(trial)

        self._so_far = {level: [] for level in self._spec.cpu_levels}
        self._bars.show_wins(self._so_far, {})
        self._say("Testing this edit", f"It fights each level {MATCHES_A_LEVEL} times.")
        self.progress.follow(self._task.run(work, self._take, self._fail), "Starting")

    def _count(self, task: Task, level: int, won: bool) -> None:
        if not task.cancelled:
            self._so_far[level].append(won)
            self._bars.show_wins(self._so_far, {})

    def _take(self, outcome: list[LevelTrial] | BotFailed) -> None:
        if isinstance(outcome, BotFailed):
            self._fail(str(outcome))
            self.bot_failed.emit(outcome.request)
        else:
            self.trials, self._is_current = outcome, True
            self._show_trials()

    def _fail(self, problem: str) -> None:
        self._say("The test could not finish", for_window(problem)[:300], theme.DANGER)

    def _show_trials(self) -> None:
        if not self.trials:
            self._bars.show_wins(dict.fromkeys(self._spec.cpu_levels, ()), {})
            self._say("Not tested yet", "Test all levels says whether an edit is an improvement.")
            return
        new, *older = self.trials
        low, high = new.interval
        rate = f"{new.win_rate:.0%} of {len(new.results)} matches"
        if not self._is_current:
            self._bars.show_wins(new.won, {})
            self._say(f"The last test won {rate}", "Test all levels to compare this edit with it.")
        elif not older:
            self._bars.show_wins(new.won, {})
            detail = f"Its true rate is {low:.0%} to {high:.0%}, with 95% confidence."
            self._say(f"It won {rate}", f"{detail} Edit it and test again to compare.")
        else:
            self._bars.show_wins(new.won, older[0].won)
            found = compare(new, older[0])
            title, ink = _VERDICTS[found.sign]
            detail = (
                f"It won {rate}. The last edit, in grey, won {older[0].win_rate:.0%} of the same. "
                f"The true change is {found.low * 100:+.0f} to {found.high * 100:+.0f} points, "
                "with 95% confidence."
            )
            self._say(title, detail, ink)

    def _say(self, verdict: str, detail: str, ink: str = theme.TEXT) -> None:
        self.verdict.setText(verdict)
        self.verdict.setStyleSheet(f"color: {ink}")
        self.detail.setText(detail)
