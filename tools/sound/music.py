"""One loop of sixteen bars for each stage."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from kumite.games.dojo.names import FRAME_RATE
from kumite.games.dojo.sound import RATE
from tools.sound.synth import Wave, brass, drum, fm, hertz, hiss, mix, shaped

_BAR = 16  # steps
_SEMITONES = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}


def _flute(seconds: float, note: float) -> Wave:
    return shaped(fm(seconds, hertz(note), 2, 1.3, 0.12, 0.012), 1.2, 0.015)


def _chime(seconds: float, note: float) -> Wave:
    return shaped(fm(seconds, hertz(note), 3, 1.5, 0.15, 0.006), 0.6, 0.004)


class Tune(NamedTuple):
    step_frames: int
    lead: Callable[[float, float], Wave]
    chords: str  # one a bar; upper case is major
    melody: str  # note:steps, where "-" is a rest
    bass: str  # for each step, the root (r), fifth (f), octave (o) or nothing
    drums: str  # kick, snare or hat


_TEMPLE_CALL = "a4:3 d5:3 e5:2 f5:4 e5:2 d5:2  e5:3 c5:3 g4:2 c5:6 -:2 "
_FORGE_CALL = "e4:2 -:1 e4:1 g4:2 a4:2 b4:3 a#4:3 a4:2  g4:2 e4:2 d4:2 e4:8 -:2 "
_LAKE_CALL = "f#5:4 b5:4 a5:2 f#5:2 e5:2 f#5:2  d5:6 e5:2 f#5:2 d5:2 b4:4 "
TUNES = (
    Tune(
        6,
        _flute,
        "d C A# C d C A# A A# C a d A# C A A",
        f"{_TEMPLE_CALL} d5:3 f5:3 g5:2 a5:4 g5:2 f5:2  g5:6 e5:2 c5:4 e5:4 {_TEMPLE_CALL}"
        "d5:3 f5:3 a5:2 a#5:4 a5:2 g5:2  a5:12 -:4  a#5:6 a5:2 g5:4 f5:4  g5:6 a5:2 c6:8 "
        "a5:3 g5:3 e5:2 c5:4 e5:4  f5:3 e5:3 d5:8 -:2  d5:2 f5:2 a#5:4 a5:4 f5:4 "
        "e5:2 g5:2 c6:4 a#5:4 g5:4  a5:3 a5:3 a5:2 c#6:4 e6:4  c#6:4 a5:4 e5:4 -:4",
        "r.ror.r.r.ror.fo",
        "k.h.s.hkk.h.s.hh",
    ),
    Tune(
        7,
        brass,
        "e e C D e e C B a a e e C D B B",
        f"{_FORGE_CALL} e4:2 g4:2 c5:4 b4:2 g4:2 e4:4  f#4:3 a4:3 d5:8 -:2 {_FORGE_CALL}"
        "e5:3 d5:3 c5:2 b4:4 g4:4  b4:12 -:4  c5:3 c5:3 e5:2 a5:6 g5:2  e5:3 d5:3 c5:2 a4:8 "
        "b4:3 b4:3 e5:2 g5:6 f#5:2  e5:3 d5:3 b4:2 g4:8  c5:4 e5:4 g5:8  d5:4 f#5:4 a5:8 "
        "b5:3 a5:3 f#5:2 d#5:4 f#5:4  b4:2 -:1 b4:1 b4:2 -:2 a#4:2 a4:2 g4:2 f#4:2",
        "rr.rr.o.rr.rf.o.",
        "kkh.s.h.kkhks.h.",
    ),
    Tune(
        6,
        _chime,
        "b G A f# b G e F# G A b D G e F# F#",
        f"{_LAKE_CALL} c#5:4 e5:4 a5:4 g5:2 e5:2  f#5:12 -:4 {_LAKE_CALL}"
        "e5:2 g5:2 b5:4 a5:2 g5:2 e5:4  f#5:6 a#5:2 c#6:8  d6:3 b5:3 g5:2 b5:8 "
        "c#6:3 a5:3 e5:2 a5:8  b5:2 c#6:2 d6:4 c#6:2 b5:2 f#5:4  a5:12 -:4 "
        "g5:3 b5:3 d6:2 e6:4 d6:4  b5:3 g5:3 e5:2 g5:4 b5:4  a#5:6 b5:2 c#6:8 "
        "f#5:4 e5:4 c#5:4 a#4:4",
        "r.or.ro.r.or.fo.",
        "k.hhs.h.k.khs.hk",
    ),
)


def _semitone(name: str) -> int:
    return _SEMITONES[name[0].lower()] + name.count("#")


def _melody(tune: Tune, step: float) -> Iterator[tuple[float, Wave]]:
    at = 0
    for word in tune.melody.split():
        name, steps = word.split(":")
        if name != "-":
            note = tune.lead(int(steps) * step * 0.96, _semitone(name) + 12 * (int(name[-1]) + 1))
            yield at * step, 0.5 * note
            yield (at + 3) * step, 0.14 * note
        at += int(steps)
    if at != _BAR * len(tune.chords.split()):
        raise ValueError(f"a melody has {at} steps, which does not fit its chords")


def _backing(tune: Tune, step: float) -> Iterator[tuple[float, Wave]]:
    kit = {
        "k": 0.75 * drum(0.16, 190, 52),
        "s": mix(0.6 * hiss(0.2, 900, 7000), 0.35 * drum(0.1, 320, 190)),
        "h": 0.2 * hiss(0.05, 6000, 10000),
    }
    for bar, chord in enumerate(tune.chords.split()):
        root = 36 + _semitone(chord)
        triad = (0, 4 if chord[0].isupper() else 3, 7, 12)
        drums = tune.drums[:10] + "ssksss" if bar % 8 == 7 else tune.drums
        if bar % 4 == 0:
            yield bar * _BAR * step, 0.25 * hiss(1.2, 3500, 9000)
        for beat in range(_BAR):
            at = (bar * _BAR + beat) * step
            if drums[beat] in kit:
                yield at, kit[drums[beat]]
            if tune.bass[beat] != ".":
                pitch = hertz(root + {"r": 0, "f": 7, "o": 12}[tune.bass[beat]])
                yield at, 0.42 * shaped(fm(step * 1.3, pitch, 1, 3.5, 0.05), 0.25)
            pluck = hertz(root + 24 + triad[(0, 2, 3, 2, 1, 2, 3, 1)[beat % 8]])
            yield at, 0.13 * shaped(fm(step * 2, pluck, 3, 1.8, 0.03), 0.09)
            if beat in (0, 6, 12):
                for interval in triad[:3]:
                    yield at, 0.085 * brass(step * 3, root + 12 + interval)


def loop(tune: Tune) -> Wave:
    step = tune.step_frames / FRAME_RATE
    length = round(len(tune.chords.split()) * _BAR * step * RATE)
    played = mix(*_melody(tune, step), *_backing(tune, step))
    # What rings on past the end is heard at the start, so the join is seamless.
    joined = mix(played[:length], played[length:])
    return np.tanh(joined - joined.mean())
