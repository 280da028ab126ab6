"""Short ways to arrange widgets: rows, columns, cards, stacks and scroll areas."""

from typing import NamedTuple, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from kumite.gui import theme

STRETCH = None  # in a `row` or `column`, the empty space that grows


class Grow(NamedTuple):
    """In a `row` or `column`, a part that takes a share of the spare room."""

    part: QWidget | QLayout
    share: int = 1


Part = QWidget | QLayout | Grow | None
Margin = int | tuple[int, int, int, int]  # the same all round, or left, top, right and bottom
_Box = TypeVar("_Box", bound=QBoxLayout)


def row(*parts: Part, gap: int = theme.GAP, margin: Margin = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, gap, margin)


def column(*parts: Part, gap: int = theme.GAP, margin: Margin = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margin)


def _fill(layout: _Box, parts: tuple[Part, ...], gap: int, margin: Margin) -> _Box:
    layout.setSpacing(gap)
    layout.setContentsMargins(*((margin,) * 4 if isinstance(margin, int) else margin))
    for each in parts:
        part, share = each if isinstance(each, Grow) else (each, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part, share)
        else:
            layout.addLayout(part, share)
    return layout


def empty(layout: QLayout) -> None:
    """Deletes all that `layout` holds."""
    while (item := layout.takeAt(0)) is not None:
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            empty(inner)
            inner.deleteLater()


def container(layout: QLayout) -> QWidget:
    result = QWidget()
    result.setLayout(layout)
    return result


def frame(layout: QLayout, role: str = "card") -> QFrame:
    result = QFrame()
    result.setProperty("role", role)
    result.setLayout(layout)
    return result


def scroll_area(layout: QLayout, name: str = "") -> QScrollArea:
    """One that holds no control needs a `name`. It then takes the focus, so that keys scroll it."""
    result = QScrollArea(widgetResizable=True)
    result.setAccessibleName(name)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus if name else Qt.FocusPolicy.NoFocus)
    result.setWidget(container(layout))
    return result


class Stack(QStackedWidget):
    """Shows one of its views at a time."""

    def __init__(self, *views: QWidget) -> None:
        super().__init__()
        for view in views:
            self.addWidget(view)

    def switch_to(self, view: QWidget) -> None:
        """Shows `view`, and gives it the focus of the page that holds the stack."""
        self.setCurrentWidget(view)
        if page := self.parentWidget():
            page.setFocusProxy(view)
        if self.isVisible():
            view.setFocus()
