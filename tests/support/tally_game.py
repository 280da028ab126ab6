"""A tiny game that is as unlike Dojo as the contract allows.

It has points and no health, starts in the fight, cannot draw a stored row, and its CPU never hands
over its seat. Like an emulator's, its snapshot does not hold the screen.
"""

import numpy as np

from kumite.engine.game import NATIVE, Game
from kumite.engine.pad import button
from kumite.engine.rows import CORE_FIELDS, NOBODY, Field, Finish, Flag, Phase
from kumite.engine.spec import Capability, GameSpec
from kumite.errors import EngineError

POINTS = Field("points", 0, 10_000, per_seat=True, group="basic")


class Tally(Game):
    """Each frame with the button held scores a point. Unmapped, it shows none and never ends."""

    def __init__(self, length=600, snapshots=True, mapped=True, dies_at=None, version="1"):
        self.spec = GameSpec(
            id="tally",
            title="Tally",
            version=version,
            buttons=("A",),
            attacks=((), ("A",)),
            fields=(*CORE_FIELDS, POINTS) if mapped else CORE_FIELDS,
            height=2,
            width=4,
            aspect=2.0,
            frame_rate=60,
            capabilities=(Capability.SNAPSHOTS,) if snapshots else (),
            cpu_seats=(1,),
            cpu_levels=(1,),
            rated=mapped,
        )
        self.length, self.dies_at, self.mapped = length, dies_at, mapped
        self.frames_run = self.advances = 0

    def reset(self, setup):
        self.cpu = setup.seats[1].cpu
        self.memory_ = np.zeros(3, np.int32)  # the frame, and each seat's points
        self.screen = self.memory_.copy()
        self.row = self._row((0, 0))

    def advance(self, pads, frames):
        self.advances += 1
        rows = []
        while len(rows) < frames and self.row["phase"] != Phase.OVER:
            if self.memory_[0] == self.dies_at:
                raise EngineError("The emulator died.")
            held = (pads[0], button(0) * (self.memory_[0] % 4 == 0) if self.cpu else pads[1])
            self.memory_ += [1, *(bool(pad & button(0)) for pad in held)]
            self.frames_run += 1
            self.screen = self.memory_.copy()
            self.row = self._row(held)
            rows.append(self.row)
        return np.array(rows, self.spec.row_type)

    def _row(self, pads):
        row = np.zeros(1, self.spec.row_type)[0]
        row["pad"], row["phase"], row["winner"] = pads, Phase.FIGHT, NOBODY
        frame, first, second = self.memory_
        if self.mapped:
            row["points"] = first, second
            if frame == self.length:
                row["phase"], row["flags"] = Phase.OVER, Flag.ROUND_DONE | Flag.EPISODE_DONE
                row["finish"] = Finish.DRAW if first == second else Finish.TIME
                row["winner"] = NOBODY if first == second else int(second > first)
        return row

    def state(self):
        return self.row.copy()

    def picture(self, shape=NATIVE):
        return np.resize(self.screen.view(np.uint8), shape.array_shape(self.spec))

    def save(self):
        return self.memory_.tobytes()

    def load(self, snapshot):
        self.memory_ = np.frombuffer(snapshot, np.int32).copy()
        self.row = self._row((0, 0))

    def close(self):
        pass
