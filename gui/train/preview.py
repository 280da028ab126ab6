"""An agent fighting, match after match, for as long as it is on screen. Nothing is stored."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from kumite.engine.game import Game
from kumite.engine.registry import find_game, open_game
from kumite.engine.rows import Phase
from kumite.gui import theme
from kumite.gui.viewer.scene import Overlay, RecentRows, Scene
from kumite.gui.viewer.scene_builder import SceneBuilder
from kumite.gui.viewer.widget import SceneFeed, Viewer
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.layouts import column
from kumite.gui.widgets.task import Task
from kumite.matches.listener import Listener
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.frames import Frame
from kumite.replays.record import MatchHeader

_OVERLAYS = frozenset({Overlay.NAMES, Overlay.PADS, Overlay.MOVE})
_BREAK_MS = 800
_FRAMES_A_PICTURE = 2  # the cores are better spent on training
_LONGEST_WAIT = 30  # seconds for which a newer match waits for the round's end


class PreviewMatch(NamedTuple):
    game: str
    agent: str
    opponent: str
    title: str  # shown as the agent's name
    characters: tuple[str, ...] = ()  # those that the agent has learnt to play


class Preview(Viewer):
    def __init__(self) -> None:
        super().__init__()
        self.message = ""  # shown while there is no fight
        self._wanted: PreviewMatch | None = None
        self._listener: _PreviewListener | None = None
        self._task: Task | None = None
        self._feed = SceneFeed(self)
        self._feed.arrived.connect(self._take)
        self._break = QTimer(self, singleShot=True, interval=_BREAK_MS)
        self._break.timeout.connect(self._begin)
        self.set_overlays(_OVERLAYS)
        self.setMinimumSize(QSize(320, 200))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def play(self, match: PreviewMatch, at_once: bool = False) -> None:
        """Switches to this match, either `at_once` or when the current round ends."""
        if match == self._wanted:
            return
        self._wanted = match
        if self._listener is None or at_once:
            self._begin()
        else:
            self._listener.outdated = True

    def say(self, message: str) -> None:
        """Ends the fight, and shows these words in its place."""
        self._wanted = None
        self._explain(message)

    def showEvent(self, event: QShowEvent) -> None:
        self._begin()

    def hideEvent(self, event: QHideEvent) -> None:
        self._stop()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.scene is None:
            with QPainter(self) as painter:
                painter.setPen(theme.colour(theme.MUTED))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(32, 0, -32, 0), flags, self.message)

    def _begin(self) -> None:
        self._stop()
        if self._wanted is None or not self.isVisible():
            return
        self._listener = _PreviewListener(self._wanted, self._feed.put)
        self._task = Task(self._listener.run)
        self._task.progressed.connect(self._tell)
        self._task.start(self._rest, self._explain)

    def _stop(self) -> None:
        self._break.stop()
        if self._task is not None:
            self._task.cancel()
        self._task = self._listener = None

    def _rest(self) -> None:
        self._break.start()

    def _tell(self, message: str) -> None:
        self.message = message
        self.update()

    def _explain(self, message: str) -> None:
        self._stop()
        self.message = message
        self.show_scene(None)

    def _take(self, scene: Scene) -> None:
        if self._listener is not None:
            self.show_scene(scene)


def framed(preview: Preview) -> QFrame:
    """Puts a margin around the preview, so that its overlays do not touch the edge."""
    stage = QFrame()
    stage.setLayout(column(preview, margin=10))
    stage.setStyleSheet(f"QFrame {{ background: {theme.STAGE}; border-radius: 8px; }}")
    return stage


class _PreviewListener(Listener):
    wants_frames = True

    def __init__(self, match: PreviewMatch, show: Callable[[Scene], None]) -> None:
        self.match, self.outdated = match, False
        self._show = show
        self._round_ended = False
        self._waited = 0

    def run(self, task: Task) -> None:
        self._task, match = task, self.match
        warm_up(find_game(match.game).spec, task)
        task.report("Starting the fight")
        with open_game(match.game) as game:
            self._game: Game = game
            players, characters = (match.agent, match.opponent), (match.characters, ())
            request = MatchRequest(players, match.game, characters=characters, watched=True)
            self._runner = Runner(request, [self], game=game)
            self._runner.run()

    def on_stage(self, text: str) -> None:
        self._task.check()

    def on_start(self, header: MatchHeader) -> None:
        self._scenes, self._recent = SceneBuilder(header, None), RecentRows(header.spec)
        self.wants_picture = True

    def on_frame(self, frame: Frame) -> None:
        if self._task.cancelled or self._makes_way(frame):
            self._runner.abort()
            return
        rows = self._recent.add(np.array([frame.row]))
        self.wants_picture = (frame.index + 1) % _FRAMES_A_PICTURE == 0
        if frame.picture is not None:
            scene = self._scenes.scene(frame, rows)
            own = replace(scene.seats[0], name=self.match.title)
            self._show(replace(scene, seats=(own, scene.seats[1])))

    def _makes_way(self, frame: Frame) -> bool:
        ended, self._round_ended = self._round_ended, frame.row["phase"] == Phase.ROUND_END
        if self.outdated:
            self._waited += 1
        between_rounds = ended and not self._round_ended
        too_long = self._waited > _LONGEST_WAIT * self._game.spec.frame_rate
        return self.outdated and (between_rounds or too_long)
