"""Plays a replay on a thread of its own, since a seek may have to run an emulator."""

import threading
from collections.abc import Callable

from kumite.gui.devices.speaker import Speaker
from kumite.gui.viewer.scene import Scene
from kumite.gui.viewer.scene_builder import SceneBuilder
from kumite.matches.controls import Pacer
from kumite.replays.playback import Playback


class PlaybackController:
    """`run` does the work and owns the playback. The rest may be called from any thread."""

    def __init__(
        self, playback: Playback, speaker: Speaker, show: Callable[[Scene], None], start: int
    ) -> None:
        self.replay = playback.replay
        self.last = len(playback) - 1
        self.position = min(max(start, 0), self.last)
        self.playing = False
        self.direction = 1
        self.speed = 1.0
        self.loop: range | None = None
        self._playback, self._speaker, self._show = playback, speaker, show
        self._scenes = SceneBuilder(self.replay.header, playback.game)
        self._changed = threading.Condition()
        self._shown: int | None = None
        self._stopped = False

    def seek(self, frame: int) -> None:
        with self._changed:
            self.position = min(max(frame, 0), self.last)
            self._changed.notify()

    def play(self, direction: int = 1) -> None:
        """Plays. At the last frame it starts again, and outside the loop it jumps into it."""
        with self._changed:
            if self.loop and self.position not in self.loop:
                self.position = self.loop[0 if direction > 0 else -1]
            elif self.position == self.last and direction > 0:
                self.position = self.loop.start if self.loop else 0
            self.playing, self.direction = True, direction
            self._changed.notify()

    def pause(self) -> None:
        with self._changed:
            self.playing = False

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def run(self) -> None:
        spec, pacer = self.replay.header.spec, Pacer()
        before = 0
        with self._playback:
            self._speaker.prepare(spec)
            while (index := self._next_frame()) is not None:
                audible = self.playing and self.speed * self.direction == 1
                frame = self._playback.frame(index, audible)
                if frame.sound is not None:
                    self._speaker.play(spec, frame.sound)
                self._show(self._scenes.scene_in(self.replay, frame))
                if self.playing:
                    pacer.wait(1 / spec.frame_rate / min(self.speed, 1))
                elif index == before - 1 and self.position == index:
                    self._playback.look_behind(index)
                before = index

    def _next_frame(self) -> int | None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._stopped or self.playing or self.position != self._shown
            )
            if self.playing and self.position == self._shown:
                self._move_on()
            self._shown = self.position
            return None if self._stopped else self.position

    def _move_on(self) -> None:
        loop, wanted = self.loop, self.position + self.direction * max(1, round(self.speed))
        if loop and self.position in loop:
            self.position = wanted if wanted in loop else loop[0 if self.direction > 0 else -1]
        else:
            self.position = min(max(wanted, 0), self.last)
            self.playing = 0 < self.position < self.last or self.position in (loop or ())
