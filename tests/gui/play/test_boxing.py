import zlib
from pathlib import Path

import pytest
from support.boxing import EMULATORS, install_boxing
from support.player import (
    WAIT_MS,
    begin,
    click,
    hold_still,
    hurry,
    next_frame,
    press,
    release,
    settle,
    tap,
    wait_for_menu,
)

from kumite.engine import pad
from kumite.replays.record import Ending
from kumite.replays.verify import verify

BOXER = str(Path(__file__).parents[3] / "examples" / "bots" / "boxer.py")


def looks(scene):
    return scene.row.tobytes(), zlib.crc32(scene.picture.tobytes())


@pytest.mark.medium
@pytest.mark.parametrize("emulator", EMULATORS)
def test_agents_box_a_person_takes_a_seat_and_the_replay_steps_and_verifies(
    qtbot, window, play, monkeypatch, emulator
):
    install_boxing(monkeypatch, emulator)
    fight = begin(qtbot, play, BOXER, "idle", game="boxing")
    hold_still(qtbot, fight)
    tap(window, "2")
    press(window, "Left")
    live = [next_frame(qtbot, fight) for _ in range(8)]
    release(window, "Left")
    assert [scene.row["pad"][1] for scene in live] == [pad.LEFT] * 8
    assert live[-1].row["x"][1] < live[0].row["x"][1]
    tap(window, "2")
    hurry(qtbot, fight)
    tap(window, "Space")
    menu = wait_for_menu(qtbot, fight)
    settle(window)
    click(menu.buttons["Watch the replay"])

    player = window.open_page("Replays").player
    qtbot.waitUntil(lambda: player.viewer.scene is not None, timeout=WAIT_MS)
    tap(window, "Space")
    replay = player.controller.replay

    def shown(frame):
        qtbot.waitUntil(lambda: player.viewer.scene.frame == frame, timeout=WAIT_MS)
        return looks(player.viewer.scene)

    player.controller.seek(live[-1].frame)
    assert shown(live[-1].frame) == looks(live[-1])
    for key, scenes in (("Comma", live[-2::-1]), ("Period", live[1:])):
        for scene in scenes:
            tap(window, key)
            assert shown(scene.frame) == looks(scene)
    assert (replay.record.result.ending, replay.record.result.winner) == (Ending.KNOCKOUT, 0)
    assert replay.person_spans(1) == [range(live[0].frame, live[-1].frame + 1)]
    assert verify(window.context.store(), replay.record.id).ok
