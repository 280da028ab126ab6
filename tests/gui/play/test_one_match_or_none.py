"""Whatever a player does to a match, one or none is left, and no process."""

import psutil
import pytest
from support.player import VirtualGamepad, choose, click, finish_tasks, settle, skip_intro
from support.playing import write_script

from kumite.gui.desktop.quitting import QuitDialog
from kumite.replays.record import Ending
from kumite.replays.store import Store

BOT = "import os\nprint(os.getpid())\ndef act(observation):\n    return 0, 0\n"


@pytest.fixture(params=[0, 1], ids=["person in P1", "person in P2"])
def seat(request, window, play, tmp_path):
    """The person's. A script, in a process of its own, has the other."""
    play.lobby.seat_script(1 - request.param, write_script(tmp_path, BOT))
    choose(play.lobby.cards[request.param].agents, "You")
    settle(window)
    return request.param


def bot_process(qtbot, fight):
    qtbot.waitUntil(lambda: bool(fight.console.toPlainText()))
    return psutil.Process(int(fight.console.toPlainText().split()[-1]))


def endings():
    with Store() as store:
        return [record.result and record.result.ending for record in store.matches()]


@pytest.mark.medium
def test_ten_quick_clicks_on_start(qtbot, window, play, seat):
    for _ in range(10):
        click(play.lobby.start_button)
    fight = skip_intro(qtbot, play.fight)
    process = bot_process(qtbot, fight)
    assert endings() == [None] and fight.match.people == {seat}
    assert not fight.match.transport.paused and not window.isFullScreen()
    assert not window.context.settings.muted
    fight.leave()
    finish_tasks(qtbot)
    assert endings() == [Ending.ABORTED] and not process.is_running()


def test_quitting_in_mid_match(qtbot, window, play, seat):
    window.asks_before_quitting = True
    click(play.lobby.start_button)
    process = bot_process(qtbot, skip_intro(qtbot, play.fight))
    window.close()
    assert play.fight.match.transport.paused
    window.findChild(QuitDialog).accept()
    qtbot.waitUntil(window.isHidden)
    assert endings() == [Ending.ABORTED] and not process.is_running()


@pytest.mark.medium
def test_an_unplugged_gamepad(qtbot, window, play, seat):
    gamepad = VirtualGamepad(window)
    gamepad.tap("start")
    fight = skip_intro(qtbot, play.fight)
    process = bot_process(qtbot, fight)
    gamepad.hold("dpdown")
    qtbot.waitUntil(lambda: bool(fight.viewer.scene.row["pad"][seat]))
    gamepad.unplug()
    assert fight.match.transport.paused and endings() == [None]
    fight.menu.buttons["Resume"].click()
    qtbot.waitUntil(lambda: not fight.viewer.scene.row["pad"][seat])
    fight.leave()
    finish_tasks(qtbot)
    assert endings() == [Ending.ABORTED] and not process.is_running()
