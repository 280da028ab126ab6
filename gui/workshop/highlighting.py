"""Colours Python with Pygments, a line at a time."""

from pygments.lexers.python import PythonLexer
from pygments.token import Token
from PySide6.QtCore import QTimer
from PySide6.QtGui import QSyntaxHighlighter, QTextDocument

from kumite.gui import theme

_INKS = (
    (Token.Comment, theme.MUTED),
    (Token.String, theme.GOOD),
    (Token.Number, theme.SEATS[1]),
    (Token.Keyword, theme.BEHIND),
    (Token.Operator.Word, theme.BEHIND),
    (Token.Name.Function, theme.SEATS[0]),
    (Token.Name.Class, theme.SEATS[0]),
    (Token.Name.Builtin, theme.SEATS[0]),
    (Token.Name.Decorator, theme.STAR),
)
_QUOTES = ("", '"""', "'''")  # a line's state is the place of the one that it leaves open
_LINES_A_TURN = 100
_LONGEST_LINE = 1000
_LEXER = PythonLexer()


class PythonHighlighter(QSyntaxHighlighter):
    """A long file is coloured over several turns of the event loop."""

    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._reached = _LINES_A_TURN
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._go_on)

    def start_over(self) -> None:
        """Comes before the whole text is replaced."""
        self._reached = _LINES_A_TURN

    def highlightBlock(self, text: str) -> None:
        if self.currentBlock().blockNumber() >= self._reached:
            self._timer.start()
            return
        quote = _QUOTES[max(self.previousBlockState(), 0)]
        opening = f"_={quote}" if quote else ""
        place = -len(opening)
        for start, kind, value in _LEXER.get_tokens_unprocessed(
            f"{opening}{text[:_LONGEST_LINE]}\n"
        ):
            kinds = kind.split()  # from the widest to its own
            if Token.String in kinds and value in _QUOTES[1:] and start >= len(opening):
                quote = "" if quote else value
            length = len(value.encode("utf-16-le", "replace")) // 2  # as Qt counts
            ink = next((ink for family, ink in _INKS if family in kinds), "")
            if ink and place >= 0:
                self.setFormat(place, length, theme.colour(ink))
            place += length
        self.setCurrentBlockState(_QUOTES.index(quote))

    def _go_on(self) -> None:
        block = self.document().findBlockByNumber(self._reached)
        self._reached += _LINES_A_TURN
        self.rehighlightBlock(block)  # and those after it, since each one's state changes
