"""Names for keys, as the settings hold them."""

from collections.abc import Hashable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

# The window's own shortcuts, which therefore cannot be bound.
RESERVED_KEYS = frozenset(
    "Esc Tab Backtab Control Alt Meta Space , . [ ] 1 2 M F1 F2 F3 F4 F5 F6 F7 F8 F9 F11".split()  # noqa: SIM905
)
_ARROWS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right)


def key_name(event: QKeyEvent) -> str:
    name = QKeySequence(event.key()).toString()
    # macOS counts the arrows as part of the keypad.
    on_keypad = event.modifiers() & Qt.KeyboardModifier.KeypadModifier
    return f"Num {name}" if on_keypad and event.key() not in _ARROWS else name


def physical_key(event: QKeyEvent) -> Hashable:
    """Identifies a key alike at its press and its release, even if Shift changed its name."""
    return event.nativeScanCode() or event.nativeVirtualKey() or event.key()
