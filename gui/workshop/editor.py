"""The code editor, with line numbers, indentation, completion and a marked line."""

import re

from PySide6.QtCore import QModelIndex, QRect, QStringListModel, Qt
from PySide6.QtGui import (
    QFontDatabase,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QCompleter, QListView, QPlainTextEdit, QTextEdit, QWidget

from kumite.gui import theme
from kumite.gui.workshop.completion import Completion, Vocabulary
from kumite.gui.workshop.highlighting import PythonHighlighter

_INDENT = "    "
_GUTTER = 44
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_OF_THE_LIST = (*_ENTER, Qt.Key.Key_Tab, Qt.Key.Key_Backtab, Qt.Key.Key_Escape)
_Move, _KEEP = QTextCursor.MoveOperation, QTextCursor.MoveMode.KeepAnchor


class _Gutter(QWidget):
    def __init__(self, editor: "CodeEditor") -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor, block = self._editor, self._editor.firstVisibleBlock()
        with QPainter(self) as painter:
            painter.setFont(editor.font())
            while block.isValid():
                area = editor.blockBoundingGeometry(block).translated(editor.contentOffset())
                if area.top() > self.height():
                    break
                number = block.blockNumber() + 1
                ink = editor.mark_colour if number == editor.marked_line else theme.FAINT
                painter.setPen(theme.colour(ink))
                place = QRect(0, round(area.top()), _GUTTER - 10, round(area.height()))
                painter.drawText(place, Qt.AlignmentFlag.AlignRight, str(number))
                block = block.next()


class CodeEditor(QPlainTextEdit):
    """Tab indents, so Esc is the key that leaves it."""

    def __init__(self) -> None:
        super().__init__(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.vocabulary: Vocabulary | None = None
        self.mark_colour = theme.DANGER
        self.setAccessibleName("The bot's code")
        self.setAccessibleDescription("Tab indents, and Esc leaves the editor.")
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPixelSize(theme.TEXT_SIZE)
        self.setFont(font)
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(_INDENT))
        self.setViewportMargins(_GUTTER, 0, 0, 0)
        self._gutter = _Gutter(self)
        self.updateRequest.connect(lambda *_: self._gutter.update())
        self._highlighter = PythonHighlighter(self.document())
        self._completion, self._words = Completion(), QStringListModel(self)
        self.choices = QListView()
        self.choices.setObjectName("choices")
        self.choices.setAccessibleName("Completions")
        self.choices.setStyleSheet(
            "#choices { padding: 0; }"
        )  # the completer leaves no room for it
        self._completer = QCompleter(self._words, self, maxVisibleItems=9)
        self._completer.setPopup(self.choices)
        self._completer.setWidget(self)
        self._completer.activated[QModelIndex].connect(self._insert)  # type: ignore[index]

    @property
    def text(self) -> str:
        """`toPlainText` would change the no-break spaces in it."""
        return self.document().toRawText().replace("\N{PARAGRAPH SEPARATOR}", "\n")

    @property
    def marked_line(self) -> int:
        """Counts from 1, and moves with its text. It is 0 if no line is marked."""
        return next((each.cursor.blockNumber() + 1 for each in self.extraSelections()), 0)

    def open_text(self, text: str) -> None:
        self._highlighter.start_over()
        self.setPlainText(text)
        self.mark(0)

    def replace_text(self, text: str) -> None:
        """Keeps the cursor's line and column and the view's place, and can be undone."""
        cursor = self.textCursor()
        line, column = cursor.blockNumber(), cursor.positionInBlock()
        scrolled = {
            bar: bar.value() for bar in (self.verticalScrollBar(), self.horizontalScrollBar())
        }
        cursor.select(QTextCursor.SelectionType.Document)
        self._highlighter.start_over()
        cursor.insertText(text)
        block = self.document().findBlockByNumber(min(line, self.blockCount() - 1))
        cursor.setPosition(block.position() + min(column, block.length() - 1))
        self.setTextCursor(cursor)
        for bar, value in scrolled.items():
            bar.setValue(value)

    def mark(self, line: int, colour: str = theme.DANGER) -> None:
        """Scrolls to the line and tints it, without moving the cursor. Line 0 clears the mark."""
        marks, line = [], min(line, self.blockCount())
        if line:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.document().findBlockByNumber(line - 1))
            mark.format.setBackground(theme.colour(colour, 0.22))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
            bar = self.verticalScrollBar()
            if not bar.value() < line <= bar.value() + bar.pageStep():
                bar.setValue(line - bar.pageStep() // 2)
            self.horizontalScrollBar().setValue(0)
        self.mark_colour = colour
        self.setExtraSelections(marks)
        self._gutter.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._gutter.setGeometry(0, self.viewport().y(), _GUTTER, self.viewport().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, cursor = event.key(), self.textCursor()
        if self.choices.isVisible() and key in _OF_THE_LIST:
            event.ignore()  # the completer takes it
            return
        before = self._before_cursor()
        asks = key == Qt.Key.Key_Space and event.modifiers() & Qt.KeyboardModifier.ControlModifier
        in_indent = before and not before.strip(" ") and not cursor.hasSelection()
        if key == Qt.Key.Key_Escape:
            self.window().focusNextChild()  # an editor's own refuses
        elif key in _ENTER:
            self.insertPlainText(f"\n{_indent_after(before)}")
        elif key == Qt.Key.Key_Tab and not cursor.hasSelection():
            self.insertPlainText("\t" if "\t" in before else _INDENT[len(before) % len(_INDENT) :])
        elif key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
            self._shift_lines(right=key == Qt.Key.Key_Tab)
        elif key == Qt.Key.Key_Backspace and in_indent:
            cursor.movePosition(_Move.Left, _KEEP, (len(before) - 1) % len(_INDENT) + 1)
            cursor.removeSelectedText()
        elif not asks:
            super().keyPressEvent(event)
        typed = bool(event.text()) and event.text().isprintable()
        if asks or typed or self.choices.isVisible():
            self._offer()

    def _before_cursor(self) -> str:
        cursor = self.textCursor()
        cursor.setPosition(cursor.selectionStart())
        cursor.movePosition(_Move.StartOfBlock, _KEEP)
        return cursor.selectedText()

    def _shift_lines(self, right: bool) -> None:
        cursor, document = self.textCursor(), self.document()
        first = document.findBlock(cursor.selectionStart()).blockNumber()
        last = document.findBlock(cursor.selectionEnd() - cursor.hasSelection()).blockNumber()
        cursor.beginEditBlock()
        for block in map(document.findBlockByNumber, range(first, last + 1)):
            start, text = QTextCursor(block), block.text()
            if right:
                start.insertText("\t" if text.startswith("\t") else _INDENT)
            elif found := re.match(r"\t| {1,4}", text):
                start.movePosition(_Move.Right, _KEEP, found.end())
                start.removeSelectedText()
        cursor.endEditBlock()

    def _offer(self) -> None:
        line = self._before_cursor()
        self._completion = self.vocabulary.complete(line) if self.vocabulary else Completion()
        if not self._completion.words:
            self.choices.hide()
            return
        self._words.setStringList(list(self._completion.words))
        area = self.cursorRect().translated(_GUTTER, 2)
        area.setWidth(200)
        self._completer.complete(area)
        self.choices.setCurrentIndex(self._completer.completionModel().index(0, 0))

    def _insert(self, choice: QModelIndex) -> None:
        cursor, quote = self.textCursor(), self._completion.quote
        is_closed = self.document().characterAt(cursor.position()) == quote
        cursor.movePosition(_Move.Left, _KEEP, len(self._completion.typed))
        cursor.insertText(choice.data() + ("" if is_closed else quote))
        self.setTextCursor(cursor)


def _indent_after(line: str) -> str:
    """Goes a step in after a colon, and a step out after a statement that ends its block."""
    code = line.lstrip()
    indent = line.removesuffix(code)
    step = "\t" if "\t" in indent else _INDENT
    if re.search(r":\s*(#.*)?$", code) and not code.startswith("#"):
        return indent + step
    goes_on = code.endswith("\\") or sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))
    if re.match(r"(return|raise|pass|break|continue)\b", code) and not goes_on:
        return indent.removesuffix(step)
    return indent
