"""Looks at a window as it stands, for clipped text and for controls that not everyone can use."""

from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QAccessible, QFontMetrics, QFontMetricsF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QScrollBar,
    QStyle,
    QStyleOptionComboBox,
    QTableView,
    QTextEdit,
    QToolButton,
    QWidget,
)
from shiboken6 import isValid

from kumite.gui.widgets.basics import ShortLabel
from support.player import settle

SCREEN = QRect(0, 0, 1280, 720)
_FIELDS = (QComboBox, QLineEdit, QAbstractSpinBox, QAbstractItemView, QPlainTextEdit, QTextEdit)
_MOST_TABS = 400


def faults_in(window):
    """Returns a line for each fault. Only a path, which can be of any length, may end in dots."""
    settle(window)
    shown = [w for w in window.findChildren(QWidget) if w.isVisible() and w.window() is window]
    controls = list(filter(_is_control, shown))
    faults = [f"clipped: “{text}”" for text in _elided_in(window) if not Path(text).is_absolute()]
    if window.width() > SCREEN.width() or window.height() > SCREEN.height():
        faults.append(f"clipped: the window needs {window.width()}x{window.height()}")
    for widget in shown:
        faults += (f"clipped: {_described(widget)} “{text}”" for text in _clipped(widget))
        if isinstance(widget, QLabel) and "`" in widget.text():
            faults.append(f"backticks: {_described(widget)}")
    for control in controls:
        if not _name_of(control):
            faults.append(f"no name: {_described(control)}")
        if isinstance(control, QAbstractButton) and not _shows_words(control):
            faults.append(f"only an icon: {_described(control)}")
    reached = _tab_stops(window)
    usable = (each for each in controls if isValid(each) and each.isEnabled() and each.isVisible())
    faults += (f"no keyboard: {_described(c)}" for c in usable if not _is_reached(c, reached))
    return faults


def _ancestors(widget):
    while not widget.isWindow():
        yield (widget := widget.parentWidget())


def _is_control(widget):
    if isinstance(widget, QScrollBar | QHeaderView) or any(
        isinstance(each, _FIELDS) for each in _ancestors(widget)
    ):
        return False  # a part of another control
    takes_clicks = any(
        name in vars(kind) and not kind.__module__.startswith("PySide6")
        for kind in type(widget).__mro__
        for name in ("mousePressEvent", "mouseReleaseEvent")
    )
    takes_focus = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
    usual = isinstance(widget, (*_FIELDS, QAbstractButton, QAbstractSlider))
    return usual or takes_clicks or bool(takes_focus)


def _name_of(widget):
    if isinstance(widget, QComboBox):  # on Linux, Qt gives its value as its name
        return widget.accessibleName()
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name).strip()


def _described(widget):
    owners = (each for each in _ancestors(widget) if type(each).__module__.startswith("kumite"))
    text = widget.text() if isinstance(widget, QLabel | QAbstractButton) else ""
    name = text or widget.accessibleName()
    return f"{type(widget).__name__} {name[:40]!r} in {type(next(owners, widget)).__name__}"


def _shows_words(button):
    is_tool = isinstance(button, QToolButton) and not button.icon().isNull()
    if is_tool and button.toolButtonStyle() == Qt.ToolButtonStyle.ToolButtonIconOnly:
        return False
    return bool(button.text()) or button.icon().isNull()


@contextmanager
def _noting_elisions(found):
    def noting(plain):
        def elided_text(metrics, text, *arguments):
            if (shown := plain(metrics, text, *arguments)) != text:
                found.append(text)
            return shown

        return elided_text

    originals = {kind: kind.elidedText for kind in (QFontMetrics, QFontMetricsF)}
    for kind, plain in originals.items():
        kind.elidedText = noting(plain)
    try:
        yield
    finally:
        for kind, plain in originals.items():
            kind.elidedText = plain


def _elided_in(window):
    """Finds the texts that widgets which paint for themselves cut short."""
    with _noting_elisions(found := []):
        window.grab()
    return list(dict.fromkeys(found))


def _clipped(widget):
    """Yields the texts of a widget that do not fit."""
    metrics, room = widget.fontMetrics(), widget.contentsRect()
    if isinstance(widget, QLabel) and widget.text() and not isinstance(widget, ShortLabel):
        if widget.wordWrap():
            words = widget.text().replace("\u200b", " ").split()
            too_wide = any(metrics.horizontalAdvance(word) > room.width() + 1 for word in words)
            too_high = widget.heightForWidth(widget.width()) > widget.height()
        else:
            needed = metrics.size(0, widget.text())
            too_wide, too_high = needed.width() > room.width() + 1, needed.height() > room.height()
        if too_wide or too_high or _is_cut_off(widget):
            yield widget.text()
    elif isinstance(widget, QAbstractButton) and widget.text():
        # A button may lose its padding, but not the room for its text and its icon.
        spare = 16 if widget.inherits("QPushButton") else 0
        too_wide = widget.sizeHint().width() - spare > widget.width()
        if too_wide or metrics.height() > widget.height() or _is_cut_off(widget):
            yield widget.text()
    elif isinstance(widget, QComboBox) and not widget.isEditable():
        widget.initStyleOption(option := QStyleOptionComboBox())
        part = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField
        width = widget.style().subControlRect(*part, widget).width()
        if metrics.horizontalAdvance(widget.currentText()) > width or _is_cut_off(widget):
            yield widget.currentText()
    elif isinstance(widget, QLineEdit) and not widget.text():  # what is typed scrolls
        padding = 0 if isinstance(widget.parent(), QComboBox) else 28
        if metrics.horizontalAdvance(widget.placeholderText()) > widget.width() - padding:
            yield widget.placeholderText()
    elif isinstance(widget, QTableView):
        yield from _clipped_cells(widget)


def _clipped_cells(table):
    model, header = table.model(), table.horizontalHeader()
    for column in range(model.columnCount()):
        width = table.columnWidth(column)
        title = str(model.headerData(column, Qt.Orientation.Horizontal) or "")
        if not width:
            continue
        if header.isVisible() and header.fontMetrics().horizontalAdvance(title) > width - 22:
            yield title
        for index in (model.index(row, column) for row in range(min(model.rowCount(), 20))):
            if index.data() and table.sizeHintForIndex(index).width() > width:
                yield index.data()


def _is_cut_off(widget):
    """Whether it sticks out of what holds it, where no scroll bar leads."""
    for holder in _ancestors(widget):
        place = QRect(widget.mapTo(holder, QPoint()), widget.size())
        area = holder.parentWidget()
        if isinstance(area, QScrollArea) and holder is area.viewport():
            wider = place.left() < 0 or place.right() >= holder.width()
            return wider and not area.horizontalScrollBar().isVisible()
        if not holder.rect().contains(place):
            return True
    return False


def _tab_stops(window):
    """Presses Tab until the focus comes round again, and returns where it has been."""
    window.activateWindow()
    assert QTest.qWaitForWindowActive(window)
    before, stops = window.focusWidget(), []
    for _ in range(_MOST_TABS):
        focus = QApplication.focusWidget()
        # The code editor keeps Tab for itself, and Esc leaves it.
        edits = isinstance(focus, QPlainTextEdit) and not focus.isReadOnly()
        leaves = Qt.Key.Key_Escape if edits and not focus.tabChangesFocus() else Qt.Key.Key_Tab
        QTest.keyClick(window.windowHandle(), leaves)
        if (focus := QApplication.focusWidget()) in stops:
            break
        stops.append(focus)
    if before is not None:
        before.setFocus()
    return stops


def _is_reached(control, stops):
    if any(each is control or (each and control.isAncestorOf(each)) for each in stops):
        return True
    commands = control.actions() if isinstance(control, QAbstractButton) else ()
    return any(not command.shortcut().isEmpty() for command in commands)
