"""Works out which part of an observation each input of a model takes, and in what form."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kumite.agents.models.fit import Space, key_of
from kumite.engine.view import Layout, Observation
from kumite.engine.view.layout import Encoding, ObservationKey, Source

Axes: TypeAlias = tuple[int | None, ...]  # None is an axis of any length

_TRACED_NAME = re.compile(r"onnx::.*|.*\.\d+|\d+")  # made up by PyTorch's tracing exporter
_CHOICES = (Encoding.INDEX, Encoding.INDICES)


class InputForm(NamedTuple):
    """One way to make an array of some keys. Several are joined end to end."""

    entries: tuple[ObservationKey, ...]
    shape: tuple[int, ...]
    one_hot: bool = False  # choices are spread out, as Gymnasium flattens them
    channels_first: bool = False

    def __str__(self) -> str:
        keys = ", ".join(map(key_of, self.entries))
        text = f"{Space('numbers', self.shape or (1,))}: {keys}"
        if self.one_hot:
            return f"{text}, with choices one-hot"
        return f"{text}, channels first" if self.channels_first else text

    def fits(self, axes: Axes) -> bool:
        """Axes in front, of length 1 or of any length, stand for the batch or for time."""
        core = self.core
        split = len(axes) - len(core)
        wanted = (1,) * split + core
        return split >= 0 and all(
            axis in (None, size) for axis, size in zip(axes, wanted, strict=True)
        )

    @property
    def core(self) -> tuple[int, ...]:
        """Its shape without any leading axes of length 1."""
        first = next((at for at, size in enumerate(self.shape) if size != 1), len(self.shape))
        return self.shape[first:]

    def lines(self, observations: Observation, count: int, dtype: DTypeLike) -> NDArray[Any]:
        """Returns one flat line of numbers for each of `count` observations."""
        parts = [self._part(entry, observations, count) for entry in self.entries]
        lines: NDArray[Any] = np.concatenate(parts, axis=1, dtype=dtype, casting="unsafe")
        return lines

    def _part(self, entry: ObservationKey, observations: Any, count: int) -> NDArray[Any]:
        values = np.asarray(value_of(entry, observations))
        if self.channels_first:
            values = np.moveaxis(values, -1, -3)
        values = values.reshape(count, -1)
        if self.one_hot and entry.form in _CHOICES:
            marks = [values[:, [at]] == np.arange(size) for at, size in enumerate(entry.sizes)]
            return np.concatenate(marks, axis=1)
        return values


def value_of(entry: ObservationKey, observation: Observation) -> Any:
    return reduce(getitem, entry.path, observation)


def named_key(name: str, layout: Layout) -> ObservationKey | None:
    """Exporters put the argument's name in front of a key, and may add a number after it."""
    words = "_" + re.sub(r"[\W_]+", "_", re.sub(r"\.\d+$", "", name)).casefold().rstrip("_")
    named = [entry for entry in layout.entries if words.endswith(f"_{key_of(entry).casefold()}")]
    return max(named, key=lambda entry: len(key_of(entry)), default=None)


def choose_forms(inputs: dict[str, Axes], layout: Layout) -> dict[str, InputForm | None]:
    """An input that nothing fits gets the form that it was likeliest meant to have, if any."""
    keys = {name: named_key(name, layout) for name in inputs}
    if len(inputs) > 1 and not any(keys.values()) and (forms := _in_order(inputs, layout)):
        return forms
    if picture := layout.find(Source.FRAME):
        for name, axes in inputs.items():
            is_free = keys[name] is None and picture not in keys.values()
            if is_free and len(axes) > 2 and _fitting(_forms_of([picture]), axes):
                keys[name] = picture
    unnamed = [name for name, key in keys.items() if key is None]
    rest = [entry for entry in layout.entries if entry not in keys.values()]
    chosen: dict[str, InputForm | None] = {}
    for name, axes in inputs.items():
        candidates: list[InputForm] = []
        if key := keys[name]:
            candidates += _forms_of([key])
            if len(inputs) == 1 and name != key_of(key):  # the name's ending may be chance
                candidates += _forms_of(layout.entries)
        elif len(unnamed) == 1 and rest:
            candidates += _forms_of(rest)
            if len(rest) > 1 and len(inputs) == 1 and picture:
                candidates += _forms_of([entry for entry in rest if entry is not picture])
        chosen[name] = _fitting(candidates, axes) or next(iter(candidates), None)
    return chosen


def _in_order(inputs: dict[str, Axes], layout: Layout) -> dict[str, InputForm | None]:
    """The tracing exporter forgets a dictionary's keys, but keeps their order."""
    if len(inputs) != len(layout.entries) or not any(map(_TRACED_NAME.fullmatch, inputs)):
        return {}
    forms = {
        name: _fitting(_forms_of([entry]), axes)
        for (name, axes), entry in zip(inputs.items(), layout.entries, strict=True)
    }
    return forms if all(forms.values()) else {}


def _fitting(forms: Iterator[InputForm] | list[InputForm], axes: Axes) -> InputForm | None:
    return next((form for form in forms if form.fits(axes)), None)


def _forms_of(keys: Sequence[ObservationKey]) -> Iterator[InputForm]:
    entries = tuple(keys)
    if len(entries) == 1:
        yield InputForm(entries, entries[0].array_shape)
        if entries[0].source is Source.FRAME:
            height, width, channels = entries[0].shape
            yield InputForm(entries, (channels, height, width), channels_first=True)
    yield InputForm(entries, (sum(math.prod(entry.array_shape) for entry in entries),))
    if any(entry.form in _CHOICES for entry in entries):
        yield InputForm(entries, (flattened_size(entries),), one_hot=True)


def flattened_size(entries: Sequence[ObservationKey]) -> int:
    return sum(sum(entry.sizes) or math.prod(entry.array_shape) for entry in entries)


def input_difference(name: str, axes: Axes, form: InputForm | None, layout: Layout) -> str:
    """Says how an input differs from what the game offers, or returns an empty string."""
    if form is not None and form.fits(axes):
        return ""
    sizes = tuple(size or 1 for size in axes)
    model = Space("numbers", sizes[1:] if len(sizes) > 1 and sizes[0] == 1 else sizes or (1,))
    if form is None:
        keys = ", ".join(map(key_of, layout.entries))
        return f"{name}: the model has {model}, the game none. Name it after one of {keys}"
    text = f"{name}: the model has {model}, the game {Space('numbers', form.shape or (1,))}"
    if len(form.entries) > 1 and (size := flattened_size(form.entries)) != form.shape[0]:
        return f"{text}, or ({size}) as Gymnasium flattens them"
    return text
