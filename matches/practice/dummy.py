"""The practice dummy, as a pad. It knows no frame data, and blocks by looking a frame ahead."""

import random
from enum import StrEnum

from kumite.engine import pad
from kumite.engine.game import Game
from kumite.engine.rows import Row, Stance, Struck

LONGEST_RECORDING = 600  # frames
_LULL_FRAMES = 30  # out of stun for this long, the dummy takes the next blow for a first hit
_STUNNED = (Stance.HIT_STUN, Stance.BLOCK_STUN)
_HITS = (Struck.HIT, Struck.COUNTER_HIT)


class Behaviour(StrEnum):
    STAND = "stand"
    CROUCH = "crouch"
    JUMP = "jump"
    PLAY_BACK = "play_back"
    FIGHT = "fight"  # the seat's own agent plays


class Blocking(StrEnum):
    NEVER = "never"
    AFTER_FIRST_HIT = "after_first_hit"
    ALWAYS = "always"
    AT_RANDOM = "at_random"


_POSTURES = {Behaviour.CROUCH: pad.DOWN, Behaviour.JUMP: pad.UP}


class PracticeDummy:
    def __init__(self, seat: int, seed: int) -> None:
        self.seat = seat
        self.behaviour = Behaviour.STAND
        self.blocking = Blocking.NEVER
        self.recording: list[int] = []  # as if the dummy had faced right
        self._random = random.Random(seed)
        self._guard = 0
        self._chose_to_block = False
        self.rewind()

    def rewind(self) -> None:
        self._played, self._calm = 0, _LULL_FRAMES

    def record(self, held: int, row: Row) -> None:
        """The recording begins with the first press."""
        if held or self.recording:
            self.recording.append(self._turned(held, row))

    def next_pad(self, game: Game) -> int:
        row = game.state()
        stance = row["stance"][self.seat]
        self._calm = 0 if stance in _STUNNED else self._calm + 1
        if self._calm >= _LULL_FRAMES:
            self._chose_to_block = self._random.random() < 0.5
        held = self._played_back(row) if self.behaviour is Behaviour.PLAY_BACK else self._posture
        if not self._wants_to_block:
            return held
        if stance == Stance.BLOCK_STUN:  # letting go between two hits could be read as a dash
            held = self._guard
        if self._struck_with(game, held) in _HITS:
            back = self._turned(pad.LEFT, row)
            for guard in (back | held & pad.DOWN, back | ~held & pad.DOWN):
                if self._struck_with(game, guard) not in _HITS:
                    self._guard = guard
                    return guard
        return held

    @property
    def _posture(self) -> int:
        return _POSTURES.get(self.behaviour, 0)

    @property
    def _wants_to_block(self) -> bool:
        if self.blocking is Blocking.AFTER_FIRST_HIT:
            return self._calm < _LULL_FRAMES
        if self.blocking is Blocking.AT_RANDOM:
            return self._chose_to_block
        return self.blocking is Blocking.ALWAYS

    def _played_back(self, row: Row) -> int:
        """It starts over once the dummy is free, so that each time is like the first."""
        recording = self.recording
        if self._played >= len(recording):
            if not recording or row["busy"][self.seat]:
                return 0
            self._played = 0
        self._played += 1
        return self._turned(recording[self._played - 1], row)

    def _turned(self, held: int, row: Row) -> int:
        return pad.mirrored(held) if row["side"][self.seat] else held

    def _struck_with(self, game: Game, held: int) -> int:
        """Tries the next frame, and takes it back."""
        snapshot, other = game.save(), int(game.state()["pad"][1 - self.seat])
        rows = game.advance((other, held) if self.seat else (held, other), 1)
        game.load(snapshot)
        return int(rows["struck"][:, self.seat].max(initial=Struck.NONE))
