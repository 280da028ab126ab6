"""Turns the keys and gamepad buttons that people hold into each seat's pad."""

import threading
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal, NamedTuple

from kumite.engine.pad import SWITCHES, without_opposites
from kumite.gui.settings_file import CONTROLS, DIRECTIONS, Settings

# A gamepad's left stick always moves, whatever else is bound to the directions.
STICK_NAMES = ("stickup", "stickdown", "stickleft", "stickright")
_BITS = (*(1 << control for control in range(len(CONTROLS))), *SWITCHES.values())
_SWITCH_FRAMES = 4  # a board takes a shorter pulse from a coin slot for noise
_GAMEPAD_TITLES = {
    **{f"dp{direction}": f"D-pad {direction}" for direction in DIRECTIONS},
    "leftshoulder": "LB",
    "rightshoulder": "RB",
    "lefttrigger": "LT",
    "righttrigger": "RT",
    "leftstick": "L3",
    "rightstick": "R3",
}


def gamepad_title(name: str) -> str:
    return _GAMEPAD_TITLES.get(name, name.capitalize())


def _bits_of(name: str, bindings: Sequence[str]) -> int:
    return sum(bit for bit, bound in zip(_BITS, bindings, strict=False) if bound == name)


class GamepadEvent(NamedTuple):
    kind: Literal["plugged", "unplugged", "pressed", "released"]
    gamepad: int
    seat: int
    name: str  # of the button, or of the gamepad that came or went


class Controls:
    """The window's thread reports presses, and the match's thread reads them once a frame.

    Each seat has its keys and its gamepad. A person who plays alone can use any of them.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._held: dict[Hashable, tuple[int, int]] = {}  # by source: its seat and its bit
        self._keys: set[Hashable] = set()  # the sources that are keys
        self._tapped = [0, 0]  # pressed since the last frame, even if let go since
        self._pulses: dict[tuple[int, int], int] = {}  # the frames left, by seat and switch
        self._people: frozenset[int] = frozenset()

    def seat_people(self, seats: Iterable[int]) -> None:
        with self._lock:
            people = frozenset(seats)
            if people != self._people:
                self._people, self._tapped, self._pulses = people, [0, 0], {}

    def press_key(self, source: Hashable, name: str) -> bool:
        """Returns whether the key is bound. `source` names the physical key, for `release`."""
        for seat in (0, 1):
            if name and (bits := _bits_of(name, self._settings.bindings("keys", seat))):
                self._keys.add(source)
                self.press(source, seat, bits)
                return True
        return False

    def press_gamepad(self, source: Hashable, seat: int, name: str) -> None:
        for names in (STICK_NAMES, self._settings.bindings("gamepad", seat)):
            if bits := _bits_of(name, names):
                self.press(source, seat, bits)

    def press(self, source: Hashable, seat: int, bits: int) -> None:
        with self._lock:
            self._held[source] = (seat, bits)
            self._tapped[seat] |= bits
            for bit in SWITCHES.values():
                if bits & bit:
                    self._pulses[seat, bit] = _SWITCH_FRAMES

    def release(self, source: Hashable) -> None:
        with self._lock:
            self._held.pop(source, None)

    def release_keys(self) -> None:
        """Releases every key when the focus leaves, since Qt then reports no release."""
        with self._lock:
            while self._keys:
                self._held.pop(self._keys.pop(), None)
            self._tapped = [0, 0]

    def read(self, seat: int) -> int:
        """Returns the pad for the next frame.

        A tap shorter than a frame shows in exactly one, but in several if it is on a switch.
        """
        with self._lock:
            owners = (0, 1) if self._people == {seat} else (seat,)
            pad = 0
            for owner in owners:
                pad |= self._tapped[owner]
                self._tapped[owner] = 0
            for owner, bit in self._held.values():
                if owner in owners:
                    pad |= bit
            for (owner, bit), frames in self._pulses.items():
                if frames and owner in owners:
                    pad |= bit
                    self._pulses[owner, bit] -= 1
        return without_opposites(pad)
