from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from support.tournaments import imagined

from kumite.matches.ratings.sequential import Verdict
from kumite.matches.tournaments.schedule import TIE_BREAK_PAIRS, plan_for
from kumite.matches.tournaments.standings import Standings
from kumite.matches.tournaments.state import FixtureResult
from kumite.replays.record import Ending


def played_out(tournament, winner, checksum=repr, pick=lambda due: due[0]):
    results = {}
    while not (standings := Standings(tournament, results)).finished:
        fixture = pick([f for f in standings.plan.fixtures if f not in results])
        results[fixture] = FixtureResult(Ending.KNOCKOUT, winner(fixture), checksum(fixture))
    return standings


def meetings(tournament):
    return Counter(fixture[:2] for fixture in plan_for(tournament, {}).fixtures)


def test_who_meets_whom():
    assert meetings(imagined(3, pairs=2)) == {(0, 1): 4, (0, 2): 4, (1, 2): 4}
    assert meetings(imagined(3, pairs=2, format="gauntlet")) == {(0, 1): 4, (0, 2): 4}
    assert meetings(imagined(6, pairs=1, format="knockout")) == {(3, 4): 2, (2, 5): 2}


@given(st.integers(2, 12), st.randoms(use_true_random=False))
def test_a_knockout_has_one_winner_in_whatever_order_results_arrive(count, random):
    tournament = imagined(count, pairs=1, format="knockout")
    standings = played_out(tournament, lambda fixture: fixture.second, pick=random.choice)
    assert len(standings.results) == 2 * (count - 1)
    assert standings.conclusion == f"e{count - 1} wins."


def test_a_level_tie_plays_on_and_in_the_end_goes_to_the_better_seed():
    tournament = imagined(2, pairs=2, format="knockout")
    standings = played_out(tournament, lambda f: 1 if f.pair == 3 else f.leg)
    assert (len(standings.results), standings.conclusion) == (8, "e1 wins.")
    standings = played_out(tournament, lambda fixture: fixture.leg)
    assert (len(standings.results), standings.conclusion) == (4 + 2 * TIE_BREAK_PAIRS, "e0 wins.")


def test_identical_matches_count_once():
    standings = played_out(imagined(2, pairs=10), lambda _: 0, lambda f: f"{f.leg} {f.pair % 2}")
    assert (standings.rows[0].tally.wins, standings.repeats) == (4, 16)


def test_a_comparison_stops_at_the_same_pair_in_any_order_or_at_its_cap():
    tournament = imagined(2, pairs=50, format="comparison")
    for pick in (min, max):
        standings = played_out(tournament, lambda _: 0, pick=pick)
        assert (len(standings.results), standings.plan.test.verdict) == (14, Verdict.STRONGER)
    one_fight = played_out(tournament, lambda _: 0, lambda fixture: str(fixture.leg))
    assert one_fight.conclusion.startswith("Cannot tell whether e0 is stronger than e1")
    assert one_fight.conclusion.endswith("after 1 distinct pair.")
