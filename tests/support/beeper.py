"""A game with neither snapshots nor drawn rows, whose picture and sound tell the frame."""

from dataclasses import replace

import numpy as np

from kumite.engine.game import NATIVE
from kumite.engine.spec import Capability
from support.tally_game import Tally

RATE = 48_000
EVERY = 50  # frames between flashes, each with a beep


class Beeper(Tally):
    """`samples` a frame other than 800 make its sound drift from its frames."""

    def __init__(self, length=200, samples=800, busy=False):
        super().__init__(length, snapshots=False)
        self.spec = replace(
            self.spec,
            height=48,
            width=64,
            aspect=4 / 3,
            capabilities=(Capability.SOUND,),
            sound_rate=RATE,
            sound_tracks=("effects",),
        )
        self.samples = samples
        self.backdrop = np.random.default_rng(0).integers(
            0, 24 if busy else 1, (48, 64, 3), np.uint8
        )

    def advance(self, pads, frames):
        rows = super().advance(pads, frames)
        self.played = range(self.memory_[0] - len(rows), self.memory_[0])
        return rows

    def picture(self, shape=NATIVE):
        frame, picture = self.memory_[0] - 1, self.backdrop.copy()
        picture[:8, frame % 56 :][:, :8] = (200, 40, 40)
        if frame % EVERY == EVERY - 1:
            picture[:] = 255
        return picture

    def sound(self):
        beep = 12_000 * np.sin(np.arange(self.samples) * 0.2)
        mono = np.concatenate([beep * (frame % EVERY == EVERY - 1) for frame in self.played])
        return np.stack([mono, -mono], axis=-1)[None].astype(np.int16)
