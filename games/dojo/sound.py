"""Dojo's sound. Each frame's samples are a pure function of its row.

A row knows only each fighter's last cue and spark, so a new one cuts the old one short. Every
effect is baked to pass through zero between frames, which keeps such cuts from clicking.
"""

import zipfile
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import Sound
from kumite.engine.rows import Phase, Rows
from kumite.errors import EngineError
from kumite.games.dojo import names
from kumite.resources import RESOURCES

SOUNDS = RESOURCES / "dojo" / "sounds.npz"
RATE = 24_000
FRAME_SAMPLES = RATE // names.FRAME_RATE
# Samples are stored in a byte each, as the square root of their level.
LEVELS = (np.linspace(-1, 1, 255) * np.abs(np.linspace(-1, 1, 255))).astype(np.float32)
_FADE_FRAMES = 20
_BATCH = 1024  # rows mixed at once, which bounds the memory that a long track takes

_Samples = NDArray[np.float32]
_Numbers = NDArray[np.integer]


class Call(IntEnum):
    """What the game itself announces."""

    NONE = 0
    ROUND = 1
    FIGHT = 2
    KNOCKOUT = 3
    TIME = 4
    WIN = 5
    DRAW = 6


class _Bank:
    """Several sounds, cut into frames."""

    def __init__(self, codes: NDArray[np.uint8], lengths: _Numbers) -> None:
        self._frames = np.concatenate([codes, np.full((1, FRAME_SAMPLES), 127, np.uint8)])
        self._starts = np.cumsum(lengths) - lengths
        self.lengths = lengths

    def play(self, sound: _Numbers, age: _Numbers) -> _Samples:
        playing = (age >= 0) & (age < self.lengths.take(sound, mode="clip"))
        frame = np.where(playing, self._starts.take(sound, mode="clip") + age, -1)
        return LEVELS.take(self._frames[frame], mode="clip")


@cache
def _banks() -> dict[str, _Bank]:
    try:
        with np.load(SOUNDS) as stored:
            return {
                name: _Bank(stored[name], stored[f"{name}_lengths"])
                for name in ("cues", "sparks", "calls", "music")
            }
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise EngineError(f"{SOUNDS} is damaged ({error}). Install Kumite again.") from error


def sound_of(rows: Rows) -> Sound:
    sound = np.empty((2, len(rows), FRAME_SAMPLES, 2), np.int16)
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        sound[0, start : start + _BATCH] = _effects(batch) * 32767
        sound[1, start : start + _BATCH] = _music(batch)[..., None] * 32767
    return sound.reshape(2, len(rows) * FRAME_SAMPLES, 2)


def _effects(rows: Rows) -> _Samples:
    mix = _banks()["calls"].play(*_call(rows))[..., None]
    clock, camera = rows["clock"][:, None], rows["camera"][:, None]
    for bank, event, place in (("cues", "cue", "x"), ("sparks", "spark", "spark_x")):
        samples = _banks()[bank].play(rows[event], clock - rows[f"{event}_at"])
        pan = np.clip((rows[place] - camera) / names.SCREEN_WIDTH, -0.5, 0.5).astype(np.float32)
        gains = 0.8 + pan[..., None] * np.array([-0.9, 0.9], np.float32)
        mix = mix + (samples[..., None] * gains[:, :, None]).sum(axis=1)
    # A soft limiter: however many sounds meet, they stay under what leaves room for the music.
    limited: _Samples = 0.7 * mix / np.sqrt(0.49 + mix * mix)
    return limited


def _call(rows: Rows) -> tuple[_Numbers, _Numbers]:
    age = rows["clock"] - rows["phase_at"]
    intro, ended = rows["phase"] == Phase.INTRO, rows["phase"] == Phase.ROUND_END
    turn = np.where(intro, names.FIGHT_CALL_FRAME, names.WIN_POSE_FRAME)
    late = age >= turn
    verdict = np.where(rows["round_winner"] < 0, Call.DRAW, Call.WIN)
    finish = np.where(rows["health"].min(axis=1) > 0, Call.TIME, Call.KNOCKOUT)
    call = intro * np.where(late, Call.FIGHT, Call.ROUND) + ended * np.where(late, verdict, finish)
    return call, age - late * turn


def _music(rows: Rows) -> _Samples:
    """It fades in as a round is called, and out as it ends, so a change of stage is smooth."""
    music = _banks()["music"]
    beat = rows["clock"] % music.lengths.take(rows["scene"], mode="clip")
    age = (rows["clock"] - rows["phase_at"])[:, None] + np.arange(FRAME_SAMPLES) / FRAME_SAMPLES
    fade, phase = np.clip((age - 1) / _FADE_FRAMES, 0, 1), rows["phase"][:, None]
    level = (phase == Phase.INTRO) * fade + (phase == Phase.ROUND_END) * (1 - fade)
    level += phase == Phase.FIGHT
    return music.play(rows["scene"], beat) * np.asarray(level, np.float32)
