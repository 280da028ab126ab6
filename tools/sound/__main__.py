from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kumite.games.dojo.sound import FRAME_SAMPLES, SOUNDS
from tools.sound import effects, music
from tools.sound.synth import Wave

_MUSIC_PEAK = 0.26


def _in_frames(wave: Wave, peak: float) -> Wave:
    """Takes away a curve through the samples between frames, too slow to hear, to zero them."""
    frames = np.pad(wave, (0, -len(wave) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
    starts = frames[:, :1]
    ends = np.append(starts[1:], [[0]], axis=0)
    ease = (1 - np.cos(np.pi * np.arange(FRAME_SAMPLES) / FRAME_SAMPLES)) / 2
    frames = frames - starts - (ends - starts) * ease
    return frames * peak / np.abs(frames).max()


def _bank(name: str, sounds: list[Wave]) -> dict[str, NDArray[np.integer]]:
    levels = np.concatenate(sounds)
    codes = np.rint(127 + 127 * np.sign(levels) * np.sqrt(np.abs(levels))).astype(np.uint8)
    return {name: codes, f"{name}_lengths": np.array([len(sound) for sound in sounds], np.int32)}


def main() -> None:
    loops = [music.loop(tune).reshape(-1, FRAME_SAMPLES) * _MUSIC_PEAK for tune in music.TUNES]
    arrays = _bank("music", loops)
    for make in (effects.cues, effects.sparks, effects.calls):
        made = make()
        sounds = [_in_frames(*made[number]) for number in range(1, len(made) + 1)]
        arrays |= _bank(make.__name__, [np.zeros((0, FRAME_SAMPLES)), *sounds])
    np.savez_compressed(Path("resources/dojo") / SOUNDS.name, **arrays)


if __name__ == "__main__":
    main()
