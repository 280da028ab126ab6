"""Finds where the fighters stand: the numbers that follow each seat's stick."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kumite.games.emulated.gamefiles.number_types import type_size
from kumite.games.emulated.mapping.candidates import (
    FieldCandidate,
    FieldSighting,
    pairs,
    shortlist,
    sightings,
)
from kumite.games.emulated.mapping.scores import highest_of
from kumite.games.emulated.mapping.trace import Trace, best_bytes

AXES = ("x", "y")
_TYPES = ("u8", "s16", "s32")
_LEAST_MERIT = 0.5  # a menu's cursor, which moves once for each press, stays under this


def find_positions(trace: Trace, axis: str) -> list[FieldCandidate]:
    sticks = np.array(trace.sticks).reshape(len(trace), 2, 2)[:, :, AXES.index(axis)]
    found = []
    # Height counts from the top in some games, and from the floor in others.
    for sign in (1,) if axis == "x" else (1, -1):
        by_seat = [_following(trace, sign * sticks[:, seat]) for seat in (0, 1)]
        found += pairs(axis, by_seat, lambda _one, _two: 1)
    return shortlist(found, _LEAST_MERIT)


def near(
    heights: Sequence[FieldCandidate], across: Sequence[FieldCandidate]
) -> list[FieldCandidate]:
    """Puts first those that lie beside the likeliest `x`, as the true one mostly does."""

    def merit(height: FieldCandidate) -> float:
        gaps = {y - x for x, y in zip(across[0].offsets, height.offsets, strict=True)}
        return height.merit * (1.2 if len(gaps) == 1 and abs(gaps.pop()) <= 16 else 1)

    return sorted(heights, key=merit, reverse=True) if across else list(heights)


def with_room(position: FieldCandidate, traces: Sequence[Trace]) -> FieldCandidate:
    """Gives it a range with room to spare, since no short fight visits every corner."""
    if type_size(position.type) == 1:
        return replace(position, high=255)
    seen = np.concatenate([position.series(trace).ravel() for trace in traces])
    low, high, most = int(seen.min()), int(seen.max()), highest_of(position.type)
    room = max(high - low, 256)
    return replace(position, low=max(low - room, -most), high=min(high + room, most))


def _following(trace: Trace, stick: np.ndarray) -> list[FieldSighting]:
    if not stick.any():
        return []
    found = []
    is_held = stick != 0
    seeds = best_bytes(np.abs(trace.tally(stick, -stick)) / np.sqrt(trace.changes() + 1))
    for number_type, offsets in trace.numbers(seeds, _TYPES):
        values = trace.read(offsets, number_type)
        steps = np.diff(values, axis=0)
        moves = np.sign(steps)
        merit = stick @ moves / np.sqrt(np.maximum(np.abs(moves).sum(axis=0), 1) * (stick @ stick))
        both_ways = (moves[is_held] > 0).any(axis=0) & (moves[is_held] < 0).any(axis=0)
        if number_type == "s16" and trace.ram.size > 2**14:
            # A wide stage needs both bytes, though a short walk changes only the low one.
            merit *= np.where((np.abs(steps).max(axis=0) < 128) & (abs(values[0]) < 4096), 1.05, 1)
        found += sightings(merit * both_ways, offsets, number_type, values[0])
    return found
