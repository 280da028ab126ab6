import threading
import zlib
from dataclasses import replace

import pytest
from PySide6.QtCore import QEventLoop, QSize, QTimer
from support.player import WAIT_MS, click, next_frame, press, release, settle, tap, wait_for_menu

from kumite.engine import pad
from kumite.engine.rows import Phase
from kumite.gui.viewer.overlays import render_scene
from kumite.gui.viewer.scene import DEFAULT_OVERLAYS, Overlay
from kumite.replays.record import Ending

RENDER_EVERY = 40


def fingerprint(scene):
    """All that a frame is drawn from, and for some frames the pixels too. Only live shows keys."""
    seats = tuple(replace(seat, keys=(), hint="") for seat in scene.seats)
    pixels = None
    if scene.frame % RENDER_EVERY == 0:
        image = render_scene(scene, QSize(640, 400), DEFAULT_OVERLAYS - {Overlay.KEYS})
        pixels = zlib.crc32(image.constBits())
    sums = (zlib.crc32(part.tobytes()) for part in (scene.rows, scene.picture))
    return *sums, seats, scene.boxes, pixels


def step_until(view, finished):
    """Presses the key for the next frame each time that one has been painted."""
    loop = QEventLoop()
    newest = [view.viewer.scene.frame]

    def go_on(scene):
        if scene.frame > newest[0]:
            newest[0] = scene.frame
            then = loop.quit if finished(scene) else lambda: tap(view.window(), "Period")
            QTimer.singleShot(0, loop, then)

    view.viewer.painted.connect(go_on)
    QTimer.singleShot(4 * WAIT_MS, loop, loop.quit)
    tap(view.window(), "Period")
    loop.exec()
    view.viewer.painted.disconnect(go_on)
    assert finished(view.viewer.scene)


@pytest.mark.medium
def test_every_frame_of_the_replay_is_what_was_shown_live(qtbot, window, play, monkeypatch):
    paused = threading.Event()  # or a busy machine could play some frames before the pause
    monkeypatch.setattr("kumite.gui.play.live_match.warm_up", lambda *_: paused.wait())
    window.resize(window.minimumSizeHint())
    fight, live = play.fight, {}
    fight.viewer.painted.connect(lambda scene: live.update({scene.frame: fingerprint(scene)}))
    play.lobby.cards[0].agent_chosen.emit("cpu:8")
    play.lobby.cards[1].agent_chosen.emit("idle")
    play.lobby.seed.setText("5")
    settle(window)
    click(play.lobby.start_button)
    fight.pause()
    paused.set()
    qtbot.waitUntil(lambda: 0 in live, timeout=WAIT_MS)

    tap(window, "1")
    step_until(fight, lambda scene: scene.row["phase"] == Phase.FIGHT)
    full = fight.viewer.scene.row["health"][1]
    press(window, "D")
    step_until(fight, lambda scene: abs(scene.row["x"][0] - scene.row["x"][1]) < 50)
    release(window, "D")
    tap(window, "Y")
    assert next_frame(qtbot, fight).row["pad"][0] == pad.button(2)
    punched_at = fight.viewer.scene.frame
    step_until(fight, lambda scene: scene.frame == punched_at + 20)
    assert fight.viewer.scene.row["health"][1] < full
    assert fight.viewer.scene.seats[0].name == "Human, for CPU level 8"
    tap(window, "1")
    step_until(fight, lambda scene: scene.row["phase"] == Phase.OVER)

    menu = wait_for_menu(qtbot, fight)
    assert menu.title.text() == "CPU level 8 wins"
    settle(window)
    click(menu.buttons["Watch the replay"])
    player, reviewed = window.open_page("Replays").player, {}
    qtbot.waitUntil(lambda: player.viewer.scene is not None, timeout=WAIT_MS)
    player.viewer.painted.connect(lambda scene: reviewed.update({scene.frame: fingerprint(scene)}))
    tap(window, "Space")
    tap(window, "Home")
    qtbot.waitUntil(lambda: 0 in reviewed and player.viewer.scene.frame == 0)
    replay = player.controller.replay
    step_until(player, lambda scene: scene.frame == len(replay) - 1)

    assert replay.record.result.ending is Ending.KNOCKOUT
    assert replay.person_spans(0) == [range(1, punched_at + 21)]
    assert sorted(live) == list(range(len(replay)))
    assert reviewed == live
    assert len({picture for _, picture, *_ in live.values()}) > 100
