"""The list of stored matches, which opens the player."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from kumite.errors import KumiteError
from kumite.gui import theme
from kumite.gui.context import Context, Page
from kumite.gui.replays.player import ReplayPlayer
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, column, label
from kumite.gui.widgets.table import Column, EmptyState, SearchTable
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.replays.playback import Playback
from kumite.replays.record import MatchRecord

if TYPE_CHECKING:
    from kumite.gui.devices.gamepads import GamepadEvent


def _player(record: MatchRecord, seat: int) -> str:
    player = record.players[seat]
    helped = " + human" if record.result and record.result.taken_over[seat] else ""
    return " · ".join(filter(None, (player.name + helped, player.character)))


_COLUMNS = (
    Column("Match", lambda record: record.id, 72, theme.MUTED),
    Column("Played", lambda r: f"{r.started.astimezone():%Y-%m-%d %H:%M}", 156, theme.MUTED),
    Column("Game", lambda record: record.game, 90),
    Column("P1", lambda record: _player(record, 0), 210, theme.SEATS[0]),
    Column("P2", lambda record: _player(record, 1), 210, theme.SEATS[1]),
    Column("Result", lambda record: record.summary),
    Column("Frames", lambda r: f"{r.result.frames:,}" if r.result else "", 84, theme.MUTED, True),
)


class ReplaysPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        nothing = EmptyState(
            "replays",
            "No replays yet",
            "Every match is recorded, and can be stepped through frame by frame.",
            ("Play a match", lambda: context.page_wanted.emit("Play")),
        )
        self.table = SearchTable(
            _COLUMNS,
            lambda search, offset, limit: context.store().matches(limit, offset, search),
            nothing,
            "Search by agent, character, game, ending or match number",
        )
        self._watch = button("Watch", lambda: self.open_replay(self.table.current().id), "primary")
        self._watch.setEnabled(False)
        self.table.bar.addWidget(self._watch)
        self.table.opened.connect(lambda record: self.open_replay(record.id))
        self.table.loaded.connect(lambda: self._watch.setEnabled(bool(self.table.items)))
        self.banner = Banner()
        self._progress = TaskProgress()
        self._library = QWidget()
        self._library.setLayout(
            column(
                label("Replays", "title"),
                self.banner,
                self._progress,
                self.table,
                margin=theme.MARGIN,
            )
        )
        self.player = ReplayPlayer(context)
        self.player.left.connect(self._show_library)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._library)
        self._stack.addWidget(self.player)
        self.setFocusProxy(self.table.view)
        context.matches_changed.connect(self._refresh)

    def open_replay(self, match_id: int, frame: int = 0) -> None:
        context = self.context

        def load(task: Task) -> Playback:
            replay = context.store().replay(match_id)
            if not len(replay):
                raise KumiteError(f"Match {match_id} has no frames to show: it ended at once.")
            warm_up(replay.header.spec, task)
            return Playback(replay)

        self.banner.clear()
        self._progress.cancel()
        self.player.leave()
        task = Task(load, discard=Playback.close)
        task.succeeded.connect(lambda playback: self._show_player(playback, frame))
        task.failed.connect(self.banner.report)
        self._progress.follow(task.start(), f"Opening match {match_id}…")

    def take_gamepad(self, event: "GamepadEvent") -> bool:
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
        self.player.unload()

    def showEvent(self, event: QShowEvent) -> None:
        self.table.reload()

    def _refresh(self) -> None:
        if self.isVisible():
            self.table.reload()

    def _show_player(self, playback: Playback, frame: int) -> None:
        self.player.load(playback, frame)
        self._show(self.player, self.player.viewer)
        if not self.isVisible():
            self.player.pause()

    def _show_library(self) -> None:
        self._show(self._library, self.table.view)

    def _show(self, widget: QWidget, focus: QWidget) -> None:
        self._stack.setCurrentWidget(widget)
        self.setFocusProxy(focus)
        if self.isVisible():
            focus.setFocus()
