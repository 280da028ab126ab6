"""Any frame of a replay, as it was shown live."""

from bisect import bisect_right
from functools import lru_cache

import numpy as np

from kumite.engine.game import Game, Picture, Sound
from kumite.engine.registry import reopen_game
from kumite.engine.rows import Rows
from kumite.engine.spec import Capability, GameSpec
from kumite.errors import KumiteError
from kumite.replays.frames import Frame
from kumite.replays.replay import Replay
from kumite.replays.simulation import KEEP_EVERY, Simulation
from kumite.replays.storage.reading import damage_named
from kumite.system.closeable import Closeable

_SOUND_BLOCK = 16  # frames mixed at once, for little more than the cost of one


class Playback(Closeable):
    """Use it from one thread at a time. Opening may start an emulator or a compile, and be slow.

    Where the game cannot run here, frames have no picture, and `problem` says why. A replay
    with video opens no game. A game that is passed in stays the caller's to close.
    """

    def __init__(self, replay: Replay, game: Game | None = None) -> None:
        self.replay = replay
        self.problem = ""
        self._owns_game = game is None
        self._source: _Drawn | _Simulated | _FromVideo | None = None
        self.game = game
        if replay.clips:
            self._source = _FromVideo(replay)
            return
        try:
            self.game = game or reopen_game(replay.header.spec)
            drawn = self.game.spec.can(Capability.DRAWS_ROWS)
            self._source = (_Drawn if drawn else _Simulated)(replay, self.game)
        except KumiteError as error:
            self.problem = str(error)

    def __len__(self) -> int:
        return len(self.replay)

    @property
    def seeks_at_once(self) -> bool:
        """It is false where `frame` has to run the game, which belongs on a worker thread."""
        return not isinstance(self._source, _Simulated)

    def frame(self, index: int, sound: bool = False) -> Frame:
        if not 0 <= index < len(self):
            raise IndexError(f"This replay has {len(self)} frames, and no frame {index}.")
        row, seats = self.replay.rows[index], self.replay.seats(index)
        if self._source is None:
            return Frame(index, row, seats)
        # A match that was made without sound stays silent, even if its game has some by now.
        specs = (self.replay.header.spec, (self.game or self.replay.header).spec)
        audible = sound and all(spec.can(Capability.SOUND) for spec in specs)
        return Frame(index, row, seats, *self._source.show(index, audible))

    def look_behind(self, index: int) -> None:
        """Spends idle time on making the next few steps back from `index` quick."""
        if not self.seeks_at_once:
            self.frame(max(index - KEEP_EVERY, 0))

    def close(self) -> None:
        if self._owns_game and self.game is not None:
            self.game.close()


class _Drawn:
    """Draws stored rows, so it works whatever has happened to the rules."""

    def __init__(self, replay: Replay, game: Game) -> None:
        self._game = game
        self._rows = in_form_of(game.spec, replay.rows)
        self._sounds = lru_cache(1)(self._mix)

    def show(self, index: int, audible: bool) -> tuple[Picture, Sound | None]:
        block, place = divmod(index, _SOUND_BLOCK)
        sound = self._sounds(block)[place] if audible else None
        return self._game.draw(self._rows[index]), sound

    def _mix(self, block: int) -> list[Sound]:
        rows = self._rows[block * _SOUND_BLOCK :][:_SOUND_BLOCK]
        return np.array_split(self._game.sound_of(rows), len(rows), axis=1)


class _Simulated:
    def __init__(self, replay: Replay, game: Game) -> None:
        self._game = game
        self._simulation = Simulation(replay, game)

    def show(self, index: int, audible: bool) -> tuple[Picture, Sound | None]:
        if self._simulation.played != index + 1:
            self._simulation.seek_and_show(index + 1)
        return self._game.picture(), self._game.sound() if audible else None


class _FromVideo:
    def __init__(self, replay: Replay) -> None:
        from kumite.replays.storage.clips import Clip  # loads the video library

        self._replay = replay
        self._starts = list(replay.clips)
        self._clip = lru_cache(2)(lambda start: Clip(replay.clips[start], replay.header.spec))

    def show(self, index: int, audible: bool) -> tuple[Picture | None, Sound | None]:
        earlier = bisect_right(self._starts, index)
        if not earlier:
            return None, None
        start = self._starts[earlier - 1]
        with damage_named(self._replay.record.id or 0):
            clip = self._clip(start)
            return clip.picture(index - start), clip.sound(index - start) if audible else None


def in_form_of(spec: GameSpec, rows: Rows) -> Rows:
    """Converts rows of an earlier version, with zeros in the fields that they lack."""
    if rows.dtype == spec.row_type:
        return rows
    converted = np.zeros(len(rows), spec.row_type)
    for field in spec.fields:
        if field.name in (rows.dtype.names or ()) and rows[field.name].shape[1:] == field.shape:
            converted[field.name] = rows[field.name]
    return converted
