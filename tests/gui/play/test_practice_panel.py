from support.player import (
    VirtualGamepad,
    begin,
    choose,
    click,
    hold_still,
    next_frame,
    skip_intro,
    tap,
)

from kumite.engine.spec import Mode
from kumite.gui.viewer.scene import Overlay


def practise(qtbot, play):
    click(play.lobby.modes[Mode.PRACTICE])
    play.lobby.start()
    fight = skip_intro(qtbot, play.fight)
    qtbot.waitUntil(fight.practice_panel.isVisible)
    return fight, fight.practice_panel


def step(qtbot, fight, frames):
    for _ in range(frames):
        next_frame(qtbot, fight)


def test_the_dummy_obeys_is_recorded_and_plays_back(qtbot, window, play):
    fight, panel = practise(qtbot, play)
    assert {Overlay.BOXES, Overlay.METER} <= fight.viewer.overlays
    choose(panel.behaviour, "Crouches")
    qtbot.waitUntil(lambda: fight.viewer.scene.label("move", 1) == "crouch")
    assert fight.viewer.scene.seats[1].name == "Dummy"
    tap(window, "F7")
    tap(window, "H")
    qtbot.waitUntil(lambda: fight.viewer.scene.label("move", 1) == "stand_hk")
    assert fight.viewer.scene.label("move", 0) == "idle"
    tap(window, "F7")
    assert panel.behaviour.currentText() == "Plays the recording"
    qtbot.waitUntil(lambda: fight.match.session.dummy._played > 0)
    choose(panel.behaviour, "Fights as CPU level 3")
    fight.set_speed(8)
    qtbot.waitUntil(lambda: bool(fight.viewer.scene.rows["struck"][:, 0].any()))
    assert Overlay.BOXES not in begin(qtbot, play, "idle", "idle").viewer.overlays
    assert not panel.isVisible() and window.context.store().count() == 1


def test_a_trial_is_cleared_with_the_keys_and_remembered(qtbot, window, play):
    fight, panel = practise(qtbot, play)
    choose(panel.trial, "1.")
    qtbot.waitUntil(lambda: panel.position.currentText() == "Mid-stage, close")
    hold_still(qtbot, fight)
    step(qtbot, fight, 1)
    for key in "RT":
        tap(window, key)
        step(qtbot, fight, 10)
    step(qtbot, fight, 10)
    qtbot.waitUntil(lambda: "Cleared" in panel.status.text())
    assert panel.hits.value.text() == "2" and int(panel.damage.value.text()) > 0
    busy = fight.viewer.scene.row["busy"]
    assert panel.advantage.value.text() == f"{busy[1] - busy[0]:+}"
    assert "Jab chain" in window.context.settings_file.path.read_text()
    tap(window, "F2")
    assert fight.move_list.isVisible() and not panel.isVisible()
    VirtualGamepad(window).tap("back")
    qtbot.waitUntil(lambda: panel.hits.value.text() == "0")


def test_one_button_specials_work_from_the_profile_and_show_in_the_replay(qtbot, window, play):
    profile = play.lobby.show_profile()
    profile.one_button.setChecked(True)
    profile.accept()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    choose(play.lobby.cards[0].agents, "You")
    choose(play.lobby.cards[1].agents, "idle")
    play.lobby.start()
    fight = skip_intro(qtbot, play.fight)
    tap(window, "V")
    qtbot.waitUntil(lambda: fight.viewer.scene.label("move", 0) == "tide_palm")
    with qtbot.waitSignal(fight.ended):
        fight.leave()
    window.context.replay_wanted.emit(1, 120)
    player = window.open_page("Replays").player
    qtbot.waitUntil(lambda: player.viewer.scene is not None)
    assert [seat.one_button_specials for seat in player.viewer.scene.seats] == [True, False]
