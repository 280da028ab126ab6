"""A match counts alike in tournaments, leaderboards, statistics and agents' records."""

import json

import pytest
from support.playing import write_script
from support.tournaments import PUNCHER, InProcess, enter, finish, imagined, run

from kumite.cli.compete.standings import print_standings
from kumite.errors import AgentError, UsageError
from kumite.matches.ratings.leaderboard import leaderboard
from kumite.matches.ratings.pool import Board
from kumite.matches.ratings.repository import RatingRepository
from kumite.matches.ratings.tally import Tally
from kumite.matches.request import MatchRequest
from kumite.matches.roster import roster
from kumite.matches.runner import Runner
from kumite.matches.tournaments.schedule import plan_for
from kumite.matches.tournaments.standings import Standings, standings_of
from kumite.matches.tournaments.state import FixtureResult
from kumite.replays.record import Ending
from kumite.replays.sharing.exporting import Export, export
from kumite.replays.sharing.importing import import_file
from kumite.replays.store import Store
from kumite.replays.verify import verify

BROKEN = "import not_installed\n" + PUNCHER


@pytest.fixture
def store():
    with Store() as store:
        yield store


def tallies_everywhere(store, standings):
    (board,) = RatingRepository(store).boards()
    return [
        {row.name: row.tally for row in standings.rows},
        {row.name: row.tally for row in leaderboard(store, board).agents},
        {s.name: Tally(*(getattr(s, key) for key in Tally._fields)) for s in store.stats()},
    ]


@pytest.mark.medium
def test_every_kind_of_forfeit_counts_alike_everywhere(store, tmp_path):
    crash = "def act(observation):\n    raise ValueError\n"
    scripts = [
        write_script(tmp_path, BROKEN, "unloadable.py"),
        write_script(tmp_path, crash, "crash.py"),
    ]
    standings = run(store, *scripts, "cpu:1", pairs=2)
    expected = {
        "unloadable": Tally(forfeit_losses=8),
        "crash": Tally(forfeit_wins=4, forfeit_losses=4),
        "cpu:1": Tally(forfeit_wins=8),
    }
    assert tallies_everywhere(store, standings) == [expected] * 3
    assert [each.win_rate for each in store.stats()] == [1, 0.5, 0]
    assert "not_installed" in store.record(1).result.detail and verify(store, 1).ok


@pytest.mark.medium
def test_two_that_cannot_load_both_lose_and_nobody_is_ranked(store, tmp_path):
    standings = run(store, *(write_script(tmp_path, BROKEN, f"{name}.py") for name in "ab"))
    expected = dict.fromkeys("ab", Tally(forfeit_losses=2))
    assert tallies_everywhere(store, standings) == [expected] * 3
    assert [row.rank for row in leaderboard(store, RatingRepository(store).boards()[0]).agents] == [
        None,
        None,
    ]


@pytest.mark.medium
@pytest.mark.parametrize("failing", [(0,), (2,), (0, 1, 3)])
def test_a_failure_to_load_goes_to_the_version_that_otherwise_plays(
    store, tmp_path, monkeypatch, failing
):
    flaky = write_script(
        tmp_path, "import os\nassert not os.environ['FAIL']\n" + PUNCHER, "flaky.py"
    )

    def before_each_match(fixture):
        monkeypatch.setenv("FAIL", "yes" if 2 * fixture.pair + fixture.leg in failing else "")

    standings = finish(store, enter(store, flaky, "cpu:8", pairs=2), InProcess(before_each_match))
    expected = Tally(losses=4 - len(failing), forfeit_losses=len(failing))
    assert [each["flaky"] for each in tallies_everywhere(store, standings)] == [expected] * 3


@pytest.mark.medium
@pytest.mark.parametrize("code", [BROKEN, "def act(observation):\n    import not_installed\n"])
@pytest.mark.parametrize("place", [0, 1])
def test_a_comparison_stops_at_an_agent_that_cannot_play(store, tmp_path, code, place):
    agents = ["idle"]
    agents.insert(place, write_script(tmp_path, code, "old.py"))
    with pytest.raises(AgentError, match=r"old could not play.*not_installed"):
        run(store, *agents, format="comparison", pairs=50)
    assert (standings_of(store, 1).conclusion, store.count()) == ("", 0)


def test_matches_under_other_limits_are_kept_apart(store, tmp_path):
    for seed, limits in enumerate(({}, {"start_timeout": 90}, {"timeout": 2.5}, {"delay": 4})):
        Runner(MatchRequest(("cpu:8", "idle"), seed=seed, **limits), store=store).run()
    run(store, "cpu:8", "idle", start_timeout=30)
    expected = {"": 2, "timeout=2.5": 1, "delay=4": 1, "start_timeout=30": 2}
    on_boards = {
        b.conditions: leaderboard(store, b).agents[0].tally.wins
        for b in RatingRepository(store).boards()
    }
    assert on_boards == expected
    assert {s.scope.conditions: s.wins for s in store.stats() if s.wins} == expected
    assert [store.count(s.matches()) for s in store.stats() if s.wins] == [2, 1, 2, 1]
    assert next(each for each in roster(store) if each.name == "idle").record_text == "0-0-2"

    export(store, store.replay(3), Export(tmp_path / "3.kumite"))
    with Store(tmp_path / "other.db") as other:
        record = import_file(other, tmp_path / "3.kumite").record
    assert record.scope == Board("dojo", "2", "timeout=2.5")


def test_matches_under_another_thinking_time_are_kept_apart(store):
    for seed, seconds in enumerate((None, 120, 30)):
        Runner(MatchRequest(("cpu:8", "idle"), seed=seed, thinking_time=seconds), store=store).run()
    expected = {"": 2, "thinking_time=30": 1}
    on_boards = {
        b.conditions: leaderboard(store, b).agents[0].tally.wins
        for b in RatingRepository(store).boards()
    }
    assert on_boards == {s.scope.conditions: s.wins for s in store.stats() if s.wins} == expected


def test_a_pair_of_delays_follows_the_two_entrants(store):
    tournament_id = enter(store, "brawler", "brawler", delay=[12, 0], pairs=1)
    finish(store, tournament_id)
    matches = store.matches()
    assert {each.conditions for each in matches} == {"delay=12/0", "delay=0/12"}
    assert not any(each.result.rated for each in matches)
    with pytest.raises(UsageError, match="a pair is for two entrants"):
        enter(store, "brawler", "idle", "random", delay=[12, 0])


def test_the_json_says_who_sat_where(store, capsys):
    print_standings(standings := run(store, "cpu:8", "idle"), as_json=True)
    assert list(map(standings.title, standings.results)) == ["cpu:8 vs idle", "idle vs cpu:8"]
    matches = json.loads(capsys.readouterr().out)["matches"]
    assert [each["players"] for each in matches] == [["cpu:8", "idle"], ["idle", "cpu:8"]]
    assert all(store.record(each["id"]).names == tuple(each["players"]) for each in matches)


def imagined_standings(tournament, winner_of):
    fixtures = plan_for(tournament, {}).fixtures
    return Standings(
        tournament, {f: FixtureResult(Ending.TIME, winner_of(f), str(f)) for f in fixtures}
    )


def test_points_decide_a_round_robin_and_level_entrants_share_a_place():
    winners = {(0, 1): 0, (1, 2): 1, (0, 2): 2, (0, 3): 0, (1, 3): 1, (2, 3): 3}
    standings = imagined_standings(imagined(4, pairs=1), lambda fixture: winners[fixture[:2]])
    assert [(str(row.rank), row.points) for row in standings.rows] == [("1", 4)] * 2 + [
        ("3", 2)
    ] * 2
    assert standings.conclusion == "e1 and e0 share first place."


def test_the_points_that_are_shown_decide_also_where_matches_repeat(capsys):
    tournament = imagined(3, pairs=2)
    results = {
        fixture: FixtureResult(Ending.TIME, 0, "same")
        if fixture.first == 0
        else FixtureResult(Ending.TIME, 1, str(fixture))
        for fixture in plan_for(tournament, {}).fixtures
    }
    print_standings(Standings(tournament, results), as_json=False)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[1:3] for line in lines[:4]] == [
        *(["Agent", "Points"], ["e0", "8"], ["e1", "4"], ["e2", "0"])
    ]
    assert any("scaled for repeats" in line for line in lines)


@pytest.mark.parametrize(
    ("winner", "pairs", "conclusion"),
    [
        (0, 8, "e0 is stronger than e1, after 7 distinct pairs."),
        (1, 8, "e0 is weaker than e1, after 7 distinct pairs."),
        (1, 4, "e1 looks stronger than e0, but a verdict needs more than 4 distinct pairs."),
        (1, 2, "Cannot tell whether e0 is stronger than e1: the limit came after 2 distinct"),
    ],
)
def test_the_conclusion_of_a_sweep_agrees_with_its_table(winner, pairs, conclusion):
    standings = imagined_standings(imagined(2, pairs=pairs, format="comparison"), lambda _: winner)
    ahead, behind = (row.rating for row in standings.rows)
    assert standings.conclusion.startswith(conclusion)
    assert (ahead.low > behind.high) != conclusion.startswith("Cannot")


def test_a_comparison_stored_before_the_early_stop_keeps_all_its_pairs(store):
    tournament_id = enter(store, "cpu:8", "idle", format="comparison", pairs=50)
    with store.file.writing() as database:
        database.execute("UPDATE tournaments SET rules = json_remove(rules, '$.early_stop')")
    standings = imagined_standings(standings_of(store, tournament_id).tournament, lambda _: 0)
    assert standings.conclusion == "cpu:8 is stronger than idle, after 36 distinct pairs."


def test_a_cpu_level_wins_no_tournament_by_its_rating(store):
    tournament = standings_of(store, enter(store, "cpu:8", "cpu:1")).tournament
    assert imagined_standings(tournament, lambda _: 1).conclusion == "cpu:1 wins."
