"""Short ways to make labels, buttons and fields. Every text in them stays plain text."""

import html
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QEnterEvent, QFontDatabase, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QSpinBox,
    QStyledItemDelegate,
    QToolButton,
    QToolTip,
    QWidget,
)

from kumite.gui import theme
from kumite.gui.icons import icon


def label(text: str = "", role: str = "", wrap: bool = False, colour: str = "") -> QLabel:
    result = QLabel()
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setText(text)
    result.setProperty("role", role)
    result.setWordWrap(wrap)
    if colour:
        result.setStyleSheet(f"color: {colour}")
    return result


class ShortLabel(QLabel):
    """A muted line that ends in an ellipsis instead of widening its window."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def enterEvent(self, event: QEnterEvent) -> None:
        is_cut = self.fontMetrics().horizontalAdvance(self.text()) > self.width()
        if is_cut and not self.toolTip():
            QToolTip.showText(event.globalPosition().toPoint(), tooltip(self.text()), self)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.setPen(theme.colour(theme.MUTED))
            painter.drawText(self.rect(), self.alignment(), text)


def tooltip(text: str) -> str:
    """Escapes the text, since Qt shows a tooltip that looks like HTML as HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"


def button(
    text: str,
    on_click: Callable[[], object],
    role: str = "",
    *,
    keys: str = "",
    default: bool = False,
) -> QPushButton:
    """The shortcut `keys` clicks it while it is on screen."""
    result = QPushButton(text.replace("&", "&&"))
    result.setProperty("role", role)
    result.setAutoDefault(True)  # so that Enter presses it
    result.setDefault(default)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    result.clicked.connect(lambda _checked: on_click())
    if keys:
        action(result, text, keys, result.click)
    return result


def action(
    owner: QWidget, text: str, keys: str, on_use: Callable[[], object], icon_name: str = ""
) -> QAction:
    """Makes a command whose shortcut works while `owner` is on screen."""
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


def tool_button(command: QAction, short: str = "", beside: bool = False) -> QToolButton:
    """Its text stands under its icon, or `beside` it. It shows `short` for a long command."""
    result = QToolButton()
    command.setIconText(short)
    result.setDefaultAction(command)
    result.setIconSize(QSize(20, 20))
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if beside or command.icon().isNull():
        result.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    else:
        result.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        result.setProperty("role", "tool")
    return result


def line_edit(name: str, hint: str = "", width: int = 0) -> QLineEdit:
    result = QLineEdit(placeholderText=hint)
    result.setAccessibleName(name)
    if width:
        result.setFixedWidth(width)
    return result


def spin_box(name: str, **properties: Any) -> QSpinBox:
    result = QSpinBox(**properties)
    result.setAccessibleName(name)
    result.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    return result


def drop_down(
    name: str, titles: Mapping[Any, str] | None = None, width: int = 0, shrinks: bool = False
) -> QComboBox:
    """Lists the titles of these values. One that `shrinks` is not widened by long titles."""
    result = QComboBox(maxVisibleItems=16)
    result.setAccessibleName(name)
    result.setItemDelegate(QStyledItemDelegate(result))  # the default one ignores the theme
    offer(result, titles or {})
    if width:
        result.setFixedWidth(width)
    policy = QComboBox.SizeAdjustPolicy  # by default, only the first titles would be measured
    result.setSizeAdjustPolicy(
        policy.AdjustToMinimumContentsLengthWithIcon if shrinks else policy.AdjustToContents
    )
    return result


def select(choices: QComboBox, value: object) -> None:
    """Shows the item whose data is `value`, or else the first."""
    choices.setCurrentIndex(max(0, choices.findData(value)))


def offer(choices: QComboBox, titles: Mapping[Any, str]) -> None:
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
