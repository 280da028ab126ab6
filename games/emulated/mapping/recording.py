"""Plays pads on a session while its RAM is traced."""

from collections.abc import Iterable

import numpy as np

from kumite.engine.pad import Pads
from kumite.games.emulated.mapping.players import STEP, sticks_of
from kumite.games.emulated.mapping.session import MappingSession
from kumite.games.emulated.mapping.trace import Trace

SMALL_RAM = 2**17


class RamRecorder:
    """Samples RAM every `period` frames. Megabytes take long to copy, so those get fewer."""

    def __init__(self, session: MappingSession, period: int = 0) -> None:
        self._session = session
        self._period = period or (12 if session.ram.size <= SMALL_RAM else 24)
        self.trace = Trace(session.ram, session.file.screen.frame_rate, session.memory())
        self._frames, self._sticks = 0, np.zeros(4)  # since the last sample

    @property
    def seconds(self) -> float:
        return (self.trace.frames[-1] + self._frames) / self.trace.frame_rate

    def play(self, pads: Pads, frames: int, switches: Iterable[str] = ()) -> None:
        self._session.run([*self._session.inputs_of(pads), *switches], frames)
        self._frames += frames
        self._sticks += np.array(sticks_of(pads)) * frames
        if self._frames >= self._period and not self.trace.is_full:
            sticks = (self._sticks / self._frames).tolist()
            self.trace.add(self._frames, self._session.memory(), sticks)
            self._frames, self._sticks = 0, np.zeros(4)


def record(
    session: MappingSession, script: Iterable[Pads], seconds: float, stage: str, period: int = 0
) -> Trace:
    """Plays the script from where the session is, until it ends or `seconds` are over."""
    recorder = RamRecorder(session, period)
    for pads in script:
        recorder.play(pads, STEP)
        session.progress(stage, recorder.seconds / seconds)
        if recorder.seconds >= seconds or recorder.trace.is_full:
            break
    return recorder.trace
