"""A machine's Start, Select and Coin, as buttons that also name their keys."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QToolButton, QWidget

from kumite.gui.context import Context
from kumite.gui.devices.controls import gamepad_title
from kumite.gui.settings_file import BINDABLE
from kumite.gui.viewer import glyphs
from kumite.gui.widgets.basics import tooltip
from kumite.gui.widgets.layouts import row

_IN_ORDER_OF_USE = ("coin", "select", "start")


class SwitchBar(QWidget):
    pressed = Signal(str)
    released = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.buttons = {name: self._button(name) for name in _IN_ORDER_OF_USE}
        self.setLayout(row(*self.buttons.values(), gap=2))
        self.hide()

    def offer(self, switches: tuple[str, ...], people: set[int]) -> None:
        """Each button names the key of the first seat that a person holds, and its tip all."""
        self.setVisible(bool(switches and people))
        for name, button in self.buttons.items():
            button.setVisible(name in switches)
            if name in switches and people:
                bound = {seat: self._bindings(name, seat) for seat in sorted(people)}
                first = bound[min(people)]
                text = f"{name.capitalize()} ({first})" if first else name.capitalize()
                button.setText(text.replace("&", "&&"))
                tip = ", ".join(f"P{seat + 1}: {keys or 'unbound'}" for seat, keys in bound.items())
                button.setToolTip(tooltip(tip))

    def _bindings(self, name: str, seat: int) -> str:
        settings, control = self._context.settings, BINDABLE.index(name)
        names = [settings.bindings("keys", seat)[control]]
        if self._context.gamepads.plugged_in():
            names.append(gamepad_title(settings.bindings("gamepad", seat)[control]))
        return " or ".join(filter(None, names))

    def _button(self, name: str) -> QToolButton:
        button = QToolButton()
        button.setAccessibleName(name.capitalize())
        button.setIcon(QPixmap.fromImage(glyphs.switch(name, 20, 2)))
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.pressed.connect(partial(self.pressed.emit, name))
        button.released.connect(partial(self.released.emit, name))
        return button
