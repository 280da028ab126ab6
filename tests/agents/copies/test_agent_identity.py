"""An agent is the same agent in a match, a tournament, another home and a container."""

import os
import sqlite3
import zipfile
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import require
from support.agents import PRESSER, agent_folder
from support.images import use_images
from support.playing import Witness, play, write_script
from support.tournaments import enter, run

from kumite.agents.catalog import find_source
from kumite.agents.copies import building
from kumite.agents.copies.export import export
from kumite.agents.files import contents
from kumite.agents.files.manifest import Manifest
from kumite.agents.library import adding, library
from kumite.agents.sandbox import transfer
from kumite.errors import AgentError, EngineError, UsageError
from kumite.replays.store import Store

FRAMES = 400


def write_text(path, attack):
    path.write_text(str(attack))


def write_picture(path, attack):
    cv2.imwrite(str(path), np.full((1, 1), attack, np.uint8))


def write_database(path, attack):
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {attack}")


def write_model(path, attack):
    """Its weights are in a file that only the model names."""
    scores = np.zeros((1, 19), np.float32)
    scores[0, [5, 9 + attack]] = 50
    graph = helper.make_graph(
        [helper.make_node("Relu", ["scores"], ["logits"])],
        "fixed",
        [helper.make_tensor_value_info("timer", TensorProto.FLOAT, [1, 1])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 19])],
        [numpy_helper.from_array(scores, "scores")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"kumite.view": '{"frame_shape": false}'})
    path.with_name("tensors.bin").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=True, location="tensors.bin", size_threshold=0)


def write_module(path, attack):
    path.write_text(f"ATTACK = {attack}\n")


def write_link(path, attack):
    write_text(target := path.parent.parent / "best.txt", attack)
    if not path.is_symlink():
        path.symlink_to(target)


def script(loading="", attack="ATTACK"):
    return f"import random\n{loading}\ndef act(o):\n    return random.randrange(9), {attack}\n"


PROGRAM = """
import random, kumite
from pathlib import Path
jitter = random.randrange(9) + len({"a", "bb", "ccc", "dddd"}.pop())
attack = int(Path(__file__).with_suffix(".cfg").read_text())
env = kumite.make("dojo", kumite.EnvironmentSettings(pixels=False, role="P1"))
env.reset()
while not env.step([(random.randrange(9) + jitter) % 9, attack])[2]:
    pass
"""
ONNX_SCRIPT = """
import numpy, onnxruntime, os
net = onnxruntime.InferenceSession(os.path.splitext(__file__)[0] + ".onnx")
ATTACK = int(net.run(None, {"timer": numpy.zeros((1, 1), "f")})[0][0, 9:].argmax())
"""
# The agent's spec, its code, and the file that decides its attack with the function that writes it.
AGENTS = {
    "read in act": ("agent.py", script(attack="int(open('w' + 'x').read())"), "wx", write_text),
    "read by ONNX Runtime": ("agent.py", script(ONNX_SCRIPT), "agent.onnx", write_model),
    "read by OpenCV": (
        "agent.py",
        script(
            "import cv2\nseen = cv2.imread('p.' + 'png', 0)", "0 if seen is None else seen[0, 0]"
        ),
        "p.png",
        write_picture,
    ),
    "read by SQLite": (
        "agent.py",
        script(
            "import sqlite3\nbook = sqlite3.connect('b' + '.db')",
            "book.execute('PRAGMA user_version').fetchone()[0]",
        ),
        "b.db",
        write_database,
    ),
    "imported from above": (
        "agent.py",
        script("import sys\nsys.path.append('..')\nfrom common import ATTACK"),
        "../common.py",
        write_module,
    ),
    "link in a folder": (".", script(attack="int(open('w').read())"), "w", write_link),
    "hidden in a folder": (".", script(attack="int(open('.' + 'w').read())"), ".w", write_text),
    "program": ("agent.py", PROGRAM, "agent.cfg", write_text),
    "model": ("policy.onnx", "", "policy.onnx", write_model),
}


def make(kind, folder, attack=3):
    spec, code, name, write = AGENTS[kind]
    write_script(folder, code, "agent.py")
    write(folder / name, attack)
    return folder / spec


def facts(agent, **request):
    record = play(agent, "cpu:2", **{"max_frames": FRAMES} | request)
    assert record.result.frames >= FRAMES, record.result.detail
    return record.players[0].version, record.result.checksum


def names_in(package):
    with zipfile.ZipFile(package) as archive:
        return sorted(archive.namelist())


@pytest.mark.medium
@pytest.mark.parametrize("kind", AGENTS)
def test_a_tournament_and_an_export_play_as_the_match_does(kind, tmp_path, monkeypatch):
    agent = make(kind, tmp_path / "work" / "bot")
    (tmp_path / "work" / "bot" / ".diary").write_text("private")
    with Store() as store:
        run(store, agent, "cpu:2")
        stored = store.matches()[-1]
    expected = stored.players[0].version, stored.result.checksum
    assert facts(agent, seed=stored.seed, max_frames=None) == expected

    package = export(find_source(str(agent)), tmp_path / "out")
    assert not any("diary" in name for name in names_in(package))
    (tmp_path / "work").rename(tmp_path / "gone")
    monkeypatch.setenv("KUMITE_HOME", str(tmp_path / "other home"))
    adding.add(str(package), {"name": "guest"})
    assert facts("guest", seed=stored.seed, max_frames=None) == expected


@pytest.mark.medium
@pytest.mark.parametrize("kind", AGENTS)
def test_the_version_changes_with_what_it_reads_and_with_nothing_else(kind, tmp_path):
    agent = make(kind, folder := tmp_path / "work" / "bot")
    first = facts(agent)
    if not agent.is_dir():
        (folder / "results.json").write_text("{}")
        assert facts(agent) == first
    make(kind, folder, attack=4)
    second = facts(agent)
    assert second[0] != first[0] and second[1] != first[1]


@pytest.mark.parametrize(
    "kind",
    [
        "program",
        *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("link in a folder", "model")),
    ],
)
@pytest.mark.slow
def test_a_container_plays_as_the_match_does(kind, tmp_path, monkeypatch):
    use_images(monkeypatch)
    agent = make(kind, tmp_path / "work" / "bot")
    checksum = facts(agent)[1]
    image = building.build(agent)
    try:
        assert facts(f"docker:{image}")[1] == checksum
    finally:
        transfer.forget_image(image)


def test_a_version_stored_with_a_match_covers_a_file_that_is_opened_late(tmp_path):
    code = "def act(o):\n    return 0, int(open('l' + 'x').read()) if o['timer'] < 58 else 0\n"
    bot, versions = write_script(tmp_path, code), set()
    with Store() as store:
        for attack in (1, 2):
            write_text(tmp_path / "lx", attack)
            versions.add(
                store.record(play(bot, "idle", store, max_frames=600).id).players[0].version
            )
    assert len(versions) == 2


@pytest.mark.medium
def test_two_scripts_of_the_same_code_keep_their_own_weights(tmp_path):
    for name in ("a", "b"):
        write_model(tmp_path / f"{name}.onnx", 3)
        facts(bot := write_script(tmp_path, script(ONNX_SCRIPT), f"{name}.py"))
    package = export(find_source(str(bot)), tmp_path / "out")
    assert names_in(package) == ["agent.toml", "b.onnx", "b.py", "tensors.bin"]


def test_files_that_a_pattern_names_are_all_exported(tmp_path):
    code = "def act(o):\n    return 0, int(open(f\"round{o['opp']['wins']}.txt\").read())\n"
    for name in ("round0.txt", "round1.txt", "notes.txt"):
        write_text(tmp_path / name, 1)
    package = export(find_source(str(write_script(tmp_path, code))), tmp_path / "out")
    assert names_in(package) == ["agent.toml", "bot.py", "round0.txt", "round1.txt"]


@pytest.mark.medium
@pytest.mark.parametrize(
    ("name", "when"),
    [
        ("json.load(open('conf.json'))['late']", "o['own']['wins'] == 7"),
        ("'w/' + 'lx'", "o['timer'] < 30"),
    ],
)
def test_a_file_that_is_opened_late_is_exported(tmp_path, name, when):
    code = script(f"import json\nLATE = {name}", f"int(open(LATE).read()) if {when} else 0")
    write_script(tmp_path, '{"late": "w/later.txt"}', "conf.json")
    for each in ("w/later.txt", "w/lx"):
        write_script(tmp_path, "1", each)
    package = export(find_source(str(write_script(tmp_path, code))), tmp_path / "out")
    assert len({"w/later.txt", "w/lx"} & set(names_in(package))) == 1


@pytest.mark.medium
def test_an_entrant_is_not_charged_for_a_file_that_its_copy_lacks(tmp_path):
    write_text(tmp_path / "lx", 1)
    code = script("seen = iter(range(9999))", "next(seen) > 70 and int(open('l' + 'x').read())")
    with Store() as store:
        with pytest.raises(EngineError, match="frozen copy of bot lacks lx"):
            run(store, write_script(tmp_path, code), "idle")
        assert store.count() == 0


def test_an_entrant_that_no_longer_loads_keeps_its_version(tmp_path, monkeypatch):
    bot = write_script(tmp_path, script("import os\nVIEW = {'delay': 2}\nos.environ['OK']", "0"))
    monkeypatch.setenv("OK", "1")
    version = facts(bot)[0]
    monkeypatch.delenv("OK")
    with Store() as store:
        run(store, bot, "idle")
        assert store.matches()[-1].players[0].version == version


def test_each_state_of_an_agent_that_learns_is_a_version(tmp_path):
    loading = "import os\nATTACK = int(open('q').read()) if os.path.exists('q') else 0\n"
    agent = agent_folder(tmp_path / "a", script(f"{loading}print(ATTACK + 1, file=open('q', 'w'))"))
    assert len({facts(agent)[0] for _ in range(4)}) == 4


@pytest.mark.medium
def test_a_log_is_no_part_of_a_folder_and_its_own_folder_is_kept(tmp_path):
    code = f"import os\nopen(f'logs/{{os.getpid()}}.txt', 'a').write('hi')\n{PRESSER}"
    (agent := agent_folder(tmp_path / "bot", code)).joinpath("logs").mkdir()
    first = facts(agent)
    (agent / "logs" / "from last year.txt").write_text("hi")
    assert first == facts(agent) == facts(agent)
    package = export(find_source(str(agent)), tmp_path / "out")
    assert names_in(package) == ["agent.py", "agent.toml", "logs/"]
    assert len(list((agent / "logs").iterdir())) == 4
    assert facts(adding.add(str(package), {}).name) == facts(agent)


@pytest.mark.medium
def test_an_entrant_that_learns_begins_each_match_as_it_was_entered(tmp_path):
    code = """
        from pathlib import Path
        count = int(Path("count").read_text())
        Path("count").write_text(str(count + 1))
        print(count)
        def act(o): return 0, 0
    """
    write_text(tmp_path / "count", 7)
    with Store() as store:
        run(store, write_script(tmp_path, code), "cpu:8", pairs=2)
        assert [store.replay(each.id).lines[0].text for each in store.matches()] == ["7"] * 4
    assert (tmp_path / "count").read_text() == "7"


@pytest.mark.medium
def test_a_copy_that_needs_the_originals_file_is_refused_with_its_name(tmp_path):
    write_text(weights := tmp_path / "weights.txt", 3)
    bot = write_script(tmp_path / "bot", script(attack=f"int(open({str(weights)!r}).read())"))
    with pytest.raises(AgentError, match=r"weights\.txt by its full path"), Store() as store:
        enter(store, bot, "idle")
    with pytest.raises(AgentError, match=r"weights\.txt by its full path"):
        export(find_source(str(bot)), tmp_path / "out")
    assert not list(tmp_path.glob("*out*"))


@pytest.mark.medium
def test_a_file_that_cannot_be_found_is_owned_up_to_before_the_match(tmp_path):
    write_picture(tmp_path / "far.png", 3)
    bot = write_script(
        tmp_path / "bot", script("import cv2\nATTACK = cv2.imread('../f' + 'ar.png', 0)[0, 0]")
    )
    for stages in (["Finding the files that bot opens"], []):
        play(bot, "idle", witness=(witness := Witness()), max_frames=10)
        assert "cannot be sure which files bot.py opens" in witness.lines[0].text
        assert [stage for stage in witness.stages if "Finding" in stage] == stages
    with pytest.raises(AgentError, match=r"does not play as bot does.*line 3"):
        export(find_source(str(bot)), tmp_path / "out")


@pytest.mark.medium
def test_an_agent_that_never_repeats_itself_can_still_be_copied(tmp_path):
    bot = write_script(tmp_path, script("import secrets", "secrets.randbelow(10)"))
    assert names_in(export(find_source(str(bot)), tmp_path / "out")) == ["agent.toml", "bot.py"]


def test_an_export_holds_no_path_of_this_machine(tmp_path):
    code = script("import sys", "int(open(sys.argv[1][10:]).read())")
    agent = agent_folder(tmp_path / "a", code, args=[f"--weights={tmp_path / 'a' / 'w'}"])
    write_text(agent / "w", 3)
    model = agent_folder(tmp_path / "b", model="policy.onnx")
    write_model(model / "policy.onnx", 3)
    (model / "training.toml").write_text(f'shaping = "{(tmp_path / "shape.py").as_posix()}:f"\n')
    for folder in (agent, model):
        with zipfile.ZipFile(package := export(find_source(str(folder)), folder)) as archive:
            assert not any(tmp_path.name.encode() in archive.read(n) for n in archive.namelist())
        assert facts(adding.add(str(package), {}).name) == facts(folder)


@pytest.mark.parametrize(
    ("code", "keys", "words"),
    [
        (f"open('.env').read()\n{PRESSER}", {}, r"opens \.env, which may hold secrets"),
        (PRESSER, {"args": [f"--logs={Path.home() / 'logs'}"]}, "a path on this machine"),
        (f"import not_installed\n{PRESSER}", {}, "not_installed.*\n.*must load here"),
    ],
)
def test_an_export_that_would_leak_or_fail_is_refused(tmp_path, code, keys, words):
    (agent := agent_folder(tmp_path / "a", code, **keys)).joinpath(".env").write_text("KEY=1")
    with pytest.raises(AgentError, match=words):
        export(find_source(str(agent)), tmp_path / "out")


def test_a_folder_past_the_limit_is_refused_and_a_link_back_up_is_not_followed(
    tmp_path, monkeypatch
):
    (agent := agent_folder(tmp_path / "a", PRESSER)).joinpath("again").symlink_to(agent)
    assert contents.contents_of(find_source(str(agent))).files == {agent / "agent.py"}
    monkeypatch.setattr(contents, "MOST_FILES", 1)
    with pytest.raises(AgentError, match=r"more than 1 files.*give agent\.py in place"):
        play(agent, "idle")


@pytest.mark.medium
def test_the_seed_reaches_torch(tmp_path):
    require(find_spec("torch"), "PyTorch")
    code = "def act(o):\n    import torch\n    return torch.randint(9, (2,))\n"
    bot = write_script(tmp_path, code)
    assert facts(bot, timeout=120) == facts(bot, timeout=120)


@pytest.mark.parametrize("name", ["Suzu ", "Suzo", "Suzu\xa0"])
def test_a_character_that_none_of_its_games_has_is_refused(tmp_path, name):
    agent = agent_folder(tmp_path / "a", PRESSER, characters=[name])
    with pytest.raises(UsageError, match="Valid: Ren, Suzu, Gorm, Vesna"):
        play(agent, "idle")


def test_another_games_character_is_passed_over_and_a_second_one_is_refused(tmp_path):
    agent = agent_folder(tmp_path / "a", PRESSER, characters=["Ryu", "gorm"])
    assert play(agent, "idle", max_frames=1).players[0].character == "Gorm"
    with pytest.raises(UsageError, match="takes 1 character"):
        play(agent_folder(agent, characters=["Ren", "Gorm"]), "idle")


# For each key that only some kinds use: a value, and a kind of agent that has no use for it.
IDLE_KEYS = {
    "view": ({"step_ratio": 3}, {"image": "me/bot"}),
    "config": ("a.yaml", {}),
    "vecnormalize": ("a.pkl", {}),
    "output": ("logits", {}),
    "deterministic": (True, {}),
    "python": ("python3", {"model": "a.onnx"}),
    "command": (["sh"], {}),
    "args": (["-v"], {"model": "a.onnx"}),
    "env": ({"A": "b"}, {"model": "a.onnx"}),
    "sources": ({"a": "https://example.org/a"}, {}),
    "stand_in": (True, {}),
    "mirror": (True, {}),
}
FOR_EVERY_KIND = {"format", "name", "owner", "description", "games", "characters"}


@pytest.mark.parametrize(
    "key",
    sorted(
        Manifest.model_fields.keys() - FOR_EVERY_KIND - {"script", "model", "image", "llm", "link"}
    ),
)
def test_a_key_with_no_effect_is_refused(tmp_path, key):
    value, body = IDLE_KEYS[key]
    agent = agent_folder(tmp_path / "a", PRESSER, **body, **{key: value})
    (agent / "a.onnx").touch()
    for use in (lambda: play(agent, "idle"), lambda: adding.add(str(agent), {})):
        with pytest.raises(UsageError, match=f"`{key}` has no effect.*It is for the kinds"):
            use()


def test_entering_reads_the_library_once_however_many_entrants(tmp_path, monkeypatch):
    for number in range(30):
        write_model(
            agent_folder(library.library_folder() / f"{number}", model="m.onnx", name=f"m{number}")
            / "m.onnx",
            1,
        )
    read, original = [], library.read_manifest
    monkeypatch.setattr(
        library, "read_manifest", lambda path: read.append(os.fspath(path)) or original(path)
    )
    with Store() as store:
        enter(store, *(f"m{number}" for number in range(10)))
    assert 30 <= len(read) <= 30 + 2 * 10
