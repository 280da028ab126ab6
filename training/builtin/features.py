"""The network's fixed first layer, as compiled code computes it."""

from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.engine.view.layout import Encoding
from kumite.training.builtin import kernels
from kumite.training.builtin.kernels import Floats, Ints
from kumite.training.features import FeatureLayout


class Features(NamedTuple):
    """Each array has a line for each step. Most choices are 0, so only the others are kept."""

    ramps: Floats
    choices: Ints  # which features are on
    strengths: Floats  # of those
    turned: NDArray[np.uint8]  # 1 where the network sees the fight turned round
    allowed: NDArray[np.bool_]  # by the action mask


class CompiledFeatures:
    def __init__(self, layout: FeatureLayout) -> None:
        inputs = layout.inputs
        self.layout = layout
        self.starts = np.array([0, *accumulate(inputs.actions.sizes)], np.uint32)
        # By whether a line is turned: the action that each output stands for, and back.
        self.turned_back = np.array([range(self.starts[-1]), layout.turned_logits], np.uint32)
        spans: list[tuple[int, int]] = []
        for key, entry in inputs.state.items():
            if (columns := inputs.places[key])[0] not in layout.amounts:
                sizes = entry.sizes if entry.form is Encoding.ONE_HOT else [1] * len(columns)
                spans += pairwise(accumulate(sizes, initial=columns[0]))
        self._choices = len(spans) + -len(spans) % kernels.CHOICES_AT_ONCE
        feature_of = np.zeros((2, inputs.width), np.uint32)
        feature_of[:, layout.choices] = range(len(layout.choices))
        feature_of[1, layout.acted] = layout.turned_actions
        self._tables: tuple[Any, ...] = (
            -1 if layout.side is None else layout.side,
            inputs.places.get("action_mask", [-1])[0],
            *_ramp_tables(layout),
            np.array(spans, np.uint32).reshape(-1, 2),
            feature_of,
        )

    def blank(self, lines: int) -> Features:
        return Features(
            np.zeros((lines, len(self.layout.offsets)), np.float32),
            np.zeros((lines, self._choices), np.uint32),
            np.zeros((lines, self._choices), np.float32),
            np.zeros(lines, np.uint8),
            np.ones((lines, self.starts[-1]), np.bool_),
        )

    def write(self, state: Floats, features: Features, lines: slice) -> None:
        targets: list[Any] = [part[lines] for part in features]
        kernels.encode(state, *self._tables, *targets)

    def of(self, state: Floats) -> Features:
        features = self.blank(len(state))
        self.write(np.ascontiguousarray(state), features, slice(None))
        return features


def _ramp_tables(layout: FeatureLayout) -> tuple[Ints, Floats]:
    """A ramp reads two amounts at most. Gives their columns, and their factors and offset."""
    count = len(layout.offsets)
    columns, terms = np.zeros((2, count), np.uint32), np.zeros((2, 3, count), np.float32)
    terms[:, 2] = layout.offsets
    for ramp, weights in enumerate(layout.weights.T):
        for term, amount in enumerate(np.flatnonzero(weights)):
            columns[term, ramp], terms[:, term, ramp] = layout.amounts[amount], weights[amount]
            if layout.sideways[amount]:  # turned, it is one less itself
                terms[1, term, ramp] *= -1
                terms[1, 2, ramp] += weights[amount]
    return columns, terms
