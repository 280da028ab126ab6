"""Finds how rounds end: who has won how many, when a fight is on, and the points that win."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kumite.games.emulated.mapping.candidates import (
    FieldCandidate,
    FieldSighting,
    pairs,
    shortlist,
    sightings,
)
from kumite.games.emulated.mapping.trace import Trace, best_bytes

_SETTLING_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 20
_MOST_ROUNDS_TO_WIN = 5
_SHORTEST_STALL_SECONDS = 30


class TracedRound(NamedTuple):
    """Its moments are samples of its trace."""

    trace: Trace
    winner: int
    first_hit: int
    last_hit: int
    refill: int | None  # at which both healths are full again


def rounds_in(trace: Trace, health: FieldCandidate) -> list[TracedRound]:
    """A round lasts from full health to full health, or to the end of the trace."""
    values = health.series(trace)
    is_full = (values == values[:, :1]).all(axis=0)
    is_hit = np.concatenate([[False], (np.diff(values) < 0).any(axis=0)])
    found, start = [], 0
    while not is_full[start:].all():
        first_hit = start + int(np.argmin(is_full[start:]))
        refill = first_hit + int(np.argmax(is_full[first_hit:]))
        start = refill if refill > first_hit else len(is_full)
        empty = first_hit + np.flatnonzero((values[:, first_hit:start] <= 0).any(axis=0))
        last_hit = int(empty[0] if len(empty) else np.flatnonzero(is_hit[:start]).max(initial=0))
        winner = int(np.argmax(values[:, last_hit]))
        found.append(
            TracedRound(trace, winner, first_hit, last_hit, refill if refill > first_hit else None)
        )
    return found


def find_win_counters(
    rounds: Sequence[TracedRound], health: FieldCandidate
) -> list[FieldCandidate]:
    """Each rises by one once its seat has won a round, and stays as it is when the other has."""
    seen = [_counters_of(seat, rounds) for seat in (0, 1)]
    for seat in (0, 1):
        if not any(each.winner == seat for each in rounds):
            seen[seat] = _mirrored(seen[1 - seat], seat, rounds, health)
    spacing = health.offsets[1] - health.offsets[0]

    def likeness(one: FieldSighting, two: FieldSighting) -> float:
        return 1 if two.offset - one.offset in (spacing, 1, 2, 4) else 0.7

    return shortlist(pairs("win_counter", seen, likeness), 0.3)


def rounds_to_win(rounds: Sequence[TracedRound], counter: FieldCandidate | None) -> int:
    """Is as high as the counter gets. Where a second round began, it is two or more."""
    least = 2 if any(each.refill for each in rounds) else 1
    traces = {each.trace for each in rounds}
    highest = max(int(counter.series(trace).max()) for trace in traces) if counter else 0
    return max(least, highest) if highest <= _MOST_ROUNDS_TO_WIN else least


def find_fight_flags(rounds: Sequence[TracedRound], health: FieldCandidate) -> list[FieldCandidate]:
    """Finds a byte that has one value during a fight, and others as a round is announced.

    A candidate's `high` is that value.
    """
    followed = [
        (before, after)
        for before, after in pairwise(rounds)
        if before.trace is after.trace and before.refill
    ]
    if len(followed) < 2:
        return []
    trace, steps = rounds[0].trace, np.arange(len(rounds[0].trace))
    in_fight = trace.changes(steps < rounds[0].last_hit - 1)
    offsets = best_bytes((in_fight == 0) * (trace.changes() > 0) / (trace.changes() + 1))
    tables = {each.trace: each.trace.read(offsets, "u8") for each in rounds[:1]}
    fighting = tables[trace][0]
    fits = np.ones(len(offsets), bool)
    for before, after in followed[:2] + followed[-2:]:
        if before.trace not in tables:
            tables[before.trace] = before.trace.read(offsets, "u8")
        is_on = tables[before.trace] == fighting
        fits &= is_on[before.first_hit : before.last_hit].all(axis=0)
        fits &= is_on[after.first_hit - 1 : after.last_hit].all(axis=0) & ~is_on[before.refill]
    nearest = sorted(np.flatnonzero(fits), key=lambda at: abs(offsets[at] - health.offsets[0]))
    flags = [
        FieldCandidate("in_fight", (int(offsets[at]),), "u8", 0.8, high=int(fighting[at]))
        for at in nearest
    ]
    return shortlist(flags, 0)


def final_score(trace: Trace, points: FieldCandidate) -> tuple[int, float] | None:
    """Returns the leader's points and the time at which the game was over, if it was."""
    values = points.series(trace)
    leader = values.max(axis=0)
    new_games = np.flatnonzero((leader[:-1] > 1) & (leader[1:] == 0))
    if len(new_games):
        return int(leader[new_games[0]]), float(trace.seconds[new_games[0]])
    scored = trace.seconds[1:][(np.diff(values) > 0).any(axis=0)]
    if len(scored) < 3:
        return None
    stall = max(_SHORTEST_STALL_SECONDS, 2 * np.diff(scored).max())
    return (
        (int(values.max()), float(scored[-1])) if trace.seconds[-1] - scored[-1] > stall else None
    )


def _counters_of(seat: int, rounds: Sequence[TracedRound]) -> list[FieldSighting]:
    won = next((each for each in rounds if each.winner == seat), None)
    if won is None:
        return []
    trace = won.trace
    begin, end = _pause_after(won)
    steps = np.arange(len(trace))
    seeds = best_bytes(trace.changes((steps >= begin) & (steps < end)) / (trace.changes() + 1) ** 2)
    tables = {each: each.read(seeds, "u8") for each in {each.trace for each in rounds}}
    first = tables[trace][0]
    merit = (first == 0).astype(float)
    for each_trace, values in tables.items():
        wins = 0
        # The second round tells a counter from a flag. After that, a new match may have begun.
        for index, each in enumerate([r for r in rounds if r.trace is each_trace][:2]):
            begin, end = _pause_after(each)
            fits = (values[each.first_hit - 1 : begin + 1] == wins).all(axis=0)
            wins += each.winner == seat
            fits &= values[begin : end + 1].max(axis=0) == wins
            merit *= np.where(fits, 1, 0.5 if index else 0)
    return sightings(merit, seeds, "u8", first)


def _mirrored(
    others: Sequence[FieldSighting],
    seat: int,
    rounds: Sequence[TracedRound],
    health: FieldCandidate,
) -> list[FieldSighting]:
    """A seat that won no round has its counter as far from the other's as its health is."""
    trace = rounds[0].trace
    spacing = health.offsets[seat] - health.offsets[1 - seat]
    guesses = [each._replace(offset=each.offset + spacing, merit=each.merit / 2) for each in others]
    guesses = [each for each in guesses if 0 <= each.offset < trace.ram.size]
    return [each for each in guesses if not trace.series(each.offset, "u8").any()]


def _pause_after(ended: TracedRound) -> tuple[int, int]:
    """Returns the last sample before the round was decided, and one when it has been counted."""
    seconds = ended.trace.seconds
    until = seconds[ended.refill] + _SETTLING_SECONDS if ended.refill else seconds[-1]
    if not ended.refill:
        until = min(until, seconds[ended.last_hit] + _LONGEST_PAUSE_SECONDS)
    return ended.last_hit - 1, min(int(np.searchsorted(seconds, until)), len(seconds) - 1)
