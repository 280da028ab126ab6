"""The list of stored matches, which opens the player."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from kumite.errors import KumiteError
from kumite.gui.context import Context, Page
from kumite.gui.devices.controls import GamepadEvent
from kumite.gui.replays.library.view import LibraryView
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.layouts import Stack, column
from kumite.gui.widgets.task import Task
from kumite.replays.analysis.advice import Moment
from kumite.replays.playback import Playback
from kumite.replays.store import Query

if TYPE_CHECKING:
    from kumite.gui.replays.player import ReplayPlayer


class ReplaysPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.library = LibraryView(context)
        self.library.watch_wanted.connect(self.open_replay)
        self.table, self.banner = self.library.table, self.library.banner
        self._progress = self.library.progress
        self._player: ReplayPlayer | None = None
        self._stack = Stack(self.library)
        self.setLayout(column(self._stack))
        self.setFocusProxy(self.table.view)

    @property
    def player(self) -> "ReplayPlayer":
        """The player is made on first use, so that the list opens at once."""
        if self._player is None:
            from kumite.gui.replays.player import ReplayPlayer

            self._player = ReplayPlayer(self.context)
            self._player.left.connect(lambda: self._stack.switch_to(self.library))
            self._stack.addWidget(self._player)
        return self._player

    def show_matches(self, query: Query, caption: str) -> None:
        self._leave_player()
        self.library.show_matches(query, caption)

    def take_file(self, path: Path) -> None:
        self._leave_player()
        self.library.importer.add(path)

    def open_moment(self, moment: Moment) -> None:
        assert moment.match is not None
        self.open_replay(moment.match, moment.drill_frame, moment)

    def open_replay(self, match_id: int, frame: int = 0, moment: Moment | None = None) -> None:
        context = self.context

        def load(task: Task) -> Playback:
            replay = context.store().replay(match_id)
            if not len(replay):
                raise KumiteError(f"Match {match_id} has no frames to show: it ended at once.")
            warm_up(replay.header.spec, task)
            return Playback(replay)

        self.banner.clear()
        self._progress.cancel()
        self._leave_player()
        task = Task(load, discard=Playback.close)
        task.start(lambda playback: self._show_player(playback, frame, moment), self.banner.report)
        self._progress.follow(task, f"Opening match {match_id}…")

    def take_gamepad(self, event: GamepadEvent) -> bool:
        if self._player is None:
            return False
        commands: dict[str, Callable[[], None]] = {
            "a": self.player.toggle_pause,
            "start": self.player.toggle_pause,
            "b": self.player.leave,
            "dpleft": lambda: self.player.step_by(-1),
            "dpright": self.player.step,
            "leftshoulder": lambda: self.player.skip(-60),
            "rightshoulder": lambda: self.player.skip(60),
        }
        if event.kind == "pressed" and self.player.isVisible() and event.name in commands:
            commands[event.name]()
        return self.player.isVisible()

    def shut_down(self) -> None:
        if self._player is not None:
            self._player.unload()

    def _leave_player(self) -> None:
        if self._player is not None:
            self._player.leave()

    def _show_player(self, playback: Playback, frame: int, moment: Moment | None) -> None:
        self.player.load(playback, frame)
        self._stack.switch_to(self.player)
        if moment:
            self.player.show_moment(moment)
        if not self.isVisible():
            self.player.pause()
