"""Shows a match at real speed while a worker is still playing it."""

import time
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from kumite.engine.game import Game
from kumite.engine.registry import open_game
from kumite.gui.context import Context
from kumite.gui.devices.speaker import Speaker
from kumite.gui.viewer.scene import Overlay, chosen_overlays
from kumite.gui.viewer.scene_builder import SceneBuilder
from kumite.gui.viewer.widget import SceneFeed, Viewer
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import ShortLabel, action, button, tool_button
from kumite.gui.widgets.layouts import Grow, column, row
from kumite.gui.widgets.task import Task
from kumite.matches.controls import Pacer
from kumite.matches.tournaments.director import match_so_far
from kumite.matches.tournaments.repository import TournamentRepository
from kumite.matches.tournaments.standings import standings_of
from kumite.matches.tournaments.state import Fixture, Tournament
from kumite.replays.playback import Playback
from kumite.replays.replay import Replay

_POLL_SECONDS = 0.2


class LiveMatchView(QWidget):
    """It only reads what the worker saves, so watching never slows or changes a match."""

    def __init__(self, context: Context, back: Callable[[], object]) -> None:
        super().__init__()
        self._context = context
        self._task: Task | None = None
        self._match_id: int | None = None
        self.viewer, self.banner, self.status = Viewer(), Banner(), ShortLabel()
        self._feed = SceneFeed(self)
        self._feed.arrived.connect(self.viewer.show_scene)
        self._review = button("Open the replay", self._open_replay, keys="Ctrl+O")
        leave = tool_button(action(self, "Back", "Esc", back, "back"), beside=True)
        head = row(leave, Grow(self.status), self._review)
        self.setLayout(column(head, self.banner, Grow(self.viewer)))
        self.setFocusProxy(self.viewer)

    def watch(self, tournament: Tournament, fixture: Fixture) -> None:
        self.stop()
        self._match_id, speaker = None, self._context.speaker
        self._review.setEnabled(False)
        self.banner.clear()
        self.viewer.show_scene(None)
        self.viewer.set_overlays(chosen_overlays(self._context.settings.overlays) - {Overlay.KEYS})
        self.status.setText("Waiting for its first frames")
        self._task = Task(lambda task: self._follow(task, tournament, fixture, speaker))
        self._task.progressed.connect(self._tell)
        self._task.start(self._tell, self.banner.report)

    def stop(self) -> None:
        if self._task is not None:
            self._task.cancel()

    def _tell(self, text: str) -> None:
        self.status.setText(text)
        self._review.setEnabled(self._match_id is not None)

    def _follow(
        self, task: Task, tournament: Tournament, fixture: Fixture, speaker: Speaker
    ) -> str:
        store, shown = self._context.store(), 0
        with open_game(tournament.rules.game) as game:
            speaker.prepare(game.spec)
            while True:
                result = TournamentRepository(store).results(tournament.id).get(fixture)
                self._match_id = result.match_id if result else None
                replay = match_so_far(store, tournament, fixture)
                if replay is not None and len(replay) > shown:
                    task.report("It has ended, and plays on here" if result else "Live")
                    self._play(task, replay, shown, game, speaker)
                    shown = len(replay)
                elif result:
                    return standings_of(store, tournament.id).summary(fixture, result)
                else:
                    task.report("Waiting for the agents")
                    time.sleep(_POLL_SECONDS)

    def _play(self, task: Task, replay: Replay, first: int, game: Game, speaker: Speaker) -> None:
        playback, scenes, pacer = Playback(replay, game), SceneBuilder(replay.header, game), Pacer()
        for index in range(first, len(replay)):
            task.check()
            frame = playback.frame(index, sound=True)
            if frame.sound is not None:
                speaker.play(game.spec, frame.sound)
            self._feed.put(scenes.scene_in(replay, frame))
            pacer.wait(1 / game.spec.frame_rate)

    def _open_replay(self) -> None:
        if self._match_id is not None:
            scene = self.viewer.scene
            self._context.replay_wanted.emit(self._match_id, scene.frame if scene else 0)
