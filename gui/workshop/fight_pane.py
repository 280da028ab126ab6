"""The bot's fight, with the choice of opponent and the controls of its pace."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from kumite.engine.cpu import cpu_name
from kumite.gui import theme
from kumite.gui.looks import agent_title
from kumite.gui.viewer.scene import Overlay, Scene
from kumite.gui.viewer.widget import SceneFeed, Viewer
from kumite.gui.widgets.basics import ShortLabel, button, drop_down, offer, select
from kumite.gui.widgets.layouts import Grow, column, row
from kumite.gui.widgets.task import LatestTask
from kumite.gui.workshop.sparring import Sparring
from kumite.matches.request import MatchRequest, fresh_seed

_REFRESH_MS = 100


class FightPane(QWidget):
    chosen = Signal()  # `request` is another fight now
    refreshed = Signal()  # time to show the fight's new lines and decisions
    finished = Signal(object)  # its `Replay`
    failed = Signal(str)  # before its first frame

    def __init__(self) -> None:
        super().__init__()
        self.request = MatchRequest(("idle", "idle"))
        self.seat = 0  # the bot's
        self.fight: Sparring | None = None
        self._task = LatestTask()
        self.viewer = Viewer()
        self.viewer.set_overlays({Overlay.NAMES, Overlay.PADS, Overlay.MOVE})
        self.viewer.setMinimumSize(320, 180)
        self.viewer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.stage = ShortLabel()
        self.stage.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.viewer.setLayout(column(self.stage, margin=theme.MARGIN))
        self._feed = SceneFeed(self)
        self._feed.arrived.connect(self._show_scene)
        self.opponents = drop_down("Opponent", shrinks=True)
        self.opponents.activated.connect(lambda _: self.meet(self.opponents.currentData()))
        self.new_button = button("New fight", self._draw_again, keys="F4")
        self.pause_button = button("Pause", self._toggle_pause, keys="F6")
        self.pause_button.setMinimumWidth(80)
        self.step_button = button("Step", self._step, keys="F7")
        self.skip_button = button("Skip to result", self._skip, keys="F8")
        for each, tip in (
            (self.new_button, "Other fighters and other luck. Saving repeats the same fight   F4"),
            (self.pause_button, "Shows what the bot saw and answered   F6"),
            (self.step_button, "Goes on to the bot's next decision   F7"),
            (self.skip_button, "Plays the rest at full speed   F8"),
        ):
            each.setToolTip(tip)
        pace = (self.new_button, self.pause_button, self.step_button, self.skip_button)
        self.setLayout(column(Grow(self.viewer), row(Grow(self.opponents), *pace, gap=6), gap=8))
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self.refreshed)
        self._show_controls()

    @property
    def running(self) -> bool:
        return self._task.running

    @property
    def opponent(self) -> str:
        return self.request.players[1 - self.seat]

    def offer_opponents(self, names: list[str], levels: tuple[int, ...]) -> None:
        titles = {name: agent_title(name) for name in map(cpu_name, levels)}
        offer(self.opponents, {**titles, **{name: name for name in names if name not in titles}})

    def set_up(self, request: MatchRequest, seat: int) -> None:
        self.request, self.seat = request, seat
        select(self.opponents, self.opponent)

    def meet(self, opponent: str) -> None:
        bot = self.request.players[self.seat]
        players = (opponent, bot) if self.seat else (bot, opponent)
        self.set_up(replace(self.request, players=players), self.seat)
        self.chosen.emit()

    def play(self, request: MatchRequest, seat: int) -> None:
        self.stop()
        self.fight = Sparring(request, seat, self._feed.put)
        task = self._task.run(self.fight.run, self._finish, self._fail)
        task.progressed.connect(self.stage.setText)
        self._timer.start()
        self._show_controls()

    def hold(self) -> None:
        if self.fight is not None and self.running:
            self.fight.hold()
            self._show_controls()

    def stop(self) -> None:
        self._task.cancel()
        self._timer.stop()
        if self.fight is not None:
            self.fight.abort()

    def clear(self) -> None:
        self.stop()
        self.fight = None
        self.viewer.show_scene(None)
        self.stage.show()

    def _show_scene(self, scene: Scene) -> None:
        self.stage.hide()
        self.viewer.show_scene(scene)

    def _finish(self, replay: object) -> None:
        self._end()
        self.finished.emit(replay)

    def _fail(self, problem: str) -> None:
        self._end()
        self.viewer.show_scene(None)
        self.stage.setText("Mend the error and save, and the fight starts.")
        self.stage.show()
        self.failed.emit(problem)

    def _end(self) -> None:
        self._timer.stop()
        self._show_controls()

    def _draw_again(self) -> None:
        self.request = replace(self.request, seed=fresh_seed())
        self.chosen.emit()

    def _toggle_pause(self) -> None:
        assert self.fight is not None
        (self.fight.resume if self.fight.paused else self.fight.pause)()
        self._show_controls()

    def _step(self) -> None:
        assert self.fight is not None
        self.fight.step()
        self._show_controls()

    def _skip(self) -> None:
        assert self.fight is not None
        self.fight.hurry()
        self._show_controls()

    def _show_controls(self) -> None:
        paused = self.running and self.fight is not None and self.fight.paused
        self.pause_button.setText("Resume" if paused else "Pause")
        for each in (self.pause_button, self.step_button, self.skip_button):
            each.setEnabled(self.running)
        self.refreshed.emit()
