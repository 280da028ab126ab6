"""The games as cards, each with its picture, its state, its leader and its last result."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter

from kumite.games.emulated.library import GameState, GameSummary
from kumite.gui import theme
from kumite.gui.games.inventory import VARIANT, is_emulated
from kumite.gui.games.thumbnails import Thumbnails
from kumite.gui.icons import icon
from kumite.gui.widgets.card_gallery import LINE, CardGallery, draw_line

if TYPE_CHECKING:
    from kumite.matches.form import GameForm

_TEXT_HEIGHT = 4 * LINE + 6

STATE_COLOURS = {
    GameState.RATED: theme.GOOD,
    GameState.UNVERIFIED: theme.STAR,
    GameState.NEEDS_MAP: theme.SEATS[0],
    GameState.NEEDS_CORE: theme.DANGER,
    GameState.BROKEN: theme.DANGER,
    GameState.NO_ROM: theme.MUTED,
}


def state_of(game: GameSummary, thumbnails: Thumbnails) -> GameState:
    """Taking its picture is the first time that a game is started, and may show it broken."""
    return GameState.BROKEN if game.id in thumbnails.failures else game.state


def paint_thumbnail(
    painter: QPainter, area: QRect, game: GameSummary, thumbnails: Thumbnails
) -> None:
    painter.setRenderHints(
        QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
    )
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(theme.STAGE))
    painter.drawRoundedRect(area, 6, 6)
    picture = thumbnails.get(game)
    size = (
        picture.size().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio) if picture else None
    )
    target = QRect(area.topLeft(), size or QSize(36, 36))
    target.moveCenter(area.center())
    if picture:
        painter.drawPixmap(target, picture)
    else:
        icon("cartridge", theme.HOVER).paint(painter, target)


def leader_text(form: "GameForm | None") -> str:
    if form is None or form.leader is None:
        return ""
    return f"Best: {form.leader.name}, {form.leader.rating.brief.casefold()}"


class Gallery(CardGallery):
    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__("Games", least_width=230)
        self.forms: Mapping[str, GameForm] = {}  # by id
        self._thumbnails = thumbnails
        thumbnails.changed.connect(self.viewport().update)

    @property
    def games(self) -> Sequence[GameSummary]:
        return self.items

    def face_height(self, width: int) -> int:
        return width * 9 // 16 + _TEXT_HEIGHT

    def buttons_of(self, item: GameSummary) -> Sequence[str]:
        plays = () if item.problem else ("Fight", "Watch")
        can_edit = item.system == VARIANT or (plays and is_emulated(item))
        return (*plays, "Edit") if can_edit else plays

    def describe(self, item: GameSummary) -> str:
        return ", ".join(text for text, _ in self._lines(item) if text)

    def paint_face(self, painter: QPainter, area: QRect, item: GameSummary) -> None:
        picture = area.adjusted(0, 0, 0, -_TEXT_HEIGHT)
        paint_thumbnail(painter, picture, item, self._thumbnails)
        line = QRect(area.left(), picture.bottom() + 8, area.width(), LINE)
        for place, (text, ink) in enumerate(self._lines(item)):
            draw_line(painter, line, text, ink, 12 if place else theme.TEXT_SIZE, bold=not place)
            line.translate(0, LINE)

    def _lines(self, game: GameSummary) -> list[tuple[str, str]]:
        state, form = state_of(game, self._thumbnails), self.forms.get(game.id)
        leader = "" if game.problem else leader_text(form)
        last = f"Last: {form.last_results[0]}" if form and form.last_results else "No match yet"
        return [
            (game.title, theme.TEXT),
            (game.system, theme.MUTED),
            (leader, theme.TEXT) if leader else (state, STATE_COLOURS[state]),
            ("" if game.problem else last, theme.MUTED),
        ]
