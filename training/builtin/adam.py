"""The optimiser."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kumite.training.builtin import kernels
from kumite.training.builtin.kernels import Floats
from kumite.training.builtin.network import Layer, Mlp, save_arrays


class Adam:
    """Its file is that of `save_optimizer`, so either learner can go on from the other."""

    def __init__(self, network: Mlp, epsilon: float, decay: float = 0.0) -> None:
        self._network, self._settings, self._steps = network, (epsilon, decay), 0
        self._moments = np.zeros((2, len(network.parameters)), np.float32)

    def step(self, gradient: Floats, rate: float) -> None:
        self._steps += 1
        weights, (means, squares) = self._network.parameters, self._moments
        kernels.adam(weights, gradient, means, squares, self._steps, rate, *self._settings)

    def centred_step(self, gradient: Floats, rate: float, means: Sequence[Floats]) -> None:
        """Steps as if each layer took its inputs less their `means`, and had a bias to match.

        Otherwise inputs that are nearly constant all push a unit the same way, and at a quick
        learning rate most units end up never active (LeCun and others, Efficient BackProp, 1998).
        """
        gradients = _last_rows(self._network.layers_in(gradient), means)
        layers = _last_rows(self._network.layers, means)
        for layer, of_layer, mean in zip(layers, gradients, means, strict=True):
            kernels.subtract_outer(of_layer.weights, mean, of_layer.bias)
            layer.bias[:] += mean @ layer.weights
        self.step(gradient, rate)
        for layer, mean in zip(layers, means, strict=True):
            layer.bias[:] -= mean @ layer.weights

    def save(self, path: Path) -> None:
        moments = self._named()
        steps = {f"{name.partition('.')[0]}.step": np.float32(self._steps) for name in moments}
        save_arrays(path, moments | steps)

    def load(self, path: Path) -> None:
        with np.load(path) as stored:
            if "0.step" in stored:  # PyTorch has no moments before its first step
                self._steps = int(stored["0.step"])
                for name, array in self._named().items():
                    array[:] = stored[name]

    def _named(self) -> dict[str, Floats]:
        return {
            f"{place}.{name}": array
            for name, moment in zip(("exp_avg", "exp_avg_sq"), self._moments, strict=True)
            for place, array in enumerate(self._network.named(moment).values())
        }


def _last_rows(layers: list[Layer], means: Sequence[Floats]) -> list[Layer]:
    pairs = zip(layers, means, strict=True)
    return [Layer(weights[len(weights) - len(mean) :], bias) for (weights, bias), mean in pairs]
