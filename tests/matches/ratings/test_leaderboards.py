from dataclasses import replace
from itertools import combinations

import pytest
from support.playing import write_script
from support.tournaments import PUNCHER, enter, run, store_result

from kumite.agents.library import library
from kumite.engine.registry import find_game
from kumite.engine.rows import Field
from kumite.matches.ratings.arcade import arcade_score, reward_bounds
from kumite.matches.ratings.leaderboard import (
    across_games,
    history,
    leaderboard,
)
from kumite.matches.ratings.pool import Board
from kumite.matches.ratings.rating import expected_score
from kumite.matches.ratings.repository import RatingRepository
from kumite.matches.ratings.scale import arcade_levels, cpu_anchors
from kumite.matches.ratings.tally import Tally
from kumite.matches.tournaments.rules import TournamentEntry
from kumite.replays.store import Store

DOJO = Board("dojo", "1")


@pytest.fixture
def store():
    with Store() as store:
        yield store


def tallies(store, board=DOJO):
    return {row.name: row.tally for row in leaderboard(store, board).agents}


def test_only_distinct_lockstep_matches_of_this_store_count(store):
    for _ in range(3):
        store_result(store, "a", "b", 0, checksum="same")
    store_result(store, "b", "a", None, ending="draw")
    store_result(store, "b", "a", 0, ending="forfeit_crash")
    store_result(store, "a", "b", None, ending="forfeit_timeout")
    store_result(store, "a", "a", 0)
    for unrated in ({"rated": 0, "clock": "real_time"}, {"imported": 1}, {"deleted": "today"}):
        store_result(store, "a", "b", 1, **unrated)
    assert tallies(store) == {"a": Tally(1, 1, 0, 0, 2), "b": Tally(0, 1, 1, 1, 1)}


def test_rules_versions_and_namesakes_are_never_pooled(store):
    store_result(store, ("bot", "/ann/bot.py", "1"), "cpu:1", 0)
    store_result(store, ("bot", "/bob/bot.py", "1"), "cpu:1", 1)
    store_result(store, ("bot", "/ann/bot.py", "1"), "cpu:1", 1, rules_version="2")
    assert RatingRepository(store).boards() == [Board("dojo", "2"), DOJO]
    assert list(tallies(store).items()) == [
        ("bot (ann)", Tally(wins=1)),
        ("cpu:1", Tally(wins=1, losses=1)),
        ("bot (bob)", Tally(losses=1)),
    ]


def test_versions_fold_into_one_row_whose_history_follows_the_newest(store):
    for name, version, winner in [("draft", "old", 1)] * 4 + [("final", "new", 0)] * 4:
        store_result(store, (name, "/bot.py", version), "cpu:3", winner)
    best, cpu = leaderboard(store, DOJO).agents
    assert (best.name, best.version, best.tally) == ("final", "new", Tally(wins=4))
    assert [(part.name, round(part.rating.elo - cpu.rating.elo)) for part in best.parts] == [
        ("new", 382),
        ("old", -382),
    ]
    assert cpu.rating.elo == pytest.approx(cpu_anchors("dojo", "1", [cpu.agent])[0].elo)
    moments = history(store, DOJO)
    assert [moment.matches for moment in moments] == list(range(1, 9))
    assert moments[3].ratings[best.agent].elo == pytest.approx(best.parts[1].rating.elo, abs=0.01)
    assert moments[-1].ratings[best.agent] == best.rating


def test_across_games_an_agent_has_the_mean_of_its_ratings(store):
    store_result(store, "a", "cpu:1", 1, rules_version="0")
    store_result(store, "a", "cpu:1", 0)
    store_result(store, "a", "cpu:1", None, game="boxing", ending="draw")
    (row,) = across_games(store).agents
    assert {part.name: round(part.rating.elo) for part in row.parts} == {
        "boxing": 1000,
        "dojo": 1191,
    }
    assert round(row.rating.elo) == 1095


@pytest.mark.medium
def test_an_owner_stands_on_their_best_agent(store, tmp_path):
    paths = {name: write_script(tmp_path, PUNCHER, f"{name}.py") for name in "abc"}
    owners = {"a": "Ann", "b": "Ann", "c": "Cy"}
    enter(store, *(TournamentEntry(agent=str(paths[name]), owner=owners[name]) for name in paths))
    for name, winner in (("a", 1), ("b", 0), ("c", None)):
        for _ in range(10):
            store_result(store, (name, str(paths[name].resolve()), "1"), "cpu:1", winner)
    rows = leaderboard(store, DOJO).owners
    assert [(row.name, [part.name for part in row.parts]) for row in rows] == [
        ("Ann", ["b", "a"]),
        ("Cy", ["c"]),
    ]


def test_a_library_agent_has_its_owner_outside_tournaments_too(store):
    with library.staging() as folder:
        write_script(folder, PUNCHER, "agent.py")
        entry = library.install(folder, {"name": "owl", "owner": "Ann"})
    store_result(store, ("owl", entry.source.spec, "1"), "cpu:1", 0)
    assert [row.name for row in leaderboard(store, DOJO).owners] == ["Ann"]


def test_matches_under_a_reaction_delay_have_a_board_of_their_own(store):
    version = find_game("dojo").spec.version
    run(store, "cpu:1", "cpu:8", delay=15)
    run(store, "cpu:2", "cpu:8")
    assert RatingRepository(store).boards() == [
        Board("dojo", version),
        Board("dojo", version, "delay=15"),
    ]
    assert [set(tallies(store, board)) for board in RatingRepository(store).boards()] == [
        {"cpu:2", "cpu:8"},
        {"cpu:1", "cpu:8"},
    ]


def play(store, first, second, wins, losses, **columns):
    for winner in [0] * wins + [1] * losses:
        store_result(store, first, second, winner, **columns)


def ranks(rows):
    return [(row.name, row.rank and str(row.rank)) for row in rows]


def test_a_weak_link_between_two_groups_moves_neither(store):
    play(store, "strong", "cpu:8", 20, 10)
    play(store, "weak", "cpu:1", 10, 20)
    before = {row.name: row.rating.elo for row in leaderboard(store, DOJO).agents}
    play(store, "idle", "cpu:1", 0, 10)
    play(store, "idle", "cpu:8", 0, 1)
    rows = leaderboard(store, DOJO).agents
    assert [row.name for row in rows] == ["strong", "cpu:8", "cpu:1", "weak", "idle"]
    assert {row.name: row.rating.elo for row in rows[:4]} == pytest.approx(before)


def test_only_those_with_few_matches_or_no_link_are_provisional(store):
    play(store, "steady", "cpu:1", 60, 20)
    play(store, "champion", "cpu:8", 30, 0)
    play(store, "one loss", "cpu:8", 0, 1)
    play(store, "bully", "cpu:1", 100, 0)
    play(store, "x", "y", 90, 10)
    play(store, "v", "w", 5, 5)
    rows = leaderboard(store, DOJO).agents
    assert ranks(rows[:5]) == [
        *(("champion", "1-2"), ("cpu:8", "2-3"), ("bully", "1-3")),
        *(("steady", "4"), ("cpu:1", "5")),
    ]
    assert [(row.name, row.rank, row.rating.group) for row in rows[5:]] == [
        *(("one loss", None, 0), ("x", None, 1), ("y", None, 1), ("v", None, 2), ("w", None, 2)),
    ]


def test_a_rank_is_a_range_until_the_order_is_clear(store):
    play(store, "a", "b", 11, 9)
    play(store, "b", "c", 95, 5)
    assert ranks(leaderboard(store, DOJO).agents) == [("a", "1-2"), ("b", "1-2"), ("c", "3")]
    assert ranks(leaderboard(store, DOJO, least_matches=50).agents)[-1] == ("a", None)


@pytest.mark.medium
@pytest.mark.parametrize("each", [4, 10])
@pytest.mark.parametrize(
    ("player", "wins", "losses"),
    [("c", 2, 0), ("c", 1, 1), ("a", 0, 2), ("f", 0, 1), ("new", 2, 0)],
)
def test_a_few_matches_with_the_cpu_take_no_rank_from_a_class(store, each, player, wins, losses):
    for first, second in combinations("abcdef", 2):
        upsets = int(first + second in ("ab", "bd", "cd"))
        play(store, first, second, each - upsets, upsets)
    before = ranks(leaderboard(store, DOJO).agents)
    assert [name for name, rank in before if rank] == list("abcdef")
    play(store, player, "cpu:1", wins, losses)
    after = ranks(leaderboard(store, DOJO).agents)
    assert after[:6] == before and ("cpu:1", None) in after[6:]


def test_across_games_only_those_who_are_ranked_in_every_game_are_ranked(store):
    play(store, "both", "cpu:1", 10, 10)
    play(store, "both", "cpu:1", 10, 10, game="boxing")
    play(store, "dojo only", "cpu:8", 10, 10)
    assert ranks(across_games(store).agents) == [("both", "1"), ("dojo only", None)]


def test_under_edited_rules_the_cpu_levels_are_only_assumed(store):
    play(store, "cpu:7", "cpu:8", 90, 10, rules_version="1+edited")
    play(store, "cpu:7", "cpu:6", 4, 4, rules_version="1+edited")
    assert ranks(leaderboard(store, Board("dojo", "1+edited")).agents) == [
        ("cpu:7", "1"),
        ("cpu:8", "2"),
        ("cpu:6", None),
    ]


def test_the_arcade_score_is_diambras():
    doapp = find_game("doapp").spec
    assert list(arcade_levels(replace(doapp, cpu_levels=(1, 2, 3, 4))).values()) == [2, 3, 4]
    assert reward_bounds(replace(doapp, fields=(Field("health", 0, 208),))) == (-1872, 3328)
    assert arcade_score(728, (-1872, 3328), level=4, easy_level=2) == 1092
    assert arcade_score(728, (-1872, 3328), level=2, easy_level=2) == 728


@pytest.mark.slow
def test_the_anchors_still_fit_the_cpu(store):
    standings = run(store, *(f"cpu:{level}" for level in range(1, 9)), pairs=25)
    for row in standings.rows:
        chances = [expected_score(row.rating.elo - other.rating.elo) for other in standings.rows]
        assert abs(row.tally.points - 50 * (sum(chances) - 0.5)) < 25
