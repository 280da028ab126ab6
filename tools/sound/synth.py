"""Oscillators, noise, filters and drums. Times are seconds and pitches are hertz."""

import numpy as np
from numpy.typing import NDArray

from kumite.games.dojo.sound import RATE

Wave = NDArray[np.float64]


def times(seconds: float) -> Wave:
    return np.arange(round(seconds * RATE)) / RATE


def hertz(note: float) -> float:
    return float(440 * 2 ** ((note - 69) / 12))


def shaped(wave: Wave, decay: float, attack: float = 0.002) -> Wave:
    """Rises, dies away, and ends at zero."""
    t = np.arange(len(wave)) / RATE
    return wave * np.minimum(t / attack, 1) * np.exp(-t / decay) * np.minimum(t[::-1] / 0.015, 1)


def glide(seconds: float, start: float, end: float, speed: float) -> Wave:
    """The phase of a pitch that slides from start to end."""
    return np.cumsum(end + (start - end) * np.exp(-times(seconds) / speed)) * 2 * np.pi / RATE


def noise(seconds: float, low: float, high: float) -> Wave:
    count = len(times(seconds))
    white = np.random.default_rng([count, int(low), int(high)]).standard_normal(count)
    pitch = np.fft.rfftfreq(count, 1 / RATE) + 1
    band = np.fft.irfft(np.fft.rfft(white) / (1 + (low / pitch) ** 4 + (pitch / high) ** 4), count)
    return band / (3 * band.std())


def fm(
    seconds: float, pitch: float, ratio: float, depth: float, mellow: float, wobble: float = 0
) -> Wave:
    """Two operators, as on an arcade board's sound chip."""
    t = times(seconds)
    vibrato = wobble * np.sin(2 * np.pi * 5.5 * t) * np.minimum(t / 0.3, 1)
    phase = np.cumsum(pitch * (1 + vibrato)) * 2 * np.pi / RATE
    return np.sin(phase + depth * (0.35 + 0.65 * np.exp(-t / mellow)) * np.sin(ratio * phase))


def mix(*parts: Wave | tuple[float, Wave]) -> Wave:
    """Adds waves, each from the start or from the time that it is paired with."""
    timed = [part if isinstance(part, tuple) else (0, part) for part in parts]
    total = np.zeros(max(round(at * RATE) + len(wave) for at, wave in timed))
    for at, wave in timed:
        total[round(at * RATE) :][: len(wave)] += wave
    return total


def drum(seconds: float, start: float, end: float) -> Wave:
    return shaped(np.sin(glide(seconds, start, end, seconds / 7)), seconds / 3.5)


def hiss(seconds: float, low: float, high: float) -> Wave:
    return shaped(noise(seconds, low, high), seconds / 4, 0.001)


def bell(seconds: float, pitch: float) -> Wave:
    return shaped(fm(seconds, pitch, 1.41, 2.2, seconds / 3), seconds / 3.5)


def brass(seconds: float, note: float) -> Wave:
    voices = (fm(seconds, hertz(note) * tune, 1, 2.6, 0.25, 0.008) for tune in (0.997, 1.003))
    return shaped(mix(*voices) / 2, 0.9, 0.012)
