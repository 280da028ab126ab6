"""An ONNX model that decides for many matches in one run."""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from kumite.agents.controller import Forfeit
from kumite.agents.models.network import OnnxNetwork
from kumite.engine.view import Observation
from kumite.errors import UsageError


class OnnxBatchPolicy:
    def __init__(self, network: OnnxNetwork, deterministic: bool) -> None:
        self._network, self._deterministic = network, deterministic

    def forget(self, matches: Sequence[int]) -> None:
        """It has no memory."""

    def act(
        self, observations: Observation, matches: NDArray[np.intp], randoms: Sequence[Random]
    ) -> NDArray[np.int64]:
        try:
            actions, parts = self._network.think_for_many(observations, len(matches))
        except UsageError as error:
            raise Forfeit("crash", " ".join(str(error).split())) from error
        if actions is not None:
            return actions
        if self._deterministic:
            return np.stack([part.argmax(axis=1) for part in parts], axis=1)
        # These are the draws that `Random.choices` makes in a single match.
        draws = np.array([each.random() for each in randoms for _ in parts])
        chosen = np.empty((len(matches), len(parts)), np.int64)
        for place, part in enumerate(parts):
            sums = part.cumsum(axis=1)
            points = draws[place :: len(parts)] * sums[:, -1]
            chosen[:, place] = (sums[:, :-1] <= points[:, None]).sum(axis=1)
        return chosen
