import pytest
from PySide6.QtWidgets import QApplication
from support.player import (
    VirtualGamepad,
    begin,
    hold_still,
    hurry,
    next_frame,
    settle,
    skip_intro,
    wait_for_menu,
)

from kumite.engine import pad
from kumite.gui.devices.sdl import sdl2
from kumite.gui.settings.page import Slot


@pytest.fixture
def gamepad(window):
    return VirtualGamepad(window)


def reach(gamepad, widget, *directions):
    """Presses each direction in turn until the focus stops moving or is on `widget`."""
    window = widget.window()
    for direction in directions:
        before = None
        while window.focusWidget() not in (widget, before):
            before = window.focusWidget()
            gamepad.tap(direction)
    assert window.focusWidget() is widget


def test_from_start_to_rematch_with_a_gamepad_alone(qtbot, window, play, gamepad):
    card, fight = play.lobby.cards[0], play.fight
    gamepad.tap("dpup")
    reach(gamepad, card.tiles["Gorm"], "dpleft")
    gamepad.tap("a")
    settle(window)
    gamepad.tap("dpup")
    assert window.focusWidget() in card.outfit_tiles
    gamepad.tap("dpup")
    assert window.focusWidget() is card.agents
    gamepad.tap("a")
    while card.agents.view().currentIndex().data() != "You":
        gamepad.tap("dpup")
    gamepad.tap("a")
    qtbot.waitUntil(lambda: QApplication.activePopupWidget() is None)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    gamepad.tap("start")
    skip_intro(qtbot, fight)
    assert fight.viewer.scene.seats[0].name == "human"
    assert fight.viewer.scene.label("character", 0) == "Gorm"

    gamepad.hold("dpright")
    qtbot.waitUntil(lambda: bool(fight.viewer.scene.row["pad"][0] == pad.RIGHT))
    gamepad.hold("dpright", False)
    gamepad.tap("start")
    assert fight.match.transport.paused and fight.menu.isVisible()
    gamepad.tap("a")
    hurry(qtbot, fight)
    first = fight.match
    assert wait_for_menu(qtbot, fight).title.text() == f"{first.request.players[1]} wins"
    gamepad.tap("dpdown", "dpup", "a")
    qtbot.waitUntil(lambda: fight.match is not first and fight.playing is not None)
    gamepad.tap("start")
    reach(gamepad, fight.menu.buttons["Change fighters"], "dpdown")
    gamepad.tap("a")
    assert play.lobby.isVisible()


def test_a_button_takes_the_seat_and_the_stick_has_a_dead_zone(qtbot, play, gamepad):
    fight = begin(qtbot, play, "idle", "idle")
    hold_still(qtbot, fight)
    gamepad.tap("back")
    for tilt, held in ((0.3, 0), (0.4, pad.RIGHT), (0.3, pad.RIGHT), (0.2, 0), (-1, pad.LEFT)):
        gamepad.tilt("leftx", tilt)
        assert next_frame(qtbot, fight).row["pad"][0] == held
    gamepad.tilt("righttrigger", 1)
    gamepad.tap("x")
    assert next_frame(qtbot, fight).row["pad"][0] == pad.LEFT | pad.button(0) | pad.button(5)
    gamepad.tap("back")
    assert next_frame(qtbot, fight).row["pad"][0] == 0


def test_two_gamepads_play_two_seats_and_unplugging_one_pauses(qtbot, window, play, gamepad):
    fight = begin(qtbot, play, "human", "human")
    second = VirtualGamepad(window)
    gamepad.hold("dpdown")
    second.hold("dpup")
    qtbot.waitUntil(lambda: fight.viewer.scene.row["pad"].tolist() == [pad.DOWN, pad.UP])
    gamepad.unplug()
    assert fight.match.transport.paused and "unplugged" in fight.menu.note.text()
    hold_still(qtbot, fight)
    assert next_frame(qtbot, fight).row["pad"].tolist() == [0, pad.UP]


def test_a_stick_that_sdl_does_not_know_still_plays(qtbot, window, play):
    stick = VirtualGamepad(window, sdl2.SDL_JOYSTICK_TYPE_UNKNOWN)
    fight = begin(qtbot, play, "human", "idle")
    stick.tilt("leftx", 1)
    qtbot.waitUntil(lambda: bool(fight.viewer.scene.row["pad"][0] == pad.RIGHT))


def test_a_rebound_button_plays_its_new_part(qtbot, window, play, gamepad):
    window.open_page("Settings").slots[Slot("gamepad", 0, 4)].click()
    gamepad.tap("b")
    window.open_page("Play")
    fight = begin(qtbot, play, "human", "idle")
    hold_still(qtbot, fight)
    for name, button in (("b", 0), ("x", 4)):
        gamepad.tap(name)
        assert next_frame(qtbot, fight).row["pad"][0] == pad.button(button)
