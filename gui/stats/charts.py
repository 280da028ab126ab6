"""The charts of win rates with their intervals, by row or by date."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial

import pyqtgraph
from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QResizeEvent

from kumite.gui import theme
from kumite.gui.widgets.basics import tooltip
from kumite.gui.widgets.keyboard import KeyboardAccess
from kumite.replays.statistics.results import DECIDED, AgentStats, by_period
from kumite.replays.store import Query

NAME_WIDTH = 130

_TICK_FONT = 12
_ROW_PIXELS = 26, 44  # at least, and at most
_PERCENTS = [(value, f"{value}%") for value in range(0, 101, 25)]
_DATE_PIXELS = 80
_MOST_PERIODS = 12

# The matches behind a figure, and words for them.
MatchLink = tuple[Query, str]


def elided(text: str, width: float) -> str:
    metrics = QFontMetrics(theme.font(_TICK_FONT))
    return metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideMiddle, int(width))


def link_to_rate(stats: AgentStats) -> MatchLink:
    record = f"won {stats.wins + stats.forfeit_wins:,} of {stats.decided:,}, {stats.rate_text}"
    return stats.matches(DECIDED), f"{stats.subject}: {record} (likely range {stats.interval_text})"


class Chart(pyqtgraph.PlotWidget):  # type: ignore[misc]
    """A fixed chart in the theme's colours. A figure has a tooltip, and opens on a click."""

    picked = Signal(object, str)  # a `MatchLink`

    def __init__(self, name: str) -> None:
        self._ready = False  # the base class resizes itself before it is whole
        super().__init__(background=theme.SURFACE, enableMenu=False)
        self.setAccessibleName(name)
        KeyboardAccess(
            self, lambda: ((each[1], partial(self.picked.emit, *each)) for each in self.links())
        )
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        for side in ("left", "top", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(theme.SURFACE)
            axis.setTextPen(theme.MUTED if side == "bottom" else theme.TEXT)
            font = theme.font(_TICK_FONT)
            axis.setStyle(
                tickFont=font, tickLength=0, tickTextOffset=8, hideOverlappingLabels=False
            )
        self._ready = True

    def link_at(self, x: float, y: float) -> MatchLink | None:
        """Returns the matches behind what is drawn at these coordinates of the data."""
        return None

    def links(self) -> Iterable[MatchLink]:
        return ()

    def fit(self) -> None:
        """Sets the ranges and labels that depend on the size."""

    def follow(self, scrolled: float) -> None:
        """Scrolls with its table, to this fraction of the way."""

    def sizeHint(self) -> QSize:
        return QSize(200, 150)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self._ready:
            self.fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        found = self._link_under(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if found else Qt.CursorShape.ArrowCursor)
        self.setToolTip(tooltip(found[1]) if found else "")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        found = self._link_under(event.position())
        if found and event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(*found)

    def _link_under(self, place: QPointF) -> MatchLink | None:
        point = self.getViewBox().mapSceneToView(self.mapToScene(place.toPoint()))
        return self.link_at(point.x(), point.y())


class RateChart(Chart):
    """Each row has a dot at its win rate, on a bar that spans its interval."""

    def __init__(self) -> None:
        self._rows: Sequence[AgentStats] = ()
        self._scrolled = 0.0
        super().__init__("Win rates")
        self.invertY()
        self.getAxis("bottom").setTicks([_PERCENTS[::2]])
        self.setXRange(-4, 108, padding=0)
        for value, _ in _PERCENTS:
            self.addLine(x=value, pen=theme.FAINT if value == 50 else theme.RAISED)
        nothing = pyqtgraph.mkPen(None)
        self.bars = pyqtgraph.BarGraphItem(
            x0=[], x1=[], y=[], height=0.2, brush=theme.colour(theme.MUTED, 0.45), pen=nothing
        )
        self.dots = pyqtgraph.ScatterPlotItem(size=10, pen=nothing)
        self.addItem(self.bars)
        self.addItem(self.dots)

    def draw(self, rows: Sequence[AgentStats]) -> None:
        self._rows = [each for each in rows if each.decided]
        self.fit()

    def follow(self, scrolled: float) -> None:
        self._scrolled = scrolled
        self.fit()

    def fit(self) -> None:
        room = max(self.height() - 30, _ROW_PIXELS[1])
        count = room // _ROW_PIXELS[0]
        first = round(self._scrolled * max(len(self._rows) - count, 0))
        self._shown = shown = self._rows[first : first + count]
        places = list(range(len(shown)))
        lows, highs = ([100 * (each.interval or (0, 0))[end] for each in shown] for end in (0, 1))
        self.bars.setOpts(x0=lows, x1=highs, y=places)
        inks = [theme.rate_colour(each.win_rate) for each in shown]
        self.dots.setData([100 * (each.win_rate or 0) for each in shown], places, brush=inks)
        names = [elided(each.title, NAME_WIDTH * 0.7) for each in shown]
        self.getAxis("left").setTicks([list(enumerate(names))])
        self.getAxis("left").setWidth(NAME_WIDTH * 0.7 + 12)
        self.setYRange(-0.5, max(len(shown), room / _ROW_PIXELS[1]) - 0.5, padding=0)

    def links(self) -> Iterable[MatchLink]:
        return map(link_to_rate, self._shown)

    def link_at(self, x: float, y: float) -> MatchLink | None:
        return link_to_rate(self._shown[round(y)]) if 0 <= round(y) < len(self._shown) else None


class DateChart(Chart):
    """The win rate of each day, or of a few days together, with its interval."""

    def __init__(self) -> None:
        self._days: dict[float, AgentStats] = {}
        super().__init__("Win rate by date")
        self.getAxis("left").setTicks([_PERCENTS])
        self.getAxis("left").setWidth(46)
        self.setYRange(-4, 104, padding=0)
        for value, _ in _PERCENTS:
            self.addLine(y=value, pen=theme.FAINT if value == 50 else theme.RAISED)
        faint = theme.colour(theme.MUTED, 0.45)
        self._spans = self.plot(connect="pairs", pen=pyqtgraph.mkPen(faint, width=3))
        self.line = self.plot(pen=theme.MUTED, symbolBrush=theme.TEXT, symbolPen=None, symbolSize=7)

    def draw(self, rows: Sequence[AgentStats]) -> None:
        self._days = days = by_period((each for each in rows if each.decided), _MOST_PERIODS)
        self.line.setData(list(days), [100 * (each.win_rate or 0) for each in days.values()])
        ends = [100 * end for each in days.values() for end in each.interval or ()]
        self._spans.setData([day for day in days for _ in range(2)], ends)
        self.fit()

    def fit(self) -> None:
        if not self._days:
            return
        first, last = int(min(self._days)), int(max(self._days))
        margin = max(0.5, (last - first) * 0.08)
        self.setXRange(first - margin, last + margin, padding=0)
        every = (last - first) // max(self.width() // _DATE_PIXELS - 1, 1) + 1
        form = "%b %Y" if every > 60 else "%d %b"
        days = range(first, last + 1, every)
        self.getAxis("bottom").setTicks([[(d, f"{date.fromordinal(d):{form}}") for d in days]])

    def links(self) -> Iterable[MatchLink]:
        return map(link_to_rate, self._days.values())

    def link_at(self, x: float, y: float) -> MatchLink | None:
        if not self._days:
            return None
        return link_to_rate(self._days[min(self._days, key=lambda day: abs(day - x))])
