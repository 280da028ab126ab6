"""Draws a broadcast's title cards, standings and fights. It needs no window."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QRadialGradient

from kumite.engine.game import Picture
from kumite.gui import theme
from kumite.gui.viewer.offscreen import as_picture, painter_at
from kumite.gui.viewer.scene import DEFAULT_OVERLAYS
from kumite.gui.widgets.painting import antialiased, fill_rounded
from kumite.matches.broadcast.cards import Card
from kumite.matches.broadcast.playlist import StandingsLine
from kumite.replays.playback import Playback
from kumite.replays.record import MatchHeader
from kumite.replays.sharing.exporting import Painter
from kumite.resources import RESOURCES

_WIDTH, _HEIGHT = 1280, 720  # cards are laid out at this size, and scaled
_MARGIN = 72
_PORTRAIT = 288
_MOST_LINES, _LINE = 8, 50
_LEFT, _CENTRE, _RIGHT = 0.0, 0.5, 1.0


class QtRenderer:
    def fight(self, playback: Playback, size: tuple[int, int]) -> Painter:
        return painter_at(playback, QSize(*size), DEFAULT_OVERLAYS)

    def card(self, card: Card, size: tuple[int, int]) -> Picture:
        image = QImage(*size, QImage.Format.Format_RGB32)
        image.fill(theme.colour(theme.STAGE))
        with antialiased(image) as painter:
            painter.scale(size[0] / _WIDTH, size[1] / _HEIGHT)
            fill_rounded(painter, QRectF(_MARGIN, 44, 6, 32), theme.colour(theme.ACCENT), 3)
            if card.versus:
                _paint_versus(painter, card.versus, card.heading)
            else:
                _paint_standings(painter, card)
            _write(painter, card.title, _MARGIN + 20, 60, 26, theme.TEXT, _LEFT, 1100)
        return as_picture(image)


def _paint_versus(painter: QPainter, header: MatchHeader, caption: str) -> None:
    for seat, player in enumerate(header.players):
        x, colour = _WIDTH * (0.27 + 0.46 * seat), theme.SEATS[seat]
        glow = QRadialGradient(QPointF(x, 320), 340)
        glow.setColorAt(0, theme.colour(colour, 0.22))
        glow.setColorAt(1, theme.colour(colour, 0))
        painter.fillRect(0, 0, _WIDTH, _HEIGHT, glow)
        area = QRectF(x - _PORTRAIT / 2, 160, _PORTRAIT, _PORTRAIT)
        fill_rounded(painter, area.adjusted(-4, -4, 4, 4), theme.colour(colour), 6)
        fill_rounded(painter, area, theme.colour(theme.SURFACE), 3)
        portrait = _portrait(header, seat)
        if portrait.isNull():
            _write(painter, f"P{seat + 1}", x, area.center().y(), 120, colour)
        else:  # the two face one another
            painter.save()
            painter.translate(area.center())
            painter.scale(-1 if seat else 1, 1)
            painter.drawImage(area.translated(-area.center()), portrait)
            painter.restore()
        _write(painter, header.names[seat], x, 505, 42, colour, limit=520)
        _write(painter, player.character, x, 555, 24, theme.MUTED, limit=520, bold=False)
    _write(painter, "VS", _WIDTH / 2, 304, 76, theme.TEXT)
    words = " · ".join(filter(None, (header.spec.title, caption)))
    _write(painter, words, _WIDTH / 2, 648, 24, theme.MUTED, bold=False)


def _portrait(header: MatchHeader, seat: int) -> QImage:
    spec, name = header.spec, header.players[seat].character
    outfit = int(header.first_row["outfit"][seat].flat[0]) if spec.has("outfit") else 0
    for character in spec.characters:
        if character.name == name and 0 <= outfit < len(character.portraits):
            path = (RESOURCES / character.portraits[outfit]).absolute()
            # The spec of an imported match is a stranger's, and must put no other file on air.
            if ".." not in path.parts and path.is_relative_to(RESOURCES.absolute()):
                return QImage(str(path))
    return QImage()


def _paint_standings(painter: QPainter, card: Card) -> None:
    lines = card.standings[:_MOST_LINES]
    table = (len(lines) + 1) * _LINE if lines else 0
    y = 110 + (_HEIGHT - 130 - 70 - 32 * len(card.notes) - table) / 2 + 20
    _write(painter, card.heading, _WIDTH / 2, y, 40 if len(card.heading) < 40 else 26, theme.TEXT)
    y += 46
    for note in card.notes:
        _write(painter, f"★ {note}", _WIDTH / 2, y, 20, theme.STAR, bold=False)
        y += 32
    if lines:
        _paint_table(painter, lines, y + 20, len(card.standings) - len(lines))


def _paint_table(painter: QPainter, lines: tuple[StandingsLine, ...], y: float, more: int) -> None:
    left, right = 150, _WIDTH - 150
    columns = [  # from the right; one that is empty all the way down is left out
        (head, width, colour, cells)
        for head, width, colour, cells in (
            ("STANDING", 250, theme.GOOD, [line.note for line in lines]),
            ("FORFEITS", 200, theme.MUTED, [line.tally.forfeits_text for line in lines]),
            ("WON-DRAWN-LOST", 190, theme.TEXT, [_fought(line) for line in lines]),
        )
        if any(cells)
    ]
    heading = f"STANDINGS, TOP {len(lines)} OF {len(lines) + more}" if more else "STANDINGS"
    _write(painter, heading, left + 24, y, 15, theme.MUTED, _LEFT)
    middles = [y + rank * _LINE - 8 for rank in range(1, len(lines) + 1)]
    ranks = [str(line.rank or "-") for line in lines]
    names = left + 54 + 14 * max(map(len, ranks), default=1)
    room = right - names - 42 - sum(width for _, width, _, _ in columns)
    for line, place, middle in zip(lines, ranks, middles, strict=True):
        fill_rounded(
            painter, QRectF(left, middle - 22, right - left, 44), theme.colour(theme.SURFACE), 8
        )
        _write(painter, place, left + 24, middle, 22, theme.MUTED, _LEFT)
        _write(painter, line.name, names, middle, 24, theme.TEXT, _LEFT, room)
    x = right - 24
    for head, width, colour, cells in columns:
        _write(painter, head, x, y, 15, theme.MUTED, _RIGHT)
        for cell, middle in zip(cells, middles, strict=True):
            _write(painter, cell, x, middle, 22, colour, _RIGHT, width - 12, bold=False)
        x -= width


def _fought(line: StandingsLine) -> str:
    return line.tally.fought_text if line.tally.matches else ""


def _write(
    painter: QPainter,
    words: str,
    x: float,
    y: float,
    size: int,
    colour: str,
    anchor: float = _CENTRE,
    limit: float = _WIDTH - 2 * _MARGIN,
    bold: bool = True,
) -> None:
    """Draws one line, centred on `y`, with the fraction `anchor` of its width left of `x`."""
    font = theme.font(size, bold)
    metrics = QFontMetricsF(font)
    shown = metrics.elidedText(" ".join(words.split()), Qt.TextElideMode.ElideRight, limit)
    painter.setFont(font)
    painter.setPen(theme.colour(colour))
    start = QPointF(x - anchor * metrics.horizontalAdvance(shown), y + metrics.capHeight() / 2)
    painter.drawText(start, shown)
