"""Writes a network as an ONNX agent, which plays without torch."""

import copy
import io
import json
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from kumite.agents.models.network import VIEW_KEY
from kumite.engine.view import ViewSettings
from kumite.training.checkpoints import WEIGHTS
from kumite.training.inputs import Batch, Inputs
from kumite.training.runs import POLICY
from kumite.training.sb3.network import Network


def feed_of(inputs: Inputs, batch: Batch) -> Batch:
    """One input is all the state. With a frame, the contract wants an input for each key."""
    if not inputs.frame:
        return {"observation": batch["state"]}
    state = {key: batch["state"][:, at.start : at.stop] for key, at in inputs.places.items()}
    return state | {"frame": batch["frame"]}


class _Fed(nn.Module):  # type: ignore[misc, unused-ignore]
    """A network that takes the parts of a feed."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *parts: Tensor) -> tuple[Tensor, Tensor]:
        state, batch = list(parts), {}
        if self.network.inputs.frame:
            batch["frame"] = state.pop().float()
        if state:
            batch["state"] = torch.cat(state, dim=1)
        outputs: tuple[Tensor, Tensor] = self.network(batch)
        return outputs


def save_agent(network: Network, folder: Path) -> None:
    """The ONNX file that plays, and the weights that training can go on from."""
    network.save(folder / WEIGHTS)
    module = _Fed(copy.deepcopy(network).cpu().enable_bf16(False))
    inputs = network.inputs
    blank = {
        key: np.zeros((2, *(part.shape or ())), part.dtype) for key, part in inputs.space.items()
    }
    examples = {key: torch.from_numpy(part) for key, part in feed_of(inputs, blank).items()}
    write_onnx(module, examples, inputs.view, folder / POLICY)


def write_onnx(
    module: nn.Module, examples: Mapping[str, Tensor], view: ViewSettings, path: Path
) -> None:
    """`module` takes a batch of each example, in order, and gives logits and values."""
    outputs, written = ["logits", "value"], io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes a tenth of a second where the newer one takes several.
        torch.onnx.export(
            module.eval(),
            tuple(examples.values()),
            written,
            input_names=list(examples),
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in (*examples, *outputs)},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(written.getvalue())
    onnx.helper.set_model_props(model, {VIEW_KEY: json.dumps(view.to_json())})
    path.write_bytes(model.SerializeToString())
