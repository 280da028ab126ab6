"""Makes the values of an observation. It runs at every step, so it plans its work ahead."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.engine.view.layout import Encoding, Observation, ObservationKey, Source


class ObservationEncoder:
    def __init__(self, entries: Sequence[ObservationKey]) -> None:
        self._template: Observation = {}
        self._groups = sorted({entry.path[0] for entry in entries if len(entry.path) > 1})
        self._distances: list[tuple[int, int]] = []
        self._others: list[ObservationKey] = []
        # Each plan is a group (or "" for the top), a key, and where the value lies.
        self._amounts: list[tuple[str, str, slice]] = []
        self._indices: list[tuple[str, str, int]] = []
        self._special: list[tuple[str, str, slice, ObservationKey]] = []
        columns: list[tuple[int, int, int, int]] = []
        self._scaled = any(entry.form is Encoding.FRACTION for entry in entries)
        for entry in entries:
            group, key = entry.path if len(entry.path) > 1 else ("", entry.path[0])
            (self._template.setdefault(group, {}) if group else self._template)[key] = None
            if entry.source not in (Source.ROW, Source.DISTANCE):
                self._others.append(entry)
                continue
            place = slice(len(columns), len(columns) + entry.shape[0])
            if entry.source is Source.DISTANCE:
                self._distances.append((place.start, entry.column))
            columns += [
                (entry.column + part, entry.low, entry.high, entry.span)
                for part in range(entry.shape[0])
            ]
            lone_number = entry.form is Encoding.PLAIN and entry.shape == (1,) and not entry.labels
            if entry.form is Encoding.INDEX or lone_number:
                self._indices.append((group, key, place.start))
            elif entry.form is not Encoding.PLAIN and entry.dtype in (np.int16, np.float32):
                self._amounts.append((group, key, place))
            else:
                self._special.append((group, key, place, entry))
        table = np.array(columns, np.int32).reshape(-1, 4).T.copy()
        self._columns = table[0].astype(np.intp)
        self._lows, self._highs, self._spans = table[1:]

    def encode(self, row: NDArray[np.int32], others: dict[Source, Any]) -> Observation:
        numbers = row[self._columns]
        for place, column in self._distances:
            numbers[place] = abs(row[column] - row[column + 1])
        numbers = np.minimum(np.maximum(numbers, self._lows), self._highs)
        listed = numbers.tolist()

        observation = self._template.copy()
        groups = {"": observation}
        for group in self._groups:
            groups[group] = observation[group] = observation[group].copy()
        if self._amounts:
            amounts: NDArray[Any]
            if self._scaled:
                amounts = ((numbers - self._lows) / self._spans).astype(np.float32)
            else:
                amounts = numbers.astype(np.int16)
            for group, key, part in self._amounts:
                groups[group][key] = amounts[part]
        for group, key, place in self._indices:
            groups[group][key] = listed[place]
        for group, key, part, entry in self._special:
            groups[group][key] = encoded(entry, listed[part])
        for entry in self._others:
            observation[entry.path[0]] = encoded(entry, others[entry.source])
        return observation


def encoded(entry: ObservationKey, numbers: Any) -> Any:
    """A new value for one entry."""
    match entry.form:
        case Encoding.AMOUNT | Encoding.INDICES | Encoding.MARKS:
            return np.array(numbers, entry.dtype)
        case Encoding.FRACTION:
            return fraction(entry, numbers)
        case Encoding.ONE_HOT:
            marks = np.zeros(entry.array_shape, np.int8)
            for start, number in zip(accumulate(entry.sizes, initial=0), numbers, strict=False):
                marks[start + number] = 1
            return marks
    if len(numbers) > 1:
        return list(numbers)
    named = entry.form is Encoding.PLAIN and numbers[0] < len(entry.labels)
    return entry.labels[numbers[0]] if named else numbers[0]


def fraction(entry: ObservationKey, numbers: NDArray[Any]) -> NDArray[np.float32]:
    values = numbers.astype(np.float32)
    if entry.low:
        values -= entry.low
    values /= entry.span
    return values
