"""The real window under Weston."""

import pytest
from support.playing import KUMITE, wait_until
from support.wayland import on_wayland

from kumite.engine import pad
from kumite.engine.rows import Phase
from kumite.replays.store import Store

pytestmark = pytest.mark.slow

FOCUS = r"wl_keyboard.\d+\.enter"


def is_fighting(store):
    return store.count() and Phase.FIGHT in store.replay(1).rows["phase"]


def test_it_opens_and_fights_on_a_compositor_with_no_devices():
    command = (*KUMITE, "match", "cpu:3", "cpu:5", "--watch")
    with Store() as store, on_wayland(*command, keyboard=False) as app:
        app.wait_for(r'set_app_id\("kumite"\)')
        wait_until(lambda: is_fighting(store))
        app.wait_for(*[r"wl_surface.\d+\.attach\(wl_buffer"] * 30)
        assert "Traceback" not in app.output()


def test_it_takes_keys_fills_the_screen_and_opens_a_dialog():
    with Store() as store, on_wayland(*KUMITE, "match", "human", "idle", keyboard=True) as app:

        def pads():
            return store.replay(1).rows["pad"][:, 0].tolist()

        app.wait_for(FOCUS)
        wait_until(lambda: is_fighting(store))
        app.keys("keydown", "a", "key", "r")
        wait_until(lambda: pad.LEFT | pad.button(0) in pads())
        app.keys("keyup", "a", "key", "F11")
        app.wait_for("set_fullscreen", r"xdg_toplevel.\d+\.configure\(1280, 720,", "ack_configure")
        wait_until(lambda: pads()[-1] == 0)
        app.keys("key", "F11")
        app.wait_for("unset_fullscreen", "ack_configure")
        app.keys("key", "ctrl+q")
        app.wait_for(r'set_title\("Quit Kumite', FOCUS)
        app.keys("key", "shift+Tab", "Return")
        assert app.process.wait() == 0 and "Traceback" not in app.output()
        assert store.record(1).result.ending == "aborted"
