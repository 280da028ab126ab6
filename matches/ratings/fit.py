"""A Bradley-Terry fit on the Elo scale, with intervals that take the pair as their unit."""

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kumite.replays.statistics.results import Z_95

Numbers: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

CENTRE = 1000.0  # the mean of a group that has met no anchor
_ELO = 400 / math.log(10)
# The information at which observed scatter counts for half: a pairing's, and that of all together.
_TRUST, _OVERALL_TRUST = 2.0, 8.0
_LONGEST_STEP, _TOLERANCE, _MOST_STEPS = 2.0, 1e-5, 200


class Scores(NamedTuple):
    """One entry per match, between two different players, numbered from 0."""

    first: Indices
    second: Indices
    score: Numbers  # of `first`: 1, 0.5 or 0
    pair: NDArray[np.int64]  # two players' matches that share it are one observation


class Rating(NamedTuple):
    elo: float
    margin: float  # half of the 95% interval
    anchored: bool  # false if no chain of matches leads to an anchor

    @property
    def margin_text(self) -> str:
        return f"\u00b1{self.margin:.0f}{'' if self.anchored else '*'}"


class _Pairings(NamedTuple):
    """Sums for each two players who have met. A pair has n matches, and scores s for `low`."""

    low: Indices
    high: Indices
    n: Numbers
    s: Numbers
    nn: Numbers
    ns: Numbers
    ss: Numbers


def expected_score(elo_gap: float) -> float:
    return 1 / (1 + math.exp(-elo_gap / _ELO))


def fit(scores: Scores, anchors: Mapping[int, float]) -> dict[int, Rating]:
    """The rating of each player who has played. Anchors place the scale, and never stretch it."""
    if not len(scores.first):
        return {}
    pairings = _pairings(scores)
    group_of = _groups(pairings)
    ratings: dict[int, Rating] = {}
    for group in np.unique(group_of[pairings.low]):
        members = np.flatnonzero(group_of == group)
        chosen = group_of[pairings.low] == group
        own = _Pairings._make(column[chosen] for column in pairings)
        own = own._replace(low=members.searchsorted(own.low), high=members.searchsorted(own.high))
        fixed = np.array([anchors.get(member, np.nan) for member in members.tolist()])
        ratings.update(zip(members.tolist(), _rate(own, fixed), strict=True))
    return ratings


def _pairings(scores: Scores) -> _Pairings:
    """Sums of halves are exact, so the order of the matches changes not even the last digit."""
    low, high = np.minimum(scores.first, scores.second), np.maximum(scores.first, scores.second)
    score = np.where(scores.first == low, scores.score, 1 - scores.score)
    size = int(high.max()) + 1
    codes, pairing = np.unique(low * size + high, return_inverse=True)
    seed = np.unique(scores.pair, return_inverse=True)[1]
    pairs, pair = np.unique(seed * len(codes) + pairing, return_inverse=True)
    n, s = np.bincount(pair), np.bincount(pair, score)
    sums = (np.bincount(pairs % len(codes), each) for each in (n, s, n * n, n * s, s * s))
    return _Pairings._make((codes // size, codes % size, *sums))


def _groups(pairings: _Pairings) -> Indices:
    """For each player, the lowest one that a chain of matches leads to."""
    group = np.arange(pairings.high.max() + 1)
    while (group[pairings.low] != group[pairings.high]).any():
        np.minimum.at(group, pairings.low, group[pairings.high])
        np.minimum.at(group, pairings.high, group[pairings.low])
        group = group[group]
    return group


def _rate(pairings: _Pairings, anchors: Numbers) -> list[Rating]:
    size = len(anchors)
    strength, chance, inverse = _strengths(pairings, size)
    covariance = inverse @ _laplacian(pairings, _scatter(pairings, chance, inverse), size) @ inverse

    # Each anchor holds the scale by as much as its matches tell of it: clean sweeps tell little.
    told = _laplacian(pairings, pairings.n * chance * (1 - chance), size).diagonal()
    anchored = not np.isnan(anchors).all()
    weights = np.where(np.isnan(anchors), 0, told) if anchored else np.ones(size)
    weights = weights / weights.sum()
    base = weights @ np.nan_to_num(anchors) if anchored else CENTRE
    elo = base + _ELO * (strength - weights @ strength)
    variance = covariance.diagonal() - 2 * covariance @ weights + weights @ covariance @ weights
    margin = Z_95 * _ELO * np.sqrt(variance.clip(0))
    return [Rating(*each, anchored) for each in zip(elo.tolist(), margin.tolist(), strict=True)]


def _strengths(pairings: _Pairings, size: int) -> tuple[Numbers, Numbers, Numbers]:
    """Also each pairing's chance for `low`, and the inverse of the information.

    Firth's correction (Biometrika 80, 1993) adds to each pairing a drawn match in proportion to
    its leverage. That keeps an unbeaten player finite, and removes most of the small-sample bias.
    """
    low, high, n, s = pairings[:4]
    strength = np.zeros(size)
    for _ in range(_MOST_STEPS):
        chance = 1 / (1 + np.exp(strength[high] - strength[low]))
        spread = chance * (1 - chance)
        # Only differences are known. The constant pins the mean, and leaves them as they are.
        inverse = np.linalg.inv(_laplacian(pairings, n * spread, size) + 1 / size).astype(float)
        leverage = n * spread * _of_differences(pairings, inverse)
        surprise = s + leverage / 2 - (n + leverage) * chance
        slope = np.bincount(low, surprise, size) - np.bincount(high, surprise, size)
        curvature = _laplacian(pairings, (n + leverage) * spread, size) + 1 / size
        step = np.linalg.solve(curvature, slope)
        if (longest := np.abs(step).max()) < _TOLERANCE:
            break
        strength += step * min(1, _LONGEST_STEP / longest)
    return strength, chance, inverse


def _scatter(pairings: _Pairings, chance: Numbers, inverse: Numbers) -> Numbers:
    """The variance of each pairing's total score, from how its pairs really scatter.

    A few pairs say little of that, so each estimate leans on that of all pairings together, and
    that one on what independent matches would give.
    """
    information = pairings.n * chance * (1 - chance)
    observed = pairings.ss - 2 * chance * pairings.ns + chance**2 * pairings.nn
    leverage = information * _of_differences(pairings, inverse)
    expected = information * (1 - leverage * pairings.nn / pairings.n**2)
    overall = (observed.sum() + _OVERALL_TRUST) / (expected.sum() + _OVERALL_TRUST)
    scatter: Numbers = information * (observed + _TRUST * overall) / (expected + _TRUST)
    return scatter


def _of_differences(pairings: _Pairings, matrix: Numbers) -> Numbers:
    low, high = pairings.low, pairings.high
    return matrix[low, low] + matrix[high, high] - 2 * matrix[low, high]


def _laplacian(pairings: _Pairings, weights: Numbers, size: int) -> Numbers:
    matrix = np.zeros((size, size))
    matrix[pairings.low, pairings.high] = matrix[pairings.high, pairings.low] = -weights
    np.fill_diagonal(matrix, -matrix.sum(axis=1))
    return matrix
