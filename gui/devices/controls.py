"""Turns the keys and gamepad buttons that people hold into each seat's pad."""

import threading
from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple

from kumite.engine.pad import without_opposites
from kumite.gui.settings_file import Settings

# A gamepad's left stick always moves, whatever else is bound to the directions.
STICK_NAMES = ("stickup", "stickdown", "stickleft", "stickright")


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
        self._people: frozenset[int] = frozenset()

    def seat_people(self, seats: Iterable[int]) -> None:
        with self._lock:
            people = frozenset(seats)
            if people != self._people:
                self._people, self._tapped = people, [0, 0]

    def press_key(self, source: Hashable, name: str) -> bool:
        """Returns whether the key is bound. `source` names the physical key, for `release`."""
        for seat, names in enumerate(self._settings.keys):
            if name in names:
                self._keys.add(source)
                self._press(source, seat, names.index(name))
                return True
        return False

    def press_gamepad(self, source: Hashable, seat: int, name: str) -> None:
        for names in (STICK_NAMES, self._settings.gamepad[seat]):
            if name in names:
                self._press(source, seat, names.index(name))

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
        """Returns the pad for the next frame. A tap shorter than a frame shows in exactly one."""
        with self._lock:
            owners = (0, 1) if self._people == {seat} else (seat,)
            pad = 0
            for owner in owners:
                pad |= self._tapped[owner]
                self._tapped[owner] = 0
            for owner, bit in self._held.values():
                if owner in owners:
                    pad |= bit
        return without_opposites(pad)

    def _press(self, source: Hashable, seat: int, control: int) -> None:
        with self._lock:
            self._held[source] = (seat, 1 << control)
            self._tapped[seat] |= 1 << control
