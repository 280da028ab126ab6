"""Short ways to make the usual widgets. Every text in them stays plain text."""

import html
from collections.abc import Callable, Mapping
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QFontDatabase, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QStyledItemDelegate,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from kumite.gui import theme
from kumite.gui.icons import icon

STRETCH = None  # in a `row` or `column`, the space that grows

Part = QWidget | QLayout | None
_Box = TypeVar("_Box", bound=QBoxLayout)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    result = QLabel()
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setText(text)
    result.setProperty("role", role)
    result.setWordWrap(wrap)
    return result


def form_label(text: str) -> QLabel:
    """As high as the field beside it, so that their texts are level."""
    result = label(text)
    result.setMinimumHeight(32)
    return result


class ShortLabel(QLabel):
    """One muted line that never widens its window: what does not fit ends in an ellipsis."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.setPen(theme.colour(theme.MUTED))
            painter.drawText(self.rect(), self.alignment(), text)


def tooltip(text: str) -> str:
    """Qt takes a tooltip that looks like HTML for HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    result = QPushButton(text.replace("&", "&&"))
    result.setProperty("role", role)
    result.setAutoDefault(True)  # so that Enter presses it
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    result.clicked.connect(lambda _checked: on_click())
    return result


def action(
    owner: QWidget, text: str, keys: str, on_use: Callable[[], object], icon_name: str = ""
) -> QAction:
    """A command whose shortcut works while `owner` is on screen."""
    result = QAction(owner)
    result.setShortcut(QKeySequence(keys))
    result.triggered.connect(lambda _checked: on_use())
    rename(result, text, icon_name)
    owner.addAction(result)
    return result


def rename(command: QAction, text: str, icon_name: str = "") -> None:
    if text == command.text():
        return
    keys = command.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    command.setText(text)
    command.setToolTip(f"{text}   {keys}".strip())
    if icon_name:
        command.setIcon(icon(icon_name))


def tool_button(command: QAction) -> QToolButton:
    result = QToolButton()
    result.setDefaultAction(command)
    result.setIconSize(QSize(20, 20))
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return result


def drop_down(name: str) -> QComboBox:
    result = QComboBox()
    result.setAccessibleName(name)
    result.setItemDelegate(QStyledItemDelegate(result))  # the default one ignores the theme
    result.setMaxVisibleItems(16)
    return result


def select(choices: QComboBox, value: object) -> None:
    """Shows the item whose data is `value`, or else the first."""
    choices.setCurrentIndex(max(0, choices.findData(value)))


def offer(choices: QComboBox, titles: Mapping[str, str]) -> None:
    """Lists the titles of these values, and keeps the choice."""
    shown = [(choices.itemData(place), choices.itemText(place)) for place in range(choices.count())]
    if shown != list(titles.items()):
        chosen = choices.currentData()
        choices.clear()
        for value, title in titles.items():
            choices.addItem(title, value)
        select(choices, chosen)


def log_view(name: str, pixels: int = 12) -> QPlainTextEdit:
    result = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    result.setAccessibleName(name)
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPixelSize(pixels)
    result.setFont(font)
    return result


def frame(layout: QLayout, role: str = "card") -> QFrame:
    result = QFrame()
    result.setProperty("role", role)
    result.setLayout(layout)
    return result


def row(*parts: Part, gap: int = theme.GAP, margin: int = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, gap, margin)


def column(*parts: Part, gap: int = theme.GAP, margin: int = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margin)


def _fill(layout: _Box, parts: tuple[Part, ...], gap: int, margin: int) -> _Box:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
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
