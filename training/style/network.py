"""The painter: a small convolutional network that works at a quarter of the picture's size.

It has no normalisation over the whole picture, so what stands still on screen does not flicker
when something else moves. Beside the game it is given a canvas, the fine detail of the style's
picture, since learning to make brush strokes out of nothing would take hours.
"""

from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import nn
from torch.nn import functional

from kumite.engine.game import Picture
from kumite.engine.style import FORMAT, FORMAT_KEY

_WIDTH, _BLOCKS = 32, 3
_STROKE_WIDTH = 3
_SLOPE = 0.1
_ENDS = ("picture", "painted")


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
        """In training, from a new place each time."""
        canvas = self.strokes
        for axis in (2, 3):
            order = torch.from_numpy(_there_and_back(canvas.shape[axis]))
            start = torch.randint(len(order), ()) if self.training else 0
            canvas = canvas.index_select(
                axis, order[(start + torch.arange(shape[axis])) % len(order)]
            )
        return canvas


def _there_and_back(side: int) -> NDArray[np.int64]:
    """Mirrored copies of a picture meet without a seam."""
    return np.concatenate([np.arange(side), np.arange(side)[::-1]], dtype=np.int64)


def _doubled(values: Any) -> Any:
    return functional.pixel_shuffle(values, 2)


def _layer(inputs: int, outputs: int, stride: int = 1) -> Any:
    return nn.Conv2d(inputs, outputs, 3, stride, padding=1)


def _active(values: Any) -> Any:
    return functional.leaky_relu(values, _SLOPE)


def as_onnx(painter: StyleNetwork) -> bytes:
    """`forward`, node for node, for one picture with values from 0 to 255."""
    graph = _Graph()
    add, layer = graph.add, graph.layer

    def active(name: str) -> str:
        return add("LeakyRelu", name, alpha=_SLOPE)

    def doubled(name: str) -> str:
        return add("DepthToSpace", name, blocksize=2, mode="CRD")

    picture = add("Sub", add("Div", "picture", np.float32(127.5)), np.float32(1))
    canvas: Any = painter.strokes.numpy()
    for axis in (2, 3):
        order = _there_and_back(painter.strokes.shape[axis])
        side = add("Gather", add("Shape", picture), np.int64(axis))
        places = add("Mod", add("Range", np.int64(0), side, np.int64(1)), np.int64(len(order)))
        canvas = add("Gather", canvas, add("Gather", order, places), axis=axis)
    half = active(layer(painter.first, add("Concat", picture, canvas, axis=1)))
    quarter = active(layer(painter.second, half))
    for block in painter.blocks:
        quarter = add("Add", quarter, active(layer(block, quarter)))
    half = add("Add", half, active(doubled(layer(painter.wider, quarter))))
    strokes = add("Mul", canvas, add("Add", doubled(layer(painter.pressure, half)), np.float32(1)))
    whole = add(
        "Sum", doubled(layer(painter.colour, half)), add("Div", picture, np.float32(2)), strokes
    )
    whole = add("Mul", add("Add", whole, np.float32(1)), np.float32(127.5))
    graph.nodes.append(helper.make_node("Identity", [whole], ["painted"]))

    shape = [1, 3, "height", "width"]
    ends = ([helper.make_tensor_value_info(n, TensorProto.FLOAT, shape)] for n in _ENDS)
    made = helper.make_graph(graph.nodes, "style", *ends, graph.constants)
    model = helper.make_model(made, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {FORMAT_KEY: FORMAT})
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input is a name or a constant. Returns the name of the output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def layer(self, layer: Any, name: str) -> str:
        weights = (each.detach().contiguous().numpy() for each in (layer.weight, layer.bias))
        return self.add("Conv", name, *weights, strides=layer.stride, pads=[1] * 4)

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
