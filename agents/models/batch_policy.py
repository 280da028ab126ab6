"""An ONNX model that decides for many matches in one run."""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from kumite.agents.controller import Forfeit
from kumite.agents.models.network import Lines, OnnxNetwork
from kumite.engine.view import Observation
from kumite.errors import UsageError


class OnnxBatchPolicy:
    def __init__(self, network: OnnxNetwork, deterministic: bool) -> None:
        self._network, self._deterministic = network, deterministic
        self._state = network.first_state(0)  # it grows to a line for each match

    def forget(self, matches: Sequence[int]) -> None:
        for name, first in self._network.first_state().items():
            known = [match for match in matches if match < len(self._state[name])]
            self._state[name][known] = first

    def act(
        self, observations: Observation, matches: NDArray[np.intp], randoms: Sequence[Random]
    ) -> NDArray[np.int64]:
        try:
            results, state = self._network.run_many(
                observations, len(matches), self._state_of(matches)
            )
            actions, parts = self._network.choices(results, observations)
        except UsageError as error:
            raise Forfeit("crash", " ".join(str(error).split())) from error
        for name, lines in state.items():
            self._state[name][matches] = lines
        if actions is not None:
            return actions
        if self._deterministic:
            return np.stack([part.argmax(axis=1) for part in parts], axis=1)
        # These are the draws that `Random.choices` makes in a single match.
        chosen = np.empty((len(matches), len(parts)), np.int64)
        for place, part in enumerate(parts):
            sums = part.cumsum(axis=1)
            points = np.fromiter(map(Random.random, randoms), np.float64) * sums[:, -1]
            chosen[:, place] = (sums[:, :-1] <= points[:, None]).sum(axis=1)
        return chosen

    def _state_of(self, matches: NDArray[np.intp]) -> Lines:
        for name, lines in self._state.items():
            if (missing := int(matches.max()) + 1 - len(lines)) > 0:
                more = self._network.first_state(missing)[name]
                self._state[name] = np.concatenate([lines, more])
        return {name: lines[matches] for name, lines in self._state.items()}
