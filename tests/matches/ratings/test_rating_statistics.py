"""The statistics, on simulated players of known strength."""

import math

import choix
import numpy as np
import pytest

from kumite.matches.ratings.fit import Anchor, Fit
from kumite.matches.ratings.pairings import Scores
from kumite.matches.ratings.rating import expected_score
from kumite.matches.ratings.sequential import SequentialTest, Verdict

# How often the draw of a pair decides it for the seat, and how often for one of the two agents.
HABITS = {"independent": (0, 0), "the draw decides": (0.7, 0), "both go one way": (0, 0.7)}


def fit(scores, anchors):
    return Fit(scores, {player: Anchor(elo) for player, elo in anchors.items()}).ratings


def pair_wins(random, chance, habit):
    """Each match is won with its chance, whatever ties the two together."""
    split, tied = HABITS[habit]
    luck, other, kind = random.random((3, len(chance)))
    again = np.where(kind < split, 1 - luck, np.where(kind < split + tied, luck, other))
    return luck < chance, again < chance


def round_robin(random, elos, pairs, habit="independent"):
    first, second = (side.repeat(pairs) for side in np.triu_indices(len(elos), 1))
    wins = pair_wins(random, 1 / (1 + 10 ** ((elos[second] - elos[first]) / 400)), habit)
    twice = (np.tile(each, 2) for each in (first, second, np.arange(len(first))))
    return Scores(next(twice), next(twice), np.concatenate(wins).astype(float), next(twice))


@pytest.mark.medium
@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize(("players", "spread", "pairs"), [(6, 600, 10), (2, 100, 100)])
def test_the_intervals_cover_the_truth_95_times_in_100(habit, players, spread, pairs):
    random, covered = np.random.default_rng(1), []
    elos = 1000 + np.linspace(0, spread, players)
    for _ in range(300):
        ratings = fit(round_robin(random, elos, pairs, habit), {0: 1000})
        covered += [ratings[n].low <= elos[n] <= ratings[n].high for n in range(1, players)]
    print(f"coverage {np.mean(covered):.3f}")
    assert 0.925 <= np.mean(covered) <= 0.98


def test_the_fit_agrees_with_choix():
    elos = np.array([1000.0, 1080, 1130, 1290, 1400, 1610])
    first, second, score, _ = scores = round_robin(np.random.default_rng(2), elos, 300)
    wins = np.where(score[:, None], np.c_[first, second], np.c_[second, first]).tolist()
    theirs = choix.ilsr_pairwise(len(elos), wins) * 400 / math.log(10)
    ours = [rating.elo for rating in fit(scores, {0: 1000}).values()]
    print(f"largest gap {np.abs(ours - (1000 + theirs - theirs[0])).max():.2f}")
    assert ours == pytest.approx(1000 + theirs - theirs[0], abs=1)


def test_the_order_of_the_matches_changes_nothing():
    random = np.random.default_rng(3)
    scores = round_robin(random, np.linspace(1000, 1500, 5), 3)
    order = random.permutation(len(scores.first))
    assert fit(Scores._make(column[order] for column in scores), {}) == fit(scores, {})


def chain(*meetings):
    first, second = np.array(meetings).T
    return Scores(first, second, np.ones(len(first)), np.arange(len(first)))


@pytest.mark.parametrize("wins", [1, 10, 10_000])
def test_an_unbeaten_agent_counts_as_half_a_match_short_of_it(wins):
    rating = fit(chain(*[(1, 0)] * wins), {0: 1000})[1]
    assert expected_score(rating.elo - 1000) == pytest.approx((wins + 0.5) / (wins + 1), abs=1e-4)
    # At its only bound, such a sweep has a chance of 2.5%.
    assert expected_score(rating.low - 1000) ** wins == pytest.approx(0.025, rel=0.05)
    assert rating.high == math.inf


def test_anchors_place_the_scale_and_a_group_without_one_says_so():
    ratings = fit(chain((1, 0), (0, 1), (2, 1), (4, 5), (5, 4)), {0: 1200, 3: 900})
    assert [round(ratings[n].elo) for n in (0, 1, 2, 4, 5)] == [1200, 1200, 1391, 1000, 1000]
    assert [n for n, rating in ratings.items() if not rating.anchored] == [4, 5]


def test_between_two_sweeps_a_rating_may_lie_anywhere():
    rating = fit(chain(*[(2, 0)] * 10, *[(1, 2)] * 10), {0: 1000, 1: 3000})[2]
    assert rating.elo == pytest.approx(2000, abs=1)
    assert (rating.low, rating.high) == pytest.approx((1264, 2736), abs=2)


def test_a_measured_level_stays_put_and_an_assumed_one_follows_its_results():
    scores = chain(*[(0, 1)] * 90, *[(1, 0)] * 10)
    measured = Fit(scores, {0: Anchor(1000), 1: Anchor(1100)}).ratings
    assert [measured[n].elo for n in (0, 1)] == pytest.approx([1000, 1100])
    assumed = Fit(scores, {0: Anchor(1000, False), 1: Anchor(1100, False)}).ratings
    assert assumed[0].elo - assumed[1].elo == pytest.approx(382, abs=25)


def test_a_player_who_loses_to_two_groups_does_not_order_them():
    groups = [(0, 1), (1, 0), (2, 3), (3, 2)] * 20
    found = Fit(chain(*groups, *[(1, 4)] * 500, (2, 4)), {0: Anchor(1000)})
    assert found.ratings[2].interval_text == "unknown"
    assert found.evidence(range(5)).ranks() == [(1, 4), (1, 4), (1, 5), (1, 5), (3, 5)]


def test_players_far_above_the_cpu_are_still_ranked_among_themselves():
    above_all = [(player, 0) for player in (1, 2, 3)] * 20
    found = Fit(
        chain(*above_all, *[(1, 2)] * 80, *[(2, 1)] * 20, *[(2, 3)] * 20), {0: Anchor(1000)}
    )
    assert found.evidence(range(4)).ranks() == [(4, 4), (1, 1), (2, 2), (3, 3)]


def test_only_a_cpu_level_has_a_fixed_rating():
    texts = [rating.interval_text for rating in fit(chain(*[(1, 0)] * 16), {}).values()]
    assert texts == ["1000 or less", "1234 or more"]
    assert fit(chain(*[(0, 1), (1, 2)] * 16), {})[1].interval_text == "reference"


def verdict(random, elo, habit, margin=60):
    test = SequentialTest(margin, 0.05)
    for points in np.sum(pair_wins(random, np.full(2000, expected_score(elo)), habit), 0).tolist():
        test = test.after(points)
        if test.verdict is not Verdict.CANNOT_TELL:
            break
    return test.verdict


@pytest.mark.parametrize(
    "habit",
    [each if HABITS[each][0] else pytest.param(each, marks=pytest.mark.slow) for each in HABITS],
)
@pytest.mark.parametrize(("elo", "right"), [(0, Verdict.NOT_STRONGER), (60, Verdict.STRONGER)])
def test_the_sequential_test_keeps_its_error_rates(elo, right, habit):
    random, trials = np.random.default_rng(4), 600
    wrong = sum(verdict(random, elo, habit) is not right for _ in range(trials)) / trials
    print(f"error rate {wrong:.3f}")
    assert 0.01 < wrong < 0.05 + 2 * math.sqrt(0.05 * 0.95 / trials)


def test_pairs_that_all_end_alike_still_give_a_verdict():
    gain = math.log(2 * expected_score(30))
    assert SequentialTest(30, 0.05, (0, 0, 0, 0, 10)).evidence == pytest.approx(10 * gain)
    assert SequentialTest(30, 0.05, (0, 0, 0, 0, 7)).verdict is Verdict.STRONGER
    assert SequentialTest(30, 0.05, (7, 0, 0, 0, 0)).verdict is Verdict.NOT_STRONGER
    assert SequentialTest(30, 0.05, (0, 0, 0, 0, 6)).verdict is Verdict.CANNOT_TELL
    assert SequentialTest(30, 0.001, (0, 0, 0, 0, 12)).verdict is Verdict.CANNOT_TELL
    assert SequentialTest(30, 0.05, (0, 0, 36, 0, 0)).verdict is Verdict.NOT_STRONGER
    assert SequentialTest(30, 0.05).verdict is Verdict.CANNOT_TELL
