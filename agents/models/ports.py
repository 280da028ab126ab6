"""An ONNX model's inputs and outputs: their roles, their axes, and which carry its state."""

import math
import re
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from kumite.agents.files.manifest import Output
from kumite.agents.models.inputs import Axes, named_key
from kumite.engine.view import Layout
from kumite.errors import UsageError

CHOICES = get_args(Output)  # the outputs that an action can be taken from
_TYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}
_START_FLAG = re.compile(r"episode_starts?|dones?|is_init|is_first", re.IGNORECASE)
_DIRECTION = re.compile(r"^(next|new|prev|in|out)_|_(next|new|prev|in|out)(?=_|$)")


class Port(NamedTuple):
    """An input of the model. Its values are kept as one flat line for each match."""

    name: str
    shape: tuple[int, ...]  # for one match
    batch_axis: int | None  # None if it takes one match at a time
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, given: Any, core: tuple[int, ...] = ()) -> Self:
        """`core` fixes the last axes. The one other axis of any length is the batch."""
        try:
            dtype = np.dtype(_TYPES.get(given.type, given.type[len("tensor(") : -1]))
        except TypeError:
            raise UsageError(f"The input {given.name} is a {given.type}, not numbers.") from None
        axes = axes_of(given)
        axes = axes[: len(axes) - len(core)] + core
        free = [at for at, size in enumerate(axes) if size is None]
        shape = tuple(size or 1 for size in axes)
        return cls(given.name, shape, free[0] if len(free) == 1 else None, dtype)

    def filled(self, count: int, value: int) -> NDArray[Any]:
        return np.full((count, math.prod(self.shape)), value, self.dtype)

    def tensor(self, lines: NDArray[Any]) -> NDArray[Any]:
        if len(lines) == 1 or self.batch_axis is None:
            return lines.reshape(self.shape)
        others = self.shape[: self.batch_axis] + self.shape[self.batch_axis + 1 :]
        return np.moveaxis(lines.reshape(len(lines), *others), 0, self.batch_axis)

    def lines(self, tensor: NDArray[Any], count: int) -> NDArray[Any]:
        if count > 1 and self.batch_axis:
            tensor = np.moveaxis(tensor, self.batch_axis, 0)
        return tensor.reshape(count, math.prod(self.shape)).astype(self.dtype, copy=False)


def axes_of(given: Any) -> Axes:
    return tuple(size if isinstance(size, int) else None for size in given.shape)


def described(given: Any) -> str:
    sizes = ", ".join(str(size or "any") for size in axes_of(given))
    return f"{given.type.removeprefix('tensor(').removesuffix(')')} ({sizes})"


def outputs_by_role(outputs: list[Any], declared: Output | None) -> dict[str, str]:
    """Logits and Q-values look alike, and a model that is played by the wrong one is ruined."""
    roles = {each.name: each.name for each in outputs if each.name in (*CHOICES, "value")}
    others = [each for each in outputs if each.name != "value"] or outputs
    if declared and declared not in roles:
        return {role: role for role in roles.keys() & {"value"}} | {declared: others[0].name}
    if declared:
        return {role: role for role in roles.keys() & {declared, "value"}}
    if roles.keys() & set(CHOICES):
        return roles
    if "int" in others[0].type:
        return roles | {"action": others[0].name}
    raise UsageError(
        f"Its output {others[0].name!r} does not say what it is. Export it under one of the names "
        f'{", ".join(CHOICES)}, or say which it is in an agent.toml, as in output = "logits".'
    )


def state_outputs(inputs: list[Any], spare: list[Any], layout: Layout) -> dict[str, str]:
    """Maps each input of a recurrent model's state to the output that gives its next value.

    They are paired by name, and failing that in order. The flag of a first decision has no output.
    """
    unnamed = [each for each in inputs if named_key(each.name, layout) is None]
    pairs = {each.name: "" for each in unnamed if _START_FLAG.fullmatch(each.name)}
    for by_name in (True, False):
        for given in reversed(unnamed):
            if given.name in pairs or len(pairs) == len(inputs) - 1:  # one is the observation
                continue
            for output in reversed(spare):
                has_name = _stem(output.name) == _stem(given.name)
                may_pair = has_name if by_name else given is not inputs[0]
                if may_pair and output.name not in pairs.values() and _alike(given, output):
                    pairs[given.name] = output.name
                    break
    return pairs


def _stem(name: str) -> str:
    return _DIRECTION.sub("", name.casefold())


def _alike(given: Any, output: Any) -> bool:
    ours, theirs = axes_of(given), axes_of(output)
    if given.type != output.type or len(ours) != len(theirs):
        return False
    return all(
        one == other or None in (one, other) for one, other in zip(ours, theirs, strict=True)
    )
