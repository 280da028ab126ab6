"""The agents as cards, each with its portrait, its rating and its last results."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter

from kumite.gui import theme
from kumite.gui.agents.details import KIND_TITLES
from kumite.gui.widgets.card_gallery import LINE, CardGallery, draw_line
from kumite.gui.widgets.painting import fill_rounded
from kumite.gui.widgets.portraits import portrait
from kumite.matches.ratings.rating import Rating
from kumite.matches.roster import AgentListing

_FACE, _CHIP = 80, 18
_RESULTS = {1.0: ("W", theme.GOOD), 0.5: ("D", theme.MUTED), 0.0: ("L", theme.DANGER)}


class AgentGallery(CardGallery):
    def __init__(self) -> None:
        super().__init__("Agents", least_width=240)
        self.ratings: dict[tuple[str, str], Rating] = {}  # by game and agent spec

    def rating_of(self, agent: AgentListing) -> Rating | None:
        return self.ratings.get((agent.game.id if agent.game else "", agent.spec))

    def face_height(self, width: int) -> int:
        return _FACE

    def buttons_of(self, item: AgentListing) -> Sequence[str]:
        return () if item.problem else ("Fight", "Watch", "Edit")[: 2 + item.is_script]

    def describe(self, item: AgentListing) -> str:
        results = " ".join(_RESULTS[each.points][0] for each in item.last_results)
        last = f"last results {results}" if results else "no match yet"
        return f"{item.name}, {_kind_of(item)}, {self._rating_text(item)}, {last}"

    def paint_face(self, painter: QPainter, area: QRect, item: AgentListing) -> None:
        painter.drawPixmap(area.topLeft(), portrait(item.game, item.name, _FACE, item.character))
        line = QRect(area.left() + _FACE + 10, area.top(), area.width() - _FACE - 10, LINE)
        for text, ink, size, bold in (
            (item.name, theme.TEXT, 15, True),
            (_kind_of(item), theme.DANGER if item.problem else theme.MUTED, 12, False),
            (
                self._rating_text(item),
                theme.TEXT if self.rating_of(item) else theme.MUTED,
                12,
                False,
            ),
        ):
            draw_line(painter, line, text, ink, size, bold)
            line.translate(0, LINE + 1)
        if not item.last_results:
            draw_line(painter, line, "No match yet", theme.MUTED)
        painter.setFont(theme.font(11, bold=True))
        for place, outcome in enumerate(item.last_results):
            letter, ink = _RESULTS[outcome.points]
            chip = QRectF(line.left() + place * (_CHIP + 3), line.top() + 2, _CHIP, _CHIP)
            fill_rounded(painter, chip, theme.colour(ink, 0.2), 4)
            painter.setPen(theme.colour(ink))
            painter.drawText(chip, Qt.AlignmentFlag.AlignCenter, letter)

    def _rating_text(self, agent: AgentListing) -> str:
        rating = self.rating_of(agent)
        return rating.brief if rating else "Not rated"


def _kind_of(agent: AgentListing) -> str:
    return "Not ready" if agent.problem else KIND_TITLES[agent.kind]
