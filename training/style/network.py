"""The painter: a small convolutional network that works at a quarter of the picture's size.

It has no normalisation over the whole picture, so what stands still on screen does not flicker
when something else moves. A fixed tile of noise gives it something to make texture from where the
game is flat.
"""

from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn
from torch.nn import functional

from kumite.engine.style import FORMAT, FORMAT_KEY

_WIDTH, _BLOCKS, _NOISES, _TILE = 32, 3, 4, 61
_SLOPE = 0.1
_ENDS = ("picture", "painted")


class Painter(nn.Module):  # type: ignore[misc]
    """Takes and gives values from -1 to 1, in pictures whose sides are multiples of 4."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("noise", torch.randn(1, _NOISES, _TILE, _TILE))
        self.first = _layer(3, _WIDTH // 2, stride=2)
        self.second = _layer(_WIDTH // 2, _WIDTH, stride=2)
        self.grain = _layer(_NOISES, _WIDTH)
        self.blocks = nn.ModuleList(_layer(_WIDTH, _WIDTH) for _ in range(_BLOCKS))
        self.wider = _layer(_WIDTH, 2 * _WIDTH)
        self.last = _layer(_WIDTH // 2, 12)

    def forward(self, picture: Any) -> Any:
        half = _active(self.first(picture))
        quarter = self.second(half)
        rows, columns = (torch.arange(side) for side in quarter.shape[2:])
        if self.training:
            rows, columns = (each + torch.randint(_TILE, ()) for each in (rows, columns))
        noise = self.noise[:, :, rows % _TILE][:, :, :, columns % _TILE]
        quarter = _active(quarter + self.grain(noise))
        for block in self.blocks:
            quarter = quarter + _active(block(quarter))
        half = half + _active(functional.pixel_shuffle(self.wider(quarter), 2))
        return functional.pixel_shuffle(self.last(half), 2) + picture / 2


def _layer(inputs: int, outputs: int, stride: int = 1) -> Any:
    return nn.Conv2d(inputs, outputs, 3, stride, padding=1)


def _active(values: Any) -> Any:
    return functional.leaky_relu(values, _SLOPE)


def as_onnx(painter: Painter) -> bytes:
    """`forward`, node for node, for pictures of any size with values from 0 to 255."""
    graph = _Graph()
    add, layer = graph.add, graph.layer

    def active(name: str) -> str:
        return add("LeakyRelu", name, alpha=_SLOPE)

    def doubled(name: str) -> str:
        return add("DepthToSpace", name, blocksize=2, mode="CRD")

    picture = add("Sub", add("Div", "picture", np.float32(127.5)), np.float32(1))
    half = active(layer(painter.first, picture))
    quarter = layer(painter.second, half)
    noise: Any = painter.noise.numpy()
    for axis in (2, 3):
        side = add("Gather", add("Shape", quarter), np.int64(axis))
        places = add("Mod", add("Range", np.int64(0), side, np.int64(1)), np.int64(_TILE))
        noise = add("Gather", noise, places, axis=axis)
    quarter = active(add("Add", quarter, layer(painter.grain, noise)))
    for block in painter.blocks:
        quarter = add("Add", quarter, active(layer(block, quarter)))
    half = add("Add", half, active(doubled(layer(painter.wider, quarter))))
    whole = add("Add", doubled(layer(painter.last, half)), add("Div", picture, np.float32(2)))
    whole = add("Mul", add("Add", whole, np.float32(1)), np.float32(127.5))
    graph.nodes.append(helper.make_node("Identity", [whole], ["painted"]))

    shape = ["batch", 3, "height", "width"]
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
