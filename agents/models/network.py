"""An ONNX policy: what goes in, and what comes out. `docs/agents.md` states the contract."""

import json
import math
from functools import lru_cache
from pathlib import Path
from reprlib import repr as brief
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kumite.agents.files.formats import CUT_OFF, misnamed
from kumite.agents.files.manifest import Output
from kumite.agents.files.model_files import onnx_weights
from kumite.agents.models.fit import ModelPart, Space, differences, key_of
from kumite.agents.models.inputs import InputForm, choose_forms, input_difference, value_of
from kumite.agents.models.ports import (
    CHOICES,
    Port,
    axes_of,
    described,
    outputs_by_role,
    state_outputs,
)
from kumite.engine.view import Layout, Observation, ViewSettings
from kumite.engine.view.layout import Source
from kumite.errors import UsageError
from kumite.system.inference import onnx_session
from kumite.system.parsing import parse_json

# These are keys of the model's metadata.
VIEW_KEY = "kumite.view"  # its View settings, as JSON
GAME_KEY = "kumite.game"  # the id of the game that it was trained on

_TINY = 1e-30  # leaves an even choice where a model is certain of a masked action

Lines: TypeAlias = dict[str, NDArray[Any]]  # arrays by name, each with a line for each match
# The actions, if the model chooses them, and the probabilities for each part of an action.
_Choices: TypeAlias = tuple[NDArray[Any] | None, list[NDArray[np.float64]]]


class Outputs(NamedTuple):
    action: list[int] | None  # None leaves the choice to the caller
    probabilities: list[NDArray[np.float64]]  # for each part of the action, or none
    value: float | None
    state: Lines  # for the next decision


def open_session(path: Path) -> Any:
    files = (file.stat() for file in (path, *onnx_weights(path)))
    return _session(
        path, tuple((each.st_ctime_ns, each.st_mtime_ns, each.st_size) for each in files)
    )


@lru_cache(maxsize=4)  # an environment loads its opponent anew for each episode
def _session(path: Path, stamps: object) -> Any:
    for file in (path, *onnx_weights(path)):
        if fault := misnamed(file):
            raise UsageError(fault)
    try:
        return onnx_session(path)  # one thread gives the same sums everywhere
    except Exception as error:  # its errors share no base class
        if "INVALID_PROTOBUF" in str(error):
            raise UsageError(f"{path.name} is not an ONNX model: it is {CUT_OFF}") from error
        raise UsageError(f"{path.name} is not an ONNX model that can be run: {error}") from error


def stored_view(session: Any) -> Any:
    """Returns the View settings that the model carries, or None."""
    stored = session.get_modelmeta().custom_metadata_map.get(VIEW_KEY, "null")
    return parse_json(stored, f"The model's {VIEW_KEY}")


def stored_game(session: Any) -> str:
    return str(session.get_modelmeta().custom_metadata_map.get(GAME_KEY, ""))


def add_view(policy: Path, view: ViewSettings, game_id: str = "") -> None:
    """Writes the view into the model's file, so that it needs nothing else to play."""
    import onnx

    model = onnx.load(policy, format="protobuf")
    game = {GAME_KEY: game_id} if game_id else {}
    onnx.helper.set_model_props(model, {VIEW_KEY: json.dumps(view.to_json())} | game)
    policy.write_bytes(model.SerializeToString())


class OnnxNetwork:
    """A model, tied to one seat's observations. Its callers keep a recurrent model's state."""

    def __init__(self, path: Path, layout: Layout, output: Output | None = None) -> None:
        self._path = path
        self._session = session = open_session(path)
        self._sizes = layout.actions.sizes
        self._mask = layout.find(Source.MASK)
        self.differences: list[str] = []
        self.parts: list[ModelPart] = []
        inputs, outputs = session.get_inputs(), session.get_outputs()
        self._outputs = outputs_by_role(outputs, output)
        spare = [each for each in outputs if each.name not in self._outputs.values()]
        self._next_state = state_outputs(inputs, spare, layout)
        self._state = [Port.of(each) for each in inputs if each.name in self._next_state]
        self._inputs: list[tuple[Port, InputForm]] = []
        self._bind_inputs([each for each in inputs if each.name not in self._next_state], layout)
        self._describe_the_rest(layout)
        self._ports = [*(port for port, _ in self._inputs), *self._state]
        self._takes_batches = all(port.batch_axis is not None for port in self._ports)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, object]:
        """A session cannot be pickled, so the file is opened again."""
        return vars(self) | {"_session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _session=open_session(state["_path"]))

    def first_state(self, count: int = 1) -> Lines:
        """A match begins with zeros, and with the flag of a first decision set."""
        return {
            port.name: port.filled(count, 0 if self._next_state[port.name] else 1)
            for port in self._state
        }

    def think(
        self, observation: Observation, state: Lines | None = None, options: Any = None
    ) -> Outputs:
        """`options` are ONNX Runtime's `RunOptions`, by which another thread can end the run."""
        values = self._values(observation, 1) | (state or self.first_state())
        results, state = self._run(values, 1, options)
        actions, parts = self.choices(results, observation)
        action = None if actions is None else actions[0].tolist()
        value = float(results["value"][0, 0]) if "value" in results else None
        return Outputs(action, [part[0] for part in parts], value, state)

    def run_many(self, observations: Observation, count: int, state: Lines) -> tuple[Lines, Lines]:
        """Returns the outputs by role, and the next state.

        A model that was exported for one observation at a time is run for each.
        """
        values = self._values(observations, count) | state
        if self._takes_batches:
            return self._run(values, count, None)
        lines = ({name: part[[line]] for name, part in values.items()} for line in range(count))
        results, states = zip(*(self._run(line, 1, None) for line in lines), strict=True)
        return _joined(results), _joined(states)

    def _values(self, observations: Observation, count: int) -> Lines:
        return {
            port.name: form.lines(observations, count, port.dtype) for port, form in self._inputs
        }

    def choices(self, results: Lines, observations: Observation) -> _Choices:
        if self._mask:
            results = _masked(results, value_of(self._mask, observations))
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

    def _run(self, values: Lines, count: int, options: Any) -> tuple[Lines, Lines]:
        feed = {port.name: port.tensor(values[port.name]) for port in self._ports}
        names = [*self._outputs.values(), *filter(None, self._next_state.values())]
        try:
            given = dict(zip(names, self._session.run(names, feed, options), strict=True))
            results = {
                role: np.reshape(given[name], (count, -1)) for role, name in self._outputs.items()
            }
            state = {}
            for port in self._state:
                name = self._next_state[port.name]
                state[port.name] = port.lines(given[name], count) if name else port.filled(count, 0)
        except Exception as error:
            raise UsageError(f"The model failed: {error}") from error
        return results, state

    def _bind_inputs(self, inputs: list[Any], layout: Layout) -> None:
        forms = choose_forms({each.name: axes_of(each) for each in inputs}, layout)
        for given in inputs:
            form = forms[given.name]
            self.parts.append(ModelPart("takes", given.name, described(given), str(form or "none")))
            if difference := input_difference(given.name, axes_of(given), form, layout):
                self.differences.append(difference)
            elif form is not None:
                self._inputs.append((Port.of(given, form.core), form))
        taken = {entry for form in forms.values() if form for entry in form.entries}
        if unused := [key_of(entry) for entry in layout.entries if entry not in taken]:
            self.parts.append(ModelPart("ignores", ", ".join(unused)))

    def _describe_the_rest(self, layout: Layout) -> None:
        for given in self._session.get_inputs():
            if (name := self._next_state.get(given.name)) is not None:
                origin = f"its own {name}, or zeros at first" if name else "1 at first, then 0"
                self.parts.append(ModelPart("takes", given.name, described(given), origin))
        outputs = {each.name: described(each) for each in self._session.get_outputs()}
        actions = Space("choices", layout.actions.sizes)
        for role, name in self._outputs.items():
            use = "shown in the agent's eye" if role == "value" else f"{role} for {actions}"
            self.parts.append(ModelPart("gives", name, outputs[name], use))

    def check_outputs(self, options: Any = None) -> None:
        """Adds to `differences`, by running it on blank inputs."""
        if self.differences:
            return
        results = self._run_blank(1, options)
        sizes = dict.fromkeys(CHOICES, sum(self._sizes)) | {"action": len(self._sizes), "value": 1}
        self.differences += differences(
            {role: Space("numbers", result.shape[1:]) for role, result in results.items()},
            {role: Space("numbers", (sizes[role],)) for role in results},
        )
        if self._takes_batches:  # tracing can fix the batch's size inside a model
            try:
                several = self._run_blank(2, options)
                self._takes_batches = all(several[role].shape[1] == sizes[role] for role in several)
            except UsageError:
                self._takes_batches = False

    def _run_blank(self, count: int, options: Any) -> Lines:
        blank = {port.name: port.filled(count, 0) for port in self._ports}
        return self._run(blank, count, options)[0]


def _masked(results: Lines, allowed: NDArray[np.int8]) -> Lines:
    """A learner often applies the mask after its network, so the export does not hold that step."""
    masked = dict(results)
    for role in results.keys() & {"logits", "q_values"}:
        masked[role] = np.where(allowed, results[role], -np.inf)
    if "probabilities" in results:
        masked["probabilities"] = np.where(allowed, results["probabilities"] + _TINY, 0)
    return masked


def _joined(runs: tuple[Lines, ...]) -> Lines:
    return {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
