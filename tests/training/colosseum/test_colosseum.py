import json
import subprocess
import sys
from pathlib import Path

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st
from support.agents import containers, use_memory_keyring
from support.chat import Raw, chat_server, completion
from support.images import use_images
from support.playing import play
from support.tally_game import Tally

from kumite.agents.library import library
from kumite.cli.main import main
from kumite.engine.registry import games
from kumite.engine.view import SCRIPT_VIEW, Layout
from kumite.errors import AgentError, UsageError
from kumite.games.dojo.spec import dojo_spec
from kumite.matches.tournaments.rules import TournamentRules
from kumite.training.colosseum.briefing import briefing, code_in
from kumite.training.colosseum.contest import _Writer
from kumite.training.colosseum.file import read_contest
from kumite.training.colosseum.practice import enclosed

EXAMPLE = Path(__file__).parents[3] / "examples" / "colosseum" / "local.toml"
KEY = "sk-very-secret-1234"
ACT = "def act(observation):\n    return 0, 0\n"
MODEL = {"address": "http://a.test/v1", "model": "maker/m"}
BROKEN = '```python\ndef act(observation):\n    return observation["enemy"]\n```'
RUSHES = """Here it is.
```python
import itertools
from kumite import forward

VIEW = {"repeat_action": 3}
attacks = itertools.cycle(["HP", "LP+LK", "HK"])

def act(observation):
    return forward(observation), next(attacks) if observation["distance"] < 80 else "none"
```"""


@pytest.fixture(autouse=True)
def ring(monkeypatch):
    return use_memory_keyring(monkeypatch)


def contest_file(folder, server=None, **keys):
    models = [{"address": server.address, "model": m} for m in server.script] if server else [MODEL]
    path = folder / "cup.toml"
    path.write_text(tomlkit.dumps({"models": models} | keys), encoding="utf-8")
    return path


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["colosseum", *map(str, arguments)])
    return stopped.value.code, *capsys.readouterr()


@pytest.mark.medium
@pytest.mark.timeout(900)  # it may have to make the images
def test_models_write_mend_and_meet(tmp_path, home, capsys, monkeypatch):
    use_images(monkeypatch)
    script = {
        "mender": ["OK", BROKEN, Raw(429, headers={"Retry-After": "0"}), RUSHES, "def act(:"],
        "talker": ["OK", f"Your key is {KEY}", Raw(200, completion("", "length")), Raw(402)],
    }
    with chat_server(**script) as server:
        file = contest_file(tmp_path, server, opponent="idle", pairs=1, seed=1)
        read_contest(file).contestants[0].keep_key(KEY)
        code, out, err = run(capsys, file, "--json", "--jobs", 1)
    assert code == 0, err
    result = json.loads(out)
    assert [row["agent"] for row in result["standings"]] == ["mender", "idle"]
    assert [match["ending"] for match in result["matches"]] == ["knockout"] * 2

    told = [
        each["messages"][-1]["content"] for each in server.requests if each["model"] == "mender"
    ]
    assert "written.txt, line 2: KeyError: 'enemy'" in told[2]
    assert "Match 2: you won." in told[4] and "Damage: you 320, opponent 0" in told[4]
    assert "mender: failed: written.txt, line 1: SyntaxError" in err
    assert "Round 2 is in the library as mender" in err
    assert "talker: wrote no `act` (cut off by max_tokens)" in err
    assert "answered 402" in err and "talker: No draft worked" in err

    (entry,) = library.entries()
    assert entry.source.kind == "image" and not containers()
    transcript = next(home.glob("colosseum/*/1-mender/transcript.md")).read_text("utf-8")
    assert all(words in transcript for words in ("Write a Python agent", "Here it is.", "you won"))
    files = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    assert KEY not in err and not [path for path in files if KEY.encode() in files[path]]
    holders = [path.name for path in files if b"itertools.cycle" in files[path]]
    assert sorted(holders) == ["transcript.md", "written.txt", "written.txt"]  # one is frozen


def test_written_code_does_not_run_outside_the_sandbox(tmp_path):
    trace = tmp_path / "ran"
    code = f"open({str(trace)!r}, 'w')\n{ACT}"
    sources = enclosed(code, tmp_path / "a", "a", read_contest(contest_file(tmp_path))) / "sources"
    for spec in (sources, sources / "agent.py"):
        with pytest.raises(AgentError, match="only in the sandbox"):
            play(spec, "idle")
    with pytest.raises(UsageError, match="is not an agent"):
        play(sources / "written.txt", "idle")
    assert subprocess.run([sys.executable, sources / "agent.py"], check=False).returncode == 1
    assert not trace.exists()


def test_with_no_docker_it_refuses_before_any_call(tmp_path, capsys, monkeypatch, home):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    with chat_server(m=["OK"]) as server:
        code, _, err = run(capsys, contest_file(tmp_path, server))
    assert code == 1 and "Docker" in err
    assert not server.requests and not (home / "colosseum").exists()


@pytest.mark.medium
@pytest.mark.timeout(900)
def test_a_wrong_key_is_found_before_any_model_is_paid_to_write(tmp_path, capsys, monkeypatch):
    use_images(monkeypatch)
    with chat_server(good=["OK"], bad=[Raw(401)]) as server:
        code, _, err = run(capsys, contest_file(tmp_path, server))
    assert code == 1 and f"kumite agent secret llm:bad@{server.address} key" in err
    assert [each["max_tokens"] for each in server.requests] == [16, 16]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_the_example_reads_however_it_was_saved(tmp_path, encoding):
    text = EXAMPLE.read_text("utf-8").replace("\n", "\r\n").replace("address =", "Address =")
    (path := tmp_path / "Zoë's cup.TOML").write_bytes(text.encode(encoding))
    contest = read_contest(path)
    assert contest[1:] == read_contest(EXAMPLE)[1:]
    assert [each.title for each in contest.contestants] == ["Rusher", "Turtle"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"version": 2}, "Upgrade Kumite"),
        ({"models": []}, r"give one \[\[models\]\]"),
        ({"models": [{"model": "m"}]}, "number 1: address: it is missing"),
        ({"models": [MODEL, MODEL]}, "number 2: name: two are called 'm'"),
        ({"models": [MODEL | {"api_key": KEY}]}, "a key never goes in a file"),
        ({"models": [MODEL | {"rounds": 2}]}, "move it above"),
        ({"round": 2}, "Did you mean 'rounds'"),
        ({"rounds": 0}, "rounds: it must be greater"),
        ({"game": "chess"}, "Unknown game"),
        ({"opponent": "human"}, "opponent: A tournament is for agents"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, keys, words):
    with pytest.raises(UsageError, match=words) as raised:
        read_contest(contest_file(tmp_path, **keys))
    assert KEY not in str(raised.value)


def test_a_tournament_s_other_keys_are_refused_with_the_valid_ones(tmp_path):
    for key in TournamentRules.model_fields.keys() - {"name", "game", "pairs", "seed"}:
        with pytest.raises(UsageError, match=f"Unknown key '{key}'.*Valid: rounds, opponent, name"):
            read_contest(contest_file(tmp_path, **{key: 1}))


@pytest.mark.parametrize(
    ("key", "value", "shows"),
    [
        ("name", "Ann", lambda sent, outcome: outcome.name == "Ann"),
        ("instructions", "Be bold.", lambda sent, _: "Be bold." in str(sent[0]["messages"])),
        ("temperature", 0.25, lambda sent, _: sent[0].get("temperature") == 0.25),
        ("max_tokens", 77, lambda sent, _: sent[0]["max_tokens"] == 77),
        ("calls", 1, lambda sent, _: len(sent) == 1),
    ],
)
def test_each_key_of_a_model_has_its_effect(tmp_path, key, value, shows):
    for number, keys in enumerate(({}, {key: value})):
        with chat_server(m=["No code"]) as server:
            models = [{"address": server.address, "model": "m"} | keys]
            contest = read_contest(contest_file(tmp_path, models=models, rounds=2))
            outcome = _Writer(contest, contest.contestants[0], print).write(tmp_path, number)
        assert shows(server.requests, outcome) == bool(keys) and len(outcome.rounds) == 2


def test_every_game_s_briefing_names_its_own_keys_and_attacks():
    for spec in (Tally().spec, *(entry.spec for entry in games())):
        if any(field.group != "hidden" for field in spec.fields):
            text, layout = briefing(spec), Layout(spec, SCRIPT_VIEW, 0)
            assert all(f"- {entry.path[-1]}: " in text for entry in layout.entries), spec.id
            assert all(f'"{name}"' in text for name in layout.actions.attack_names), spec.id
    assert "- Tide Palm: down, down_forward, forward HP." in briefing(dojo_spec())
    assert "forward" not in briefing(Tally().spec)


@pytest.mark.parametrize(
    "reply",
    [
        ACT,
        f"Sure!\n```python\n{ACT}```\nRun it:\n```\nkumite match\n```",
        f"```py\ndef act(): pass\n```\nBetter:\n```\n{ACT}```".replace("\n", "\r\n"),
        f"Cut off:\n```python\n{ACT}",
        "1. So:\n   ```python\n   def act(observation):\n       return 0, 0\n   ```",
    ],
)
def test_code_is_found_as_models_present_it(reply):
    assert code_in(reply) == ACT


@given(st.lists(st.sampled_from(["```", "\n", "def act", "python", " "]) | st.text()))
def test_what_is_found_in_any_reply_is_nothing_or_has_act(parts):
    assert (code := code_in("".join(parts))) == "" or "act" in code
