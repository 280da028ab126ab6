"""A row of tabs."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from kumite.gui.widgets.basics import action, button
from kumite.gui.widgets.layouts import STRETCH, row


class TabBar(QWidget):
    """The first tab starts open. The shortcuts skip a tab whose button is hidden."""

    opened = Signal(int)  # the tab's place

    def __init__(self, titles: Iterable[str]) -> None:
        super().__init__()
        self.buttons = {title: button(title, partial(self.open, title), "tab") for title in titles}
        for tab in self.buttons.values():
            tab.setCheckable(True)
        self.current = next(iter(self.buttons))
        self.buttons[self.current].setChecked(True)
        action(self, "Previous tab", "Ctrl+PgUp", partial(self._turn, -1))
        action(self, "Next tab", "Ctrl+PgDown", partial(self._turn, 1))
        self.setLayout(row(*self.buttons.values(), STRETCH, gap=4))

    def open(self, title: str) -> None:
        self.current = title
        for each, tab in self.buttons.items():  # in a button group, Tab would pass the others by
            tab.setChecked(each == title)
        self.opened.emit(list(self.buttons).index(title))

    def _turn(self, steps: int) -> None:
        titles = [title for title, tab in self.buttons.items() if not tab.isHidden()]
        self.open(titles[(titles.index(self.current) + steps) % len(titles)])
