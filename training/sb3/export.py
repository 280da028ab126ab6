"""Writes a network as an ONNX policy, which plays without torch."""

import copy
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from kumite.agents.models.network import add_view
from kumite.training.checkpoints import POLICY, WEIGHTS
from kumite.training.sb3.network import Network


class _WithOnnxInputs(nn.Module):  # type: ignore[misc, unused-ignore]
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


def export_policy(network: Network, path: Path) -> None:
    module = _WithOnnxInputs(copy.deepcopy(network).cpu().enable_bf16(False))
    examples, outputs = network.inputs.onnx_inputs(network.inputs.blank(2)), ["logits", "value"]
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes a tenth of a second where the newer one takes several.
        torch.onnx.export(
            module.eval(),
            tuple(map(torch.from_numpy, examples.values())),
            path,
            input_names=list(examples),
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in (*examples, *outputs)},
            opset_version=17,
            dynamo=False,
        )


def save_network(network: Network, folder: Path) -> None:
    """Writes the ONNX file that plays, and the weights that training can go on from."""
    network.save(folder / WEIGHTS)
    export_policy(network, folder / POLICY)
    add_view(folder / POLICY, network.inputs.view)
