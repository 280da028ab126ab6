"""Asks the running engines for their state. This may block, so it runs in tasks."""

import time
from contextlib import closing
from dataclasses import dataclass, field

from kumite.engine.remote.launchers.choices import TITLES
from kumite.engine.remote.launchers.instances import RunningEngine, running
from kumite.engine.remote.serving.client import describe
from kumite.engine.remote.transport.link import Link, NotOffered
from kumite.errors import KumiteError

_ANSWER_SECONDS = 1.0


@dataclass(frozen=True)
class EngineStatus:
    """Statuses of the same engine are equal, so that a table keeps its selection."""

    engine: RunningEngine
    state: str = field(compare=False)
    log: tuple[str, ...] = field(default=(), compare=False)

    @property
    def place(self) -> str:
        return TITLES.get(self.engine.kind, "Remote")


class EngineMonitor:
    def __init__(self) -> None:
        self.attached: list[RunningEngine] = []  # by their address, by the user
        self._counts: dict[RunningEngine, tuple[float, int]] = {}

    def statuses(self) -> list[EngineStatus]:
        engines = running()
        own = {engine.address for engine in engines}
        engines += [engine for engine in self.attached if engine.address not in own]
        self._counts = {each: self._counts[each] for each in engines if each in self._counts}
        return [self._status(engine) for engine in engines]

    def _status(self, engine: RunningEngine) -> EngineStatus:
        try:
            with closing(Link(engine.address)) as link:
                link.reach(_ANSWER_SECONDS)
                about = describe(link, _ANSWER_SECONDS)
        except NotOffered:
            return EngineStatus(engine, "Running", ("DIAMBRA's engine does not share its log.",))
        except KumiteError as error:
            return EngineStatus(engine, "Not answering", (str(error),))
        now = time.monotonic()
        then, frames = self._counts.get(engine, (now, about.frames))
        self._counts[engine] = now, about.frames
        state = f"{about.game}, waiting" if about.game else "Idle"
        if about.game and about.frames > frames:
            state = f"{about.game}, {(about.frames - frames) / (now - then):,.0f} frames/s"
        return EngineStatus(engine, state, tuple(about.log))
