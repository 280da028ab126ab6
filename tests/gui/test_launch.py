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
from support import arcade, require

from kumite.engine import pad
from kumite.engine.registry import find_game
from kumite.engine.rows import Phase
from kumite.errors import KumiteError
from kumite.games.dojo.spec import dojo_spec
from kumite.gui.display import check_system
from kumite.gui.render_window import read_scenes
from kumite.replays.playback import Playback
from kumite.replays.store import Store
from kumite.replays.verify import verify

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these need X11")

KUMITE = [sys.executable, "-c", "from kumite.cli.main import main; main()"]


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch, qapp):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "QT_QPA_PLATFORM"):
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
        check_system()


def test_a_display_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setenv("DISPLAY", "no display at all")
    with pytest.raises(KumiteError, match="does not answer"):
        check_system()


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


@pytest.fixture
def display(monkeypatch, no_desktop):
    require(shutil.which("Xvfb") and shutil.which("xdotool"), "Xvfb or xdotool")
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-noreset"]
    with running(screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield


def test_a_wayland_that_cannot_be_used_is_named_and_x11_takes_over(display, monkeypatch, tmp_path):
    monkeypatch.setenv("WAYLAND_DISPLAY", "absent")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    name, passed_over = check_system()
    assert name == "X11" and "No Wayland compositor answers" in passed_over
    code = "from PySide6.QtGui import QGuiApplication as A; print(A([]).platformName())"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"xcb\n"

    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland")
    load = ctypes.CDLL
    monkeypatch.setattr(ctypes, "CDLL", lambda name: load(name.replace("wayland-cursor", "absent")))
    with pytest.raises(KumiteError, match="sudo apt install libwayland-cursor0\n"):
        check_system()


def focus(title):
    window = until(lambda: xdotool("search", "--onlyvisible", "--name", title))
    xdotool("windowfocus", "--sync", window.strip())


def quit_in_mid_match(app):
    xdotool("key", "ctrl+q")
    focus("^Quit Kumite")
    xdotool("key", "shift+Tab", "Return")
    assert app.wait() == 0
    assert "Traceback" not in app.stderr.read()


def test_the_real_window_plays_a_match_from_real_keys(display, compiled_dojo):
    with running(KUMITE, stderr=subprocess.PIPE, text=True) as app, Store() as store:
        focus("^Kumite$")
        xdotool("key", "Return")
        until(lambda: store.count() and Phase.FIGHT in store.replay(1).rows["phase"])
        xdotool("key", "2")
        until(lambda: held_pads(store))
        xdotool("keydown", "Left", "key", "o")
        until(lambda: pad.LEFT | pad.button(2) in held_pads(store))
        xdotool("keyup", "Left")
        until(lambda: held_pads(store)[-1] == 0)
        quit_in_mid_match(app)
        assert store.record(1).result.ending == "aborted"
        assert set(held_pads(store)) == {0, pad.LEFT, pad.LEFT | pad.button(2)}


@pytest.mark.medium
def test_real_keys_insert_a_coin_press_start_and_play_a_found_rom(display, home):
    arcade.write_zip(home / "roms" / "bombjack.zip", arcade.chips())
    assert not find_game("bombjack").problem
    command = [*KUMITE, "match", "human", "idle", "--game", "bombjack"]
    with running(command, stderr=subprocess.PIPE, text=True) as app, Store() as store:

        def pads():
            return store.replay(1).rows["pad"][:, 0].tolist() if store.count() else []

        focus("^Kumite$")
        until(lambda: len(pads()) > 10)
        for key, bit in (("5", pad.SWITCHES["coin"]), ("Return", pad.SWITCHES["start"])):
            xdotool("key", key)
            until(lambda bit=bit: bit in pads())
        xdotool("key", "r", "keydown", "a")  # chooses a fighter, and walks back
        until(lambda: pads().count(pad.LEFT) > 40)
        xdotool("keyup", "a")
        quit_in_mid_match(app)
        assert verify(store, 1).ok and not store.record(1).result.rated
        replay = store.replay(1)
        with Playback(replay) as playback:
            playback.frame(pads().index(pad.LEFT) + 38)
            read = playback.game.machine.memory
            assert read(arcade.MODE, 1, 1)[0] == arcade.FIGHT and 0 < read(arcade.X, 1, 1)[0] < 80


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
