"""A small convolutional network that works at a quarter of the picture's size.

It has no normalisation over the whole picture, so what stands still on screen does not flicker
when something else moves. Beside the game it is given a canvas, the fine detail of the style's
picture, since learning to make brush strokes out of nothing would take hours.
"""

import io
import warnings
from typing import Any

import cv2
import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

from kumite.engine.game import Picture
from kumite.engine.style import FORMAT, FORMAT_KEY

_WIDTH, _BLOCKS = 32, 3
_STROKE_WIDTH = 3
_SLOPE = 0.1


class StyleNetwork(nn.Module):  # type: ignore[misc]
    """Takes and gives values from -1 to 1, in pictures whose sides are multiples of 4."""

    def __init__(self, style: Picture) -> None:
        super().__init__()
        fine = style / np.float32(127.5)
        strokes = fine - cv2.GaussianBlur(fine, (0, 0), _STROKE_WIDTH)
        self.register_buffer("strokes", torch.from_numpy(strokes).permute(2, 0, 1)[None])
        self.first = _layer(6, _WIDTH // 2, stride=2)
        self.second = _layer(_WIDTH // 2, _WIDTH, stride=2)
        self.blocks = nn.ModuleList(_layer(_WIDTH, _WIDTH) for _ in range(_BLOCKS))
        self.wider = _layer(_WIDTH, 2 * _WIDTH)
        self.colour = _layer(_WIDTH // 2, 3 * 4)
        self.pressure = _layer(_WIDTH // 2, 4)  # how strongly the strokes show
        with torch.no_grad():  # four neighbours start alike, or a chequered pattern would linger
            for layer in (self.wider, self.colour, self.pressure):
                for values in (layer.weight, layer.bias):
                    values.copy_(values[::4].repeat_interleave(4, 0))

    def forward(self, picture: Any) -> Any:
        canvas = torch.cat([self._canvas(picture.shape) for _ in picture])
        half = _active(self.first(torch.cat([picture, canvas], 1)))
        quarter = _active(self.second(half))
        for block in self.blocks:
            quarter = quarter + _active(block(quarter))
        half = half + _active(_doubled(self.wider(quarter)))
        strokes = canvas * (_doubled(self.pressure(half)) + 1)
        return _doubled(self.colour(half)) + picture / 2 + strokes

    def _canvas(self, shape: Any) -> Any:
        """Tiles the strokes. In training, they start from a new place each time."""
        canvas = self.strokes
        for axis in (2, 3):
            forth = torch.arange(self.strokes.shape[axis])
            order = torch.cat([forth, forth.flip(0)])  # Mirrored copies meet without a seam.
            start = torch.randint(len(order), ()) if self.training else 0
            places = (start + torch.arange(shape[axis])) % len(order)
            canvas = canvas.index_select(axis, order[places])
        return canvas


def _doubled(values: Any) -> Any:
    return functional.pixel_shuffle(values, 2)


def _layer(inputs: int, outputs: int, stride: int = 1) -> Any:
    return nn.Conv2d(inputs, outputs, 3, stride, padding=1)


def _active(values: Any) -> Any:
    return functional.leaky_relu(values, _SLOPE)


class _OnPixels(nn.Module):  # type: ignore[misc]
    """Takes and gives values from 0 to 255."""

    def __init__(self, network: StyleNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, picture: Any) -> Any:
        return (self.network(picture / 127.5 - 1) + 1) * 127.5


def as_onnx(network: StyleNetwork) -> bytes:
    """Returns a model for one picture of any size."""
    exported, sides = io.BytesIO(), {2: "height", 3: "width"}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _OnPixels(network).eval(),
            (torch.zeros(1, 3, 8, 8),),
            exported,
            input_names=["picture"],
            output_names=["painted"],
            dynamic_axes={"picture": sides, "painted": sides},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(exported.getvalue())
    onnx.helper.set_model_props(model, {FORMAT_KEY: FORMAT})
    return bytes(model.SerializeToString())
