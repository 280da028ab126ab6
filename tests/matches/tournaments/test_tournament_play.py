import json
import os
import shutil
import sys
import threading
from dataclasses import replace

import pytest
from support.boxing import install_boxing
from support.playing import play, write_script
from support.tournaments import InProcess, enter, finish, outcome, run

from kumite.cli.main import main
from kumite.errors import EngineError, KumiteError, UsageError
from kumite.matches.executors import open_executor
from kumite.matches.ratings.arcade import (
    arcade_leaderboard,
    arcade_score,
    reward_bounds,
)
from kumite.matches.ratings.leaderboard import leaderboard
from kumite.matches.ratings.repository import RatingRepository
from kumite.matches.ratings.tally import Tally
from kumite.matches.tournaments import frozen_copies, registration
from kumite.matches.tournaments.director import ATTEMPTS, Director, match_so_far
from kumite.matches.tournaments.registration import add_entrants, state_of
from kumite.matches.tournaments.repository import TournamentRepository
from kumite.matches.tournaments.rules import TournamentEntry
from kumite.matches.tournaments.standings import standings_of
from kumite.matches.tournaments.state import Fixture
from kumite.replays.store import Store

CRASHER = "def act(observation):\n    raise ValueError('oops')\n"


@pytest.fixture
def store():
    with Store() as store:
        yield store


def replays(store, standings):
    return [store.replay(result.match_id) for result in standings.results.values()]


def test_in_a_pair_the_agents_exchange_seats_characters_and_places(store):
    played = replays(store, run(store, "cpu:2", "cpu:7", pairs=3))
    for there, back in zip(played[::2], played[1::2], strict=True):
        assert there.record.names == back.record.names[::-1] == ("cpu:2", "cpu:7")
        assert there.record.seed == back.record.seed
        for field in ("character", "x"):
            assert list(there.header.first_row[field]) == list(back.header.first_row[field])
    assert len({tuple(replay.header.first_row["x"]) for replay in played}) == 3
    ordinary = play("cpu:2", "cpu:7", seed=played[0].record.seed)
    assert ordinary.result == played[0].record.result


@pytest.mark.medium
def test_a_cpu_with_one_seat_keeps_it_and_repeats_count_once(store):
    install_boxing()
    standings = run(store, "cpu:1", "idle", game="boxing")
    there, back = replays(store, standings)
    assert there.record.names == back.record.names == ("idle", "cpu:1")
    assert (there.header.setup.swapped, back.header.setup.swapped) == (False, True)
    assert (standings.repeats, len(there.snapshots) > 0) == (1, True)


def test_an_entrant_is_frozen_with_its_helpers_and_data(store, tmp_path):
    code = "import helper\nraise SystemExit(helper.WORD + open('data/word.txt').read())"
    bot = write_script(tmp_path / "bots", f"def act(o): ...\n{code}")
    write_script(bot.parent, "WORD = 'as '", "helper.py")
    write_script(bot.parent, "entered", "data/word.txt")
    tournament_id = enter(store, bot, "idle")
    shutil.rmtree(bot.parent)
    results = finish(store, tournament_id).results.values()
    assert [("as entered" in each.detail, each.ending) for each in results] == [
        (True, "forfeit_crash")
    ] * 2


def test_a_stored_match_is_the_entered_agents_under_the_tournaments_delay(store, tmp_path):
    bot = write_script(tmp_path, CRASHER)
    inside = replays(store, run(store, bot, "brawler", delay=15))[0].record.players
    outside = play(bot, "brawler").players
    assert [player.view["delay"] for player in inside] == [15, 15]
    assert [replace(p, view={}, character="") for p in inside] == [
        replace(p, view={}, character="") for p in outside
    ]


def test_a_late_entrant_plays_only_the_missing_pairings(store):
    tournament_id, executor = enter(store, "cpu:1", "cpu:2"), InProcess()
    finish(store, tournament_id)
    add_entrants(store, tournament_id, [TournamentEntry(agent="cpu:3")])
    assert state_of(store, TournamentRepository(store).tournament(tournament_id)) == "paused"
    grown = finish(store, tournament_id, executor)
    assert sorted(fixture[:2] for fixture in executor.calls) == [(0, 2), (0, 2), (1, 2), (1, 2)]
    assert outcome(grown) == outcome(run(store, "cpu:1", "cpu:2", "cpu:3"))
    with pytest.raises(UsageError, match="cpu:3 is entered twice"):
        add_entrants(store, tournament_id, [TournamentEntry(agent="cpu:3")])
    with pytest.raises(UsageError, match="Nobody can join a knockout"):
        add_entrants(
            store,
            enter(store, "idle", "cpu:1", format="knockout"),
            [TournamentEntry(agent="cpu:2")],
        )


def test_an_engine_error_is_retried_and_charged_to_nobody(store):
    unlucky, tournament_id = Fixture(0, 1, 0, 1), enter(store, "cpu:1", "cpu:5", pairs=2)
    broken = InProcess(lambda key: "The engine died." if key == unlucky else "")
    with pytest.raises(EngineError, match="charged to nobody: The engine died"):
        finish(store, tournament_id, broken)
    assert broken.calls.count(unlucky) == ATTEMPTS
    assert store.count() == len(standings_of(store, tournament_id).results) == 3
    faults = iter(["Again.", "And again.", ""])
    mended = finish(store, tournament_id, InProcess(lambda _: next(faults)))
    assert outcome(mended) == outcome(run(store, "cpu:1", "cpu:5", pairs=2))


def test_it_pauses_and_runs_in_one_place_and_under_one_version_of_the_rules(store, monkeypatch):
    tournament_id = enter(store, "cpu:1", "cpu:5", pairs=3)

    def meanwhile(progress):
        if progress.played == 2:
            assert (
                state_of(store, TournamentRepository(store).tournament(tournament_id)) == "running"
            )
            with pytest.raises(KumiteError, match="running elsewhere"):
                finish(store, tournament_id)
            director.pause()

    director = Director(store, tournament_id, InProcess, meanwhile)
    assert not director.run()
    assert standings_of(store, tournament_id).count_text == "3 of 6 matches"
    with monkeypatch.context() as patch, pytest.raises(KumiteError, match="never pooled"):
        usual = registration.game_for
        patch.setattr(registration, "game_for", lambda rules: replace(usual(rules), version="next"))
        finish(store, tournament_id)
    assert len(finish(store, tournament_id).results) == store.count() == 6


@pytest.mark.medium
def test_failing_agents_forfeit_and_the_tournament_finishes(store, tmp_path, capsys):
    write_script(tmp_path, CRASHER, "crash.py")
    write_script(tmp_path, "def act(observation):\n    while True: pass\n", "hang.py")
    text = """format = "gauntlet"\npairs = 1\ntimeout = 2\nseed = 1
        entrants = ["cpu:1", { agent = "crash.py", name = "[red]<b>x</b>" }, "hang.py"]"""
    with pytest.raises(SystemExit, match="0"):
        main(["tournament", "run", str(write_script(tmp_path, text, "cup.toml")), "--jobs", "2"])
    printed = capsys.readouterr().out
    assert "Forfeit (2x) by [red]<b>x</b>: crash.py, line 2: ValueError: oops" in printed
    assert "Forfeit (2x) by hang: hang.py" in printed and "No action within 2 s" in printed
    assert {row.name: row.tally for row in standings_of(store, 1).rows} == {
        "cpu:1": Tally(forfeit_wins=4),
        "[red]<b>x</b>": Tally(forfeit_losses=2),
        "hang": Tally(forfeit_losses=2),
    }
    with pytest.raises(SystemExit, match="0"):
        main(["leaderboard", "--json"])
    best = json.loads(capsys.readouterr().out)[0]
    assert (best["agent"], best["rating"], best["wins"], best["forfeit_wins"]) == (
        "cpu:1",
        1000,
        0,
        4,
    )


def test_an_agent_that_never_loads_forfeits_on_time(store, tmp_path):
    bot = write_script(tmp_path, "import time\ndef act(o): ...\ntime.sleep(60)")
    results = run(store, bot, "idle", start_timeout=0.2).results.values()
    assert [(each.ending, each.winner) for each in results] == [("forfeit_timeout", 1)] * 2


@pytest.mark.medium
def test_arcade_runs_are_scored_and_ranked(store, tmp_path):
    crasher = write_script(tmp_path, CRASHER)
    standings = run(store, crasher, "random", format="arcade", difficulty="hard")
    forfeit, fought = replays(store, standings)
    bounds = reward_bounds(fought.header.spec)
    assert forfeit.record.names[1] == "cpu:8" and not fought.record.result.rated
    rows = arcade_leaderboard(store, *RatingRepository(store).arcade_boards())
    assert [(row.name, row.difficulty, row.arcade.score, row.arcade.forfeits) for row in rows] == [
        ("random", "hard", arcade_score(fought.rows["reward"].sum(), bounds, 8, 4), 0),
        ("bot", "hard", bounds[0], 1),
    ]


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [(["cpu:8", "cpu:1"], "stronger"), (["cpu:1", "cpu:8"], "not_stronger")],
)
def test_compare_gives_its_verdict(arguments, verdict, capsys, monkeypatch):
    monkeypatch.setattr("kumite.cli.compete.standings.open_executor", lambda *_: InProcess())
    for cap, expected in (("99", verdict), ("2", "cannot_tell")):
        with pytest.raises(SystemExit, match="0"):
            main(["compare", *arguments, "--margin=200", "--seed=1", "--max-pairs", cap, "--json"])
        told = json.loads(capsys.readouterr().out)
        assert told["verdict"] == expected and len(told["matches"]) < 30


@pytest.mark.medium
def test_a_match_can_be_read_while_it_is_played(store, tmp_path):
    bot = write_script(tmp_path, "import time\ndef act(o):\n    time.sleep(0.2)\n    return 0, 0")
    tournament = TournamentRepository(store).tournament(enter(store, bot, "idle"))
    seen = []

    def look(progress):
        so_far = match_so_far(store, tournament, Fixture(0, 1, 0, 0))
        if so_far is not None and len(so_far):
            seen.extend((so_far, match_so_far(store, tournament, Fixture(0, 1, 0, 1))))
            director.pause()

    threads = threading.active_count()
    director = Director(store, tournament.id, lambda: open_executor(1), look)
    assert not director.run()
    assert (seen[0].record.names, seen[0].record.result, seen[1]) == (("bot", "idle"), None, None)
    assert (store.count(), threading.active_count()) == (0, threads)


@pytest.mark.medium
def test_a_trained_built_in_agent_is_one_agent_in_and_out_of_tournaments(store):
    play("student", "cpu:8", store=store)
    run(store, "student", "cpu:8")
    rows = leaderboard(store, RatingRepository(store).boards()[0]).agents
    assert {row.name: row.tally.matches for row in rows} == {"student": 3, "cpu:8": 3}


@pytest.mark.skipif(sys.platform == "win32", reason="There, no open file can be removed.")
def test_a_look_at_a_tournament_never_removes_the_lock_that_another_may_be_taking(store):
    assert (
        state_of(store, TournamentRepository(store).tournament(enter(store, "cpu:1", "cpu:2")))
        == "paused"
    )
    assert len(list(store.path.parent.glob("*-writers/*"))) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="It has no modes.")
def test_a_container_can_read_its_frozen_sources_under_any_umask(store, tmp_path, monkeypatch):
    write_script(tmp_path / "boxed", 'image = "me/fighter"', "agent.toml")
    write_script(tmp_path / "boxed" / "sources", "weights", "model.bin")
    monkeypatch.setattr(frozen_copies, "_image_id", str)
    usual = os.umask(0o077)
    try:
        tournament = TournamentRepository(store).tournament(
            enter(store, tmp_path / "boxed", "idle")
        )
    finally:
        os.umask(usual)
    sources = TournamentRepository(store).folder_of(tournament.uid) / "entrants/0/sources"
    modes = [path.stat().st_mode & 0o777 for path in (sources, sources / "model.bin")]
    assert modes == [0o755, 0o644]
