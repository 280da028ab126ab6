"""Lets the keyboard reach every control, and also what a widget paints for the mouse."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QMenu, QWidget

# The words for each thing that a click would open, and what opens it.
Links = Callable[[], Iterable[tuple[str, Callable[[], object]]]]
_LONGEST_LINK = 120
_RING_EVENTS = {QEvent.Type.FocusIn, QEvent.Type.FocusOut, QEvent.Type.Resize}
_KEY_PRESS = QEvent.Type.KeyPress
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def move_focus(window: QWidget, onward: bool) -> bool:
    """Does what Tab does. Qt's own would jump to a page's first choice, past all before it."""
    widget = start = window.focusWidget() or window
    step = QWidget.nextInFocusChain if onward else QWidget.previousInFocusChain
    while (found := step(widget)) is not None and (widget := found) is not start:
        takes_tab = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
        if takes_tab and widget.isVisible() and widget.isEnabled() and widget.window() is window:
            reasons = Qt.FocusReason
            widget.setFocus(reasons.TabFocusReason if onward else reasons.BacktabFocusReason)
            return True
    return False


class KeyboardAccess(QObject):
    """Makes a painted widget a stop for Tab, with a ring. Enter lists its links in a menu."""

    def __init__(self, widget: QWidget, links: Links = tuple) -> None:
        super().__init__(widget)
        self._widget, self._links = widget, links
        self._ring = QFrame(widget)
        self._ring.setProperty("role", "ring")
        self._ring.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._ring.hide()
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in _RING_EVENTS:
            self._ring.setGeometry(self._widget.rect())
            self._ring.setVisible(self._widget.hasFocus())
            self._ring.raise_()
        elif kind == _KEY_PRESS and isinstance(event, QKeyEvent) and event.key() in _ENTER:
            return self._list_links()
        return False

    def _list_links(self) -> bool:
        if not (links := list(self._links())):
            return False
        menu = QMenu(self._widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        for words, opens in links:
            entry = menu.addAction(" ".join(words.split())[:_LONGEST_LINK].replace("&", "&&"))
            entry.triggered.connect(lambda _checked, opens=opens: opens())
        menu.popup(self._widget.mapToGlobal(self._widget.rect().topLeft()))
        menu.setActiveAction(menu.actions()[0])
        return True
