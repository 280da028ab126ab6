"""One run, live: its figures and curves, a checkpoint fighting, and what to do with it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QProgressBar, QToolButton, QWidget

from kumite.agents.catalog import offers
from kumite.engine.registry import find_game
from kumite.errors import KumiteError
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.icons import icon
from kumite.gui.train.correct_button import CorrectButton, corrections_text
from kumite.gui.train.minutes_box import MinutesBox
from kumite.gui.train.panels import ChartsCard, FigureCard, PreviewCard
from kumite.gui.train.snapshot import NOTHING, STATES, RunSnapshot, clock_text, count_text, log_tail
from kumite.gui.train.trainers import Trainers
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import ShortLabel, action, button, label, tool_button
from kumite.gui.widgets.confirm_dialog import ConfirmDialog
from kumite.gui.widgets.files import open_on_desktop
from kumite.gui.widgets.layouts import Grow, column, row
from kumite.gui.widgets.task import LatestTask, Task
from kumite.training.config import TrainingConfig
from kumite.training.corrections.checkpoint_copy import fight_match
from kumite.training.runs import Run, RunState, last_level

_POLL_MS = 1000
_USUAL_OPPONENTS = ("cpu:3", "cpu:1", "random")
_TITLE_PIXELS = 380


class RunDetail(QWidget):
    def __init__(self, context: Context, trainers: Trainers, back: Callable[[], object]) -> None:
        super().__init__()
        self.run: Run | None = None
        self.snapshot: RunSnapshot | None = None
        self._context, self._trainers, self._back = context, trainers, back
        self._opponents: list[str] = []
        self._agent = ""  # its name in the library
        self._stopping = False
        self._loading = LatestTask()
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self.refresh)
        self.title, self.state, self.status = label(role="title"), label(), ShortLabel()
        self.banner, self.preview_card, self.tabs = Banner(), PreviewCard(), ChartsCard()
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setAccessibleName("Training progress")
        self.win_rate, self._time = FigureCard("Win rate"), FigureCard("Trained")
        self._steps, self._speed = FigureCard("Steps"), FigureCard("Speed")
        self.go_button = button("Stop", self._stop_or_resume, keys="Ctrl+R")
        self.fight_button = button("Fight it", self._fight, "primary", keys="Ctrl+Return")
        self.fight_button.setMinimumWidth(110)
        self.correcting = CorrectButton(context, self.banner)
        commands = self.go_button, self.correcting.button, self.fight_button
        buttons = row(*commands, self._make_menu())
        leave = tool_button(action(self, "Back", "Esc", back, "back"), beside=True)
        head = row(leave, self.title, self.state, Grow(self.status), buttons)
        head.setAlignment(self.state, Qt.AlignmentFlag.AlignVCenter)
        smaller = self._time, self._steps, self._speed
        body = row(Grow(self.preview_card, 11), Grow(self.tabs, 9))
        figures = row(Grow(self.win_rate, 4), *(Grow(each, 3) for each in smaller))
        self.setLayout(column(head, self._bar, self.banner, figures, Grow(body)))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def open(self, run: Run) -> None:
        self._loading.cancel()
        self._stopping = False
        if run != self.run:
            self.run, self.snapshot, self._opponents = run, None, []
            for text in (self.title, self.status):
                text.clear()
            for figure in (self.win_rate, self._time, self._steps, self._speed):
                figure.show_value(NOTHING, "")
            for widget in (self.go_button, self.fight_button):
                widget.setEnabled(False)
            self.state.hide()
            self.correcting.draw(None)
            self.preview_card.clear()
            self.tabs.clear()
        self.banner.clear()
        self.refresh()

    def refresh(self) -> None:
        run, known = self.run, self._opponents
        if run is None or self._loading.running:
            return

        def read(_: Task) -> tuple[RunSnapshot, str, list[str], str] | None:
            if not run.folder.is_dir():
                return None
            snapshot = RunSnapshot.of(run)
            agents = [] if snapshot.state is RunState.RUNNING else run.agents()
            opponents = known or _opponents_for(snapshot.config)
            return snapshot, log_tail(run), opponents, agents[0].name if agents else ""

        self._loading.run(
            read, lambda found: self._draw(*found) if found else self._back(), self.banner.report
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _make_menu(self) -> QToolButton:
        menu = QMenu(self)
        menu.addAction(action(self, "Open its folder", "Ctrl+Shift+O", self._open_folder))
        self._remover = action(self, "Remove…", "Del", self._ask_to_remove)
        menu.addAction(self._remover)
        more = tool_button(QAction(icon("more"), "More", self), beside=True)
        more.setMenu(menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setStyleSheet("QToolButton::menu-indicator { width: 0; image: none; }")
        return more

    def _draw(self, snapshot: RunSnapshot, log: str, opponents: list[str], agent: str) -> None:
        if snapshot.problem != (self.snapshot.problem if self.snapshot else ""):
            self.banner.report(snapshot.problem)
        self.snapshot, self._opponents, self._agent = snapshot, opponents, agent
        running = snapshot.state is RunState.RUNNING
        self._stopping = self._stopping and running
        self.title.ensurePolished()
        elide = self.title.fontMetrics().elidedText
        self.title.setText(elide(snapshot.name, Qt.TextElideMode.ElideRight, _TITLE_PIXELS))
        self._draw_state(snapshot)
        self._draw_figures(snapshot)
        steps = {RunState.RUNNING: "Stop", RunState.FINISHED: "Train more…"}
        self.go_button.setText(steps.get(snapshot.state, "Resume"))
        self.go_button.setEnabled(not self._stopping and (running or snapshot.config is not None))
        self.fight_button.setEnabled(bool(snapshot.policies and snapshot.config))
        self._remover.setEnabled(not running)
        self.correcting.draw(snapshot)
        self.preview_card.draw(snapshot, opponents)
        self.tabs.draw(snapshot, log)

    def _draw_state(self, snapshot: RunSnapshot) -> None:
        word, ink = STATES[snapshot.state]
        if self.state.text() != word:
            self.state.setText(word)
            self.state.setStyleSheet(
                f"color: {ink}; background: #26{ink[1:]}; border-radius: 11px;"
                " padding: 3px 11px; font-weight: 600;"
            )
            self._bar.setStyleSheet(f"QProgressBar::chunk {{ background: {ink}; }}")
        self.state.show()
        if self._stopping:
            self.status.setText("Saving a last checkpoint")
        elif snapshot.state is RunState.RUNNING:
            self.status.setText(
                corrections_text(snapshot) if snapshot.stage == word else snapshot.stage
            )
        else:
            self.status.setText(self._agent and f"In your library as {self._agent}")
        starting = snapshot.state is RunState.RUNNING and not snapshot.points
        self._bar.setMaximum(0 if starting else 1000)
        self._bar.setValue(round(1000 * snapshot.done))

    def _draw_figures(self, snapshot: RunSnapshot) -> None:
        config, speed = snapshot.config, snapshot.recent("steps_per_second")
        minutes = config.minutes if config else None
        if config and config.method == "clone" and snapshot.points:
            self.win_rate.title.setText("Accuracy")
            note = f"held out; baseline {snapshot.last('baseline'):.0%}"
            self.win_rate.show_value(f"{snapshot.last('accuracy'):.0%}", note)
        elif (found := last_level(snapshot.points)) and found["level"]:
            self.win_rate.title.setText("Beats the CPU")
            note = f"wins {found['level_win_rate']:.0%} at this level"
            self.win_rate.show_value(snapshot.level_text, note, theme.GOOD)
        elif found:
            self.win_rate.title.setText("Beats no level yet")
            note = f"wins {found['level_win_rate']:.0%} at the lowest"
            self.win_rate.show_value("Level 0", note)
        else:
            self.win_rate.title.setText("Win rate")
            note, ink = "in recent training matches", theme.rate_colour(snapshot.recent("win_rate"))
            self.win_rate.show_value(snapshot.share_text("win_rate"), note, ink)
        limit = f"of {clock_text(60 * minutes)}" if minutes else "so far"
        self._time.show_value(clock_text(snapshot.last("seconds")), limit)
        limit = f"of {count_text(config.steps)}" if config and config.steps else "decisions made"
        self._steps.show_value(count_text(snapshot.last("steps")), limit)
        self._speed.show_value(NOTHING if speed is None else count_text(speed), "steps a second")

    def _stop_or_resume(self) -> None:
        if (snapshot := self.snapshot) is None:
            return
        self.banner.clear()
        if snapshot.state is RunState.RUNNING:
            self._stopping = True
            self.go_button.setEnabled(False)
            self._do(snapshot.run.stop, self.refresh)
        elif snapshot.state is RunState.FINISHED:
            minutes = MinutesBox("More minutes")
            note = "It goes on from its last checkpoint, and its agent gets a new version."
            question = ConfirmDialog(self, "Train it for longer", note, "Train", minutes)
            question.accepted.connect(
                lambda: self._trainers.start(partial(snapshot.run.start, minutes.value()))
            )
            question.open()
        else:
            self._trainers.start(snapshot.run.start)

    def _fight(self) -> None:
        if run := self.run:
            Task(lambda _: fight_match(run)).start(self._context.match_wanted, self.banner.report)

    def _open_folder(self) -> None:
        if self.run and not open_on_desktop(self.run.folder):
            self.banner.report(f"No file manager would open it. The folder is {self.run.folder}.")

    def _ask_to_remove(self) -> None:
        if (snapshot := self.snapshot) is None:
            return
        note = "Its checkpoints, curves and log are deleted for good."
        if self._agent:
            note += " Its agent stays in your library."
        question = ConfirmDialog(self, f"Remove {snapshot.name}?", note, "Remove")
        question.accepted.connect(lambda: self._do(snapshot.run.remove, self._back))
        question.open()

    def _do(self, work: Callable[[], object], then: Callable[[], object]) -> None:
        Task(lambda _: work()).start(lambda _: then(), self.banner.report)


def _opponents_for(config: TrainingConfig | None) -> list[str]:
    """Returns the opponents to offer. The run's own is first, if it has one with a name."""
    with suppress(KumiteError):
        if config is not None:
            named = [o.spec for o in offers(find_game(config.game).spec, 1) if o.spec != "human"]
            own = config.opponents if len(config.opponents) == 1 else []
            usual = [each for each in (*own, *_USUAL_OPPONENTS) if each in named][:1]
            return [*usual, *(each for each in named if each not in usual)]
    return []
