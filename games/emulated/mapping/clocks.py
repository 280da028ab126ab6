"""Finds the round's clock: seconds that count down, perhaps under minutes, or frames that do."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kumite.games.emulated.mapping.candidates import (
    FieldCandidate,
    HigherDigits,
    shortlist,
    sightings,
)
from kumite.games.emulated.mapping.numbers import Numbers
from kumite.games.emulated.mapping.trace import Trace, best_bytes

_TYPES = ("u8", "bcd8", "u16", "bcd16", "u32")
_FEWEST_TICKS = 4
_SHORTEST_TICK, _LONGEST_TICK = 0.45, 3.5  # in seconds: few games' clocks keep true time
_SHORTEST_ROUND, _LONGEST_ROUND = 15, 999


def find_clocks(
    trace: Trace, inside: NDArray[np.bool_], hinted: Iterable[int]
) -> list[FieldCandidate]:
    """`inside` marks the steps that belong to a round."""
    found: list[FieldCandidate] = []
    seeds = best_bytes(-trace.steadiness(inside), hinted)
    for number_type, offsets in trace.numbers(seeds, _TYPES):
        values = trace.read(offsets, number_type)
        found += _of_seconds(trace, inside, values, offsets, number_type)
        found += _of_frames(trace, inside, values, offsets, number_type)
    return [_completed(each, trace, inside) for each in shortlist(found, 0.2)]


def _of_seconds(
    trace: Trace, inside: NDArray[np.bool_], values: Numbers, offsets: Numbers, number_type: str
) -> Iterator[FieldCandidate]:
    steps = np.diff(values, axis=0) * inside[:, None]
    ticks = (steps == -1).sum(axis=0)
    jumps = ((steps != 0) & (steps != -1) & (values[:-1] != 0)).sum(axis=0)
    merit = ticks / (ticks + 3 * jumps + 1) * (ticks >= _FEWEST_TICKS)
    merit *= values[0] <= _LONGEST_ROUND
    for seen in sightings(merit, offsets, number_type, values[0]):
        column = steps[:, np.searchsorted(offsets, seen.offset)]
        gaps = np.diff(trace.seconds[1:][column == -1])
        usual = float(np.median(gaps))
        if _SHORTEST_TICK <= usual <= _LONGEST_TICK:
            slack = np.diff(trace.seconds).max() + 0.05
            regularity = float((np.abs(gaps - usual) <= slack).mean())
            fit = regularity * (1 - 0.3 * abs(math.log(usual)))
            yield FieldCandidate("timer", (seen.offset,), number_type, seen.merit * fit)


def _of_frames(
    trace: Trace, inside: NDArray[np.bool_], values: Numbers, offsets: Numbers, number_type: str
) -> Iterator[FieldCandidate]:
    rate = round(trace.frame_rate)
    steps = np.diff(values, axis=0) * inside[:, None]
    ticks = (steps == -np.diff(trace.frames)[:, None]).sum(axis=0)
    fits = (values[0] >= _SHORTEST_ROUND * rate) & (values[0] <= _LONGEST_ROUND * rate)
    merit = 0.8 * ticks / ((steps != 0).sum(axis=0) + _FEWEST_TICKS) * fits
    for seen in sightings(merit, offsets, number_type, values[0]):
        yield FieldCandidate("timer", (seen.offset,), number_type, seen.merit, divide=rate)


def _completed(clock: FieldCandidate, trace: Trace, inside: NDArray[np.bool_]) -> FieldCandidate:
    """Adds the minutes or the tens, and the range."""
    [values] = clock.series(trace)
    wraps = (values[:-1] == 0) & np.isin(values[1:], (9, 59)) & inside
    if wraps.any():
        clock = replace(clock, higher=_higher_digits(clock, trace, values, wraps))
        [values] = clock.series(trace)
    # A later round shows the full time, which the first may have been a little past.
    refilled = values[1:][(np.diff(values) > 0) & (values[1:] <= values[0] + 10)]
    high = max([int(values[0]), *refilled.tolist()])
    if clock.higher and high % 60 >= 55:
        high += -high % 60
    return replace(clock, high=high)


def _higher_digits(
    clock: FieldCandidate, trace: Trace, values: Numbers, wraps: NDArray[np.bool_]
) -> HigherDigits | None:
    """They fall by one at each wrap of the seconds, and at no other time, until they are 0."""
    first = int(np.argmax(wraps))
    offsets = best_bytes(trace.changes(np.arange(len(trace)) == first) / (trace.changes() + 1))
    offsets = offsets[np.argsort(np.abs(offsets - clock.offsets[0]), kind="stable")][:64]
    for offset, column in zip(offsets, trace.read(offsets, "u8").T, strict=True):
        for mask in (0xFF, 0xF0, 0x0F):
            digits = (column & mask) // (mask & -mask)
            expected = digits[0] - np.cumsum(wraps)
            running = expected >= 0
            if 0 < digits[0] <= 9 and (digits[1:] == expected)[running].all():
                return HigherDigits(int(offset), mask, int(values[first + 1]) + 1)
    return None
