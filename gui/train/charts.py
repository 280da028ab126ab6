"""A run's learning curves, and a league's pay-off table."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QLinearGradient, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.stats.charts import Chart, elided
from kumite.gui.train.snapshot import clock_text, count_text, measure_title
from kumite.gui.widgets.basics import tooltip
from kumite.gui.widgets.painting import antialiased, fill_rounded
from kumite.training.runs import Payoff, Point

_MOST_POINTS = 600
_SMOOTHED_SHARE = 1 / 25
_TIME_STEPS = (5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_TICK_PIXELS = 80


def is_share(measure: str) -> bool:
    return "win_rate" in measure or "accuracy" in measure


def value_text(measure: str, value: float) -> str:
    if is_share(measure):
        return f"{value:.0%}"
    return count_text(value) if value >= 1000 else f"{value:.3g}"


def smoothed(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns a centred moving average, which neither lags nor leaves the data's range."""
    window = np.ones(2 * int(len(values) * _SMOOTHED_SHARE / 2) + 1)
    return np.convolve(values, window, "same") / np.convolve(np.ones(len(values)), window, "same")


class LearningCurve(Chart):
    """One measure over the training time, with a faint raw line and a bold smoothed one."""

    def __init__(self, name: str, ink: str) -> None:
        self.measure = ""
        self._points: list[Point] = []
        self._span = 60.0
        super().__init__(name)
        self.getAxis("left").setWidth(50)
        self.getAxis("left").setTextPen(theme.MUTED)
        self._rules = self.plot(connect="pairs", pen=theme.RAISED)
        self._raw = self.plot(pen=theme.colour(ink, 0.3), antialias=True)
        self._glow = self.plot(pen=None)
        self.line = self.plot(pen=pyqtgraph.mkPen(ink, width=2), antialias=True)
        self._tip = self.plot(pen=None, symbolBrush=ink, symbolPen=theme.SURFACE, symbolSize=10)
        self._ink = ink

    def draw(self, points: Sequence[Point], measure: str, span: float) -> None:
        """`span` is the seconds that the run is to take, or 0."""
        known = [point for point in points if measure in point]
        self.measure, self._points = measure, known
        self._span = max(span, known[-1]["seconds"] if known else 0) or 60
        times, values = (np.array([p[key] for p in known], float) for key in ("seconds", measure))
        smooth = smoothed(values) if known else values
        low, high = self._set_scale(values)
        shown = np.linspace(0, len(known) - 1, min(len(known), _MOST_POINTS)).astype(int)
        fade = QLinearGradient(0, low, 0, high)
        fade.setColorAt(0, theme.colour(self._ink, 0))
        fade.setColorAt(1, theme.colour(self._ink, 0.3))
        self._raw.setData(times[shown], values[shown])
        self._glow.setData(times[shown], smooth[shown], fillLevel=low, fillBrush=QBrush(fade))
        self.line.setData(times[shown], smooth[shown])
        self._tip.setData(times[-1:], smooth[-1:])
        self.fit()

    def fit(self) -> None:
        least = self._span * _TICK_PIXELS / max(self.width(), _TICK_PIXELS)
        every = next((step for step in _TIME_STEPS if step >= least), 3600 * (least // 3600 + 1))
        times = np.arange(0, self._span + 1e-6, every)
        self.getAxis("bottom").setTicks([[(time, clock_text(time)) for time in times]])
        self.setXRange(-0.04 * self._span, 1.05 * self._span, padding=0)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._points:
            self.setToolTip("")
            return
        time = self.getViewBox().mapSceneToView(self.mapToScene(event.position().toPoint())).x()
        point = min(self._points, key=lambda each: abs(each["seconds"] - time))
        value = f"{measure_title(self.measure)} {value_text(self.measure, point[self.measure])}"
        when = f"{clock_text(point['seconds'])} and {count_text(point['steps'])} steps"
        self.setToolTip(tooltip(f"{value}, after {when}"))

    def _set_scale(self, values: NDArray[np.float64]) -> tuple[float, float]:
        if is_share(self.measure) or not len(values):
            marks = np.linspace(0, 1, 5 if is_share(self.measure) else 2)
        else:
            reach = float(np.ptp(values)) or abs(values[0]) or 1.0
            decade = 10 ** np.floor(np.log10(reach / 3))
            step = next(decade * each for each in (1, 2, 5, 10) if decade * each >= reach / 3)
            first = np.floor(values.min() / step)
            marks = step * np.arange(first, max(np.ceil(values.max() / step), first + 1) + 1) + 0.0
        low, high = float(marks[0]), float(marks[-1])
        self.getAxis("left").setTicks([[(mark, value_text(self.measure, mark)) for mark in marks]])
        self._rules.setData([0, self._span] * len(marks), np.repeat(marks, 2))
        self.setYRange(low, high, padding=0.08)
        return low, high


class PayoffMap(QWidget):
    """How often each row beats each column. Columns carry the rows' initials."""

    _NAMES, _HEAD, _LARGEST, _LEAST_WRITTEN = 104, 22, 64, 27  # pixels

    def __init__(self) -> None:
        super().__init__()
        self.payoff = Payoff([], [])
        self.setAccessibleName("Pay-off table")
        self.setMouseTracking(True)

    def draw(self, payoff: Payoff) -> None:
        self.payoff = payoff
        self.update()

    def words_at(self, place: QPointF) -> str:
        names, wins = self.payoff
        side = self._side()
        row, column = int((place.y() - self._HEAD) // side), int((place.x() - self._NAMES) // side)
        if row == column or not (0 <= row < len(names) and 0 <= column < len(names)):
            return ""
        return f"{names[row]} wins {wins[row][column]:.0%} against {names[column]}"

    def cell(self, row: int, column: int) -> QRectF:
        side = self._side()
        return QRectF(self._NAMES + column * side, self._HEAD + row * side, side, side)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        words = self.words_at(event.position())
        self.setToolTip(tooltip(words) if words else "")

    def paintEvent(self, event: QPaintEvent) -> None:
        names, wins = self.payoff
        side, align = self._side(), Qt.AlignmentFlag
        with antialiased(self) as painter:
            painter.setFont(theme.font(11))
            painter.setPen(theme.colour(theme.MUTED))
            for place in range(0, len(names), int(26 // side) + 1):
                own = self.cell(place, place).center()
                top = QRectF(own.x() - 20, 0, 40, self._HEAD)
                painter.drawText(top, align.AlignCenter, _initials(names[place]))
                left = QRectF(0, own.y() - 10, self._NAMES - 8, 20)
                text = elided(names[place], self._NAMES - 8)
                painter.drawText(left, align.AlignRight | align.AlignVCenter, text)
            for row, column in np.ndindex(len(names), len(names)):
                box = self.cell(row, column).adjusted(side / 30, side / 30, -side / 30, -side / 30)
                lead = 2 * wins[row][column] - 1
                ink = theme.colour(theme.BACKGROUND) if row == column else theme.heat(lead)
                fill_rounded(painter, box, ink, side / 9)
                if row != column and side >= self._LEAST_WRITTEN:
                    painter.setPen(theme.colour(theme.TEXT))
                    painter.drawText(box, align.AlignCenter, f"{100 * wins[row][column]:.0f}")

    def _side(self) -> float:
        room = min(self.width() - self._NAMES, self.height() - self._HEAD)
        return max(min(room / max(len(self.payoff.names), 1), self._LARGEST), 1)


def _initials(name: str) -> str:
    return "".join(word if word.isdecimal() else word[0].upper() for word in name.split())
