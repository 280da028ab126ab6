"""Plays a replay's pads into a game again."""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import Game
from kumite.engine.rows import Rows
from kumite.engine.spec import Capability
from kumite.errors import UsageError
from kumite.replays.replay import Replay

KEEP_EVERY = 12  # frames between the snapshots that a seek leaves behind for the next
_KEPT_BYTES = 64 * 2**20
_LARGEST_KEPT = 2**21  # a larger snapshot takes longer to make than a dozen frames take to play


def cpu_track(replay: Replay) -> NDArray[np.int64]:
    """Returns the level of the CPU that played each seat at each frame, or 0 where a pad did.

    Where seats can change hands, pads alone play what a branch inherits, and its players the rest.
    """
    header = replay.header
    levels = np.tile([seat.cpu for seat in header.setup.seats], (len(replay), 1))
    if header.branch is not None and header.spec.can(Capability.CPU_HANDOVER):
        levels[: header.branch.frame] = 0
        levels[header.branch.frame :] = [player.cpu_level for player in header.players]
    return np.where(replay.held_by_person, 0, levels)


def require_same_rules(replay: Replay, game: Game) -> None:
    if not game.spec.has_rules(version := replay.header.spec.version):
        raise UsageError(
            f"This match was played on version {version} of {game.spec.title}, "
            f"and cannot be run again on version {game.spec.version}, which is installed."
        )


class Simulation:
    def __init__(self, replay: Replay, game: Game) -> None:
        require_same_rules(replay, game)
        self._replay = replay
        self._game = game
        self._levels = cpu_track(replay)
        at_reset = [[seat.cpu for seat in replay.header.setup.seats]]
        self._handovers = np.diff(self._levels, axis=0, prepend=at_reset) != 0
        fed = np.where(self._levels > 0, 0, replay.rows["pad"])
        changes = np.diff(fed, axis=0, prepend=-1).any(axis=1) | self._handovers.any(axis=1)
        self._fed: list[list[int]] = fed.tolist()
        self._run_starts: list[int] = [*np.flatnonzero(changes).tolist(), len(replay)]
        # Another version of the emulator can play the pads, but not read the snapshots.
        same_emulator = game.spec.emulation == replay.header.spec.emulation
        self._keeps = game.spec.can(Capability.SNAPSHOTS)
        self._snapshot_frames = list(replay.snapshots) if same_emulator and self._keeps else []
        self._kept: dict[int, bytes] = {}  # the oldest first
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
                self._game.set_cpu(seat, int(self._levels[at, seat]))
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
        stored = self._snapshot_frames[earlier - 1] if earlier else 0
        nearest = max((at for at in self._kept if stored < at <= played), default=stored)
        if self.played is None or (self.played > played and not nearest):
            self.restart()
        assert self.played is not None
        if not nearest <= self.played <= played:
            self._game.load(self._kept.get(nearest) or self._replay.snapshots[nearest])
            self.played = nearest
        # Whoever has come here is likely to step back next.
        for stop in range(played // KEEP_EVERY * KEEP_EVERY, 0, -KEEP_EVERY)[:10][::-1]:
            if self._keeps and stop >= self.played and stop != stored and stop not in self._kept:
                self._play_quietly(stop)
                self._keep()
        self._play_quietly(played)

    def seek_and_show(self, played: int) -> None:
        """Seeks, and plays the last frame by itself, since a snapshot need not hold the screen."""
        self.seek(max(played - 1, 0))
        self._play_quietly(played)

    def _play_quietly(self, stop: int) -> None:
        for _ in self.play_to(stop):
            pass

    def _keep(self) -> None:
        assert self.played is not None
        self._kept[self.played] = snapshot = self._game.save()
        self._keeps = len(snapshot) <= _LARGEST_KEPT
        if len(self._kept) * len(snapshot) > _KEPT_BYTES:
            del self._kept[next(iter(self._kept))]
