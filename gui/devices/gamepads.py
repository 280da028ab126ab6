"""Gamepads through SDL, with hot-plug. Sticks and triggers are reported as buttons."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from kumite.gui.devices.controls import GamepadEvent
from kumite.gui.devices.sdl import sdl2
from kumite.gui.settings_file import Settings

_FULL_TILT = 32767
_LET_GO = 0.8  # of the dead zone: a stick that rests on its edge must not chatter
_AXES = {
    "leftx": ("stickleft", "stickright"),
    "lefty": ("stickup", "stickdown"),
    "lefttrigger": ("", "lefttrigger"),
    "righttrigger": ("", "righttrigger"),
}
# For an arcade stick that SDL does not know: the usual layout, which the user can rebind.
_PLAIN_LAYOUT = (
    "x:b0,a:b1,b:b2,y:b3,leftshoulder:b4,rightshoulder:b5,lefttrigger:b6,righttrigger:b7,"
    "back:b8,start:b9,leftstick:b10,rightstick:b11,leftx:a0,lefty:a1,"
    "dpup:h0.1,dpright:h0.2,dpdown:h0.4,dpleft:h0.8,"
)


@dataclass
class _Gamepad:
    handle: Any
    name: str
    slot: int  # kept while it is plugged in, so that one leaving moves no other
    held: set[str] = field(default_factory=set)


class Gamepads:
    """Use it from the main thread only, as macOS demands."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._open: dict[int, _Gamepad] = {}
        self._event = sdl2.SDL_Event()
        sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER)

    def plugged_in(self) -> list[tuple[int, str]]:
        """Returns the seat and name of each gamepad."""
        return [(self._seat(gamepad), gamepad.name) for gamepad in self._open.values()]

    def poll(self) -> Iterator[GamepadEvent]:
        event = self._event
        while sdl2.SDL_PollEvent(ctypes.byref(event)):
            if event.type == sdl2.SDL_JOYDEVICEADDED:
                yield from self._plug(event.jdevice.which)
            elif event.type == sdl2.SDL_JOYDEVICEREMOVED:
                yield from self._unplug(event.jdevice.which)
            elif event.type in (sdl2.SDL_CONTROLLERBUTTONDOWN, sdl2.SDL_CONTROLLERBUTTONUP):
                name = sdl2.SDL_GameControllerGetStringForButton(event.cbutton.button).decode()
                yield from self._set(event.cbutton.which, name, bool(event.cbutton.state))
            elif event.type == sdl2.SDL_CONTROLLERAXISMOTION:
                axis = sdl2.SDL_GameControllerGetStringForAxis(event.caxis.axis).decode()
                yield from self._tilt(event.caxis.which, axis, event.caxis.value / _FULL_TILT)

    def close(self) -> None:
        for gamepad in self._open.values():
            sdl2.SDL_GameControllerClose(gamepad.handle)
        self._open.clear()
        sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER)

    def _seat(self, gamepad: _Gamepad) -> int:
        return (gamepad.slot + self._settings.first_gamepad_seat) % 2

    def _plug(self, index: int) -> Iterator[GamepadEvent]:
        if not sdl2.SDL_IsGameController(index):
            guid = bytes(sdl2.SDL_JoystickGetDeviceGUID(index).data).hex()
            sdl2.SDL_GameControllerAddMapping(f"{guid},Joystick,{_PLAIN_LAYOUT}".encode())
        identity = sdl2.SDL_JoystickGetDeviceInstanceID(index)
        if identity in self._open or not (handle := sdl2.SDL_GameControllerOpen(index)):
            return
        taken = {gamepad.slot for gamepad in self._open.values()}
        name = (sdl2.SDL_GameControllerName(handle) or b"Gamepad").decode(errors="replace")
        gamepad = _Gamepad(handle, name, min(set(range(len(taken) + 1)) - taken))
        self._open[identity] = gamepad
        yield GamepadEvent("plugged", identity, self._seat(gamepad), name)

    def _unplug(self, identity: int) -> Iterator[GamepadEvent]:
        if gamepad := self._open.get(identity):
            for name in tuple(gamepad.held):
                yield from self._set(identity, name, False)
            sdl2.SDL_GameControllerClose(self._open.pop(identity).handle)
            yield GamepadEvent("unplugged", identity, self._seat(gamepad), gamepad.name)

    def _tilt(self, identity: int, axis: str, tilt: float) -> Iterator[GamepadEvent]:
        for sign, name in zip((-1, 1), _AXES.get(axis, ()), strict=False):
            if name and (gamepad := self._open.get(identity)):
                edge = self._settings.dead_zone / 100 * (_LET_GO if name in gamepad.held else 1)
                yield from self._set(identity, name, sign * tilt > edge)

    def _set(self, identity: int, name: str, down: bool) -> Iterator[GamepadEvent]:
        gamepad = self._open.get(identity)
        if gamepad and down != (name in gamepad.held):
            gamepad.held ^= {name}
            kind: Literal["pressed", "released"] = "pressed" if down else "released"
            yield GamepadEvent(kind, identity, self._seat(gamepad), name)
