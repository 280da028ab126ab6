"""Results summed for each two players who have met, and the Bradley-Terry likelihood of them.

Strengths here are in log-odds, not in Elo.
"""

from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]

_TOLERANCE, _MOST_STEPS = 1e-4, 200
_RIDGE = 1e-9  # keeps the information invertible where a likelihood is flat
# The information at which observed scatter counts for half: a pairing's, and that of all together.
_TRUST, _OVERALL_TRUST = 2.0, 8.0


class Scores(NamedTuple):
    """One entry per match, between two different players, numbered from 0."""

    first: Indices
    second: Indices
    score: Numbers  # of `first`: 1, 0.5 or 0
    pair: NDArray[np.int64]  # two players' matches that share it are one observation

    @classmethod
    def of(cls, sides: Indices, points: Numbers, pair: NDArray[np.int64]) -> Self:
        """Takes a row of two for each match. One that both sides lost is left out."""
        told = points.any(axis=1)
        return cls(sides[told, 0], sides[told, 1], points[told, 0], pair[told])


class Pairings(NamedTuple):
    """A pair has n matches, in which `low` scores s. Each column is a sum over pairs."""

    low: Indices
    high: Indices
    n: Numbers
    s: Numbers
    nn: Numbers
    ns: Numbers
    ss: Numbers

    @classmethod
    def of(cls, scores: Scores) -> Self:
        """Sums of halves are exact, so the order of the matches changes not even the last digit."""
        low, high = np.minimum(scores.first, scores.second), np.maximum(scores.first, scores.second)
        score = np.where(scores.first == low, scores.score, 1 - scores.score)
        size = int(high.max()) + 1
        codes, pairing = np.unique(low * size + high, return_inverse=True)
        seed = np.unique(scores.pair, return_inverse=True)[1]
        pairs, pair = np.unique(seed * len(codes) + pairing, return_inverse=True)
        n, s = np.bincount(pair), np.bincount(pair, score)
        sums = (np.bincount(pairs % len(codes), each) for each in (n, s, n * n, n * s, s * s))
        return cls._make((codes // size, codes % size, *sums))

    @property
    def size(self) -> int:
        return int(self.high.max()) + 1

    def with_draws(self, draws: Numbers | float) -> Self:
        return self._replace(n=self.n + draws, s=self.s + draws / 2)

    def by_player(self, of_low: Numbers, of_high: Numbers) -> Numbers:
        """Each player's total of a figure that both sides of each pairing have."""
        players = np.concatenate((self.low, self.high))
        return np.bincount(players, np.concatenate((of_low, of_high))).astype(float)

    def matrix(self, of_low: Flags, of_high: Flags) -> Flags:
        """Makes a matrix that is indexed by a player and its opponent."""
        matrix = np.zeros((self.size, self.size), bool)
        matrix[self.low, self.high], matrix[self.high, self.low] = of_low, of_high
        return matrix

    def chances(self, strength: Numbers) -> Numbers:
        """Returns the share of the points that `low` expects."""
        return logistic(strength[self.low] - strength[self.high])

    def information(self, strength: Numbers) -> Numbers:
        chance = self.chances(strength)
        return self.n * chance * (1 - chance)

    def likeliest(self, start: Numbers, free: Flags) -> Numbers:
        """Newton's method, which moves only the free players."""
        strength = start.copy()
        for _ in range(_MOST_STEPS):
            surprise = self.s - self.n * self.chances(strength)
            slope = self.by_player(surprise, -surprise)[free]
            curvature = self._laplacian(self.information(strength))[np.ix_(free, free)]
            # This damping holds every step below 1, and vanishes at the maximum.
            step = np.linalg.solve(curvature + np.diag(np.abs(slope) + _RIDGE), slope)
            strength[free] += step
            if np.abs(step).max(initial=0) < _TOLERANCE:
                break
        return strength

    def covariance(self, strength: Numbers, free: Flags) -> Numbers:
        """Returns the covariance of the strengths, if all matches were independent."""
        among = np.ix_(free, free)
        curvature = self._laplacian(self.information(strength))[among]
        covariance = np.zeros((self.size, self.size))
        covariance[among] = np.linalg.inv(curvature + _RIDGE * np.eye(len(curvature)))
        return covariance

    def leverage(self, strength: Numbers, covariance: Numbers) -> Numbers:
        low, high = self.low, self.high
        of_gaps = covariance[low, low] + covariance[high, high] - 2 * covariance[low, high]
        return (self.information(strength) * of_gaps).clip(0, 1)

    def sandwich(self, strength: Numbers, covariance: Numbers) -> Numbers:
        """Returns the covariance that follows from how the pairs really scatter.

        A few pairs say little of that, so each pairing's estimate leans on that of all pairings
        together, and that one on what independent matches would give.
        """
        chance, information = self.chances(strength), self.information(strength)
        observed = self.ss - 2 * chance * self.ns + chance**2 * self.nn
        expected = information * (1 - self.leverage(strength, covariance) * self.nn / self.n**2)
        overall = (observed.sum() + _OVERALL_TRUST) / (expected.sum() + _OVERALL_TRUST)
        scatter = information * (observed + _TRUST * overall) / (expected + _TRUST)
        return covariance @ self._laplacian(scatter + _RIDGE) @ covariance

    def _laplacian(self, weights: Numbers) -> Numbers:
        matrix = np.zeros((self.size, self.size))
        matrix[self.low, self.high] = matrix[self.high, self.low] = -weights
        np.fill_diagonal(matrix, -matrix.sum(axis=1))
        return matrix


def logistic(gap: Numbers) -> Numbers:
    chance: Numbers = (1 + np.tanh(gap / 2)) / 2
    return chance


def chains(links: Flags) -> Flags:
    """Tells whether a chain of links leads from one player to another. Each reaches itself."""
    reach = links | np.eye(len(links), dtype=bool)
    while True:
        steps = reach.astype(np.float32)
        further = steps @ steps > 0
        if np.array_equal(further, reach):
            return reach
        reach = further
