"""The Train page: what to train beside the list of runs, or one run."""

from functools import cached_property, partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent, QIcon, QPen, QPixmap, QShowEvent
from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.context import Context, Page
from kumite.gui.icons import blank_image
from kumite.gui.train.charts import smoothed
from kumite.gui.train.detail import RunDetail
from kumite.gui.train.form import TrainingForm
from kumite.gui.train.preview import Preview, PreviewMatch, framed
from kumite.gui.train.snapshot import STATES, RunSnapshot, clock_text
from kumite.gui.train.trainers import Trainers
from kumite.gui.widgets.basics import action, button, label
from kumite.gui.widgets.files import ask_for_file
from kumite.gui.widgets.layouts import STRETCH, Grow, Stack, column, container, frame, row
from kumite.gui.widgets.painting import antialiased
from kumite.gui.widgets.table import Column, SearchTable, from_list
from kumite.gui.widgets.task import TaskProgress
from kumite.training.config import TrainingConfig
from kumite.training.presets import config_for
from kumite.training.runs import Run, RunState, all_runs, create_run, free_name

_DOJO = "dojo"
_POLL_MS = 2000
_SPARK = QSize(96, 24)


class _NoRuns(QWidget):
    """Shows an untrained agent's fight while there are no runs."""

    def __init__(self) -> None:
        super().__init__()
        self.preview = Preview()
        self.show_character("")
        advice = (
            "It presses buttons at random, and loses. Pick a character and start training: "
            "watch it get good within a minute, then fight it yourself."
        )
        heading = label("No runs yet. Every bot begins like this.", "heading")
        words = column(heading, label(advice, "muted", wrap=True), gap=4)
        layout = column(words, Grow(framed(self.preview)), margin=16)
        self.setLayout(column(frame(layout)))

    def show_character(self, name: str) -> None:
        characters = (name,) if name else ()
        match = PreviewMatch(_DOJO, "random", "cpu:3", "Untrained", characters)
        self.preview.play(match, at_once=True)


class TrainPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.trainers = Trainers(self)
        self.form, self._starting = TrainingForm(context), TaskProgress()
        self._read: dict[Run, tuple[object, RunSnapshot]] = {}
        self._home = self._make_home()
        self._views = Stack(self._home)
        self.setLayout(column(self._views, margin=theme.MARGIN))
        self.setFocusProxy(self.form)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._refresh)
        self.form.wanted.connect(lambda config: self.start(config, bool(self.form.name.text())))
        self.form.own.changed.connect(self._preview_character)
        self.trainers.started.connect(self.show_run)
        self.trainers.started.connect(self.form.name.clear)
        self.trainers.failed.connect(self._report)

    @cached_property
    def detail(self) -> RunDetail:
        """It is made on first use, so that the page opens at once."""
        self._views.addWidget(detail := RunDetail(self.context, self.trainers, self.show_list))
        self.trainers.ended.connect(detail.refresh)
        return detail

    def start(self, config: TrainingConfig, exact_name: bool = False) -> None:
        """Starts a run. Without `exact_name`, a name that is taken gets a number."""

        def create() -> Run:
            return create_run(config if exact_name else config.changed(name=free_name(config.name)))

        if task := self.trainers.start(lambda: create().start()):
            self._starting.follow(task, "Checking the config")

    def show_run(self, run: Run) -> None:
        self.detail.open(run)
        self._views.switch_to(self.detail)

    def show_list(self) -> None:
        self._views.switch_to(self._home)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()
        self.table.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def take_file(self, path: Path) -> None:
        self.show_list()
        self.form.take_file(path)

    def work_in_progress(self) -> str:
        return "\n".join(
            f"{trainer.run.name} is training. It will be saved, and you can resume it later."
            for trainer in self.trainers.running
        )

    def shut_down(self) -> None:
        self.trainers.shut_down()

    def _make_home(self) -> QWidget:
        self.nothing = _NoRuns()
        columns = (
            Column("Run", lambda each: each.name),
            Column("Learning", lambda _: "", _SPARK.width() + 24, icon=_sparkline),
            Column("Beats", lambda each: each.level_text, 84),
            Column("Time", lambda each: clock_text(each.last("seconds")), 76, theme.MUTED, True),
            Column("State", _state_text, 116),
        )
        fetch = from_list(self._snapshots, _words)
        self.table = SearchTable(columns, fetch, self.nothing, "Search runs", lambda e: e.run)
        self.table.view.setIconSize(_SPARK)
        self.table.opened.connect(lambda each: self.show_run(each.run))
        self.form.setFixedWidth(450)
        browse = partial(
            ask_for_file, self, "Open a config", "Training configs (*.toml)", self.take_file
        )
        self.ghost_button = button(
            "Train a ghost of me", lambda: self.start(config_for("ghost")), keys="Ctrl+G"
        )
        open_button = button("Open a config…", browse, keys="Ctrl+O")
        head = row(label("Train", "title"), STRETCH, self.ghost_button, open_button)
        home = container(column(head, self._starting, Grow(row(self.form, self.table))))
        action(home, "New run", "Ctrl+N", self.form.setFocus)
        home.setFocusProxy(self.form)
        return home

    def _snapshots(self) -> list[RunSnapshot]:
        """A run that is at rest is read again only once its folder has changed."""
        read = {}
        for run in all_runs():
            stamp, snapshot = self._read.get(run, (None, None))
            now = run.state(), run.notes(), run.checkpoints()
            if snapshot is None or stamp != now or snapshot.state is RunState.RUNNING:
                snapshot = RunSnapshot.of(run)
            read[run] = now, snapshot
        self._read = dict(read)
        return [snapshot for _, snapshot in read.values()]

    def _preview_character(self) -> None:
        in_dojo = self.form.game.currentData() == _DOJO
        self.nothing.show_character(self.form.own.character.currentData() if in_dojo else "")

    def _refresh(self) -> None:
        if self._home.isVisible():
            self.table.refresh()

    def _report(self, problem: str) -> None:
        view = self.form if self._views.currentWidget() is self._home else self.detail
        view.banner.report(problem)


def _state_text(snapshot: RunSnapshot) -> str:
    word = STATES[snapshot.state][0]
    under_way = snapshot.state is RunState.RUNNING and snapshot.done
    return f"{word} {snapshot.done:.0%}" if under_way else word


def _words(snapshot: RunSnapshot) -> str:
    kind = f"{snapshot.config.game} {snapshot.config.method}" if snapshot.config else ""
    return f"{snapshot.name} {STATES[snapshot.state][0]} {kind}"


def _sparkline(snapshot: RunSnapshot) -> QIcon:
    """Draws a run's win rate, or a clone's accuracy, from its start."""
    shares = {p["seconds"]: p.get("win_rate", p.get("accuracy")) for p in snapshot.points}
    times = [seconds for seconds, share in shares.items() if share is not None]
    values = np.array([shares[seconds] for seconds in times])
    width, height = 2 * _SPARK.width(), 2 * _SPARK.height()  # sharp at twice the scale
    image = blank_image(width, height)
    if len(values) > 1:
        across = np.linspace(0, 1, 48)
        line = np.interp(across * times[-1], times, smoothed(values))
        places = zip(3 + across * (width - 6), 3 + (1 - line) * (height - 6), strict=True)
        with antialiased(image) as painter:
            painter.setPen(QPen(theme.colour(theme.GOOD), 3.5, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline([QPointF(*place) for place in places])
    spark = QIcon(QPixmap.fromImage(image))
    spark.addPixmap(QPixmap.fromImage(image), QIcon.Mode.Selected)
    return spark
