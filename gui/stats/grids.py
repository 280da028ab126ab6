"""Charts with named rows and columns: head to head, and behaviour side by side."""

from collections.abc import Iterable, Sequence

import pyqtgraph
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from kumite.gui import theme
from kumite.gui.stats.charts import NAME_WIDTH, Chart, MatchLink, elided, link_to_rate
from kumite.replays.analysis.play_style import PlayStyle
from kumite.replays.statistics.results import AgentIdentity, AgentStats

_INSET = 4
_LARGEST_ROW = 64  # pixels, so that two agents do not make huge cells
_SURE_AFTER = 10  # matches at which a cell has half of its full colour


class _Grid(Chart):
    """Row `r` and column `c` meet at the point (c, r)."""

    def __init__(self, name: str, widest_column: int) -> None:
        self._heads: tuple[Sequence[str], Sequence[str]] = ((), ())
        self._widest = widest_column
        self.cells: dict[tuple[int, int], MatchLink] = {}
        self.texts: list[tuple[str, QPointF, float]] = []
        super().__init__(name)
        self.invertY()
        self.hideAxis("bottom")
        self.showAxis("top")
        self.getAxis("left").setWidth(NAME_WIDTH + 12)
        self.getAxis("top").setHeight(28)

    def fit(self) -> None:
        rows, columns = self._heads
        across, down = max(self.width() - NAME_WIDTH - 12, 1), max(self.height() - 28, 1)
        width = min(across / max(len(columns), 1), self._widest)
        for side, names, room in (("left", rows, NAME_WIDTH), ("top", columns, width - 8)):
            self.getAxis(side).setTicks([[(n, elided(t, room)) for n, t in enumerate(names)]])
        self.setXRange(-0.5, across / width - 0.5, padding=0)
        self.setYRange(-0.5, max(len(rows), down / _LARGEST_ROW) - 0.5, padding=0)

    def links(self) -> Iterable[MatchLink]:
        return self.cells.values()

    def link_at(self, x: float, y: float) -> MatchLink | None:
        return self.cells.get((round(y), round(x)))

    def _begin(self, rows: Sequence[str], columns: Sequence[str]) -> None:
        self.clear()
        self._heads, self.cells, self.texts = (rows, columns), {}, []
        self.fit()

    def _boxes(self, **shapes: object) -> None:
        self.addItem(pyqtgraph.BarGraphItem(pen=pyqtgraph.mkPen(None), **shapes))

    def _write(self, text: str, x: float, y: float, anchor: float = 0.5) -> None:
        self.texts.append((text, QPointF(x, y), anchor))

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        """Draws the figures. An item of the scene for each would take a millisecond to make."""
        painter.setFont(theme.font(12, bold=True))
        painter.setPen(theme.colour(theme.TEXT))
        metrics = painter.fontMetrics()
        for text, place, anchor in self.texts:
            left = -anchor * metrics.horizontalAdvance(text) if anchor else _INSET
            offset = QPointF(left, metrics.capHeight() / 2)
            painter.drawText(self.getViewBox().mapViewToScene(place) + offset, text)


class HeatMap(_Grid):
    def __init__(self) -> None:
        super().__init__("Head to head", widest_column=150)

    def draw(self, agents: Sequence[AgentIdentity], pairings: Sequence[AgentStats]) -> None:
        names = [agent.name for agent in agents]
        self._begin(names, names)
        places = {agent.id: place for place, agent in enumerate(agents)}
        latest = {(agent.id, agent.version) for agent in agents}
        met = {
            (places[each.agent.id], places[int(each.value)]): each
            for each in pairings
            if each.decided
            and each.agent.id in places
            and (each.value, each.opponent_version) in latest
        }
        cells = [(row, column) for row in places.values() for column in places.values()]
        if cells:
            rows, columns = zip(*cells, strict=True)
            inks = [_heat(met.get(cell)) for cell in cells]
            self._boxes(x=columns, y=rows, width=0.97, height=0.94, brushes=inks)
        for (row, column), stats in met.items():
            self.cells[row, column] = link_to_rate(stats)
            self._write(stats.rate_text, column, row)


def _heat(stats: AgentStats | None) -> QColor:
    """Returns a cell's colour. Draws are neutral, and few matches colour it less than many."""
    if stats is None:
        return theme.colour(theme.BACKGROUND)
    lead = stats.wins + stats.forfeit_wins - stats.losses - stats.forfeit_losses
    return theme.heat(lead / (stats.decided + _SURE_AFTER))


class ProfileChart(_Grid):
    """In each row, the longest bar is the largest figure, or 100%."""

    def __init__(self) -> None:
        super().__init__("Behaviour", widest_column=320)

    def draw(self, profiles: Sequence[PlayStyle]) -> None:
        names = list(dict.fromkeys(name for each in profiles for name in each.figures))
        self._begin(names, [f"{each.name}, {len(each.match_ids)} played" for each in profiles])
        for row, name in enumerate(names):
            figures = {c: p.figures[name] for c, p in enumerate(profiles) if name in p.figures}
            most = max(100 if each.unit else each.value or 0 for each in figures.values()) or 1
            lefts = [column - 0.46 for column in figures]
            filled = [0.92 * (each.value or 0) / most for each in figures.values()]
            for widths, ink in ((0.92, theme.RAISED), (filled, theme.colour(theme.MUTED, 0.3))):
                self._boxes(x0=lefts, y=[row] * len(lefts), width=widths, height=0.66, brush=ink)
            for column, figure in figures.items():
                profile = profiles[column]
                words = f"{profile.name}: {name.lower()} {figure.text} in these recent matches"
                self.cells[row, column] = profile.matches(), words
                self._write(figure.text, column - 0.44, row, anchor=0)
