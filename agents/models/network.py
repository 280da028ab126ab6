"""An ONNX policy: what goes in, and what comes out. `docs/agents.md` states the contract."""

import math
from functools import lru_cache, reduce
from operator import getitem
from pathlib import Path
from reprlib import repr as brief
from typing import Any, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from kumite.agents.files.manifest import Output
from kumite.agents.files.model_files import onnx_weights
from kumite.agents.models.fit import Space, differences, key_of
from kumite.engine.view import Layout, Observation
from kumite.engine.view.layout import ObservationKey
from kumite.errors import UsageError
from kumite.system.inference import onnx_session
from kumite.system.parsing import parse_json

VIEW_KEY = "kumite.view"  # in the model's metadata: its View settings, as JSON
_CHOICES = get_args(Output)  # the outputs that an action can be taken from
_TYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}


# The actions, if the model chooses them, and the probabilities for each part of an action.
_Choices: TypeAlias = tuple[NDArray[Any] | None, list[NDArray[np.float64]]]


class Outputs(NamedTuple):
    action: list[int] | None  # None leaves the choice to the caller
    probabilities: list[NDArray[np.float64]]  # for each part of the action, or none
    value: float | None


class _Input(NamedTuple):
    name: str
    entries: list[ObservationKey]  # several are joined end to end
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


def open_session(path: Path) -> Any:
    files = (file.stat() for file in (path, *onnx_weights(path)))
    return _session(
        path, tuple((each.st_ctime_ns, each.st_mtime_ns, each.st_size) for each in files)
    )


@lru_cache(maxsize=4)  # an environment loads its opponent anew for each episode
def _session(path: Path, stamps: object) -> Any:
    try:
        return onnx_session(path)  # one thread gives the same sums everywhere
    except Exception as error:  # its errors share no base class
        raise UsageError(f"{path.name} is not an ONNX model that can be run: {error}") from error


def stored_view(session: Any) -> Any:
    """Returns the View settings that the model carries, or None."""
    stored = session.get_modelmeta().custom_metadata_map.get(VIEW_KEY, "null")
    return parse_json(stored, f"The model's {VIEW_KEY}")


class OnnxNetwork:
    """A session, tied to one seat's observations. It never changes."""

    def __init__(self, session: Any, layout: Layout, output: Output | None = None) -> None:
        self._session = session
        self._sizes = layout.actions.sizes
        self.differences: list[str] = []
        by_key = {key_of(entry): entry for entry in layout.entries}
        inputs = session.get_inputs()
        joined = len(inputs) == 1 and inputs[0].name not in by_key
        self._inputs = [self._bind_input(each, by_key, joined) for each in inputs]
        self._takes_batches = all(
            each.shape and not isinstance(each.shape[0], int) for each in inputs
        )
        self._outputs = _outputs_by_role(session.get_outputs(), output)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def think(self, observation: Observation, options: Any = None) -> Outputs:
        """`options` are ONNX Runtime's `RunOptions`, by which another thread can end the run."""
        results = self._run(self._values(observation, 1), 1, options)
        actions, parts = self._choices(results)
        action = None if actions is None else actions[0].tolist()
        value = float(results["value"][0, 0]) if "value" in results else None
        return Outputs(action, [part[0] for part in parts], value)

    def think_for_many(self, observations: Observation, count: int) -> _Choices:
        """A model that was exported for one observation at a time is run for each."""
        values = self._values(observations, count)
        if self._takes_batches:
            return self._choices(self._run(values, count, None))
        lines = ({name: part[line] for name, part in values.items()} for line in range(count))
        runs = [self._run(line, 1, None) for line in lines]
        return self._choices(
            {role: np.concatenate([run[role] for run in runs]) for role in runs[0]}
        )

    def _values(self, observation: Any, count: int) -> dict[str, NDArray[Any]]:
        return {
            name: np.concatenate(
                [
                    np.reshape(reduce(getitem, each.path, observation), (count, -1))
                    for each in entries
                ],
                axis=1,
                dtype=dtype,
                casting="unsafe",
            )
            for name, entries, _, dtype in self._inputs
        }

    def _choices(self, results: dict[str, NDArray[Any]]) -> _Choices:
        probabilities = []
        if (scores := results.get("logits", results.get("probabilities"))) is not None:
            for part in self._parts(scores):
                weights = np.exp(part - part.max(1, keepdims=True)) if "logits" in results else part
                sums = weights.sum(1, keepdims=True)
                if not (0 < sums.min() <= sums.max() < math.inf and weights.min() >= 0):
                    raise UsageError(
                        f"The model gave no probabilities, but {brief(part.tolist())}."
                    )
                probabilities.append(weights / sums)
        if "action" in results:
            return results["action"], probabilities
        if (q_values := results.get("q_values")) is None:
            return None, probabilities
        if np.isnan(q_values).any():
            raise UsageError(f"The model gave no Q-values, but {brief(q_values.tolist())}.")
        return np.stack([part.argmax(1) for part in self._parts(q_values)], 1), probabilities

    def _parts(self, scores: NDArray[Any]) -> list[NDArray[np.float64]]:
        return np.split(scores.astype(np.float64), np.cumsum(self._sizes)[:-1], axis=1)

    def _run(
        self, values: dict[str, NDArray[Any]], count: int, options: Any
    ) -> dict[str, NDArray[Any]]:
        """Gives each output with a line for each of `count` observations."""
        feed = {
            name: values[name].reshape(shape if count == 1 else (count, *shape[1:]))
            for name, _, shape, _ in self._inputs
        }
        try:
            results = self._session.run(list(self._outputs.values()), feed, options)
            lines = [np.reshape(each, (count, -1)) for each in results]
        except Exception as error:
            raise UsageError(f"The model failed: {error}") from error
        return dict(zip(self._outputs, lines, strict=True))

    def _bind_input(self, given: Any, by_key: dict[str, ObservationKey], joined: bool) -> _Input:
        """An axis of any length, or a first one of length 1, is the batch."""
        shape = tuple(size if isinstance(size, int) else 1 for size in given.shape)
        try:
            dtype = np.dtype(_TYPES.get(given.type, given.type[len("tensor(") : -1]))
        except TypeError:
            raise UsageError(f"The input {given.name} is a {given.type}, not numbers.") from None
        game, entries = {}, []
        if joined:
            entries = list(by_key.values())
            size = sum(math.prod(entry.array_shape) for entry in entries)
            game[given.name] = Space("numbers", (size,))
        elif given.name in by_key:
            entries = [by_key[given.name]]
            game[given.name] = Space("numbers", entries[0].array_shape or (1,))
        batched = len(shape) > 1 and shape[0] == 1
        model = {given.name: Space("numbers", shape[1:] if batched else shape or (1,))}
        self.differences += differences(model, game)
        return _Input(given.name, entries, shape, dtype)

    def check_outputs(self, options: Any = None) -> None:
        """Adds to `differences`, by running it once."""
        if self.differences:
            return
        blank = {each.name: np.zeros(each.shape, each.dtype) for each in self._inputs}
        results = self._run(blank, 1, options)
        sizes = dict.fromkeys(_CHOICES, sum(self._sizes)) | {"action": len(self._sizes), "value": 1}
        self.differences += differences(
            {role: Space("numbers", result.shape[1:]) for role, result in results.items()},
            {role: Space("numbers", (sizes[role],)) for role in results},
        )


def _outputs_by_role(outputs: list[Any], declared: Output | None) -> dict[str, str]:
    """Logits and Q-values look alike, and a model that is played by the wrong one is ruined."""
    roles = {each.name: each.name for each in outputs if each.name in (*_CHOICES, "value")}
    others = [each for each in outputs if each.name != "value"] or outputs
    if declared and declared not in roles:
        return {role: role for role in roles.keys() & {"value"}} | {declared: others[0].name}
    if declared:
        return {role: role for role in roles.keys() & {declared, "value"}}
    if roles.keys() & set(_CHOICES):
        return roles
    if "int" in others[0].type:
        return roles | {"action": others[0].name}
    raise UsageError(
        f"Its output {others[0].name!r} does not say what it is. Export it under one of the names "
        f'{", ".join(_CHOICES)}, or say which it is in an agent.toml, as in output = "logits".'
    )
