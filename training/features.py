"""The fixed first layer of a network: it turns the fight to face one way, and spreads it out.

A raw distance is one number from 0 to 1, in which a kick's whole reach is a few hundredths.
Ramps over it, and over the differences between the fighters, make that easy to learn.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kumite.engine.pad import MOVE_NAMES
from kumite.engine.view.layout import Encoding, ObservationKey
from kumite.training.config import NetworkConfig
from kumite.training.inputs import Inputs

_SIDEWAYS = ("x", "vx", "facing", "shot_x", "shot_heading")
_GAPS = (
    *(("opp_" + name, "own_" + name) for name in ("x", "y", "health", "points")),
    ("opp_shot_x", "own_x"),
    ("own_shot_x", "opp_x"),
)
_DISTANCE_RAMPS, _GAP_RAMPS = 24, 8
# Each has the weights of raw amounts, its first middle, its step and its number of ramps.
_FINE: tuple[tuple[dict[str, float], int, int, int], ...] = (
    ({"opp_busy": 1}, 14, 5, 7),
    ({"own_busy": 1}, 3, 6, 3),
    ({"opp_busy": 1, "own_busy": -1}, -8, 4, 7),
    ({"opp_y": 1}, 30, 25, 3),
    ({"opp_shot_x": 1, "own_x": -1}, 30, 20, 4),
)
_Ramp = tuple[dict[str, float], float, float]  # weights of raw amounts, its middle, half its width


def _turned(name: str) -> str:
    return name.replace("left", "*").replace("right", "left").replace("*", "right")


TURNED_MOVES = [MOVE_NAMES.index(_turned(name)) for name in MOVE_NAMES]


def _turned_choices(sizes: tuple[int, ...], parts: int) -> list[int]:
    """Orders one-hot actions with left and right exchanged. Each begins with its move."""
    order = list(range(sum(sizes)))
    for start in np.cumsum((0, *sizes), dtype=int)[:-1:parts].tolist():
        order[start : start + len(MOVE_NAMES)] = [start + move for move in TURNED_MOVES]
    return order


class FeatureLayout:
    """The features are the `choices` as they are, and then the ramps over the `amounts`.

    Those two list columns of the state. A line is turned round where the column `side` is 1.
    """

    def __init__(self, inputs: Inputs, network: NetworkConfig) -> None:
        self.inputs, mirror = inputs, network.mirror
        self.side = inputs.places["own_side"][0] if mirror and "own_side" in inputs.state else None
        amounts = {key: e for key, e in inputs.state.items() if e.form is Encoding.FRACTION}
        amounts = {key: e for key, e in amounts.items() if e.array_shape == (1,)}
        self.amounts = [inputs.places[key][0] for key in amounts]
        self.sideways = np.array([key.partition("_")[2] in _SIDEWAYS for key in amounts], np.bool_)
        self.weights, self.offsets = _affine(amounts, network.fine)
        self.acted = inputs.places.get("action", range(0))
        others = sorted({*range(inputs.width)} - {*self.amounts, *self.acted})
        self.choices = [*self.acted, *others]
        self.width = len(self.choices) + len(self.offsets)
        sizes = inputs.actions.sizes
        self.turned_actions = _turned_choices(sizes * (len(self.acted) // sum(sizes)), len(sizes))
        self.turned_logits = _turned_choices(sizes, len(sizes))


def runs_in(columns: list[int]) -> Iterator[slice]:
    """Yields the stretches of columns that lie side by side."""
    starts = [column for column in columns if column - 1 not in columns]
    stops = [column + 1 for column in columns if column + 1 not in columns]
    return map(slice, starts, stops)


def _ramps(amounts: dict[str, ObservationKey]) -> Iterator[_Ramp]:
    for key, entry in amounts.items():
        yield {key: 1}, (entry.low + entry.high) / 2, entry.span / 2
        if entry.low <= 0 and entry.span > 16:  # small values often matter most
            yield {key: 1}, 0, entry.span / 16
    if distance := amounts.get("distance"):
        step = distance.span / 3 / _DISTANCE_RAMPS
        for place in range(_DISTANCE_RAMPS):
            yield {"distance": 1}, (place + 3) * step, step * 2
    for far, near in _GAPS:
        if far in amounts and near in amounts:
            step = amounts[near].span / 2 / _GAP_RAMPS
            for place in range(_GAP_RAMPS + 1):
                yield {far: 1, near: -1}, (place - _GAP_RAMPS / 2) * step, step


def _fine_ramps(amounts: dict[str, ObservationKey]) -> Iterator[_Ramp]:
    """A few frames decide whether to block or to punish, and a few pixels when to jump."""
    for terms, first, step, count in _FINE:
        if terms.keys() <= amounts.keys():
            yield from ((terms, first + place * step, step) for place in range(count))


def _affine(
    amounts: dict[str, ObservationKey], fine: bool
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Returns the weights and offsets that turn fractions into ramps, before those are clamped."""
    ramps = [*_ramps(amounts), *(_fine_ramps(amounts) if fine else ())]
    weights, offsets = np.zeros((len(amounts), len(ramps))), np.zeros(len(ramps))
    for column, (terms, middle, half_width) in enumerate(ramps):
        for key, sign in terms.items():
            weights[list(amounts).index(key), column] = sign * amounts[key].span / half_width
        lowest = sum(sign * amounts[key].low for key, sign in terms.items())
        offsets[column] = (lowest - middle) / half_width
    return weights.astype(np.float32), offsets.astype(np.float32)
