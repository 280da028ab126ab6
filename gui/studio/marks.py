"""How events are named and drawn, alike on the timeline and in the list."""

from functools import cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen

from kumite.gui import theme
from kumite.gui.icons import blank_image
from kumite.replays.analysis.events import Event, Kind
from kumite.replays.analysis.report import move_title
from kumite.replays.record import Bookmark
from kumite.system.words import counted

SIZE = 12
BOOKMARK = "bookmark"
ROUNDS = frozenset({Kind.ROUND_START, Kind.KNOCKOUT, Kind.TIME_UP})
MINOR = frozenset({Kind.BLOCK, Kind.WHIFF})

_OUTLINES = {
    Kind.THROW: ((6, 1), (11, 6), (6, 11), (1, 6)),
    Kind.KNOCKDOWN: ((1, 2.5), (11, 2.5), (6, 11)),
    Kind.PUNISH: ((8, 0), (2, 7), (5.5, 7), (4, 12), (10, 5), (6.5, 5)),
    BOOKMARK: ((2, 0), (10, 0), (10, 11), (6, 8), (2, 11)),
}


class Mark(NamedTuple):
    frame: int
    kind: str
    seat: int | None
    text: str
    length: int = 1

    @property
    def colour(self) -> str:
        if self.kind == BOOKMARK:
            return theme.MARKED
        return theme.MUTED if self.seat is None else theme.SEATS[self.seat]


def mark_of(event: Event, points: bool) -> Mark:
    who = "" if event.seat is None else f"P{event.seat + 1}"
    move = move_title(event.move)
    amount = counted(event.damage, "point") if points else f"{event.damage}"
    outcome = f"{who} wins" if who else "a draw"
    text = {
        Kind.ROUND_START: f"Round {event.number}",
        Kind.KNOCKOUT: f"Knockout: {outcome}",
        Kind.TIME_UP: f"Time: {outcome}",
        Kind.TAKEOVER: f"A person takes {who}",
        Kind.HIT: f"{who} {move or 'hits'} · {amount}",
        Kind.COUNTER_HIT: f"{who} {move}, counter · {amount}",
        Kind.THROW: f"{who} {move} · {amount}",
        Kind.BLOCK: f"{who} blocks {move}",
        Kind.THROW_BREAK: f"{who} breaks a throw",
        Kind.WHIFF: f"{who} whiffs {move}",
        Kind.PUNISH: f"{who} punishes · {amount}",
        Kind.COMBO: f"{who} {event.number}-hit combo · {amount}",
        Kind.KNOCKDOWN: f"{who} scores a knockdown",
        Kind.DIZZY: f"{who} scores a dizzy",
    }[event.kind]
    return Mark(event.frame, event.kind, event.seat, text, event.length)


def mark_of_bookmark(bookmark: Bookmark) -> Mark:
    return Mark(bookmark.frame, BOOKMARK, None, bookmark.note or "Bookmark")


@cache
def sign(kind: str, colour: str, scale: float) -> QImage:
    image = blank_image(round(SIZE * scale), round(SIZE * scale))
    image.setDevicePixelRatio(scale)
    ink = theme.colour(colour)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        if kind in (*MINOR, Kind.THROW_BREAK, Kind.DIZZY):  # hollow: no damage was done
            painter.setPen(QPen(ink, 1.2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
        outline = _OUTLINES.get(Kind.THROW if kind == Kind.THROW_BREAK else kind)
        if outline:
            painter.drawPolygon([QPointF(x, y) for x, y in outline])
        elif kind in (Kind.HIT, Kind.COUNTER_HIT):
            painter.drawRect(QRectF(5, 3, 2, 6) if kind == Kind.HIT else QRectF(5, 0, 2, 12))
        elif kind == Kind.COMBO:
            painter.drawRoundedRect(QRectF(0, 3, 12, 6), 3, 3)
        elif kind == Kind.BLOCK:
            painter.drawRect(QRectF(3.5, 3.5, 5, 5))
        else:
            radius = 2.2 if kind == Kind.WHIFF else 4.2
            painter.drawEllipse(QPointF(6, 6), radius, radius)
    return image
