"""Simulated fields of known strength, in which most players have met few others."""

import numpy as np
import pytest

from kumite.matches.ratings.fit import Anchor, Fit
from kumite.matches.ratings.pairings import Scores
from kumite.matches.ratings.ranking import listing_order

LEVELS = np.array([1000.0, 2000, 2330, 2440, 2520, 2660, 2790, 2880])
CPUS = len(LEVELS)


def scattered(random, low=300, high=3400):
    elos = random.uniform(low, high, 12)
    return elos, [
        (
            CPUS + random.integers(12),
            random.integers(CPUS + 12),
            random.choice([1, 1, 2, 5, 10, 30]),
        )
        for _ in range(18)
    ]


def close(random):
    return scattered(random, 2300, 2700)


def single_matches(random):
    meetings = [(CPUS + random.integers(20), random.integers(CPUS + 20), 1) for _ in range(100)]
    return random.uniform(2000, 3000, 20), meetings


def islands(random):
    """Three groups, one of them with no CPU, and a player who loses to nearly everyone."""
    middles = np.repeat([1000, 2800, random.uniform(500, 3000)], 4)
    groups = ([0, 8, 9, 10, 11], [7, 12, 13, 14, 15], [16, 17, 18, 19])
    meetings = [(a, b, 10) for group in groups for a in group for b in group if a < b]
    meetings += [(20, random.integers(20), random.choice([1, 10])) for _ in range(5)]
    meetings.append((16, random.integers(16), random.choice([1, 3, 20])))
    return np.append(random.normal(middles, 200), -200), meetings


def chain(random):
    links = [(CPUS + n, CPUS + n + 1, random.choice([2, 10, 40])) for n in range(11)]
    return 1000 + random.normal(250, 300, 12).cumsum(), [(0, CPUS, 10), *links]


def lopsided_round_robin(random):
    players = [3, *range(CPUS, CPUS + 12)]
    return random.uniform(1000, 3900, 12), [(a, b, 4) for a in players for b in players if a < b]


def simulate(random, field):
    agents, meetings = field(random)
    elos = np.append(LEVELS, agents)
    first, second = np.array([(a, b) for a, b, n in meetings if a != b for _ in range(n)]).T
    won = random.random(len(first)) < 1 / (1 + 10 ** ((elos[second] - elos[first]) / 400))
    return elos, Scores(first, second, won.astype(float), np.arange(len(first)))


FIELDS = (scattered, close, single_matches, islands, chain, lopsided_round_robin)


@pytest.mark.medium
@pytest.mark.parametrize("cpu", ["measured", "assumed", "unknown"])
@pytest.mark.parametrize("field", FIELDS)
def test_intervals_cover_the_truth_and_those_apart_give_the_true_order(field, cpu):
    random, covered, apart, better = np.random.default_rng(1), [], [], []
    anchors = {
        n: Anchor(elo, cpu == "measured") for n, elo in enumerate(LEVELS) if cpu != "unknown"
    }
    for _ in range(60 if cpu == "measured" else 25):
        elos, scores = simulate(random, field)
        fit = Fit(scores, anchors)
        players = np.array(list(fit.ratings))
        _, low, high, group = np.array(list(fit.ratings.values())).T
        truth, agent = elos[players], players >= CPUS
        covered += list(((low <= truth) & (truth <= high))[agent & (group == 0)])
        in_order = truth[:, None] > truth
        asked = (agent[:, None] | agent) & (group[:, None] == group)
        apart += list(in_order[asked & (low[:, None] > high)])
        better += list(in_order[asked & fit.evidence(players.tolist()).better])
    print(f"order {np.mean(apart):.3f} of {len(apart)}, covered {sum(covered)} of {len(covered)}")
    assert len(apart) > 30 and np.mean(apart) >= 0.95 and np.mean(better) >= 0.95
    if cpu != "unknown":  # 0.93 allows for the luck of so few fields
        assert np.mean(covered) >= 0.93


@pytest.mark.medium
@pytest.mark.parametrize("field", FIELDS)
def test_ranks_hold_the_true_place_and_no_row_is_above_a_clearly_better_one(field):
    random, held = np.random.default_rng(2), []
    for _ in range(20):
        elos, scores = simulate(random, field)
        fit = Fit(scores, dict(enumerate(map(Anchor, LEVELS))))
        players, ratings = list(fit.ratings), list(fit.ratings.values())
        evidence = fit.evidence(players)
        ranks = evidence.ranks()
        order = sorted(range(len(players)), key=lambda n: listing_order(ranks[n], ratings[n]))
        enough = np.bincount(np.concatenate(scores[:2]))[players] >= 10
        assert not np.tril(evidence.among(order).better)[enough[order]].any()
        truth = elos[players]
        places = 1 + (truth[evidence.ranked] > truth[:, None]).sum(axis=1)
        held += [r.best <= place <= r.worst for r, place in zip(ranks, places, strict=True) if r]
    assert len(held) > 50 and np.mean(held) >= 0.95
