import ctypes
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from io import BytesIO

import numpy as np
import pytest
from pydantic import TypeAdapter
from support import require

from kumite.engine import pad
from kumite.engine.rows import Phase
from kumite.errors import KumiteError
from kumite.games.dojo.spec import dojo_spec
from kumite.gui import launch
from kumite.gui.render_window import read_scenes
from kumite.replays.store import Store

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these need X11")

KUMITE = [sys.executable, "-c", "from kumite.cli.main import main; main()"]


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch, qapp):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)


def test_without_a_display_the_command_says_so():
    result = subprocess.run(KUMITE, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "no display" in result.stderr and "Traceback" not in result.stderr


def test_missing_libraries_are_named_as_packages(monkeypatch):
    load = ctypes.CDLL
    missing = {"libEGL.so.1", "libxcb-cursor.so.0"}
    monkeypatch.setattr(ctypes, "CDLL", lambda name: load("absent" if name in missing else name))
    monkeypatch.setenv("DISPLAY", ":0")
    with pytest.raises(KumiteError, match="sudo apt install libegl1 libxcb-cursor0\n"):
        launch.check_system()


def test_a_display_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setenv("DISPLAY", "no display at all")
    with pytest.raises(KumiteError, match="does not answer"):
        launch.check_system()


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def until(found, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def xdotool(*words):
    return subprocess.run(["xdotool", *words], capture_output=True, text=True, check=False).stdout


def held_pads(store):
    """Of P2 in the first match, as far as it has been saved."""
    replay = store.replay(1)
    return replay.rows["pad"][replay.held_by_person[:, 1], 1].tolist()


def test_the_real_window_plays_a_match_from_real_keys(monkeypatch, compiled_dojo):
    require(shutil.which("Xvfb") and shutil.which("xdotool"), "Xvfb or xdotool")
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-noreset"]
    with running(screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        with running(KUMITE, stderr=subprocess.PIPE, text=True) as app, Store() as store:
            window = until(lambda: xdotool("search", "--onlyvisible", "--name", "^Kumite$")).strip()
            xdotool("windowfocus", "--sync", window)
            xdotool("key", "Return")
            until(lambda: store.count() and Phase.FIGHT in store.replay(1).rows["phase"])
            xdotool("key", "2")
            until(lambda: held_pads(store))
            xdotool("keydown", "Left", "key", "o")
            until(lambda: pad.LEFT | pad.button(2) in held_pads(store))
            xdotool("keyup", "Left")
            until(lambda: held_pads(store)[-1] == 0)
            xdotool("key", "ctrl+q")
            question = until(lambda: xdotool("search", "--onlyvisible", "--name", "^Quit Kumite"))
            xdotool("windowfocus", "--sync", question.strip())
            xdotool("key", "shift+Tab", "Return")
            assert app.wait() == 0
            assert "Traceback" not in app.stderr.read()
            assert store.record(1).result.ending == "aborted"
            assert set(held_pads(store)) == {0, pad.LEFT, pad.LEFT | pad.button(2)}


def test_the_training_viewer_reads_its_feed_and_ends_with_it():
    spec = dojo_spec()
    plain = TypeAdapter(type(spec)).dump_python(spec, mode="json")
    step = [np.zeros(6, spec.row_type).tobytes(), bytes(spec.height * spec.width * 3)]
    messages = [json.dumps({"spec": plain, "names": ["Agent", "CPU"]}).encode(), *step, *step]
    feed = b"".join(len(message).to_bytes(8, "little") + message for message in messages)
    assert [scene.frame for scene in read_scenes(BytesIO(feed))] == [5, 11]
    assert [scene.seats[1].name for scene in read_scenes(BytesIO(feed[:-1]))] == ["CPU"]
    result = subprocess.run(
        [sys.executable, "-m", "kumite.gui.render_window"],
        input=feed,
        capture_output=True,
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
        check=False,
    )
    assert result.returncode == 0 and b"Traceback" not in result.stderr
