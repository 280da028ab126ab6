"""The names and icons of events, which the timeline and the list share."""

from functools import cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPen

from kumite.gui import theme
from kumite.gui.icons import blank_image
from kumite.gui.widgets.painting import antialiased
from kumite.replays.analysis.events import Event, EventKind
from kumite.replays.analysis.report import move_title
from kumite.replays.record import Bookmark
from kumite.system.words import counted

SIZE = 12
BOOKMARK = "bookmark"
ROUNDS = frozenset({EventKind.ROUND_START, EventKind.KNOCKOUT, EventKind.TIME_UP})
MINOR = frozenset({EventKind.BLOCK, EventKind.WHIFF})

_OUTLINES = {
    EventKind.THROW: ((6, 1), (11, 6), (6, 11), (1, 6)),
    EventKind.KNOCKDOWN: ((1, 2.5), (11, 2.5), (6, 11)),
    EventKind.PUNISH: ((8, 0), (2, 7), (5.5, 7), (4, 12), (10, 5), (6.5, 5)),
    BOOKMARK: ((2, 0), (10, 0), (10, 11), (6, 8), (2, 11)),
}


class TimelineMark(NamedTuple):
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


def mark_of(event: Event, points: bool) -> TimelineMark:
    who = "" if event.seat is None else f"P{event.seat + 1}"
    move = move_title(event.move)
    amount = counted(event.damage, "point") if points else f"{event.damage}"
    outcome = f"{who} wins" if who else "a draw"
    text = {
        EventKind.ROUND_START: f"Round {event.number}",
        EventKind.KNOCKOUT: f"Knockout: {outcome}",
        EventKind.TIME_UP: f"Time: {outcome}",
        EventKind.TAKEOVER: f"A person takes {who}",
        EventKind.HIT: f"{who} {move or 'hits'} · {amount}",
        EventKind.COUNTER_HIT: f"{who} {move}, counter · {amount}",
        EventKind.THROW: f"{who} {move} · {amount}",
        EventKind.BLOCK: f"{who} blocks {move}",
        EventKind.THROW_BREAK: f"{who} breaks a throw",
        EventKind.WHIFF: f"{who} whiffs {move}",
        EventKind.PUNISH: f"{who} punishes · {amount}",
        EventKind.COMBO: f"{who} {event.number}-hit combo · {amount}",
        EventKind.KNOCKDOWN: f"{who} scores a knockdown",
        EventKind.DIZZY: f"{who} scores a dizzy",
    }[event.kind]
    return TimelineMark(event.frame, event.kind, event.seat, text, event.length)


def mark_of_bookmark(bookmark: Bookmark) -> TimelineMark:
    return TimelineMark(bookmark.frame, BOOKMARK, None, bookmark.note or "Bookmark")


@cache
def mark_icon(kind: str, colour: str, scale: float) -> QImage:
    image = blank_image(round(SIZE * scale), round(SIZE * scale))
    image.setDevicePixelRatio(scale)
    ink = theme.colour(colour)
    with antialiased(image) as painter:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        if kind in (*MINOR, EventKind.THROW_BREAK, EventKind.DIZZY):  # hollow: no damage was done
            painter.setPen(QPen(ink, 1.2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
        outline = _OUTLINES.get(EventKind.THROW if kind == EventKind.THROW_BREAK else kind)
        if outline:
            painter.drawPolygon([QPointF(x, y) for x, y in outline])
        elif kind in (EventKind.HIT, EventKind.COUNTER_HIT):
            painter.drawRect(QRectF(5, 3, 2, 6) if kind == EventKind.HIT else QRectF(5, 0, 2, 12))
        elif kind == EventKind.COMBO:
            painter.drawRoundedRect(QRectF(0, 3, 12, 6), 3, 3)
        elif kind == EventKind.BLOCK:
            painter.drawRect(QRectF(3.5, 3.5, 5, 5))
        else:
            radius = 2.2 if kind == EventKind.WHIFF else 4.2
            painter.drawEllipse(QPointF(6, 6), radius, radius)
    return image
