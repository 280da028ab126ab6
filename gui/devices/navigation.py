"""Lets a gamepad operate any page: directions move the focus, A presses and B goes back."""

from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QScrollArea,
    QSlider,
    QWidget,
)

_ARROWS = {
    "up": (Qt.Key.Key_Up, 0, -1),
    "down": (Qt.Key.Key_Down, 0, 1),
    "left": (Qt.Key.Key_Left, -1, 0),
    "right": (Qt.Key.Key_Right, 1, 0),
}


def navigate(window: QWidget, name: str, within: QWidget | None = None) -> None:
    """Acts on the press of the gamepad button `name`. The focus stays `within` a widget."""
    popup = QApplication.activePopupWidget()
    focus = (popup.focusWidget() or popup) if popup else window.focusWidget() or window
    if arrow := _ARROWS.get(name.removeprefix("dp").removeprefix("stick")):
        key, across, down = arrow
        if popup or _uses(focus, across, down):
            _press(focus, key)
        elif target := _nearest(within or window, focus, across, down):
            _focus(target)
    elif name == "b":
        _press(focus, Qt.Key.Key_Escape)
    elif name == "a" and isinstance(focus, QAbstractButton):
        focus.click()
    elif name == "a" and isinstance(focus, QComboBox):
        focus.showPopup()
    elif name == "a":
        _press(focus, Qt.Key.Key_Return)


def _press(widget: QWidget, key: Qt.Key) -> None:
    for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
        QApplication.sendEvent(widget, QKeyEvent(kind, key, Qt.KeyboardModifier.NoModifier))


def _uses(widget: QWidget, across: int, down: int) -> bool:
    """Returns whether the widget has a use of its own for this direction."""
    if isinstance(widget, QAbstractItemView) and down:
        return 0 <= widget.currentIndex().row() + down < widget.model().rowCount()
    return isinstance(widget, QSlider) and bool(across)


def _focus(widget: QWidget) -> None:
    widget.setFocus(Qt.FocusReason.TabFocusReason)
    parent = widget.parentWidget()
    while parent is not None:
        if isinstance(parent, QScrollArea):
            parent.ensureWidgetVisible(widget)
        parent = parent.parentWidget()


def _place(widget: QWidget) -> QRect:
    return QRect(widget.mapToGlobal(QPoint()), widget.size())


def _can_focus(widget: QWidget) -> bool:
    scrolls = isinstance(widget, QAbstractScrollArea) and not isinstance(widget, QAbstractItemView)
    takes_tab = bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
    return takes_tab and widget.isVisible() and widget.isEnabled() and not scrolls


def _nearest(within: QWidget, focus: QWidget, across: int, down: int) -> QWidget | None:
    candidates = [w for w in within.findChildren(QWidget) if w is not focus and _can_focus(w)]
    if not within.isAncestorOf(focus):
        return candidates[0] if candidates else None
    here, costs = _place(focus), {}
    for widget in candidates:
        there = _place(widget)
        left, right = here.left() - there.right(), there.left() - here.right()
        above, below = here.top() - there.bottom(), there.top() - here.bottom()
        ahead = {(-1, 0): left, (1, 0): right, (0, -1): above, (0, 1): below}[across, down]
        aside = max(0, left, right) if down else max(0, above, below)
        if ahead >= 0:
            apart = (there.center() - here.center()).manhattanLength()
            costs[widget] = (aside > 0, ahead + 2 * aside, apart)  # straight ahead comes first
    return min(costs, key=costs.__getitem__, default=None)
