"""Style models whose effect is known: each gives the negative of a picture."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def negative_model(path, shape=("n", 3, "h", "w"), white=255, scale=1, halves=False, **metadata):
    """With `halves`, it works at half size and adds the whole, which fails on an odd side."""
    constants = {"white": white, "scale": scale, "zero": 0, "twice": [1, 1, 2, 2]}
    nodes = [helper.make_node("Sub", ["white", "input1"], ["negative"])]
    if halves:
        nodes += [
            helper.make_node("MaxPool", ["input1"], ["a"], kernel_shape=[2, 2], strides=[2, 2]),
            helper.make_node("Resize", ["a", "", "twice"], ["b"]),
            helper.make_node("Mul", ["b", "zero"], ["c"]),
            helper.make_node("Add", ["negative", "c"], ["sum"]),
        ]
    nodes.append(helper.make_node("Mul", [nodes[-1].output[0], "scale"], ["output1"]))
    graph = helper.make_graph(
        nodes,
        "negative",
        [helper.make_tensor_value_info("input1", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("output1", TensorProto.FLOAT, shape)],
        [numpy_helper.from_array(np.array(v, np.float32), name) for name, v in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path
