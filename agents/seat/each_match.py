"""Lets an agent that decides for one match at a time stand where a `BatchPolicy` is wanted."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.agents.controller import Controller
from kumite.agents.controllers.sb3 import Sb3Model
from kumite.agents.models.inputs import value_of
from kumite.agents.seat.driver import SeatDriver
from kumite.engine.view import Layout, Observation
from kumite.engine.view.encoder import encoded
from kumite.engine.view.layout import Encoding, ObservationKey, Source, nested


class EachMatchPolicy:
    """Each match has a controller of its own, but a Stable-Baselines3 model's share one."""

    def __init__(
        self, first: SeatDriver, load: Callable[[int], SeatDriver], layout: Layout
    ) -> None:
        """`first` is loaded and has not played. `load` takes a seed, and gives another."""
        self._load, self._layout = load, layout
        self._unused = [first]
        self._drivers: dict[int, SeatDriver] = {}
        self._shared = _shared_model(first.controller)

    def forget(self, matches: Sequence[int]) -> None:
        if self._shared:
            self._shared.forget(matches)
        for match in self._drivers.keys() & matches:
            self._drivers.pop(match).close()

    def act(
        self, observations: Observation, matches: NDArray[np.intp], randoms: Sequence[Random]
    ) -> NDArray[np.int64]:
        entries, actions = self._layout.entries, []
        for line, match in enumerate(matches.tolist()):
            values = (_value(entry, value_of(entry, observations)[line]) for entry in entries)
            driver = self._driver_for(match, randoms[line])
            answer = driver.decide(nested(self._layout.paths, values))
            actions.append(self._layout.actions.read(answer.action))
        return np.array(actions, np.int64)

    def close(self) -> None:
        for driver in (*self._unused, *self._drivers.values()):
            driver.close()

    def _driver_for(self, match: int, random: Random) -> SeatDriver:
        if self._shared:
            self._shared.match = match
            return self._unused[0]
        if match not in self._drivers:
            seed = random.getrandbits(32)
            self._drivers[match] = self._unused.pop() if self._unused else self._load(seed)
        return self._drivers[match]


def _shared_model(controller: Controller) -> Sb3Model | None:
    """A stand-in remembers one match's past actions, so it cannot be shared."""
    return controller if isinstance(controller, Sb3Model) and not controller.stand_in else None


def _value(entry: ObservationKey, value: Any) -> Any:
    """Gives one line of an environment's array the form that a seat's own view would."""
    if entry.form is Encoding.PLAIN and entry.source not in (Source.FRAME, Source.SOUND):
        numbers = np.ravel(value).tolist()
        return encoded(entry, numbers) if entry.labels or len(numbers) > 1 else numbers[0]
    return int(value) if entry.form is Encoding.INDEX else np.array(value)
