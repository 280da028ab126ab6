"""What an engine is doing: its log, its count of frames, and the frames that watchers get."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from kumite.engine.game import Game
from kumite.engine.pad import Pads
from kumite.engine.remote.serving import engine_pb2 as wire
from kumite.engine.remote.serving.codec import spec_to_json
from kumite.engine.rows import Phase, Rows
from kumite.engine.setup import Setup

_LOG_LINES = 200
_WATCH_INTERVAL = 1 / 70  # a game that runs faster is not slowed by drawing every step
_KEPT_ADVANCES = 64


class Activity(logging.Handler):
    """Watchers follow the game that was reset last. With `real_time`, games keep their speed."""

    def __init__(self, real_time: bool = False) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        self.lines: deque[str] = deque(maxlen=_LOG_LINES)
        self.frames = 0
        self._real_time = real_time
        self._pace = threading.local()
        self._game: Game | None = None
        self._levels: list[int] = []
        self._frame = self._watchers = 0
        self._unseen: deque[Rows] = deque(maxlen=_KEPT_ADVANCES)
        self._seen_at = 0.0
        self._newest: tuple[Game, wire.WatchedFrame] | None = None
        self._changed = threading.Condition()

    @property
    def title(self) -> str:
        game = self._game
        return game.spec.title if game else ""

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.extend(self.format(record).splitlines())

    def reset(self, game: Game, setup: Setup) -> None:
        game.reset(setup)
        with self._changed:
            self._game, self._frame = game, 0
            self._levels = [seat.cpu for seat in setup.seats]
            self._unseen.clear()

    def end(self, game: Game) -> None:
        with self._changed:
            if self._game is game:
                self._game = self._newest = None
        game.close()

    def advance(self, game: Game, pads: Pads, frames: int, whole: bool = False) -> Rows:
        """Calls `Game.advance`. `whole` keeps it one call, so that the sound covers all frames."""
        if whole or not self._real_time or frames < 2:
            return self._advance(game, pads, frames)
        phase, parts = game.state()["phase"], [self._advance(game, pads, 1)]
        while len(parts) < frames and game.state()["phase"] == phase != Phase.OVER:
            parts.append(self._advance(game, pads, 1))
        return np.concatenate(parts)

    def watched_frames(self, wanted: Callable[[], bool]) -> Iterator[wire.WatchedFrame]:
        """Yields the newest frame each time, so a slow watcher skips some."""
        shown_game, shown = None, None
        with self._changed:
            self._watchers += 1
        try:
            while wanted():
                with self._changed:
                    if self._newest is None or self._newest[1] is shown:
                        self._changed.wait(0.25)
                        continue
                    game, shown = self._newest
                if game is shown_game:
                    yield shown
                else:
                    shown_game, first = game, wire.WatchedFrame(spec=spec_to_json(game.spec))
                    first.MergeFrom(shown)
                    yield first
        finally:
            with self._changed:
                self._watchers -= 1

    def _advance(self, game: Game, pads: Pads, frames: int) -> Rows:
        rows = game.advance(pads, frames)
        self.frames += len(rows)
        if game is self._game:
            self._frame += len(rows)
            if self._watchers and len(rows):
                self._show(game, rows)
        if self._real_time:
            now = time.monotonic()
            due = getattr(self._pace, "due", 0.0)
            self._pace.due = max(due, now - 0.05) + len(rows) / game.spec.frame_rate
            time.sleep(max(self._pace.due - now, 0))
        return rows

    def _show(self, game: Game, rows: Rows) -> None:
        with self._changed:
            if game is not self._game:
                return
            self._unseen.append(rows)
            now = time.monotonic()
            if now - self._seen_at < _WATCH_INTERVAL and not rows[-1]["flags"]:
                return
            watched = wire.WatchedFrame(
                rows=b"".join(each.tobytes() for each in self._unseen),
                picture=game.picture().tobytes(),
                frame=self._frame,
                cpu=self._levels,
            )
            self._unseen.clear()
            self._newest, self._seen_at = (game, watched), now
            self._changed.notify_all()
