"""Writes the learner's network as an ONNX policy."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from kumite.training.builtin.network import Mlp
from kumite.training.features import runs_in

_OPSET, _IR_VERSION = 17, 8
_MASKED = 1e8

_Ports = Mapping[str, tuple[int, int]]  # the type and the width of each, by its name


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Each input is a value's name, or a constant. Returns the name of the result."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        name = name or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def columns(self, of: str, columns: Sequence[int]) -> str:
        """Slices are several times as fast as one `Gather`."""
        runs = [
            self.add("Slice", of, [run.start], [run.stop], [1]) for run in runs_in(list(columns))
        ]
        return self.add("Concat", *runs, axis=1) if len(runs) > 1 else runs[0]

    def write(self, path: Path, inputs: _Ports, outputs: _Ports) -> None:
        given, results = (
            [
                helper.make_tensor_value_info(name, kind, ["batch", width])
                for name, (kind, width) in ports.items()
            ]
            for ports in (inputs, outputs)
        )
        model = helper.make_model(
            helper.make_graph(self.nodes, "policy", given, results, self.constants),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
        )
        path.write_bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)


def export_mlp(network: Mlp, path: Path) -> None:
    layout, graph = network.features.layout, Graph()
    turned = "" if layout.side is None else graph.columns("observation", [layout.side])

    def turn(value: str, matrix: Any, offset: Any = 0.0) -> str:
        """Gives `value @ matrix + offset` in the lines that are turned."""
        if not turned:
            return value
        unit = np.eye(len(matrix))
        change = graph.add("Gemm", value, matrix - unit, offset + np.zeros(len(matrix)))
        return graph.add("Add", value, graph.add("Mul", change, turned))

    parts = []
    if layout.acted:
        exchange = np.eye(len(layout.acted))[:, layout.turned_actions]
        parts.append(turn(graph.columns("observation", layout.acted), exchange))
    if others := layout.choices[len(layout.acted) :]:
        parts.append(graph.columns("observation", others))
    if layout.amounts:
        amounts = graph.columns("observation", layout.amounts)
        amounts = turn(amounts, np.diag(1 - 2.0 * layout.sideways), layout.sideways)
        ramps = graph.add("Gemm", amounts, layout.weights, layout.offsets)
        parts.append(graph.add("Clip", ramps, -1.0, 1.0))
    hidden, (*body, (weights, bias)) = graph.add("Concat", *parts, axis=1), network.layers
    for layer in body:
        hidden = graph.add("Relu", graph.add("Gemm", hidden, *layer))
    graph.add("Gemm", hidden, weights[:, -1:], bias[-1:], name="value")
    logits = graph.add("Gemm", hidden, weights[:, :-1], bias[:-1])
    logits = turn(logits, np.eye(len(bias) - 1)[:, layout.turned_logits])
    if mask := layout.inputs.places.get("action_mask"):
        barred = graph.add("Sub", 1.0, graph.columns("observation", mask))
        logits = graph.add("Sub", logits, graph.add("Mul", barred, _MASKED))
    graph.add("Identity", logits, name="logits")

    real = onnx.TensorProto.FLOAT
    outputs = {"logits": (real, len(bias) - 1), "value": (real, 1)}
    graph.write(path, {"observation": (real, layout.inputs.width)}, outputs)
