"""A Bradley-Terry fit on the Elo scale, with 95% intervals and the evidence for an order."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kumite.matches.ratings import profile_likelihood
from kumite.matches.ratings.pairings import Flags, Indices, Numbers, Pairings, Scores, chains
from kumite.matches.ratings.ranking import LEAST_MATCHES, RankingEvidence
from kumite.matches.ratings.rating import CENTRE, ELO, Rating
from kumite.replays.statistics.results import Z_95

_TRACE = 2e-4  # of a drawn match in each pairing, which keeps the likeliest strengths finite
_BELL_SHAPED = 0.4  # the standard error in log-odds up to which a normal interval is used
# The fall in log-likelihood at an interval's end. A lone end is where a clean sweep has a chance
# of 2.5%.
_TWO_ENDS, _LONE_END = Z_95**2 / 2, -math.log(0.025)
_CLEAR_GAP = Z_95 * math.sqrt(2)  # in standard errors; as strict as two intervals that do not meet
_CLEAR_SWEEP = 5  # pairs


class Anchor(NamedTuple):
    elo: float
    measured: bool = True  # false if that rating is only assumed


class Fit:
    """The ratings of all who have played, and what the matches show of their order."""

    def __init__(self, scores: Scores, anchors: Mapping[int, Anchor]) -> None:
        self.ratings: dict[int, Rating] = {}
        if not len(scores.first):
            return
        self._scores = scores
        scores, held = _anchored(scores, anchors)
        players, seats = np.unique((scores.first, scores.second), return_inverse=True)
        first, second = seats.reshape(2, -1)
        self._index = {player: index for index, player in enumerate(players.tolist())}
        self._pairings = Pairings.of(scores._replace(first=first, second=second))
        played = np.concatenate((self._scores.first, self._scores.second))
        self._matches = np.bincount(players.searchsorted(played), minlength=len(players))
        given = np.array([held.get(player, np.nan) for player in self._index])
        self._held = ~np.isnan(given)
        self._trace_links()
        self._estimate(np.nan_to_num((given - CENTRE) / ELO))
        columns = (CENTRE + ELO * each for each in (self._strength, self._low, self._high))
        rows = zip(*(each.tolist() for each in (players, *columns, self._group)), strict=True)
        self.ratings = {player: Rating(*rating) for player, *rating in rows if player >= 0}

    def evidence(
        self, players: Sequence[int], least_matches: int = LEAST_MATCHES
    ) -> RankingEvidence:
        """Returns what the matches show about the order of these players.

        Ratings compare only within a group, so one group is ranked: that with the most players who
        have enough matches. Of two such groups, the CPU's goes first.
        """
        count = len(players)
        better, ranked = np.zeros((count, count), bool), np.zeros(count, bool)
        rated = np.flatnonzero([player in self.ratings for player in players])
        if len(rated):
            chosen = np.array([self._index[each] for each in players if each in self.ratings])
            better[np.ix_(rated, rated)] = self._better()[np.ix_(chosen, chosen)]
            group, ready = self._group[chosen], self._matches[chosen] >= least_matches
            ranked[rated] = ready & (group == np.bincount(group, ready).argmax())
        return RankingEvidence(better, ranked)

    def _trace_links(self) -> None:
        """Finds the groups, and on which sides the results bound each rating.

        A rating has a lower bound only if a chain of wins or draws leads from it to the scale's
        base, and an upper bound only if one leads back. The base is the held players; in a group
        that has none, it is the largest set that is bound together in this way.
        """
        pairings, held = self._pairings, self._held
        scored = pairings.matrix(pairings.s > 0, pairings.s < pairings.n) | np.outer(held, held)
        above, linked = chains(scored), chains(scored | scored.T)
        bound = above & above.T
        self._group = np.where(linked[:, held].any(axis=1), 0, -1)
        self._fixed, self._bases = held.copy(), []
        # The player with the most even results is the surest to measure the others from.
        even = pairings.s * (pairings.n - pairings.s) / pairings.n
        surest = np.lexsort((-self._matches, -pairings.by_player(even, even), -bound.sum(axis=1)))
        for player in surest.tolist():
            if self._group[player] < 0:
                self._bases.append(bound[player])
                self._group[linked[player]] = len(self._bases)
                self._fixed[player] = True
        # A base of one player who has never scored, or never lost, is open on that side too.
        self._has_low = above[:, self._fixed].any(axis=1) & scored.any(axis=1)
        self._has_high = above[self._fixed].any(axis=0) & scored.any(axis=0)

    def _estimate(self, start: Numbers) -> None:
        """Firth's correction (Biometrika 80, 1993) adds to each pairing a drawn match in proportion
        to its leverage. That keeps an unbeaten player's rating moderate. The intervals come from
        the uncorrected likelihood, so that no bound rests on those added matches.
        """
        pairings, free = self._pairings.with_draws(_TRACE), ~self._fixed
        likeliest = pairings.likeliest(start, free)
        independent = pairings.covariance(likeliest, free)
        corrected = self._pairings.with_draws(pairings.leverage(likeliest, independent) + 1e-9)
        strength = corrected.likeliest(start, free)
        self._covariance = pairings.sandwich(likeliest, independent)

        offset, variance = np.zeros(len(start)), self._covariance.diagonal().copy()
        for group, base in enumerate(self._bases, 1):  # its origin is the mean of its base
            information = pairings.information(likeliest)
            weights = base * pairings.by_player(information, information)
            weights, members = weights / weights.sum(), self._group == group
            shared = self._covariance @ weights
            offset[members] = weights @ strength
            variance[members] += weights @ shared - 2 * shared[members]
        variance = variance.clip(0)

        ends = strength + np.outer((-1, 1), Z_95 * np.sqrt(variance))
        bounded = np.array((self._has_low, self._has_high))
        thin = independent.diagonal() > _BELL_SHAPED**2
        side, players = np.nonzero(bounded & thin)
        if len(players):
            way = 2.0 * side - 1
            scatter = self._covariance.diagonal()[players] / independent.diagonal()[players]
            fall = np.where(bounded[1 - side, players], _TWO_ENDS, _LONE_END) * scatter.clip(1)
            members = profile_likelihood.neighbourhoods(independent, players, thin)
            distance, own = profile_likelihood.reach(pairings, likeliest, members, way, fall)
            # The players who were kept still add their share as a normal error.
            own, whole = own * scatter, variance[players]
            squared = distance**2 * np.minimum(whole / own, 1) + Z_95**2 * (whole - own).clip(0)
            ends[side, players] = likeliest[players] + way * np.sqrt(squared)
        self._low = np.where(self._has_low, np.minimum(ends[0], strength), -np.inf) - offset
        self._high = np.where(self._has_high, np.maximum(ends[1], strength), np.inf) - offset
        self._strength = strength - offset

    def _better(self) -> Flags:
        """Tells whether the matches show one player to be better than another.

        A thin link to the CPU widens every interval, but takes nothing from what the players have
        shown among themselves. So a fit in which nobody is held has its say too.
        """
        clear = self._clear_leads()
        if self._held.any():
            among_themselves = Fit(self._scores, {})
            real = [self._index[player] for player in among_themselves.ratings]
            clear[np.ix_(real, real)] |= among_themselves._clear_leads()
        ahead = self._strength[:, None] > self._strength
        return chains(clear & ahead) & ahead

    def _clear_leads(self) -> Flags:
        pairings, variance = self._pairings, self._covariance.diagonal()
        errors = np.sqrt((variance[:, None] + variance - 2 * self._covariance).clip(0))
        far = self._strength[:, None] - self._strength > _CLEAR_GAP * errors
        apart = self._low[:, None] > self._high
        enough = pairings.n**2 >= _CLEAR_SWEEP * pairings.nn
        swept = pairings.matrix(enough & (pairings.s == pairings.n), enough & (pairings.s == 0))
        clear: Flags = (far | apart | swept) & (self._group[:, None] == self._group)
        return clear


def _anchored(scores: Scores, anchors: Mapping[int, Anchor]) -> tuple[Scores, dict[int, float]]:
    """Returns the scores to fit, and the players whose ratings are held.

    An assumed rating counts as one win and one loss against a player who is held there, and has a
    negative number. With no measured rating, the level with the most even results sets the scale.
    """
    first, second, score, _ = scores
    sides: Indices = np.concatenate((first, second))
    points = np.bincount(sides, np.concatenate((score, 1 - score)))
    matches = np.bincount(sides)
    present = {n: each for n, each in anchors.items() if n < len(matches) and matches[n]}
    held = {n: each.elo for n, each in present.items() if each.measured}
    if present and not held:
        surest = max(present, key=lambda n: (min(points[n], matches[n] - points[n]), matches[n]))
        held[surest] = present[surest].elo
    assumed = [n for n in present if n not in held]
    held |= {-1 - n: present[n].elo for n in assumed}
    players = np.array(assumed * 2, np.intp)
    wins = np.repeat((0, 1), len(assumed))
    added = Scores(players, -1 - players, wins.astype(float), wins)
    return Scores._make(map(np.concatenate, zip(scores, added, strict=True))), held
