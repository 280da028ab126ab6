"""Writes a user's torch module as an ONNX policy, and checks that the two act alike."""

import copy
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map, tree_unflatten

from kumite.agents.files.manifest import Output
from kumite.agents.models.network import Lines, OnnxNetwork
from kumite.engine.view import Layout, Observation
from kumite.errors import UsageError
from kumite.system.words import counted

_TOLERANCE = 1e-3  # of the largest output; the two runtimes add up in different orders
_MASKED = 1e6  # a score of this size rules an action out, and says nothing of the others' scale


class Sample(NamedTuple):
    """A batch of observations, as the game gives it and as the module is given it."""

    raw: Observation
    given: Any
    size: int


class WrongOutputs(UsageError):
    """The module ran, and gave something other than an action."""


class _Adapter(nn.Module):  # type: ignore[misc, unused-ignore]
    """Takes and gives flat tuples of tensors, which is all that an ONNX model can."""

    def __init__(self, module: nn.Module, observation: Any, state: Any, layout: Layout) -> None:
        super().__init__()
        self.module, self._sizes = module, layout.actions.sizes
        self._is_recurrent = state is not None
        self._structure = tree_flatten(
            (observation, state) if self._is_recurrent else (observation,)
        )[1]

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        result = self.module(*tree_unflatten(list(tensors), self._structure))
        state = []
        if self._is_recurrent:
            if not isinstance(result, tuple | list) or len(result) < 2:
                raise UsageError("A recurrent module must return its next state last.")
            result, state = result[:-1], tree_leaves(result[-1])
        count = tensors[0].shape[0]
        parts = [_scores(part).reshape(count, -1) for part in tree_leaves(result)]
        are_scores = parts[0].is_floating_point()
        apart = list(self._sizes) if are_scores else [1] * len(self._sizes)
        widths = [int(part.shape[1]) for part in parts]
        for wanted in (apart, [sum(apart)]):
            choices, rest = parts[: len(wanted)], parts[len(wanted) :]
            are_alike = all(part.is_floating_point() == are_scores for part in choices)
            if are_alike and widths in (wanted, [*wanted, 1]):
                return torch.cat(choices, 1), *rest, *state
        raise WrongOutputs(
            f"The module gives {' + '.join(map(str, widths))} numbers for an observation. For this "
            f"environment it must give {' + '.join(map(str, self._sizes))} scores or "
            f"{counted(len(self._sizes), 'whole number')}, and then at most a value. If it has a "
            "state, pass its first one as `state`."
        )


class _Sb3Scores(nn.Module):  # type: ignore[misc, unused-ignore]
    """Called as it is, a policy of Stable-Baselines3 draws its action at random."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, observations: Any) -> Any:
        return self.policy.get_distribution(observations).distribution


class TorchExport:
    def __init__(
        self, module: nn.Module, layout: Layout, samples: Sequence[Sample], state: Any
    ) -> None:
        if not isinstance(module, nn.Module):
            raise UsageError(
                f"export_agent needs a torch.nn.Module, not a {type(module).__name__}."
            )
        self._layout, self._samples = layout, samples
        self._state = [torch.as_tensor(part).cpu() for part in _leaves(state)]
        if any(part.any() for part in self._state):
            raise UsageError("A match begins with a state of zeros. Pass zeros as `state`.")
        module = copy.deepcopy(module).cpu()
        if type(module).__module__ == "stable_baselines3.common.policies":
            module = _Sb3Scores(module)
        self._adapter = _Adapter(module, samples[0].given, state, layout).eval()
        self._axes = self._batch_axes()

    def write(self, path: Path, input_names: list[str], output: Output | None) -> None:
        inputs = [part[:1] for part in _tensors(self._samples[0].given)] + self._state
        results = self._run(inputs)
        if (output == "action") == results[0].is_floating_point() and output:
            raise UsageError(f"The module gives {results[0].dtype}, which cannot be its {output}.")
        choice = output or ("logits" if results[0].is_floating_point() else "action")
        self._roles = [choice, "value"][: len(results) - len(self._state)]
        states = [f"state_{number}" for number in range(len(self._state))]
        axes = dict.fromkeys((*input_names, *self._roles), 0)
        for name, axis in zip(states, self._axes, strict=True):
            axes |= {name: axis, f"next_{name}": axis}
        try:
            with warnings.catch_warnings(action="ignore"):
                # The tracing exporter needs no further package, and takes a tenth of a second.
                torch.onnx.export(
                    self._adapter,
                    tuple(inputs),
                    path,
                    input_names=[*input_names, *states],
                    output_names=[*self._roles, *(f"next_{name}" for name in states)],
                    dynamic_axes={name: {axis: "batch"} for name, axis in axes.items()},
                    opset_version=17,
                    dynamo=False,
                )
        except RuntimeError as error:
            raise UsageError(f"PyTorch cannot export the module as ONNX: {error}") from error

    def differs_from(self, network: OnnxNetwork) -> bool:
        """Plays the samples in turn through both, each with its own state."""
        count = self._samples[0].size
        state = self._state_for(count, self._axes)
        kept: Lines = network.first_state(count)
        for sample in self._samples:
            results = self._run(_tensors(sample.given) + state)
            state = list(results[len(self._roles) :])
            exported, kept = network.run_many(sample.raw, count, kept)
            for role, result in zip(self._roles, results, strict=False):
                if not _are_close(exported[role], result.numpy()):
                    return True
        return False

    def _batch_axes(self) -> list[int]:
        """An LSTM has the batch on its state's second axis, and a cell has it on the first."""
        sample, failure = self._samples[0], None
        for axis in range(max((part.ndim for part in self._state), default=1)):
            axes = [axis if part.shape[axis : axis + 1] == (1,) else 0 for part in self._state]
            state = self._state_for(sample.size, axes)
            try:
                results = self._run(_tensors(sample.given) + state)
            except WrongOutputs:
                raise
            except UsageError as error:
                failure = failure or error
                continue
            after = results[len(results) - len(state) :]
            if [part.shape for part in after] == [part.shape for part in state]:
                return axes
        raise failure or UsageError(
            "The module returns a state of another shape than it was given. Pass as `state` the "
            "first state of a batch of one."
        )

    def _state_for(self, count: int, axes: list[int]) -> list[Tensor]:
        pairs = zip(self._state, axes, strict=True)
        return [torch.cat([part] * count, axis) for part, axis in pairs]

    def _run(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        try:
            with torch.no_grad():
                results: tuple[Tensor, ...] = self._adapter(*inputs)
        except UsageError:
            raise
        except Exception as error:  # the user's code may raise anything
            call = "module(observations, state)" if self._state else "module(observations)"
            raise UsageError(
                f"{call} failed on a batch of the environment's observations: {error}"
            ) from error
        return results


def _are_close(exported: NDArray[Any], expected: NDArray[Any]) -> bool:
    sizes = np.abs(expected)
    margin = _TOLERANCE * sizes[sizes < _MASKED].max(initial=0)
    return np.allclose(exported, expected, _TOLERANCE, margin, equal_nan=True)


def _leaves(state: Any) -> list[Any]:
    return [] if state is None else list(tree_leaves(state))


def _tensors(observations: Any) -> list[Tensor]:
    return list(tree_leaves(tree_map(torch.as_tensor, observations)))


def _scores(part: Any) -> Tensor:
    if isinstance(part, torch.distributions.Categorical):
        return part.logits
    if not isinstance(part, Tensor):
        raise UsageError(f"The module returns a {type(part).__name__}. It must return tensors.")
    return part
