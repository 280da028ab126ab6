"""The timeline under the replay: scrub, jump to a mark, zoom and choose a loop."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from kumite.gui import theme
from kumite.gui.studio.marks import TimelineMark
from kumite.gui.studio.review import Review
from kumite.gui.studio.tracks import CURVES, EDGE, GUTTER, LANE, RULER, TimeScale, Tracks
from kumite.gui.widgets.basics import tooltip
from kumite.gui.widgets.keyboard import KeyboardAccess

ZOOM_STEP = 1.6
_FEWEST_FRAMES = 40
_REACH = 6  # pixels within which the pointer is on a mark
_HELP = "Drag to scrub, Shift and drag to loop, and turn the wheel to zoom."


class Timeline(QWidget):
    sought = Signal(int)
    loop_chosen = Signal(object)  # a range of frames

    def __init__(self) -> None:
        super().__init__()
        KeyboardAccess(self)  # the player has a key for all that the mouse does here
        self.frame = 0
        self.loop: range | None = None
        self.tracks: Tracks | None = None
        self._length = 1
        self._first, self._frames = 0.0, 1.0
        self._drawn: tuple[object, QPixmap] | None = None
        self._pressed: QPointF | None = None  # until a click has become a drag
        self._loop_from: int | None = None
        self._scrubbing = False
        self.setAccessibleName("Timeline")
        self.setAccessibleDescription(_HELP)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFixedHeight(RULER + 2 * LANE + CURVES + 4)

    @property
    def scale(self) -> TimeScale:
        return TimeScale(self._first, self._frames, self.width())

    def begin(self, length: int) -> None:
        self._length, self.tracks, self.loop, self.frame = max(length, 1), None, None, 0
        self.fit()

    def show_review(
        self, review: Review, marks: Sequence[TimelineMark], eye_seat: int | None
    ) -> None:
        self.tracks = Tracks(review, marks, eye_seat)
        self.setFixedHeight(self.tracks.height)
        self.update()

    def show_frame(self, frame: int) -> None:
        moved, self.frame = frame != self.frame, frame
        if moved and not self._first <= frame < self._first + self._frames:
            lead = 0.9 if frame < self._first else 0.1
            self._show_span(frame - self._frames * lead, self._frames)
        self.update()

    def show_loop(self, loop: range | None) -> None:
        self.loop = loop
        self.update()

    def fit(self) -> None:
        self._show_span(0, self._length)

    def zoom(self, factor: float, about: float | None = None) -> None:
        """Keeps the frame `about`, or else the one on screen, where it is."""
        about = self.frame + 0.5 if about is None else about
        frames = min(max(self._frames / factor, _FEWEST_FRAMES), self._length)
        share = min(max((about - self._first) / self._frames, 0), 1)
        self._show_span(about - share * frames, frames)

    def marks_at(self, point: QPointF) -> list[TimelineMark]:
        """Returns the marks of the nearest marked frame, if one is within reach."""
        if (tracks := self.tracks) is None:
            return []
        scale = self.scale
        near = [
            (abs(scale.x(mark.frame) - point.x()), mark)
            for mark in tracks.visible(scale)
            if abs(tracks.middle_of(mark) - point.y()) <= LANE / 2 + 1
        ]
        least = min((distance for distance, _ in near), default=_REACH)
        return [mark for distance, mark in near if distance == least < _REACH]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._pressed = point
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._loop_from = self._frame_at(point)
            return
        self._scrubbing = True
        marks = self.marks_at(point)
        self.sought.emit(marks[0].frame if marks else self._frame_at(point))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._pressed is not None and abs(point.x() - self._pressed.x()) < 3:
            return
        self._pressed = None
        if self._loop_from is not None:
            first, last = sorted((self._loop_from, self._frame_at(point)))
            self.loop_chosen.emit(range(first, last + 1))
        elif self._scrubbing:
            self.sought.emit(self._frame_at(point))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._loop_from, self._scrubbing = None, False

    def wheelEvent(self, event: QWheelEvent) -> None:
        across, up = event.angleDelta().x() / 120, event.angleDelta().y() / 120
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier or abs(across) > abs(up):
            self._show_span(self._first - (across or up) * self._frames / 8, self._frames)
        else:
            self.zoom(ZOOM_STEP**up, self.scale.frame(event.position().x()))

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        point = QPointF(event.pos())
        marks = self.marks_at(point)
        frame = marks[0].frame if marks else self._frame_at(point)
        told = self.tracks.report_at(frame, point.y()) if self.tracks else []
        lines = [mark.text for mark in marks] or told or [_HELP]
        QToolTip.showText(event.globalPos(), tooltip("\n".join((f"Frame {frame}", *lines))), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        scale, height = self.scale, self.height()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._background())
            if self._frames < self._length:  # where in the whole match this span lies
                whole = TimeScale(0, self._length, self.width())
                span = range(int(self._first), int(self._first + self._frames))
                painter.fillRect(whole.area(span, height - 3, 2), theme.colour(theme.MUTED))
            painter.setClipRect(GUTTER - 5, 0, self.width() - GUTTER - EDGE + 10, height)
            if self.loop is not None:
                area = scale.area(self.loop, 0, height)
                painter.fillRect(area, theme.colour(theme.TEXT, 0.11))
                for x in (area.left(), area.right() - 1):
                    painter.fillRect(QRectF(x, 0, 1, height), theme.colour(theme.MUTED))
            x, ink = round(scale.x(self.frame)), theme.colour(theme.ACCENT_HOVER)
            painter.fillRect(x - 1, 0, 2, height, ink)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ink)
            painter.drawPolygon([QPointF(x - 5, 0), QPointF(x + 5, 0), QPointF(x, 7)])

    def _background(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        key = self.tracks, self.scale, self.height(), ratio
        if self._drawn is None or self._drawn[0] != key:
            image = QPixmap(self.size() * ratio)
            image.setDevicePixelRatio(ratio)
            image.fill(theme.colour(theme.SURFACE))
            if self.tracks is not None:
                with QPainter(image) as painter:
                    self.tracks.paint(painter, self.scale)
            self._drawn = key, image
        return self._drawn[1]

    def _frame_at(self, point: QPointF) -> int:
        return min(max(int(self.scale.frame(point.x())), 0), self._length - 1)

    def _show_span(self, first: float, frames: float) -> None:
        self._first, self._frames = min(max(first, 0), self._length - frames), frames
        self.update()
