"""The effects, each with the level that it peaks at."""

import numpy as np

from kumite.games.dojo.names import Cue, Spark
from kumite.games.dojo.sound import Call
from tools.sound.synth import Wave, bell, brass, drum, glide, hertz, hiss, mix, noise, shaped, times

Effect = tuple[Wave, float]


def _whoosh(seconds: float, start: float, end: float) -> Wave:
    """Bands of noise that swell in turn."""
    along = times(seconds) / seconds
    bands = (
        noise(seconds, pitch * 0.75, pitch * 1.3) * np.exp(-(((along - 0.15 - step / 8) * 6) ** 2))
        for step, pitch in enumerate(np.geomspace(start, end, 5))
    )
    return shaped(mix(*bands), seconds, 0.01)


def _blow(seconds: float, pitch: float, crunch: float) -> Wave:
    body = mix(
        1.1 * drum(seconds, pitch * 3, pitch),
        1.3 * hiss(0.05, 1500, 7000),
        (0.012, crunch * hiss(seconds * 0.8, 250, 2600)),
    )
    return np.tanh(1.8 * body)


def _charge(seconds: float, start: float, end: float) -> Wave:
    phase = glide(seconds, start, end, seconds / 2)
    return shaped(np.sin(phase + 1.6 * np.sin(1.5 * phase)), seconds / 2, 0.02)


def _chord(seconds: float, *notes: int) -> Wave:
    return mix(*(brass(seconds, note) for note in notes)) / 2


def _gong(seconds: float) -> Wave:
    return mix(bell(seconds, 147), 0.6 * bell(seconds, 233), 0.3 * hiss(seconds, 1800, 5000))


def cues() -> dict[int, Effect]:
    sparkle = [(0.045 * step, 0.5 * bell(0.25, hertz(74 + 3 * step))) for step in range(7)]
    tweets = [(0.16 * step, drum(0.13, 1700, 2500 + step % 2 * 500)) for step in range(6)]
    return {
        Cue.SWING_LIGHT: (_whoosh(0.1, 3200, 1500), 0.16),
        Cue.SWING_MEDIUM: (_whoosh(0.16, 2400, 800), 0.22),
        Cue.SWING_HEAVY: (_whoosh(0.26, 1700, 380), 0.3),
        Cue.SPECIAL: (mix(_whoosh(0.36, 500, 3200), 0.35 * _charge(0.36, 160, 620)), 0.38),
        Cue.SHOT: (mix(_whoosh(0.45, 2600, 420), 0.6 * _charge(0.4, 760, 130)), 0.45),
        Cue.SUPER: (mix(drum(0.4, 260, 70), _whoosh(0.6, 400, 6000), *sparkle), 0.65),
        Cue.JUMP: (mix(_whoosh(0.13, 500, 1500), 0.4 * drum(0.06, 200, 120)), 0.13),
        Cue.LAND: (mix(drum(0.09, 190, 90), 0.5 * hiss(0.07, 400, 2000)), 0.18),
        Cue.DASH: (mix(_whoosh(0.2, 900, 2800), 0.5 * hiss(0.06, 300, 1500)), 0.18),
        Cue.THUD: (
            mix(drum(0.36, 150, 62), hiss(0.3, 90, 800), (0.15, drum(0.16, 120, 70) / 3)),
            0.6,
        ),
        Cue.GRAB: (
            mix(hiss(0.06, 600, 3500), (0.05, hiss(0.1, 300, 1800)), drum(0.1, 240, 130)),
            0.35,
        ),
        Cue.DIZZY: (mix(*tweets), 0.16),
    }


def sparks() -> dict[int, Effect]:
    echoes = [(0.17 * step, 0.5**step * _blow(0.45, 62, 1.6)) for step in range(4)]
    return {
        Spark.LIGHT: (_blow(0.1, 190, 0.6), 0.42),
        Spark.MEDIUM: (_blow(0.18, 125, 1), 0.58),
        Spark.HEAVY: (_blow(0.32, 76, 1.5), 0.75),
        Spark.BLOCK: (mix(drum(0.07, 620, 330), hiss(0.06, 2200, 6000), bell(0.1, 910) / 3), 0.36),
        Spark.COUNTER: (mix(_blow(0.32, 84, 1.5), 0.5 * bell(0.35, 1320)), 0.78),
        Spark.CLASH: (mix(bell(0.3, 700), 0.7 * bell(0.3, 1130), hiss(0.25, 1500, 7000)), 0.45),
        Spark.KNOCKOUT: (mix(*echoes), 0.9),
    }


def calls() -> dict[int, Effect]:
    taiko = mix(drum(0.3, 170, 80), 0.4 * hiss(0.1, 200, 1200))
    fanfare = [(0.11 * step, _chord(0.1, note, note - 5)) for step, note in enumerate((67, 72, 76))]
    return {
        Call.ROUND: (mix((0.03, taiko), (0.2, 0.8 * taiko), (0.37, _gong(0.68))), 0.55),
        Call.FIGHT: (
            mix(
                taiko,
                _chord(0.1, 57, 64, 69),
                (0.13, _chord(0.4, 62, 69, 74)),
                (0.13, hiss(0.4, 2500, 8000)),
            ),
            0.6,
        ),
        Call.KNOCKOUT: (mix((0.12, _gong(1.3))), 0.5),
        Call.TIME: (mix(*((0.2 * step, bell(0.7, 880)) for step in range(3))), 0.45),
        Call.WIN: (
            mix(
                *fanfare,
                (0.33, _chord(0.2, 79, 74)),
                (0.55, _chord(0.1, 76, 72)),
                (0.66, _chord(0.6, 79, 72, 64, 48)),
            ),
            0.45,
        ),
        Call.DRAW: (
            mix(_chord(0.28, 64, 59), (0.3, _chord(0.28, 63, 58)), (0.6, _chord(0.6, 62, 56))),
            0.4,
        ),
    }
