"""The replay player."""

from bisect import bisect_right
from functools import partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSlider

from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.replays.projector import Projector
from kumite.gui.viewer.scene import Scene
from kumite.gui.viewer.theatre import Theatre
from kumite.gui.widgets.basics import action, label, tool_button
from kumite.gui.widgets.task import Task
from kumite.replays.playback import Playback

_HANDLE = 14


def clock_time(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


class Scrubber(QSlider):
    """Jumps to where it is clicked, and marks when a person held each seat."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName("Frame")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.person_spans: list[list[range]] = []

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        along = (event.position().x() - _HANDLE / 2) / (self.width() - _HANDLE)
        self.setValue(round(along * self.maximum()))

    def paintEvent(self, event: QPaintEvent) -> None:
        per_frame = (self.width() - _HANDLE) / max(1, self.maximum())
        with QPainter(self) as painter:
            for seat, spans in enumerate(self.person_spans):
                top = self.height() / 2 + (4 if seat else -7)
                for span in spans:
                    left, width = _HANDLE / 2 + span.start * per_frame, len(span) * per_frame
                    area = QRectF(left, top, max(2, width), 3)
                    painter.fillRect(area, theme.colour(theme.SEATS[seat]))
        super().paintEvent(event)


class ReplayPlayer(Theatre):
    left = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context, "All replays")
        self.projector: Projector | None = None
        self._lines_shown = 0
        back = action(self, "Previous frame", ",", partial(self.step_by, -1), "step-back")
        self.transport.insertWidget(1, tool_button(back))
        action(self, "All replays", "Esc", self.leave)
        for text, keys, frames in (("Back", "Left", -60), ("Forward", "Right", 60)):
            action(self, text, keys, partial(self.skip, frames))
        action(self, "Start", "Home", lambda: self.scrubber.setValue(0))
        action(self, "End", "End", lambda: self.scrubber.setValue(self.scrubber.maximum()))
        self.scrubber = Scrubber()
        self.scrubber.valueChanged.connect(self.seek)
        self._time = label(role="muted")
        self._time.setFixedWidth(186)
        self.middle.addWidget(self.scrubber, 1)
        self.middle.addWidget(self._time)

    def load(self, playback: Playback, frame: int) -> None:
        """Takes the playback over, and plays it if `frame` is its start."""
        self.unload()
        replay = playback.replay
        self.scrubber.setRange(0, len(replay) - 1)
        self.scrubber.person_spans = [replay.person_spans(seat) for seat in (0, 1)]
        detail = replay.record.result.detail if replay.record.result else ""
        self.banner.report(playback.problem or detail)
        self.projector = projector = Projector(playback, self.context.speaker, self.feed.put, frame)
        projector.speed = self.speed.currentData()
        if frame == 0:
            projector.play()
        task = Task(lambda _: projector.run())
        task.failed.connect(self.banner.report)
        task.start()

    def unload(self) -> None:
        if self.projector is not None:
            self.projector.stop()
        self.projector = None
        self.viewer.show_scene(None)
        self.console.clear()
        self._lines_shown = 0

    def leave(self) -> None:
        self.unload()
        self.left.emit()

    def toggle_pause(self) -> None:
        if projector := self.projector:
            (projector.pause if projector.playing else projector.play)()
            self.show_paused(not projector.playing)

    def pause(self) -> None:
        if self.projector and self.projector.playing:
            self.toggle_pause()

    def step(self) -> None:
        self.step_by(1)

    def step_by(self, frames: int) -> None:
        self.pause()
        self.skip(frames)

    def skip(self, frames: int) -> None:
        if self.projector:
            self.seek(self.projector.position + frames)

    def seek(self, frame: int) -> None:
        if self.projector:
            self.projector.seek(frame)

    def set_speed(self, speed: float) -> None:
        if self.projector:
            self.projector.speed = speed

    def show_scene(self, scene: Scene) -> None:
        if self.projector is None or scene.spec is not self.projector.replay.header.spec:
            return
        super().show_scene(scene)
        self.show_paused(not self.projector.playing)
        self.scrubber.blockSignals(True)
        self.scrubber.setValue(scene.frame)
        self.scrubber.blockSignals(False)
        now, end = (
            clock_time(n / scene.spec.frame_rate) for n in (scene.frame, self.projector.last)
        )
        self._time.setText(f"{now} / {end}   frame {scene.frame}")
        lines = self.projector.replay.lines
        due = bisect_right(lines, scene.frame, key=lambda line: line.frame)
        if scene.frame == self.projector.last:
            due = len(lines)  # a script's last words come after the last frame
        if due < self._lines_shown:
            self.console.clear()
            self._lines_shown = 0
        if due > self._lines_shown:
            self.console.add(lines[self._lines_shown : due])
            self._lines_shown = due

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()
