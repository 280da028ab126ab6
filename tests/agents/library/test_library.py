"""The library, through `kumite agent`."""

import base64
import io
import json
import sys
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.agents import PRESSER, agent_folder, file_server, linear_policy, use_memory_keyring
from support.playing import play, write_script
from support.tally_game import Tally

from kumite.agents.catalog import controller_for, find_source, offers
from kumite.agents.copies.export import export
from kumite.agents.files.manifest import is_inner_path
from kumite.agents.library import adding, library
from kumite.cli.main import main
from kumite.errors import AgentError, KumiteError, UsageError
from kumite.replays.store import Store


@pytest.fixture
def agent(capsys):
    """Runs `kumite agent`, checks its exit code, and returns all that it printed."""

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as stopped:
            main(["agent", *map(str, arguments)])
        printed = capsys.readouterr()
        assert stopped.value.code == code, printed
        return printed.out if "--json" in arguments else printed.out + printed.err

    return run


def listed(agent):
    return {each["name"]: each for each in json.loads(agent("list", "--json"))}


def library_files(home):
    return list((home / "agents").rglob("*"))


@pytest.mark.medium
def test_an_agent_is_listed_with_the_record_of_its_latest_version(agent, tmp_path):
    script = write_script(tmp_path, PRESSER, "Zoë's bots/Rush.PY")
    assert "your own rights" in agent("add", script, "--owner", "[bold]Zoë")
    with Store() as store:
        won = play("rush", "idle", store, Tally(12))
        agent("rename", "RUSH", "<b>=1+1</b>")
        script.write_text(PRESSER.replace("0, 1", "0, 0"))
        drawn = play("<b>=1+1</b>", "idle", store, Tally(12))
    assert won.players[0].version != drawn.players[0].version
    one = listed(agent)["<b>=1+1</b>"]
    assert (one["kind"], one["owner"]) == ("script", "[bold]Zoë")
    (record,) = one["records"]
    assert (record["game"], record["wins"], record["draws"]) == ("tally", 0, 1)
    assert one["version"] == drawn.players[0].version
    assert "[bold]Zoë" in agent("list") and "0-1-0" in agent("list")
    assert [listed(agent)[name]["games"] for name in ("sensei", "idle")] == [["dojo"], []]
    assert "<b>=1+1</b>" in [offer.spec for offer in offers(Tally().spec, 0)]

    agent("remove", "<b>=1+1</b>")
    assert script.exists() and "<b>=1+1</b>" not in listed(agent)
    agent("add", script)
    assert listed(agent)["Rush"]["records"] == []


def test_a_linked_folder_keeps_its_own_keys_and_is_never_written_to(agent, tmp_path):
    folder = agent_folder(tmp_path / "bot", PRESSER, name="Own", games=["Boxing"], owner="Me")
    before = (folder / "agent.toml").read_bytes()
    agent("add", folder)
    agent("rename", "own", "New")
    assert (folder / "agent.toml").read_bytes() == before
    assert (listed(agent)["New"]["games"], listed(agent)["New"]["owner"]) == (["Boxing"], "Me")
    assert "New" not in [offer.spec for offer in offers(Tally().spec, 0)]
    with pytest.raises(UsageError, match="it is for Boxing"):
        controller_for("new", Tally().spec)

    folder.rename(tmp_path / "moved")
    assert "is gone" in listed(agent)["New"]["problem"] and "is gone" in agent(
        "test", "New", code=1
    )
    agent("remove", "New")
    assert library.entries() == []


@pytest.mark.parametrize("name", ["", "IDLE", "cpu:2", "docker:x", "a.py", "./a", "a\nb", "taken"])
def test_a_name_that_could_mean_another_agent_is_refused(agent, tmp_path, home, name):
    agent("add", write_script(tmp_path, PRESSER, "Taken.py"))
    before = library_files(home)
    agent("add", write_script(tmp_path, PRESSER), "--name", name, code=2)
    assert library_files(home) == before


@given(st.text(max_size=100) | st.sampled_from(["random", "cpu", "cpu:1", "a.py", ".x", "c:"]))
def test_any_wish_gives_a_name_that_is_taken(wish):
    name = library.free_name(wish)
    assert library.checked_name(name) == name.strip()


def test_mistakes_are_explained(agent, tmp_path):
    script = write_script(tmp_path, PRESSER)
    agent("add", script)
    assert "already, as 'bot'" in agent("add", script, code=2)
    assert "write docker:fighter" in agent("add", "fighter", code=2)
    assert "not an image's name" in agent("add", "docker:a b", code=2)
    assert "built in" in agent("remove", "idle", code=2)
    assert "built in" in agent("export", "brawler", tmp_path / "b", code=2)
    assert "Did you mean 'bot'" in agent("rename", "bott", "x", code=2)
    assert "not there" in agent("add", script, "--name", "b", "--python", "no/such", code=1)
    assert "Cannot write" in agent("export", "bot", tmp_path / "no" / "folder", code=1)
    assert "no decisions" in agent("test", "human", code=2)


def test_a_template_plays_at_once_and_overwrites_nothing(agent, tmp_path):
    folder = tmp_path / "Zoë's $name [1]"
    agent("init", folder)
    found = json.loads(agent("test", folder, "--json"))
    assert found["ok"] and found["agent"] == folder.name and found["decisions"] > 100
    (folder / "agent.toml").unlink()
    (folder / "agent.py").write_text("def act(observation):\n    return observation['nothing']")
    assert "already has agent.py" in agent("init", folder, code=2)
    assert [path.name for path in folder.iterdir()] == ["agent.py"]
    assert "agent.py, line 2: KeyError" in agent("test", folder, code=1)
    with Store() as store:
        assert store.count() == 0


def test_an_export_is_the_same_agent_in_another_home(agent, tmp_path, monkeypatch):
    write_script(tmp_path, "ATTACK = 1", "lone/brain/choice.py")
    write_script(tmp_path, "PRIVATE = 1", "lone/unrelated.py")
    code = "from brain.choice import ATTACK\ndef act(o): return 0, ATTACK"
    script = write_script(tmp_path, code, "lone/bot.py")
    code = "ATTACK = int(open('data/n').read())\ndef act(o): return 0, ATTACK"
    folder = agent_folder(tmp_path / "whole", code, view={"step_ratio": 2}, python=sys.executable)
    for name in ("data/n", ".env", "venv/pyvenv.cfg"):
        write_script(folder, "1", name)
    policy = agent_folder(tmp_path / "net", model="net.onnx", games=["tally"])
    linear_policy(policy / "net.onnx", [[0] * 11] * 2, [0] * 11)

    def fingerprint(spec):
        record = play(spec, "idle", game=Tally(30))
        return record.players[0].name, record.players[0].version, record.result.checksum

    originals = [fingerprint(spec) for spec in (script, folder, policy)]
    for number, spec in enumerate((script, folder, policy)):
        agent("export", spec, tmp_path / str(number))
    packed = [sorted(zipfile.ZipFile(tmp_path / f"{n}.kumite-agent").namelist()) for n in (0, 1)]
    assert packed == [
        ["agent.toml", "bot.py", "brain/", "brain/choice.py"],
        ["agent.py", "agent.toml", "data/", "data/n"],
    ]
    monkeypatch.setenv("KUMITE_HOME", str(home := tmp_path / "elsewhere"))
    for number in range(3):
        agent("add", tmp_path / f"{number}.kumite-agent")
    assert [fingerprint(name) for name in ("bot", "whole", "net")] == originals
    assert "removed-agents" in agent("remove", "whole")
    assert len(list(home.glob("removed-agents/*/data/n"))) == 1


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"agent.py": PRESSER}, "needs one agent.toml"),
        ({"agent.toml": "", "../escaped.py": ""}, "outside its folder"),
        ({"agent.toml": "script = '../../bot.py'"}, "`script` points outside"),
        ({"agent.toml": "link = 'x'"}, "`link` points outside"),
        ({"agent.toml": "python = 'sh'", "agent.py": ""}, "`python` points outside"),
        ({"agent.toml": "format = 9"}, "newer Kumite"),
        ({"agent.toml": "image = 'mine'"}, "its image is missing"),
        ({"agent.toml": ""}, r"has no agent\.py"),
    ],
)
def test_a_faulty_export_is_refused_and_leaves_nothing(tmp_path, home, files, words):
    with zipfile.ZipFile(path := tmp_path / "a.kumite-agent", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    with pytest.raises(AgentError, match=words):
        adding.add(str(path), {})
    assert library_files(home) == []


@pytest.mark.medium
@settings(max_examples=20)
@given(data=st.data())
def test_a_damaged_export_is_refused_or_whole(tmp_path, data):
    path = export(find_source(str(write_script(tmp_path, PRESSER))), tmp_path / "a")
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    try:
        assert adding.add(str(path), {}).source.file.read_text() == PRESSER
    except KumiteError as error:
        assert "a.kumite-agent" in str(error) or "bot.py" in str(error)


@given(st.lists(st.sampled_from(["a", "..", ".", "/", "\\", "C:", " "]), max_size=6).map("".join))
def test_an_inner_path_stays_inside_on_every_system(name):
    import ntpath
    import posixpath

    if is_inner_path(name):
        assert posixpath.normpath(posixpath.join("/root", name)).startswith("/root/")
        assert ntpath.normpath(ntpath.join("D:\\root", name)).startswith("D:\\root\\")


SUBMISSION = """---
mode: AIvsCOM
Image: ghcr.io/someone/fighter:latest
difficulty: easy
command: [python, /sources/agent.py]
args: [--level, 010]
env:
  Quiet: no
  HF_TOKEN: "{{ .Secrets.token }}"
sources:
  agent.py: http://me:{{.Secrets.token}}@ADDRESS/agent.py
  models/net.zip: http://ADDRESS/net
"""


def test_a_submission_is_an_agent_and_fetches_only_with_consent(agent, tmp_path, home, monkeypatch):
    ring = use_memory_keyring(monkeypatch)
    with file_server({"/agent.py": b"code", "/net": b"weights"}) as (address, requests):
        text = SUBMISSION.replace("ADDRESS", address).replace("\n", "\r\n")
        (tmp_path / "submission.YAML").write_bytes(text.encode("utf-8-sig"))
        said = agent("add", tmp_path / "submission.YAML")
        assert f"models/net.zip from http://{address}/net" in said and "secrets token" in said
        manifest = find_source("fighter").manifest
        assert (manifest.command, manifest.args) == (
            ["python", "/sources/agent.py"],
            ["--level", "010"],
        )
        assert manifest.env["Quiet"] == "no"
        assert "KUMITE_SECRET_TOKEN" in agent("fetch", "fighter", "--yes", code=1)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"sesame\n")))
        agent("secret", "fighter", "token")
        agent("fetch", "fighter", code=1)
        with pytest.raises(AgentError, match="not downloaded yet"):
            play("fighter", "idle", game=Tally())
        assert requests == []
        assert "sesame" not in agent("fetch", "fighter", "--yes")
    assert requests == [
        ("/agent.py", f"Basic {base64.b64encode(b'me:sesame').decode()}"),
        ("/net", None),
    ]
    assert (find_source("fighter").folder / "sources/models/net.zip").read_bytes() == b"weights"
    assert not any(b"sesame" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    agent("remove", "fighter")
    assert ring.kept == {}


@pytest.mark.parametrize(("path", "words"), [("/absent", "404"), ("/short", "cut off")])
def test_a_failed_download_leaves_no_file_and_shows_no_secret(
    agent, tmp_path, monkeypatch, path, words
):
    monkeypatch.setenv("KUMITE_SECRET_KEY", "sesame")
    with file_server({"/short?sesame": b"half"}) as (address, _):
        sources = {"net": f"http://{address}{path}?{{{{ .Secrets.key }}}}"}
        said = agent("fetch", agent_folder(tmp_path, image="a", sources=sources), "--yes", code=1)
    assert words in said and "sesame" not in said and not any((tmp_path / "sources").iterdir())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("mode: AIvsCOM", "names no image"),
        ("image: a\nsorces: {}", "Did you mean 'sources'"),
        ("image: a\nargs: one", "args: it must be a valid list"),
        ("image: a\nsources: {../x: 'http://a.invalid'}", "not a file name within /sources"),
        ("image: a\nsources: {x: 'file:///x'}", "must start with https://"),
        ("settings: {}", "training configuration"),
        ("image: [", "not valid YAML"),
    ],
)
def test_a_faulty_submission_is_explained(agent, tmp_path, text, words):
    (tmp_path / "s.yml").write_text(text)
    assert words in agent("add", tmp_path / "s.yml", code=1)


def test_a_scripts_secret_reaches_it_and_no_console(tmp_path, monkeypatch):
    monkeypatch.setenv("KUMITE_SECRET_KEY", "sesame")
    code = (
        "import os\ndef act(o):\n    print(os.environ['K'])\n    raise ValueError(os.environ['K'])"
    )
    with Store() as store:
        folder = agent_folder(tmp_path, code, env={"K": "key {{ .Secrets.key }}"})
        record = play(folder, "idle", store, Tally())
        lines = [line.text for line in store.replay(record.id).lines]
    assert lines[0] == "key ***" and "ValueError: key ***" in record.result.detail
    assert "sesame" not in "".join(lines)
