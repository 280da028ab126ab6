"""A network of ReLU layers, with all its weights in one vector."""

import math
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kumite.training.builtin import kernels
from kumite.training.builtin.features import CompiledFeatures, Features
from kumite.training.builtin.kernels import Floats, Ints
from kumite.training.checkpoints import of_another_network
from kumite.training.config import NetworkConfig
from kumite.training.features import FeatureLayout
from kumite.training.inputs import Inputs

_GAINS = {"body": math.sqrt(2), "actor": 0.01, "critic": 0.1}


class Layer(NamedTuple):
    weights: Floats  # a row for each input
    bias: Floats


class Mlp:
    """Its last layer gives the logits and then the value. Its files are those of `Network`."""

    def __init__(self, inputs: Inputs, config: NetworkConfig, rng: np.random.Generator) -> None:
        self.features = CompiledFeatures(FeatureLayout(inputs, config))
        self.widths = [self.features.layout.width, *config.hidden, sum(inputs.actions.sizes) + 1]
        size = sum((ins + 1) * outs for ins, outs in pairwise(self.widths))
        self.parameters = np.zeros(size, np.float32)
        self.layers = self.layers_in(self.parameters)
        for name, array in self.named(self.parameters).items():
            if array.ndim == 2:
                array[:] = _GAINS[name.partition(".")[0]] * _orthogonal(array.shape, rng)

    def layers_in(self, vector: Floats) -> list[Layer]:
        """Cuts up a vector that has a number for each weight, such as a gradient."""
        layers = []
        for ins, outs in pairwise(self.widths):
            block, vector = vector[: (ins + 1) * outs], vector[(ins + 1) * outs :]
            layers.append(Layer(block[:-outs].reshape(ins, outs), block[-outs:]))
        return layers

    def named(self, vector: Floats) -> dict[str, Floats]:
        """Gives views of such a vector with PyTorch's names and shapes, in its order."""
        *body, (weights, bias) = self.layers_in(vector)
        layers = {f"body.layers.{2 * place}": layer for place, layer in enumerate(body)}
        layers["actor"] = Layer(weights[:, :-1], bias[:-1])
        layers["critic"] = Layer(weights[:, -1:], bias[-1:])
        return {
            f"{name}.{part}": array
            for name, layer in layers.items()
            for part, array in (("weight", layer.weights.T), ("bias", layer.bias))
        }

    def save(self, path: Path) -> None:
        save_arrays(path, self.named(self.parameters))

    def load(self, path: Path) -> None:
        own = self.named(self.parameters)
        with np.load(path) as stored:
            for name in sorted({*own, *stored}):
                shapes = [each[name].shape if name in each else "none" for each in (stored, own)]
                if shapes[0] != shapes[1]:
                    raise of_another_network(path, f"Its {name} is {shapes[0]}, not {shapes[1]}.")
            for name, array in own.items():
                array[:] = stored[name]


class Backprop:
    """One thread's memory for passing up to `rows` steps through a network, and back."""

    def __init__(self, network: Mlp, rows: int) -> None:
        self.gradient = np.zeros_like(network.parameters)
        self._layers, self._gradients = network.layers, network.layers_in(self.gradient)
        self._choices = len(network.features.layout.choices)
        widths = [network.widths[0] - self._choices, *network.widths[1:]]
        self._all_activations = [np.zeros((rows, width), np.float32) for width in widths]
        self._all_errors = [np.zeros((rows, width), np.float32) for width in widths[1:]]

    def forward(self, features: Features, lines: Ints) -> tuple[Floats, Floats]:
        """Returns the outputs, and the array from which `backward` takes their gradient."""
        self._sparse = lines, features.choices, features.strengths
        self._errors = [each[: len(lines)] for each in self._all_errors]
        self._activations = [each[: len(lines)] for each in self._all_activations]
        ramps, sums, *rest = self._activations
        first = self._layers[0].weights
        features.ramps.take(lines, axis=0, out=ramps, mode="clip")
        np.matmul(ramps, first[self._choices :], out=sums)
        kernels.add_choices(*self._sparse, first, sums)
        for (before, layer), out in zip(pairwise(self._layers), rest, strict=True):
            kernels.bias_and_relu(sums, before.bias)
            sums = np.matmul(sums, layer.weights, out=out)
        sums += self._layers[-1].bias
        return sums, self._errors[-1]

    def mean_inputs(self) -> list[Floats]:
        """Returns each layer's mean input in the last pass. The first layer's are its ramps."""
        return [each.mean(axis=0) for each in self._activations[:-1]]

    def backward(self) -> None:
        errors, gradients = self._errors, self._gradients
        errors[-1].sum(axis=0, out=gradients[-1].bias)
        for place in range(len(errors) - 1, 0, -1):
            inputs = self._activations[place]
            np.matmul(inputs.T, errors[place], out=gradients[place].weights)
            np.matmul(errors[place], self._layers[place].weights.T, out=errors[place - 1])
            kernels.back_through_relu(errors[place - 1], inputs, gradients[place - 1].bias)
        first = gradients[0].weights
        np.matmul(self._activations[0].T, errors[0], out=first[self._choices :])
        kernels.choice_gradient(*self._sparse, errors[0], first[: self._choices])


def save_arrays(path: Path, arrays: Mapping[str, Floats | np.float32]) -> None:
    ordered: dict[str, Any] = {name: np.array(array, order="C") for name, array in arrays.items()}
    np.savez(path, **ordered)


def _orthogonal(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    columns, triangle = np.linalg.qr(rng.standard_normal((max(shape), min(shape))))
    columns *= np.sign(np.diag(triangle))
    return np.asarray(columns if shape[0] >= shape[1] else columns.T, np.float32)
