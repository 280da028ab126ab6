"""Plays a replay's pads into a game again."""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from kumite.engine.game import Game
from kumite.engine.rows import Rows
from kumite.engine.spec import Capability
from kumite.replays.replay import Replay


class Simulation:
    def __init__(self, replay: Replay, game: Game) -> None:
        self._replay = replay
        self._game = game
        self._pads = replay.rows["pad"]
        self._levels = [seat.cpu for seat in replay.header.setup.seats]
        is_cpu = np.array(self._levels) > 0
        self._held = replay.held_by_person
        self._handovers = np.diff(self._held, axis=0, prepend=False) & is_cpu
        fed = np.where(is_cpu & ~self._held, 0, self._pads)
        changes = np.diff(fed, axis=0, prepend=-1).any(axis=1) | self._handovers.any(axis=1)
        self._fed: list[list[int]] = fed.tolist()
        self._run_starts: list[int] = [*np.flatnonzero(changes).tolist(), len(replay)]
        # Another version of the emulator can play the pads, but not read the snapshots.
        same_emulator = game.spec.emulation == replay.header.spec.emulation
        readable = same_emulator and game.spec.can(Capability.SNAPSHOTS)
        self._snapshot_frames = list(replay.snapshots) if readable else []
        self.played: int | None = None  # frames that the game has been through

    def restart(self) -> None:
        self._game.reset(self._replay.header.setup)
        self.played = 0

    def play_to(self, stop: int) -> Iterator[Rows]:
        """Goes on until `stop` frames are played, or the game is over."""
        assert self.played is not None
        while self.played < stop:
            at = self.played
            for seat in np.flatnonzero(self._handovers[at]).tolist():
                self._game.set_cpu(seat, 0 if self._held[at, seat] else self._levels[seat])
            run_end = self._run_starts[bisect_right(self._run_starts, at)]
            first, second = self._fed[at]
            rows = self._game.advance((first, second), min(run_end, stop) - at)
            if not len(rows):
                return
            self.played += len(rows)
            yield rows

    def seek(self, played: int) -> None:
        """Takes the shortest way to the moment when `played` frames have been played."""
        earlier = bisect_right(self._snapshot_frames, played)
        nearest = self._snapshot_frames[earlier - 1] if earlier else 0
        if self.played is None or (self.played > played and not nearest):
            self.restart()
        assert self.played is not None
        if not nearest <= self.played <= played:
            self._game.load(self._replay.snapshots[nearest])
            self.played = nearest
        for _ in self.play_to(played):
            pass
