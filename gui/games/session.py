"""Runs a RAM finder at the game's own speed, off the window's thread."""

import queue
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal

from kumite.engine.game import Picture
from kumite.errors import EngineError, KumiteError
from kumite.games.emulated.listing import GameListing
from kumite.games.emulated.mapping.finder import Finder, Found
from kumite.games.emulated.mapping.search import RamCandidate
from kumite.gui.devices.controls import Controls
from kumite.gui.widgets.task import Task

MOST_SHOWN = 100
_TAP_FRAMES = 6


class Glance(NamedTuple):
    """All that the window shows of a finder at one moment."""

    picture: Picture
    addresses_left: int
    candidates: list[tuple[RamCandidate, int]]  # each with its value now
    found: list[tuple[tuple[str, int], Found, int]]
    switches: list[str]
    field_names: list[str]


class FinderSession(QObject):
    glanced = Signal(object)
    done = Signal(str)  # what an order said of itself
    refused = Signal(str)
    _posted = Signal()

    def __init__(self, listing: GameListing, controls: Controls) -> None:
        super().__init__()
        self.paused = False
        self._listing, self._controls = listing, controls
        self._orders: queue.SimpleQueue[Callable[[Finder], str | None]] = queue.SimpleQueue()
        self._tapped: Counter[str] = Counter()  # frames for which each switch is still held
        self._newest: deque[Glance] = deque(maxlen=1)
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self.task = Task(self._run)

    def order(self, work: Callable[[Finder], str | None]) -> None:
        """`work` runs between two frames."""
        self._orders.put(work)

    def tap(self, switch: str) -> None:
        self.order(lambda _finder: self._tapped.update({switch: _TAP_FRAMES}))

    def _run(self, task: Task) -> None:
        finder = Finder(self._listing)
        try:
            period, due = 1 / finder.file.screen.frame_rate, time.monotonic()
            self._show(finder)
            while not task.cancelled:
                with suppress(queue.Empty):
                    self._obey(finder, self._orders.get(timeout=max(0, due - time.monotonic())))
                    continue
                due = max(due + period, time.monotonic() - period)
                if not self.paused:
                    pads = (self._controls.read(0), self._controls.read(1))
                    finder.run([*finder.inputs_of(pads), *self._tapped], 1)
                    self._tapped -= Counter(self._tapped.keys())
                    self._show(finder)
        finally:
            finder.close()

    def _obey(self, finder: Finder, work: Callable[[Finder], str | None]) -> None:
        try:
            self.done.emit(work(finder) or "")
        except EngineError:
            raise
        except KumiteError as error:
            self.refused.emit(str(error))
        self._show(finder)

    def _show(self, finder: Finder) -> None:
        candidates = finder.search.candidates(MOST_SHOWN)
        places = [(candidate.address, finder.search.type) for candidate in candidates]
        values = finder.watch(places + [(f.address, f.type) for f in finder.found.values()])
        found = zip(finder.found, finder.found.values(), values[len(places) :], strict=True)
        glance = Glance(
            finder.picture(),
            len(finder.search),
            list(zip(candidates, values, strict=False)),
            list(found),
            finder.switches,
            finder.field_names,
        )
        self._newest.append(glance)
        self._posted.emit()

    def _deliver(self) -> None:
        if self._newest:
            self.glanced.emit(self._newest.pop())
