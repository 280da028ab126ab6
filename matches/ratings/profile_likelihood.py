"""Profile-likelihood intervals, for the players whose likelihood is far from a bell curve."""

from typing import NamedTuple

import numpy as np

from kumite.matches.ratings.pairings import Flags, Indices, Numbers, Pairings, logistic

# How many players may move while one is pushed. It keeps the cost of a large, sparse board low.
_NEIGHBOURS = 16
_LONGEST_STEP, _TOLERANCE, _MOST_STEPS = 1.5, 2e-3, 150
_DAMPING = 1e-2  # keeps a player whose likelihood is flat from taking up the whole step


class Reach(NamedTuple):
    distance: Numbers  # from the likeliest strength; infinite if no end was found
    variance: Numbers  # the part of the player's variance that its neighbourhood accounts for


def neighbourhoods(covariance: Numbers, players: Indices, movable: Flags) -> Indices:
    """Lists for each player itself, then the most correlated movable ones, padded with -1."""
    others = np.flatnonzero(movable)
    deviation = np.sqrt(covariance.diagonal())
    correlation = covariance[np.ix_(players, others)] / np.outer(
        deviation[players], deviation[others]
    )
    correlation[players[:, None] == others] = np.inf
    nearest = np.argsort(-correlation, kind="stable")[:, :_NEIGHBOURS]
    related = np.take_along_axis(correlation, nearest, axis=1) > 0
    return np.where(related, others[nearest], -1)


def reach(
    pairings: Pairings, likeliest: Numbers, members: Indices, way: Numbers, allowance: Numbers
) -> Reach:
    """Pushes the first player of each row of `members` up or down, by `way`, until the
    log-likelihood has fallen by `allowance`. The others of the row follow as fits best.

    All rows are solved at once, by the method of Venzon and Moolgavkar (Applied Statistics 37).
    """
    rows = _Rows(pairings, likeliest, members)
    shift = np.zeros(members.shape)
    best, _, curvature = rows.evaluate(shift)
    identity = np.eye(members.shape[1])
    variance = np.linalg.inv(curvature + 1e-9 * identity)[:, 0, 0].astype(float)
    pushed = np.broadcast_to(identity[0], shift.shape)
    distance = np.full(len(members), np.inf)
    for _ in range(_MOST_STEPS):
        level, slope, curvature = rows.evaluate(shift)
        solved = np.linalg.solve(curvature + _DAMPING * identity, np.stack((slope, pushed), -1))
        uphill, outward = solved[..., 0], solved[..., 1]
        spare = allowance - (best - level) + (slope * uphill).sum(axis=1) / 2
        force = way * np.sqrt(2 * spare.clip(0) / outward[:, 0])
        step = uphill + force[:, None] * outward
        longest = np.abs(step).max(axis=1)
        shift += step / np.maximum(longest / _LONGEST_STEP, 1)[:, None]
        arrived = np.isinf(distance) & (np.abs(step[:, 0]) < _TOLERANCE) & (longest < 0.1)
        distance[arrived] = np.abs(shift[arrived, 0])
        if np.isfinite(distance).all():
            break
        rows.keep(np.isinf(distance))
    return Reach(distance, variance)


class _Rows:
    """The pairings of each row's members, in one list. An outsider has the last, unmoved place."""

    def __init__(self, pairings: Pairings, likeliest: Numbers, members: Indices) -> None:
        count, self._width = members.shape
        place = np.full((count, pairings.size + 1), self._width, np.int8)
        np.put_along_axis(place, members, np.arange(self._width), axis=1)
        low, high = place[:, pairings.low], place[:, pairings.high]
        self._row, pairing = np.nonzero(np.minimum(low, high) < self._width)
        self._low, self._high = low[self._row, pairing], high[self._row, pairing]
        self._n, self._s = pairings.n[pairing], pairings.s[pairing]
        self._gap = (likeliest[pairings.low] - likeliest[pairings.high])[pairing]
        self._used = np.arange(len(pairing))

    def keep(self, rows: Flags) -> None:
        """Spares the work on all other rows from now on."""
        self._used = self._used[rows[self._row[self._used]]]

    def evaluate(self, shift: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """Each row's log-likelihood, its gradient and its information."""
        count, places, used = len(shift), self._width + 1, self._used
        row, n, s = self._row[used], self._n[used], self._s[used]
        low, high = row * places + self._low[used], row * places + self._high[used]
        moved = np.pad(shift, ((0, 0), (0, 1))).ravel()
        gap = self._gap[used] + moved[low] - moved[high]
        chance = logistic(gap)
        level = np.bincount(row, s * gap - n * np.logaddexp(0, gap), count).astype(float)
        surprise = s - n * chance
        slope = np.bincount(low, surprise, len(moved)) - np.bincount(high, surprise, len(moved))
        cells = low * places + self._high[used]
        links = np.bincount(cells, n * chance * (1 - chance), len(moved) * places).astype(float)
        links = links.reshape(count, places, places)
        links = links + links.transpose(0, 2, 1)
        curvature = links.sum(axis=2, keepdims=True) * np.eye(places) - links
        return level, slope.astype(float).reshape(count, places)[:, :-1], curvature[:, :-1, :-1]
