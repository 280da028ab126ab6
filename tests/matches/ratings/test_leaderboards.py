from dataclasses import replace

import pytest
from support.playing import write_script
from support.tournaments import PUNCHER, enter, run, store_result

from kumite.agents.library import shelf
from kumite.engine.registry import find_game
from kumite.engine.rows import Field
from kumite.matches.ratings.arcade import arcade_score, reward_bounds
from kumite.matches.ratings.leaderboard import (
    Board,
    across_games,
    boards,
    by_owner,
    history,
    leaderboard,
)
from kumite.matches.ratings.scale import anchor, arcade_levels
from kumite.matches.ratings.tally import Tally
from kumite.matches.tournaments.rules import Entry
from kumite.replays.store import Store

DOJO = Board("dojo", "1")


@pytest.fixture
def store():
    with Store() as store:
        yield store


def tallies(store, board=DOJO):
    return {row.name: row.tally for row in leaderboard(store, board)}


def test_only_distinct_lockstep_matches_of_this_store_count(store):
    for _ in range(3):
        store_result(store, "a", "b", 0, checksum="same")
    store_result(store, "b", "a", None, ending="draw")
    store_result(store, "b", "a", 0, ending="forfeit_crash")
    store_result(store, "a", "b", None, ending="forfeit_timeout")
    store_result(store, "a", "a", 0)
    for unrated in ({"rated": 0, "clock": "real_time"}, {"imported": 1}, {"deleted": "today"}):
        store_result(store, "a", "b", 1, **unrated)
    assert tallies(store) == {"a": Tally(1, 1, 0, 0, 1), "b": Tally(0, 1, 1, 1, 0)}


def test_rules_versions_and_namesakes_are_never_pooled(store):
    store_result(store, ("bot", "/ann/bot.py", "1"), "cpu:1", 0)
    store_result(store, ("bot", "/bob/bot.py", "1"), "cpu:1", 1)
    store_result(store, ("bot", "/ann/bot.py", "1"), "cpu:1", 1, rules_version="2")
    assert boards(store) == [Board("dojo", "2"), DOJO]
    assert list(tallies(store).items()) == [
        ("bot (ann)", Tally(wins=1)),
        ("cpu:1", Tally(wins=1, losses=1)),
        ("bot (bob)", Tally(losses=1)),
    ]


def test_versions_fold_into_one_row_whose_history_follows_the_newest(store):
    for name, version, winner in [("draft", "old", 1)] * 4 + [("final", "new", 0)] * 4:
        store_result(store, (name, "/bot.py", version), "cpu:3", winner)
    best, cpu = leaderboard(store, DOJO)
    assert (best.name, best.version, best.tally) == ("final", "new", Tally(wins=4))
    assert [(part.name, round(part.rating.elo - cpu.rating.elo)) for part in best.parts] == [
        ("new", 382),
        ("old", -382),
    ]
    assert cpu.rating.elo == pytest.approx(anchor("dojo", "cpu", "cpu:3"))
    moments = history(store, DOJO)
    assert [moment.matches for moment in moments] == list(range(1, 9))
    assert moments[3].ratings[best.agent].elo == pytest.approx(best.parts[1].rating.elo, abs=0.01)
    assert moments[-1].ratings[best.agent] == best.rating


def test_across_games_an_agent_has_the_mean_of_its_ratings(store):
    store_result(store, "a", "cpu:1", 1, rules_version="0")
    store_result(store, "a", "cpu:1", 0)
    store_result(store, "a", "cpu:1", None, game="boxing", ending="draw")
    (row,) = across_games(store)
    assert {part.name: round(part.rating.elo) for part in row.parts} == {
        "boxing": 1000,
        "dojo": 1191,
    }
    assert round(row.rating.elo) == 1095


def test_an_owner_stands_on_their_best_agent(store, tmp_path):
    paths = {name: write_script(tmp_path, PUNCHER, f"{name}.py") for name in "abc"}
    owners = {"a": "Ann", "b": "Ann", "c": "Cy"}
    enter(store, *(Entry(agent=str(paths[name]), owner=owners[name]) for name in paths))
    for name, winner in (("a", 1), ("b", 0), ("c", None)):
        store_result(store, (name, str(paths[name].resolve()), "1"), "cpu:1", winner)
    rows = by_owner(leaderboard(store, DOJO))
    assert [(row.name, [part.name for part in row.parts]) for row in rows] == [
        ("Ann", ["b", "a"]),
        ("Cy", ["c"]),
    ]


def test_a_library_agent_has_its_owner_outside_tournaments_too(store):
    with shelf.staging() as folder:
        write_script(folder, PUNCHER, "agent.py")
        entry = shelf.shelve(folder, {"name": "owl", "owner": "Ann"})
    store_result(store, ("owl", entry.source.spec, "1"), "cpu:1", 0)
    assert [row.name for row in by_owner(leaderboard(store, DOJO))] == ["Ann"]


def test_matches_under_a_reaction_delay_have_a_board_of_their_own(store):
    version = find_game("dojo").spec.version
    run(store, "cpu:1", "cpu:8", delay=15)
    run(store, "cpu:2", "cpu:8")
    assert boards(store) == [Board("dojo", version), Board("dojo", version, 15)]
    assert [set(tallies(store, board)) for board in boards(store)] == [
        {"cpu:2", "cpu:8"},
        {"cpu:1", "cpu:8"},
    ]


def test_the_arcade_score_is_diambras():
    doapp = find_game("doapp").spec
    assert list(arcade_levels(replace(doapp, cpu_levels=(1, 2, 3, 4))).values()) == [2, 3, 4]
    assert reward_bounds(replace(doapp, fields=(Field("health", 0, 208),))) == (-1872, 3328)
    assert arcade_score(728, (-1872, 3328), level=4, easy_level=2) == 1092
    assert arcade_score(728, (-1872, 3328), level=2, easy_level=2) == 728


@pytest.mark.slow
def test_the_anchors_still_fit_the_cpu(store):
    for row in run(store, *(f"cpu:{level}" for level in range(1, 9)), pairs=25).rows:
        assert abs(row.rating.elo - anchor("dojo", "cpu", row.name)) < 2 * row.rating.margin
