"""Draws the timeline's tracks, for a span of frames across a width."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen

from kumite.gui import theme
from kumite.gui.studio import marks
from kumite.gui.studio.marks import TimelineMark
from kumite.gui.studio.review import Review, clock_time, normalised
from kumite.gui.widgets.painting import fill_rounded
from kumite.replays.analysis.events import EventKind
from kumite.replays.frames import Report

GUTTER, EDGE = 52, 14  # the names at the left, and the margin at the right
RULER, LANE, CURVES, REPORTS = 20, 14, 38, 46
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)
_TICK_FRAMES = (5, 10, 20, 50)
_TICK_ROOM = 90
_BY_IMPORTANCE: tuple[str, ...] = (
    EventKind.HIT,
    EventKind.COUNTER_HIT,
    EventKind.KNOCKDOWN,
    EventKind.THROW,
    EventKind.PUNISH,
)
_DETAIL = 0.5  # pixels per frame from which blocks and whiffs are marked too


@dataclass(frozen=True)
class TimeScale:
    first: float
    frames: float
    width: int

    @property
    def pitch(self) -> float:
        return max(self.width - GUTTER - EDGE, 1) / self.frames

    def x(self, frame: float) -> float:
        """Returns the position of the middle of the frame."""
        return GUTTER + (frame + 0.5 - self.first) * self.pitch

    def frame(self, x: float) -> float:
        return self.first + (x - GUTTER) / self.pitch

    def area(self, frames: range, top: float, height: float) -> QRectF:
        return QRectF(self.x(frames.start - 0.5), top, max(len(frames) * self.pitch, 2), height)


class Tracks:
    def __init__(self, review: Review, shown: Sequence[TimelineMark], eye_seat: int | None) -> None:
        self._review, self._marks, self._eye_seat = review, shown, eye_seat
        self._reports = [each for each in review.replay.reports if each.seat == eye_seat]
        self._curves = CURVES if review.fight.score else 0
        self._reports_top = RULER + 2 * LANE + self._curves + 4
        self.height = self._reports_top + (REPORTS + 4 if self._reports else 0)

    def middle_of(self, mark: TimelineMark) -> float:
        if mark.seat is None or mark.kind in marks.ROUNDS:
            return RULER / 2
        return RULER + LANE / 2 + mark.seat * (LANE + self._curves)

    def visible(self, scale: TimeScale) -> list[TimelineMark]:
        hidden = marks.MINOR if scale.pitch < _DETAIL else frozenset()
        start, stop = scale.first, scale.first + scale.frames
        return [
            mark
            for mark in self._marks
            if mark.frame + mark.length > start and mark.frame < stop and mark.kind not in hidden
        ]

    def report_at(self, frame: int, y: float) -> list[str]:
        """Returns the lines of the agent's last report, for a point on its track."""
        count = bisect_right(self._reports, frame, key=lambda report: report.frame)
        if y < self._reports_top or not count:
            return []
        _, _, _, value, text = self._reports[count - 1]
        return [line for line in (text, "" if value is None else f"Value {value:g}") if line]

    def paint(self, painter: QPainter, scale: TimeScale) -> None:
        painter.setFont(theme.font(10))
        self._paint_names(painter)
        painter.setClipRect(QRectF(GUTTER - 1, 0, scale.width - GUTTER - EDGE + 2, self.height))
        self._paint_rounds(painter, scale)
        self._paint_ruler(painter, scale)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._curves:
            self._paint_scores(painter, scale)
        if self._reports:
            self._paint_reports(painter, scale)
        for mark in _most_important(self.visible(scale)):
            self._paint_mark(painter, scale, mark)
        if branch := self._review.replay.header.branch:
            shared = scale.area(range(branch.frame), RULER, self.height - RULER)
            painter.fillRect(shared, theme.colour(theme.SURFACE, 0.6))
            painter.fillRect(QRectF(shared.right(), 0, 1.5, self.height), theme.colour(theme.GOOD))

    def _paint_names(self, painter: QPainter) -> None:
        names = [
            (f"P{seat + 1}", theme.SEATS[seat], RULER + seat * (LANE + self._curves), LANE)
            for seat in (0, 1)
        ]
        if score := self._review.fight.score:
            names.append((score.capitalize(), theme.FAINT, RULER + LANE, CURVES))
        if self._reports and self._eye_seat is not None:
            name = f"P{self._eye_seat + 1}\nreports"
            names.append((name, theme.SEATS[self._eye_seat], self._reports_top, REPORTS))
        for name, colour, top, height in names:
            painter.setPen(theme.colour(colour))
            sides = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(QRectF(0, top, GUTTER - 8, height), sides, name)

    def _paint_rounds(self, painter: QPainter, scale: TimeScale) -> None:
        for each in self._review.fight.rounds:
            area = scale.area(each.frames, RULER, 2 * LANE + self._curves)
            painter.fillRect(area, theme.colour(theme.STAGE))
            colour = theme.FAINT if each.winner is None else theme.SEATS[each.winner]
            painter.fillRect(scale.area(each.frames, RULER - 2, 2), theme.colour(colour, 0.7))

    def _paint_ruler(self, painter: QPainter, scale: TimeScale) -> None:
        """Draws the rounds' names, and between them times, or frames when zoomed far in."""
        taken, metrics = [], painter.fontMetrics()
        painter.setPen(theme.colour(theme.TEXT))
        for each in self._review.fight.rounds:
            area = scale.area(each.frames, 2, RULER - 4)
            area.setLeft(max(area.left(), GUTTER) + 2)
            names = (f"Round {each.number}", str(each.number))
            if name := next((n for n in names if metrics.horizontalAdvance(n) < area.width()), ""):
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, name)
                taken.append((area.left() - 40, area.left() + metrics.horizontalAdvance(name) + 6))
        rate = self._review.replay.header.spec.frame_rate
        steps = (*_TICK_FRAMES, *(seconds * rate for seconds in _TICK_SECONDS))
        step = next((each for each in steps if each * scale.pitch >= _TICK_ROOM), steps[-1])
        painter.setPen(theme.colour(theme.FAINT))
        for tick in range(int(scale.first / step), int((scale.first + scale.frames) / step) + 1):
            x = round(scale.x(tick * step))
            if x < scale.width - EDGE - 34 and not any(low < x < high for low, high in taken):
                text = str(tick * step) if step < rate else clock_time(round(tick * step / rate))
                painter.drawLine(x, 6, x, RULER - 6)
                painter.drawText(
                    QRectF(x + 4, 2, 60, RULER - 4), Qt.AlignmentFlag.AlignVCenter, text
                )

    def _paint_scores(self, painter: QPainter, scale: TimeScale) -> None:
        scores = self._review.fight.scores
        start = max(int(scale.first) - 1, 0)
        window = scores[start : int(scale.first + scale.frames) + 2]
        for seat in (1, 0):
            changes = np.flatnonzero(np.diff(window[:, seat])) + 1
            corners = np.column_stack((changes - 1, changes)).ravel()
            points = np.concatenate(([0], corners, [len(window) - 1]))
            shares = window[points, seat] / max(scores.max(), 1)
            # The seats stand a pixel apart, so that equal scores hide neither.
            top = RULER + LANE + 2 + 1.5 * seat
            _curve(painter, scale, start + points, shares, top, CURVES - 6, theme.SEATS[seat])

    def _paint_reports(self, painter: QPainter, scale: TimeScale) -> None:
        """Draws the probabilities as a heat map, the texts as a band, and the value as a curve."""
        assert self._eye_seat is not None
        top, colour, reports = self._reports_top, theme.SEATS[self._eye_seat], self._reports
        whole = QRectF(GUTTER, top, scale.width - GUTTER - EDGE, REPORTS)
        painter.fillRect(whole, theme.colour(theme.STAGE))
        frames = np.array([each.frame for each in reports])
        under = scale.first + (np.arange(max(int(whole.width()), 1)) + 0.5) / scale.pitch
        newest = np.searchsorted(frames, under, "right") - 1
        last = len(self._review.replay) - 1
        fought = self._review.fight.fought[np.minimum(under.astype(int), last)]
        showing = [
            reports[n] if n >= 0 and on else None for n, on in zip(newest, fought, strict=True)
        ]
        if heat := _heat(showing, colour):
            painter.drawImage(whole, heat)
        self._paint_texts(painter, showing, whole, alone=heat is None)
        valued = [each for each in reports if each.value is not None]
        if valued:
            values, at = np.array([each.value for each in valued]), [e.frame for e in valued]
            shares = normalised(values)
            for each in self._review.fight.rounds:  # its first decision looks at the frame before
                part = slice(*np.searchsorted(at, (each.frames.start - 1, each.frames.stop)))
                points = np.array(at[part])
                _curve(painter, scale, points, shares[part], top + 3, REPORTS - 6, theme.TEXT, 1)

    def _paint_texts(
        self, painter: QPainter, showing: list[Report | None], whole: QRectF, alone: bool
    ) -> None:
        """Draws a band with a colour for each text, and writes the text where it fits."""
        texts = [report.text if report else "" for report in showing]
        starts = [x for x, text in enumerate(texts) if not x or text != texts[x - 1]]
        shades = {text: n for n, text in enumerate(dict.fromkeys(r.text for r in self._reports))}
        painter.setPen(theme.colour(theme.TEXT))
        for start, stop in zip(starts, [*starts[1:], len(texts)], strict=True):
            if text := texts[start]:
                area = QRectF(GUTTER + start, whole.top(), stop - start, REPORTS if alone else 4)
                colour = theme.SHADES[shades[text] % len(theme.SHADES)]
                painter.fillRect(area, theme.colour(colour, 0.3 if alone else 0.8))
                if alone and area.width() > 60:
                    flags = int(Qt.TextFlag.TextWordWrap) | int(Qt.AlignmentFlag.AlignTop)
                    painter.drawText(area.adjusted(3, 2, -2, 0), flags, text)

    def _paint_mark(self, painter: QPainter, scale: TimeScale, mark: TimelineMark) -> None:
        y, frames = self.middle_of(mark), range(mark.frame, mark.frame + mark.length)
        if mark.kind == EventKind.TAKEOVER:
            painter.fillRect(
                scale.area(frames, y - LANE / 2, LANE), theme.colour(mark.colour, 0.25)
            )
        elif mark.kind == EventKind.COMBO:
            bar = scale.area(frames, y - 3, 6).adjusted(-3, 0, 3, 0)
            fill_rounded(painter, bar, theme.colour(mark.colour, 0.55), 3)
        elif mark.kind not in marks.ROUNDS:
            image = marks.mark_icon(mark.kind, mark.colour, painter.device().devicePixelRatioF())
            half = marks.SIZE / 2
            painter.drawImage(QPointF(round(scale.x(mark.frame) - half), y - half), image)


def _most_important(shown: list[TimelineMark]) -> list[TimelineMark]:
    """One hit can be several events, so this keeps only the most important of them."""
    rivals = (mark for mark in shown if mark.kind in _BY_IMPORTANCE)
    best = {
        (m.frame, m.seat): m for m in sorted(rivals, key=lambda m: _BY_IMPORTANCE.index(m.kind))
    }
    return [mark for mark in shown if mark.kind not in _BY_IMPORTANCE] + list(best.values())


def _curve(
    painter: QPainter,
    scale: TimeScale,
    frames: NDArray[Any],
    shares: NDArray[Any],
    top: float,
    height: float,
    colour: str,
    width: float = 1.5,
) -> None:
    start, stop = np.searchsorted(frames, (scale.first, scale.first + scale.frames)).tolist()
    seen = slice(max(start - 1, 0), stop + 1)
    points = zip(frames[seen].tolist(), shares[seen].tolist(), strict=True)
    painter.setPen(QPen(theme.colour(colour), width))
    painter.drawPolyline([QPointF(scale.x(at), top + (1 - share) * height) for at, share in points])


def _heat(showing: list[Report | None], colour: str) -> QImage | None:
    """Returns a heat map with a column for each pixel, and a row for each choice of action."""
    columns = [sum(report.probabilities, ()) if report else () for report in showing]
    if not (height := max(map(len, columns))):
        return None
    pixels = np.zeros((height, len(columns), 4), np.uint8)
    pixels[..., :3] = tuple(bytes.fromhex(colour[1:]))
    for x, chances in enumerate(columns):
        pixels[: len(chances), x, 3] = np.clip(chances, 0, 1) * 255
    form = QImage.Format.Format_RGBA8888
    return QImage(pixels.data, len(columns), height, len(columns) * 4, form).copy()
