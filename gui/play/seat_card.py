"""The lobby's card that chooses who plays a seat, and as which character."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QLinearGradient, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QFrame, QGridLayout, QSizePolicy

from kumite.engine.spec import Character
from kumite.gui import theme
from kumite.gui.icons import paint_icon
from kumite.gui.play.lineup import AgentOption
from kumite.gui.settings_file import SeatChoice
from kumite.gui.viewer.move_list import move_line
from kumite.gui.widgets.basics import ShortLabel, drop_down, label, offer, select, tooltip
from kumite.gui.widgets.layouts import STRETCH, Grow, column, container, empty, row
from kumite.gui.widgets.painting import antialiased
from kumite.gui.widgets.portraits import character_art

_OUTFIT_TILE, _TILE_GAP, _TILES_ACROSS = 50, 6, 5
_BESIDE_FACE, _AROUND_FACE = 300, 135  # the room that the rest of a card needs
_SPECIALS_SHOWN = 4
_MOST_TILES = 10  # a larger roster, or one without portraits, is a list


class PortraitTile(QAbstractButton):
    """A character's portrait or initial, or a die for the random choice."""

    def __init__(self, seat: int, side: int, on_click: Callable[[], None] | None = None) -> None:
        super().__init__()
        self._seat = seat
        self._image: QImage | None = None
        self._initial = ""
        self.chosen = False
        self.setFixedSize(QSize(side, side))
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setEnabled(on_click is not None)
        if on_click:
            self.clicked.connect(lambda _checked: on_click())

    def portray(self, title: str, character: Character | None, outfit: int, chosen: bool) -> None:
        self._image, self.chosen = character_art(character, outfit), chosen
        self._initial = character.name[:1] if character else ""
        self.setAccessibleName(title)
        self.setToolTip(tooltip(title))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, colour = QRectF(self.rect()).adjusted(2, 2, -2, -2), theme.SEATS[self._seat]
        outline = QPainterPath()
        outline.addRoundedRect(area, 9, 9)
        glow = QLinearGradient(area.topLeft(), area.bottomLeft())
        glow.setColorAt(0, theme.colour(colour, 0.04))
        glow.setColorAt(1, theme.colour(colour, 0.35 if self.chosen else 0.04))
        with antialiased(self) as painter:
            painter.fillPath(outline, theme.colour(theme.RAISED))
            painter.fillPath(outline, glow)
            painter.setClipPath(outline)
            self._paint_face(painter, area)
            if not (self.chosen or self.hasFocus() or self.underMouse()):
                painter.fillPath(outline, theme.colour(theme.SURFACE, 0.45))
            painter.setClipping(False)
            quiet = theme.FAINT if self.underMouse() else theme.LINE
            edge = theme.TEXT if self.hasFocus() else colour if self.chosen else quiet
            painter.strokePath(outline, QPen(theme.colour(edge), 3 if self.hasFocus() else 2))

    def _paint_face(self, painter: QPainter, area: QRectF) -> None:
        if self._image is not None:
            steps = max(1, int(area.height() * self.devicePixelRatioF() / self._image.height()))
            image = self._image.scaled(self._image.size() * steps)
            size = image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatioByExpanding)
            place = QRect((self.width() - size.width()) // 2, 0, size.width(), size.height())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if self._seat:  # the two face each other
                painter.save()
                painter.translate(self.width(), 0)
                painter.scale(-1, 1)
            painter.drawImage(place, image)
            if self._seat:
                painter.restore()
        elif self._initial:
            painter.setFont(theme.font(self.height() // 3, bold=True))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self._initial)
        else:
            inset = area.width() / 4
            paint_icon(painter, "dice", theme.MUTED, area.adjusted(inset, inset, -inset, -inset))


class SeatCard(QFrame):
    agent_chosen = Signal(str)
    character_chosen = Signal(str)
    outfit_chosen = Signal(int)

    def __init__(self, seat: int) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._seat = seat
        self._tile_side = _OUTFIT_TILE
        self._roster: Sequence[Character] | None = None
        self._listed: Character | None = None
        self.tiles: dict[str, PortraitTile] = {}
        self.outfit_tiles: list[PortraitTile] = []
        heading = label(f"P{seat + 1}", "title", colour=theme.SEATS[seat])
        self.agents = drop_down(f"Who plays P{seat + 1}")
        self.agents.activated.connect(lambda: self.agent_chosen.emit(self.agents.currentData()))
        self._about = ShortLabel()
        self._face = PortraitTile(seat, self._tile_side)
        self._moves = column(gap=5, margin=(0, 10, 0, 0))
        self._name, self._style = label(role="title"), label(role="muted", wrap=True)
        self._outfit_title = label("Outfit", "muted")
        self._outfits = row(gap=4)
        self._grid = QGridLayout()
        self._grid.setSpacing(_TILE_GAP)
        self.names = drop_down(f"P{seat + 1} character")
        self.names.activated.connect(lambda: self.character_chosen.emit(self.names.currentData()))
        outfits = row(self._outfits, STRETCH)
        details = column(
            self._name, self._style, self._moves, STRETCH, self._outfit_title, outfits, gap=4
        )
        face = row(column(self._face, STRETCH, gap=0), details, gap=16)
        self._fighter = container(column(face, row(self._grid, STRETCH), self.names))
        self._rungs = column(gap=4)
        self._ladder = container(self._rungs)
        self._stages = 0
        top = row(heading, Grow(self.agents))
        self.setLayout(column(top, self._about, self._fighter, self._ladder, STRETCH, margin=20))

    def fit(self, width: int, height: int) -> None:
        """Makes the portraits as large as a card of this size allows."""
        tile = min((width - 42 + _TILE_GAP) // _TILES_ACROSS - _TILE_GAP, height // 5)
        face = max(tile, min(width - _BESIDE_FACE, height - tile - _AROUND_FACE, 2 * height // 3))
        self._tile_side = tile
        self._face.setFixedSize(face, face)
        for each in self.tiles.values():
            each.setFixedSize(tile, tile)

    def show_agents(self, options: Sequence[AgentOption], chosen: str, record: str) -> None:
        offer(self.agents, {option.spec: option.title for option in options})
        select(self.agents, chosen)
        shown = self.agents.currentData()
        about = next(option.about for option in options if option.spec == shown)
        self._about.setText(f"{record}  ·  {about}" if record else about)
        self._about.setToolTip(tooltip(self._about.text()))
        self.agents.setEnabled(len(options) > 1)

    def show_ladder(self, stages: int) -> None:
        """Shows the stages of an arcade ladder, the first at the bottom. With 0 it is hidden."""
        self._ladder.setVisible(stages > 0)
        if stages == self._stages:
            return
        self._stages = stages
        empty(self._rungs)
        for stage in range(stages, 0, -1):
            ink = theme.SEATS[self._seat] if stage == 1 else theme.MUTED
            rung = label(f"Stage {stage}", "rung", colour=ink)
            rung.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._rungs.addWidget(rung)

    def show_fighter(self, roster: Sequence[Character], choice: SeatChoice) -> None:
        if roster != self._roster:
            self._lay_out(roster)
        current = next((each for each in roster if each.name == choice.character), None)
        outfit = choice.outfit or 0
        name = current.name if current else "Random"
        self._face.portray(name, current, outfit, chosen=True)
        self._name.setText(name)
        self._style.setText(current.style if current else "A fighter is drawn for each match.")
        select(self.names, choice.character)
        if current != self._listed:  # making the list anew takes Qt 50 ms
            self._listed = current
            empty(self._moves)
            for move in current.moves[:_SPECIALS_SHOWN] if current else ():
                self._moves.addLayout(move_line(move))
        for key, tile in self.tiles.items():
            tile.chosen = key == choice.character
            tile.update()
        outfits = current.outfits if current and current.outfits > 1 else 0
        self._outfit_title.setVisible(outfits > 0)
        for index, tile in enumerate(self.outfit_tiles):
            tile.setVisible(index < outfits)
            tile.portray(f"Outfit {index + 1}", current, index, index == outfit)

    def _lay_out(self, roster: Sequence[Character]) -> None:
        self._roster, self.tiles, self.outfit_tiles = roster, {}, []
        self._fighter.setVisible(bool(roster))
        empty(self._grid)
        empty(self._outfits)
        self.names.clear()
        tiled = len(roster) < _MOST_TILES and all(each.portraits for each in roster)
        self.names.setVisible(not tiled)
        for place, character in enumerate((None, *roster)):
            name = character.name if character else ""
            self.names.addItem(name or "Random", name)
            if tiled:
                choose = partial(self.character_chosen.emit, name)
                tile = PortraitTile(self._seat, self._tile_side, choose)
                tile.portray(name or "Random", character, 0, chosen=False)
                self.tiles[name] = tile
                self._grid.addWidget(tile, *divmod(place, _TILES_ACROSS))
        for index in range(max((each.outfits for each in roster), default=0)):
            tile = PortraitTile(self._seat, _OUTFIT_TILE, partial(self.outfit_chosen.emit, index))
            self.outfit_tiles.append(tile)
            self._outfits.addWidget(tile)
