"""Finds the two numbers that say who is ahead: healths that fall, or points that rise."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kumite.games.emulated.gamefiles.number_types import type_size
from kumite.games.emulated.mapping.candidates import FieldCandidate, FieldSighting, pairs, sightings
from kumite.games.emulated.mapping.marks import HITS, Mark, steps_in_rounds, steps_near
from kumite.games.emulated.mapping.numbers import Numbers, is_decimal
from kumite.games.emulated.mapping.trace import Trace, best_bytes

# BCD rises and falls with its binary reading, so it is told apart afterwards.
_TYPES = ("u8", "s8", "u16", "s16", "s32")
SIGNS = {"health": -1, "points": 1}
_CALM_SECONDS = 3
_FEWEST_HITS, _MOST_HITS = 3, 100
_LEAST_DAMAGE = 8  # that knocks out. What starts over sooner counts rounds, or a game of tennis
_LARGEST = 2**30

Merit = NDArray[np.floating]


def scores_from_attacks(
    attacks: Sequence[Trace], idle: Trace, hinted: Iterable[int]
) -> list[FieldCandidate]:
    """In `attacks`, P1 and then P2 attacks one who stands. In `idle`, both stand."""
    is_calm = idle.changes(idle.seconds[1:] <= _CALM_SECONDS) <= 1
    seen: dict[str, list[list[FieldSighting]]] = {field: [[], []] for field in SIGNS}
    for attacker, trace in enumerate(attacks):
        changes, elsewhere = trace.changes(), attacks[1 - attacker].changes()
        is_own = is_calm & (changes <= _MOST_HITS) & (idle.changes() <= 1)
        provoked = best_bytes(is_own * changes / (changes + 3 * elsewhere + 2), hinted)
        seeds = best_bytes(np.abs(trace.steadiness()) * is_calm, provoked)
        for number_type, offsets in trace.numbers(seeds, _TYPES):
            own, *others = (
                each.read(offsets, number_type) for each in (trace, attacks[1 - attacker], idle)
            )
            for field in SIGNS:
                merit = _merit_in_attack(field, own, others)
                seat = attacker if field == "points" else 1 - attacker
                seen[field][seat] += sightings(merit, offsets, number_type, own[0])
                if field == "points":  # a poor player may only ever score for the other
                    seen[field][1 - seat] += sightings(merit * 0.6, offsets, number_type, own[0])
    return [each for field in SIGNS for each in pairs(field, seen[field], _likeness)]


def scores_from_marks(
    trace: Trace, marks: Sequence[Mark], hinted: Iterable[int]
) -> list[FieldCandidate]:
    inside = steps_in_rounds(trace, marks)
    steadiness, changes = np.abs(trace.steadiness(inside)), trace.changes(inside)
    seen: dict[str, list[list[FieldSighting]]] = {field: [[], []] for field in SIGNS}
    for victim, event in enumerate(HITS):
        windows = steps_near(trace, marks, event)
        near = trace.changes(np.asarray(windows.any(axis=0)) & inside).clip(max=len(windows))
        punctual = best_bytes(near * near / (changes + 1), hinted)
        for number_type, offsets in trace.numbers(best_bytes(steadiness * near, punctual), _TYPES):
            values = trace.read(offsets, number_type)
            for field in SIGNS:
                merit = _merit_at_marks(field, values, windows, inside)
                seat = victim if field == "health" else 1 - victim
                seen[field][seat] += sightings(merit, offsets, number_type, values[0])
    return [each for field in SIGNS for each in pairs(field, seen[field], _likeness)]


def with_type_and_range(candidate: FieldCandidate, traces: Sequence[Trace]) -> FieldCandidate:
    """Reads it as BCD if it skips the digits A to F, and gives it the range that was seen."""
    candidate = _widened(candidate, traces)
    seen = set(first_runs(candidate, traces))
    decimal_type = f"bcd{8 * type_size(candidate.type)}"
    # A game may mark a knockout with a value that is no number.
    digits = seen - {max(seen)} if candidate.field == "points" and len(seen) > 8 else seen
    if candidate.field == "points":
        is_telling = max(seen) >= 0x10
    else:
        is_telling = len({value & 15 for value in seen}) >= 6 and max(seen) >= 0x20
    if is_telling and all(map(is_decimal, digits)):
        candidate = replace(candidate, type=decimal_type)
    if candidate.field == "points":
        return replace(candidate, high=highest_of(candidate.type))
    return replace(candidate, high=max(first_runs(candidate, traces)))


def as_damage(points: FieldCandidate, traces: Sequence[Trace]) -> list[FieldCandidate]:
    """Points that start over whenever one seat has a certain number are the other's damage."""
    if points.field != "points":
        return []
    tops: list[int] = []
    losers: set[int] = set()
    for trace in traces:
        values = points.series(trace)
        leader = values.max(axis=0)
        ends = np.flatnonzero((leader[1:] == 0) & (leader[:-1] > 0))
        if len(np.unique(leader)) > _FEWEST_HITS:
            tops += leader[ends].tolist()
            losers.update(values[:, ends].argmax(axis=0).tolist())
    usual = int(np.median(tops)) if tops else 0
    wraps = points.type == "u8" and usual >= 250  # as any counter does
    alike = [top for top in tops if abs(top - usual) <= usual / 5]
    if usual < _LEAST_DAMAGE or wraps or not alike:
        return []
    is_telling = len(losers) == 2 and len(alike) >= max(2, 0.8 * len(tops))
    damage = replace(points, field="health", offsets=points.offsets[::-1], counts_up=True)
    return [replace(damage, high=min(alike), merit=points.merit * (1.25 if is_telling else 0.3))]


def doubting_restarts(score: FieldCandidate, traces: Sequence[Trace]) -> FieldCandidate:
    """Points start over only with a new game, so a number that often does is something else."""
    if score.field != "points":
        return score
    restarts = sum(int((np.diff(score.series(trace)) < 0).any(axis=0).sum()) for trace in traces)
    return replace(score, merit=score.merit / (1 + restarts / 8))


def best_of_both_kinds(scores: Iterable[FieldCandidate], most: int) -> list[FieldCandidate]:
    """Returns the best first. Those of the other kind follow, so that a person can choose them."""
    ranked = sorted(scores, key=lambda each: -each.merit)
    best, rest = ranked[:most], ranked[most:]
    for field in SIGNS:
        missing = max(most // 2 - sum(each.field == field for each in best), 0)
        best += [each for each in rest if each.field == field][:missing]
    return best


def highest_of(number_type: str) -> int:
    size = type_size(number_type)
    if number_type.startswith("bcd"):
        return int(100**size - 1)
    return int(min(2 ** (8 * size - number_type.startswith("s")), _LARGEST) - 1)


def first_runs(candidate: FieldCandidate, traces: Sequence[Trace]) -> list[int]:
    """Returns every value that either seat's number takes before it first turns back."""
    values = []
    for trace in traces:
        series = candidate.series(trace).T
        is_early = _before_turning(np.diff(series, axis=0) * SIGNS[candidate.field])
        values += [*series[0].tolist(), *series[1:][is_early].tolist()]
    return values


def _widened(health: FieldCandidate, traces: Sequence[Trace]) -> FieldCandidate:
    """A low byte seems to fall below 0 when it only borrows from the byte above it."""
    if health.type != "s8":
        return health
    ram = traces[0].ram
    offsets = tuple(offset - (ram.byte_order == "big") for offset in health.offsets)
    if min(offsets) < 0 or max(offsets) + 2 > ram.size or abs(offsets[0] - offsets[1]) < 2:
        return health
    wider = replace(health, offsets=offsets, type="s16")
    for trace in traces:
        steps, wider_steps = (np.diff(each.series(trace)).T for each in (health, wider))
        is_early = _before_turning(steps * SIGNS[health.field])
        if (steps != wider_steps)[is_early].any():
            return health
    return wider


def _before_turning(steps: Numbers) -> NDArray[np.bool_]:
    """Marks the steps before the first that goes the wrong way, which ends the first round."""
    return ~np.logical_or.accumulate(steps < 0, axis=0)


def _merit_in_attack(field: str, own: Numbers, others: Sequence[Numbers]) -> Merit:
    steps = np.diff(own, axis=0) * SIGNS[field]
    is_early = _before_turning(steps)
    is_hit = (steps > 0) & is_early
    hits = is_hit.sum(axis=0)
    last_hit = len(steps) - np.argmax(is_hit[::-1], axis=0)
    unprovoked = np.zeros_like(hits)
    for values in others:
        their_steps = np.diff(values, axis=0) * SIGNS[field]
        meanwhile = np.arange(len(their_steps))[:, None] < last_hit
        unprovoked += ((their_steps > 0) & _before_turning(their_steps) & meanwhile).sum(axis=0)
    # In a ball game the one who stands scores too, so that alone does not rule a number out.
    provoked = 0.25 + 0.75 * hits / np.maximum(hits + unprovoked, 1)
    idle = others[-1]
    shared = min(len(own), len(idle))
    is_compared = (is_early & (is_hit.cumsum(axis=0) <= 3))[: shared - 1]
    is_clock = ((own[1:shared] == idle[1:shared]) | ~is_compared).all(axis=0)
    is_clock &= is_hit[: shared - 1].any(axis=0)
    lowest = np.where(is_early, own[1:], own[0]).min(axis=0)
    merit = (1 - 0.6**hits) * provoked * _tidiness(field, [own, *others]) ** 2 * ~is_clock
    return np.asarray(merit * _fit_of_steps(steps, is_hit) * _fit_of_values(field, own[0], lowest))


def _merit_at_marks(
    field: str, values: Numbers, windows: NDArray[np.bool_], inside: NDArray[np.bool_]
) -> Merit:
    steps = np.diff(values, axis=0) * SIGNS[field] * inside[:, None]
    is_hit = steps > 0
    hits = is_hit.sum(axis=0)
    is_near = windows.any(axis=0)
    answered = (windows.astype(np.float32) @ is_hit.astype(np.float32) > 0).mean(axis=0)
    # People miss hits, so a change that nobody marked costs less than a mark with no change.
    marked = is_hit[is_near].sum(axis=0) / np.maximum(hits, 1)
    wrong = ((steps < 0) & (values[1:] != values[0])).sum(axis=0)
    refills = (steps < 0).sum(axis=0) - wrong
    tidiness = hits / np.maximum(hits + 3 * wrong + refills, 1)
    lowest = values[1:][inside].min(axis=0, initial=_LARGEST)
    merit = answered**2 * (0.2 + 0.8 * marked) * tidiness**2 * (1 - 0.4**hits)
    return np.asarray(
        merit * _fit_of_steps(steps, is_hit) * _fit_of_values(field, values[0], lowest)
    )


def _tidiness(field: str, traces: Sequence[Numbers]) -> Merit:
    """Is 1 for a number that goes one way only. Health also refills between rounds."""
    forward, faults = 0, 0.0
    for values in traces:
        steps = np.diff(values, axis=0) * SIGNS[field]
        forward += (steps > 0).sum(axis=0)
        refill_cost = np.where((field == "health") | (steps <= -_LEAST_DAMAGE), 0.3, 1)
        faults += ((steps < 0) * np.where(values[1:] == values[0], refill_cost, 2)).sum(axis=0)
    return np.asarray(forward / np.maximum(forward + faults, 1))


def _fit_of_steps(steps: Numbers, is_hit: NDArray[np.bool_]) -> Merit:
    hits = np.maximum(is_hit.sum(axis=0), 1)
    # A bar on the screen slides to its new value, while the number behind it jumps.
    sliding = (is_hit[1:] & is_hit[:-1]).sum(axis=0) / hits
    # Where the high byte moves without the low one, the two are separate numbers.
    split = (is_hit & (steps % 256 == 0)).sum(axis=0) / hits
    return np.asarray((1 - 0.3 * sliding) * np.maximum(1 - 3 * split, 0.3))


def _fit_of_values(field: str, first: Numbers, lowest: Numbers) -> Merit:
    """Points start from nothing. Health starts full, and a knockout empties it."""
    if field == "points":
        return np.where(first == 0, 0.85, 0.15 * (first > 0))
    is_plausible = (first >= 2) & (first < _LARGEST) & (lowest >= -first)
    full = np.maximum(first, 1)
    # A very small one is more often the high byte of the real number.
    fineness = 1 - 0.5 / full
    lost = (1 - lowest / full).clip(0, 0.3) / 0.3
    return np.asarray(
        np.where((lowest <= 0) & (full >= 16), 1.1, 0.5 + 0.35 * lost) * fineness * is_plausible
    )


def _likeness(one: FieldSighting, two: FieldSighting) -> float:
    if one.first == two.first:
        return 1
    return 0.7 * min(one.first, two.first) / max(one.first, two.first)
