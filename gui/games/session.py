"""Runs the game that is being mapped at its own speed, off the window's thread."""

import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, Signal

from kumite.engine.game import Picture
from kumite.engine.pad import NEUTRAL, Pads
from kumite.errors import EngineError, KumiteError
from kumite.games.emulated.listing import GameListing
from kumite.games.emulated.mapping.candidates import FieldCandidate
from kumite.games.emulated.mapping.experiments import demonstration, values_now
from kumite.games.emulated.mapping.finder import Finder, Found
from kumite.games.emulated.mapping.mapper import Mapper
from kumite.games.emulated.mapping.search import RamCandidate
from kumite.games.emulated.mapping.session import MappingSession
from kumite.gui.devices.controls import Controls
from kumite.gui.widgets.task import Cancelled, Task

MOST_SHOWN = 100
_TAP_FRAMES = 6
_SECONDS_BETWEEN_REPORTS = 0.1


class SearchGlance(NamedTuple):
    addresses_left: int
    candidates: list[tuple[RamCandidate, int]]  # each with its value now
    found: list[tuple[tuple[str, int], Found, int]]
    field_names: list[str]


class Glance(NamedTuple):
    """All that the window shows of the game at one moment."""

    picture: Picture
    switches: list[str]
    readings: list[tuple[FieldCandidate, list[int]]]  # what is proposed, with each seat's value now
    search: SearchGlance | None


class _Order(NamedTuple):
    work: Callable[[Mapper], object]
    then: Callable[[Any], object] | None


class MappingThread(QObject):
    """The wizard and the search by hand both give it orders, which run between two frames."""

    glanced = Signal(object)
    progressed = Signal(str, float)
    refused = Signal(object)  # the error, which is `Cancelled` after `cancel_order`
    _done = Signal(object, object)
    _posted = Signal()

    def __init__(self, listing: GameListing, controls: Controls) -> None:
        super().__init__()
        self.paused = self.shows_proposal = self.shows_search = False
        self._listing, self._controls = listing, controls
        self._orders: queue.SimpleQueue[_Order] = queue.SimpleQueue()
        self._is_order_cancelled = threading.Event()
        self._tapped: Counter[str] = Counter()  # frames for which each switch is still held
        self._newest: deque[Glance] = deque(maxlen=1)
        self._finder: Finder | None = None
        self._demonstration: Iterator[Pads] | None = None
        self._reported = 0.0
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._done.connect(self._hand_over, Qt.ConnectionType.QueuedConnection)
        self.task = Task(self._run)

    def order(
        self, work: Callable[[Mapper], object], then: Callable[[Any], object] | None = None
    ) -> None:
        """`then` gets the result, on the window's thread."""
        self._is_order_cancelled.clear()
        self._orders.put(_Order(work, then))

    def order_finder(
        self, work: Callable[[Finder], object], then: Callable[[Any], object] | None = None
    ) -> None:
        self.order(lambda mapper: work(self._finder_of(mapper)), then)

    def cancel_order(self) -> None:
        self._is_order_cancelled.set()

    def tap(self, switch: str) -> None:
        self.order(lambda _mapper: self._tapped.update({switch: _TAP_FRAMES}))

    def demonstrate(self) -> None:
        """Has the two seats take turns to attack, until a person touches a pad."""

        def begin(mapper: Mapper) -> None:
            self._demonstration = demonstration(mapper.session, mapper.proposal.chosen)

        self.order(begin)

    def _run(self, task: Task) -> None:
        with closing(MappingSession(self._listing)) as session:
            mapper = Mapper(session)
            session.progress = lambda stage, done: self._report(mapper, stage, done)
            period, due = 1 / session.file.screen.frame_rate, time.monotonic()
            while not task.cancelled:
                with suppress(queue.Empty):
                    self._obey(mapper, self._orders.get(timeout=max(0, due - time.monotonic())))
                    continue
                due = max(due + period, time.monotonic() - period)
                if not self.paused:
                    mapper.play(self._pads(), 1, self._tapped)
                    self._tapped -= Counter(self._tapped.keys())
                    self._show(mapper)

    def _pads(self) -> Pads:
        pads = (self._controls.read(0), self._controls.read(1))
        if pads != NEUTRAL or not self.shows_proposal:
            self._demonstration = None
        return next(self._demonstration) if self._demonstration else pads

    def _obey(self, mapper: Mapper, order: _Order) -> None:
        try:
            self._done.emit(order.then, order.work(mapper))
        except EngineError:
            raise
        except (KumiteError, Cancelled) as error:
            self.refused.emit(error)
        if self.paused:
            self._show(mapper)

    def _report(self, mapper: Mapper, stage: str, done: float) -> None:
        self.task.check()
        if self._is_order_cancelled.is_set():
            raise Cancelled
        if time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
            self._reported = time.monotonic()
            self.progressed.emit(stage, done)
            self._post(Glance(mapper.session.picture(), mapper.session.switches, [], None))

    def _finder_of(self, mapper: Mapper) -> Finder:
        """A search holds a number for every address, so it is made only when it is wanted."""
        self._finder = self._finder or Finder(mapper.session)
        return self._finder

    def _show(self, mapper: Mapper) -> None:
        session = mapper.session
        chosen = list(mapper.proposal.chosen.values()) if self.shows_proposal else []
        readings = list(zip(chosen, values_now(session, chosen), strict=True))
        search = _glance_at(self._finder_of(mapper)) if self.shows_search else None
        self._post(Glance(session.picture(), session.switches, readings, search))

    def _post(self, glance: Glance) -> None:
        self._newest.append(glance)
        self._posted.emit()

    def _deliver(self) -> None:
        if self._newest:
            self.glanced.emit(self._newest.pop())

    def _hand_over(self, then: Callable[[Any], object] | None, result: object) -> None:
        if then and not self.task.cancelled:
            then(result)


def _glance_at(finder: Finder) -> SearchGlance:
    candidates = finder.search.candidates(MOST_SHOWN)
    places = [(candidate.address, finder.search.type) for candidate in candidates]
    values = finder.session.watch(places + [(f.address, f.type) for f in finder.found.values()])
    found = zip(finder.found, finder.found.values(), values[len(places) :], strict=True)
    listed = list(zip(candidates, values, strict=False))
    return SearchGlance(len(finder.search), listed, list(found), finder.field_names)
