import io
import json
import os
import re
import signal
import subprocess
import sys

import pytest
from support.playing import play, start_kumite, write_script

from kumite.cli.options import read_secret
from kumite.replays.store import Store


def test_games(kumite):
    dojo = next(game for game in json.loads(kumite("games", "--json").out) if game["id"] == "dojo")
    assert dojo["ready"] and "Ren" in dojo["characters"]
    table = kumite("games").out
    assert "Dojo" in table and "umk3.zip" in table
    hints = [line for line in table.splitlines() if "kumite roms add DIR" in line]
    assert hints and len(set(hints)) == len(hints) < table.count(".zip")


def test_the_help_is_in_panels_and_cuts_nothing_short(kumite):
    assert "\nPlay:\n  match " in kumite("--help").out
    assert not re.search(r"[a-z]\.\.\.", kumite("-h").out + kumite("agent", "-h").out)


def test_a_tilde_is_the_users_folder_or_else_part_of_a_name(kumite, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "me"))
    kumite("agent", "init", "~/bot")
    assert (tmp_path / "me" / "bot" / "agent.toml").exists()
    for command in (["tournament", "run"], ["colosseum"], ["train"]):
        assert "Cannot read" in kumite(*command, "~draft.toml", code=2).err


def test_a_piped_secret_loses_its_bom_and_line_end(monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO("\ufeffs3cret\r\nlogin: ann\r\n".encode()))
    )
    assert read_secret("Token") == "s3cret"


def test_empty_lists_say_what_to_do(kumite):
    for command in (["replay", "list"], ["stats"]):
        assert "kumite match" in kumite(*command).out
        assert json.loads(kumite(*command, "--json").out) == []


def test_from_a_match_to_its_replay_and_the_stats(kumite):
    options = ("--seed", 7, "--count", 2, "--p1-character", "gorm", "--json")
    matches = [*map(json.loads, kumite("match", "CPU:8", "idle", *options).out.splitlines())]
    assert [(each["id"], each["seed"], each["winner"]) for each in matches] == [
        (1, 7, 0),
        (2, 8, 0),
    ]
    first = matches[0]
    assert (first["game"], first["players"], first["ending"]) == (
        "dojo",
        ["cpu:8", "idle"],
        "knockout",
    )
    assert first["characters"][0] == "Gorm" and first["frames"] > 0
    assert json.loads(kumite("replay", "list", "--json").out) == matches[::-1]
    assert json.loads(kumite("replay", "show", 1, "--json").out).items() >= first.items()
    assert first["checksum"] in kumite("replay", "show", 1).out
    assert "newest 1 of 2" in kumite("replay", "list", "--limit", 1).out
    assert json.loads(kumite("replay", "verify", 1, "--json").out)["ok"]
    stats = json.loads(kumite("stats", "--json").out)
    assert [(row["agent"], row["wins"], row["losses"]) for row in stats] == [
        ("cpu:8", 2, 0),
        ("idle", 0, 2),
    ]
    with Store() as store, store.file.writing() as database:
        database.execute("UPDATE matches SET winner = 1")
    assert "fails" in kumite("replay", "verify", 1, code=1).out


def test_a_scripts_prints_and_errors_stay_out_of_the_json(kumite, tmp_path):
    script = write_script(tmp_path, "def act(o):\n    print('[red]hi')\n    1 / 0", "[bold]a.py")
    out, err = kumite("match", script, "idle", "--json")
    assert json.loads(out)["ending"] == "forfeit_crash"
    assert "] [red]hi" in err and "[bold]a.py, line 3: ZeroDivisionError" in err
    for command in (["replay", "list"], ["replay", "show", 1], ["stats"]):
        assert "[bold]a" in kumite(*command).out


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["match", "brawlr", "idle"], 2, "Did you mean 'brawler'"),
        (["match", "cpu:x", "idle"], 2, "as in cpu:3"),
        (["match", "cpu:0", "idle"], 2, "as in cpu:3"),
        (["match", "cpu:99", "idle"], 2, "Valid: 1, 2"),
        (["match", "missing.py", "idle"], 2, "There is no agent at"),
        (["match", "", "idle"], 2, "Unknown agent"),
        (["match", sys.executable, "idle"], 2, "is not an agent"),
        (["match", "idle"], 2, "P2"),
        (["match", "idle", "idle", "--game", "pong"], 2, "Unknown game"),
        (["match", "idle", "idle", "--count", 0], 2, "--count"),
        (["match", "idle", "idle", "--timeout", 0], 2, "above 0"),
        (["match", "idle", "idle", "--seed", 2**63 - 1, "--count", 2], 2, "The seed must be"),
        (["match", "idle", "idle", "--p2-character", "Ryu"], 2, "Valid: Ren"),
        (["stats", "--game", "dojjo"], 2, "Did you mean 'dojo'"),
        (["replay", "show", 9], 1, "no replay 9"),
        (["replay", "verify", "x"], 2, "ID"),
    ],
)
def test_mistakes_are_explained(kumite, arguments, code, words):
    out, err = kumite(*arguments, code=code)
    assert out == "" and words in err


def test_another_process_with_no_display_gives_the_same_checksum(tmp_path):
    code = """
        import random, numpy as np
        def act(observation):
            attack = np.random.randint(10) + hash(observation["opp"]["move"])
            return random.randrange(9), attack % 10
    """
    script = write_script(tmp_path, code)
    environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k}
    with start_kumite("match", script, "brawler", "--seed", 3, "--json", env=environment) as app:
        here = play(script, "brawler", seed=3).result
        there = json.loads(app.communicate()[0])
    assert here.ending.fought and there["checksum"] == here.checksum


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there")
def test_ctrl_c_aborts_the_match_in_good_order(tmp_path):
    script = write_script(tmp_path, "import time\ndef act(o):\n    print(1)\n    time.sleep(60)")
    with start_kumite("match", script, "idle", "--timeout", 60, "--count", 9, "--json") as app:
        app.stderr.readline()
        app.send_signal(signal.SIGINT)
        out, err = app.communicate()
    assert (app.returncode, json.loads(out)["ending"], err.strip()) == (130, "aborted", "")


def test_the_command_starts_without_loading_anything_heavy():
    code = "import sys, kumite.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "PySide6", "pydantic", "sqlite_utils"} & set(loaded)
