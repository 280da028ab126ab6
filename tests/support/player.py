"""A person at the window: real key events, clicks, and a gamepad that SDL takes for real."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from kumite.engine.rows import Phase
from kumite.gui.devices.sdl import sdl2
from kumite.gui.widgets import task
from kumite.matches.request import MatchRequest
from support.playing import is_resting

WAIT_MS = 120_000


def _key(name):
    return getattr(Qt.Key, f"Key_{name}")


def press(window, name):
    QTest.keyPress(window.windowHandle(), _key(name))


def release(window, name):
    QTest.keyRelease(window.windowHandle(), _key(name))


def tap(window, name, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(window.windowHandle(), _key(name), modifier)


def settle(window):
    """Lets Qt finish laying the window out, which takes a turn of its loop for each level."""
    before = None
    while before != (places := [each.geometry() for each in window.findChildren(QWidget)]):
        before = places
        QApplication.processEvents()
        window.grab()  # charts find their ranges as they are painted


def finish_tasks(qtbot):
    """Waits for all the work that the window has begun off its thread."""
    qtbot.waitUntil(lambda: QApplication.processEvents() or not task._running)


def click(widget):
    """At the widget's place in its window, whatever is there by now."""
    window = widget.window()
    place = widget.mapTo(window, widget.rect().center())
    QTest.mouseClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=place)


def click_card(gallery, place, title):
    """Clicks a button that is painted on a card."""
    gallery.scrollTo(gallery.model().index(place))
    window, centre = gallery.window(), gallery.button_areas(place)[title].center()
    point = gallery.viewport().mapTo(window, centre)
    QTest.mouseClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=point)


def choose(choices, title):
    """Picks the item of a drop-down list whose title begins so."""
    place = choices.findText(title, Qt.MatchFlag.MatchStartsWith)
    assert place >= 0, [choices.itemText(each) for each in range(choices.count())]
    choices.setCurrentIndex(place)
    choices.activated.emit(place)


def begin(qtbot, play, *players, **details):
    """Starts a match, and returns its view once the fighters can move."""
    play.start(MatchRequest(players, **{"seed": 1} | details))
    return skip_intro(qtbot, play.fight)


def skip_intro(qtbot, fight):
    fight.set_speed(8)
    qtbot.waitUntil(lambda: fight.viewer.scene is not None, timeout=WAIT_MS)
    qtbot.waitUntil(lambda: bool(fight.viewer.scene.row["phase"] != Phase.INTRO), timeout=WAIT_MS)
    fight.set_speed(1)
    return fight


def hurry(qtbot, fight):
    """Lets the match run as fast as it can, past the window's top speed."""
    qtbot.waitUntil(lambda: fight.playing is not None, timeout=WAIT_MS)
    fight.match.transport.speed = 1000


def hold_still(qtbot, fight):
    """Pauses, and waits until the last frame played is the one on screen."""
    fight.pause()
    qtbot.waitUntil(lambda: is_resting(fight.match.transport))
    fight.feed.deliver()


def next_frame(qtbot, fight):
    """Steps a paused match with the keyboard, and returns the new scene."""
    with qtbot.waitSignal(fight.viewer.painted, timeout=WAIT_MS, check_params_cb=_after(fight)):
        tap(fight.window(), "Period")
    return fight.viewer.scene


def _after(fight):
    frame = fight.viewer.scene.frame
    return lambda scene: scene.frame > frame


def wait_for_menu(qtbot, fight):
    qtbot.waitUntil(fight.menu.isVisible, timeout=WAIT_MS)
    return fight.menu


class VirtualGamepad:
    def __init__(self, window, kind=sdl2.SDL_JOYSTICK_TYPE_GAMECONTROLLER):
        self._window = window
        window.poll_gamepads()
        self._handle = sdl2.SDL_JoystickOpen(sdl2.SDL_JoystickAttachVirtual(kind, 6, 15, 1))
        assert self._handle, sdl2.SDL_GetError()
        window.poll_gamepads()

    def hold(self, name, down=True):
        self._set(name, down)
        self._window.poll_gamepads()

    def tap(self, *names):
        for name in names:
            self.hold(name)
            self.hold(name, False)

    def tilt(self, name, amount):
        axis = sdl2.SDL_GameControllerGetAxisFromString(name.encode())
        sdl2.SDL_JoystickSetVirtualAxis(self._handle, axis, int(amount * 32767))
        self._window.poll_gamepads()

    def unplug(self):
        identity = sdl2.SDL_JoystickInstanceID(self._handle)
        for index in range(sdl2.SDL_NumJoysticks()):
            if sdl2.SDL_JoystickGetDeviceInstanceID(index) == identity:
                sdl2.SDL_JoystickDetachVirtual(index)
        sdl2.SDL_JoystickClose(self._handle)
        self._window.poll_gamepads()

    def _set(self, name, down):
        button = sdl2.SDL_GameControllerGetButtonFromString(name.encode())
        sdl2.SDL_JoystickSetVirtualButton(self._handle, button, down)
