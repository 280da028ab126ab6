import json
import os
import py_compile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.playing import Witness, play, write_script
from support.tally_game import Tally

from kumite.agents.catalog import controller_for
from kumite.agents.script.console import OutputBuffer
from kumite.agents.text import printable
from kumite.engine.registry import open_game
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.view import SCRIPT_VIEW, View
from kumite.errors import AgentError
from kumite.replays.record import Ending

PRESSER = "def act(observation):\n    return 0, 1\n"


def printed_by(script, frames=6, **request):
    witness = Witness()
    record = play(script, "idle", game=Tally(frames), witness=witness, **request)
    assert record.result.ending.fought, record.result.detail
    return witness.texts()


def version_of(script):
    return play(script, "idle", game=Tally(1)).players[0].version


def test_a_script_sees_what_its_view_alone_would_give(tmp_path):
    code = "import json\ndef act(o):\n    print(json.dumps(o))\n    return 'left', 'MK'"
    witness = Witness()
    play("cpu:4", write_script(tmp_path, code), witness=witness, max_frames=2500)
    expected = []
    with open_game("dojo") as game:
        game.reset(Setup(1, (SeatSetup(cpu=4), SeatSetup())))
        view = View(game.spec, SCRIPT_VIEW, 1)
        view.start(game.state(), game, 1)
        while not view.done:
            if view.due:
                expected.append(view.observe())
                view.act(("left", "MK"))
            view.take(game.advance((0, view.pad), view.frames_ahead), game)
    seen = [json.loads(text) for text in witness.texts()]
    assert len(seen) > 100 and seen == expected[: len(seen)]


@pytest.mark.parametrize(
    "action", ["[0, 1]", "np.array([0, 1])", "np.int8(0), np.array(1)", "'NONE', 'a'"]
)
def test_an_action_may_take_any_usual_form(tmp_path, action):
    script = write_script(tmp_path, f"import numpy as np\ndef act(o):\n    return {action}")
    assert play(script, "idle", game=Tally(6)).result.ending is Ending.TIME


def test_prints_come_with_their_frame_and_cannot_garble_anything(tmp_path):
    code = """
        import logging, os, sys
        print("loading é")
        def act(observation):
            print("points", observation["own"]["points"], end="")
            logging.warning("\\x1b[1mcareful\\x07")
            os.write(1, b"raw \\xff\\n")
            return 0, 1
        if __name__ == "__main__":
            sys.exit("not as a program")
    """
    witness = Witness()
    play("idle", write_script(tmp_path, code), game=Tally(18), witness=witness)
    assert [
        (line.frame, line.seat, line.text) for line in witness.lines if line.kind == "stdout"
    ] == [
        (0, 1, "loading é"),
        (0, 1, "points 0"),
        (5, 1, "points 6"),
        (11, 1, "points 12"),
    ]
    assert set(witness.texts("stderr")) == {"WARNING:root:careful\ufffd", "raw \ufffd"}


def test_each_match_starts_afresh_and_seeded(tmp_path):
    code = """
        import random, numpy as np
        calls = []
        def act(observation):
            calls.append(1)
            print(random.random(), np.random.rand(), np.random.default_rng().random(), hash("a"))
            assert len(calls) == 1
            return 0, 0
    """
    script = write_script(tmp_path, code)
    first, again, other = (printed_by(script, seed=seed)[0].split() for seed in (1, 1, 2))
    assert first == again and all(a != b for a, b in zip(first[:3], other[:3], strict=True))


@pytest.mark.medium
@pytest.mark.parametrize("folder", ["bot", "common"])
def test_a_rematch_picks_up_an_edit_that_bytecode_would_miss(tmp_path, folder):
    helper = write_script(tmp_path, "WORD = 'old'", f"{folder}/helper.py")
    code = "import sys\nsys.path.append('../common')\nimport helper\nprint(helper.WORD)\n"
    script = write_script(tmp_path, code + PRESSER, "bot/bot.py")
    py_compile.compile(helper)
    assert printed_by(script) == ["old"]
    version = version_of(script)
    before = helper.stat()
    helper.write_text("WORD = 'new'")
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert printed_by(script) == ["new"] and version_of(script) != version


def test_the_version_follows_code_helpers_and_weights_and_nothing_else(tmp_path):
    code = "open('weights.txt').read()\nopen('log.txt', 'a').write('.')\n"
    script = write_script(tmp_path, f"{code}def act(o):\n    import late\n    return 0, 0")
    files = [script, *(write_script(tmp_path, "1", name) for name in ("late.py", "weights.txt"))]
    versions = [version_of(script)]
    write_script(tmp_path, "1", "unrelated.py")
    assert version_of(script) == versions[0]
    for path in files:
        path.write_text(path.read_text() + "\n2")
        versions.append(version_of(script))
    assert len(set(versions)) == 4


def test_a_script_reads_the_same_however_it_was_saved(tmp_path):
    clean = version_of(write_script(tmp_path, PRESSER))
    folder = tmp_path / "Zoë's bots [1]"
    folder.mkdir()
    for name, encoding in (
        ("My Bot.PY", "utf-8-sig"),
        ("random.py", "utf-8"),
        ("a.b.py", "utf-8"),
    ):
        (folder / name).write_bytes(PRESSER.replace("\n", "\r\n").encode(encoding))
        assert version_of(folder / name) == clean


def test_a_script_chooses_its_view(tmp_path):
    code = """
        VIEW = {"step_ratio": 2, "frame_shape": (8, 8, 1)}
        def act(observation):
            print(observation["frame"].shape)
            return 0, 0
    """
    assert printed_by(write_script(tmp_path, code)) == ["(8, 8, 1)"] * 3


def test_a_folder_takes_its_name_and_view_from_its_manifest(tmp_path):
    write_script(tmp_path, f"VIEW = {{'step_ratio': 2, 'delay': 4}}\n{PRESSER}", "src/main.py")
    manifest = "Name = \"<b>Zoë</b>\"\r\nscript = 'src\\main.py'\r\n[view]\r\nstep_ratio = 3\r\n"
    (tmp_path / "Agent.TOML").write_bytes(manifest.encode("utf-8-sig"))
    player = play(tmp_path, "idle", game=Tally(6)).players[0]
    assert (player.name, player.view["step_ratio"], player.view["delay"]) == ("<b>Zoë</b>", 3, 4)


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ("name = ", "not valid TOML"),
        ("nmae = 'x'", "Did you mean 'name'"),
        ("name = 3", "name: it must be a valid string"),
        ("format = 2\nmodel = 'x'", "newer Kumite"),
        ("", r"has no agent\.py"),
    ],
)
def test_a_wrong_manifest_is_explained(tmp_path, manifest, words):
    (tmp_path / "agent.toml").write_text(manifest)
    with pytest.raises(AgentError, match=words):
        controller_for(str(tmp_path))


@given(st.binary(max_size=200), st.integers(0, 200))
def test_console_lines_are_safe_and_do_not_depend_on_how_bytes_arrive(data, cut):
    whole, pieces = OutputBuffer(), OutputBuffer()
    whole.write("stdout", data)
    pieces.write("stdout", data[:cut])
    pieces.write("stdout", data[cut:])
    whole.end_lines()
    pieces.end_lines()
    lines = whole.take()
    assert lines == pieces.take()
    assert all(printable(text) == text and "\x1b" not in text for _, text in lines)
