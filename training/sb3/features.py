"""The fixed first layer of a network: it turns the fight to face one way, and spreads it out.

A raw distance is one number from 0 to 1, in which a kick's whole reach is a few hundredths.
Ramps over it, and over the differences between the fighters, make that easy to learn.
"""

from collections.abc import Iterator

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from kumite.engine.pad import MOVE_NAMES
from kumite.engine.view.layout import Encoding, ObservationKey
from kumite.training.inputs import Inputs

_SIDEWAYS = ("x", "vx", "facing", "shot_x", "shot_heading")
_GAPS = (
    *(("opp_" + name, "own_" + name) for name in ("x", "y", "health", "points")),
    ("opp_shot_x", "own_x"),
    ("own_shot_x", "opp_x"),
)
_DISTANCE_RAMPS, _GAP_RAMPS = 24, 8
_Ramp = tuple[dict[str, float], float, float]  # weights of raw amounts, its middle, half its width


def _turned(name: str) -> str:
    return name.replace("left", "*").replace("right", "left").replace("*", "right")


def _turned_choices(sizes: tuple[int, ...], parts: int) -> list[int]:
    """Orders one-hot actions with left and right exchanged. Each begins with its move."""
    order = list(range(sum(sizes)))
    for start in np.cumsum((0, *sizes), dtype=int)[:-1:parts].tolist():
        order[start : start + len(MOVE_NAMES)] = [
            start + MOVE_NAMES.index(_turned(name)) for name in MOVE_NAMES
        ]
    return order


class FeatureEncoder(nn.Module):  # type: ignore[misc, unused-ignore]
    """Gives what `space` describes, and for each line whether it was turned."""

    def __init__(self, inputs: Inputs, mirror: bool) -> None:
        super().__init__()
        self.side = inputs.places["own_side"][0] if mirror and "own_side" in inputs.state else None
        amounts = {key: e for key, e in inputs.state.items() if e.form is Encoding.FRACTION}
        amounts = {key: e for key, e in amounts.items() if e.array_shape == (1,)}
        places = [inputs.places[key][0] for key in amounts]
        choices = [place for place in range(inputs.width) if place not in places]
        acted = inputs.places.get("action", range(0))
        self.acted = slice(acted.start, acted.stop)
        self.others = list(_runs([place for place in choices if place not in acted]))
        sizes, (weights, offsets) = inputs.actions.sizes, _affine(amounts)
        stacked = sizes * (len(acted) // sum(sizes))
        fixed = {
            "amounts": torch.tensor(places, dtype=torch.long),
            "sideways": torch.tensor(
                [key.partition("_")[2] in _SIDEWAYS for key in amounts]
            ).bool(),
            "turned_actions": torch.eye(len(acted))[:, _turned_choices(stacked, len(sizes))],
            "turned_logits": torch.tensor(_turned_choices(sizes, len(sizes))),
            "weights": weights,
            "offsets": offsets,
        }
        for name, tensor in fixed.items():
            self.register_buffer(name, tensor, persistent=False)
        parts: dict[str, spaces.Space[object]] = {}
        if inputs.state:
            parts["state"] = spaces.Box(-1, 1, (len(choices) + len(offsets),))
        if inputs.frame:
            height, width, channels = inputs.frame.shape
            parts["frame"] = spaces.Box(0, 1, (channels, height, width))
        self.space = spaces.Dict(parts)

    def forward(self, batch: dict[str, Tensor]) -> tuple[dict[str, Tensor], Tensor | None]:
        seen, turned = {}, None
        if "state" in batch:
            state = batch["state"]
            amounts, actions = state.index_select(1, self.amounts), state[:, self.acted]
            if self.side is not None:
                turned = state[:, self.side : self.side + 1] > 0.5
                amounts = torch.where(turned & self.sideways, 1 - amounts, amounts)
                if actions.shape[1]:
                    actions = torch.where(turned, actions @ self.turned_actions, actions)
            parts = [actions, *(state[:, run] for run in self.others)]
            if len(self.offsets):
                parts.append(torch.addmm(self.offsets, amounts, self.weights).clamp(-1, 1))
            seen["state"] = torch.cat(parts, dim=1)
        if "frame" in batch:
            frame = batch["frame"]
            if turned is not None:
                lines = torch.arange(frame.shape[0], device=frame.device)
                lines = lines + turned[:, 0].long() * frame.shape[0]  # quicker than `where`
                frame = torch.cat([frame, frame.flip(2)]).index_select(0, lines)
            seen["frame"] = frame.permute(0, 3, 1, 2) * (1 / 255)
        return seen, turned

    def turned_back(self, logits: Tensor, turned: Tensor | None) -> Tensor:
        if turned is None:
            return logits
        return torch.where(turned, logits.index_select(1, self.turned_logits), logits)


def _runs(places: list[int]) -> Iterator[slice]:
    starts = [place for place in places if place - 1 not in places]
    stops = [place + 1 for place in places if place + 1 not in places]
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


def _affine(amounts: dict[str, ObservationKey]) -> tuple[Tensor, Tensor]:
    """Returns the weights and offsets that turn fractions into ramps, before those are clamped."""
    ramps = list(_ramps(amounts))
    weights, offsets = np.zeros((len(amounts), len(ramps))), np.zeros(len(ramps))
    for column, (terms, middle, half_width) in enumerate(ramps):
        for key, sign in terms.items():
            weights[list(amounts).index(key), column] = sign * amounts[key].span / half_width
        lowest = sum(sign * amounts[key].low for key, sign in terms.items())
        offsets[column] = (lowest - middle) / half_width
    return torch.tensor(weights).float(), torch.tensor(offsets).float()
