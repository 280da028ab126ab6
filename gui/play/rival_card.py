"""The lobby's ladder of rivals, which says whom to fight next."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QSizePolicy

from kumite.agents.spec import AgentSpec
from kumite.gui import theme
from kumite.gui.looks import agent_title
from kumite.gui.play.lineup import Lineup
from kumite.gui.play.profile import record_text
from kumite.gui.play.seat_card import PortraitTile
from kumite.gui.widgets.basics import ShortLabel, label
from kumite.gui.widgets.layouts import STRETCH, Grow, column, empty, row

_ACROSS = 5
_TICK = "\N{CHECK MARK}"


class RivalCard(QFrame):
    rival_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.tiles: dict[str, PortraitTile] = {}
        self._captions: dict[str, QLabel] = {}
        self._side = 64
        self._face = PortraitTile(1, 112)
        self.standing = label(role="heading", colour=theme.SEATS[1])
        self.name, self._about = label(role="title"), label(role="muted", wrap=True)
        self.record = ShortLabel()
        self._grid = QGridLayout()
        self._grid.setSpacing(6)
        details = column(self.standing, self.name, self._about, self.record, STRETCH, gap=2)
        top = row(self._face, Grow(details), gap=16)
        self.setLayout(column(top, STRETCH, self._grid, margin=20))

    def fit(self, height: int) -> None:
        self._side = max(48, min((height - 250) // 3, 96))
        for tile in self.tiles.values():
            tile.setFixedSize(self._side, self._side)

    def show_ladder(self, lineup: Lineup) -> None:
        ladder, chosen = lineup.ladder, lineup.agent(1)
        names = [rival.spec for rival in ladder]
        if names != list(self.tiles):
            self._lay_out(names)
        for rival in ladder:
            title, record = agent_title(rival.spec), lineup.record(rival.spec)
            character, outfit = lineup.rival_look(rival.spec)
            self.tiles[rival.spec].portray(title, character, outfit, rival.spec == chosen)
            is_next = rival.spec == lineup.next_rival
            ink = theme.GOOD if record.has_beaten else theme.SEATS[1] if is_next else theme.MUTED
            is_cpu = AgentSpec.parse(rival.spec).is_cpu
            short = title.replace(" level", "") if is_cpu else title
            caption = self._captions[rival.spec]
            caption.setText(f"{_TICK} {short}" if record.has_beaten else short)
            caption.setStyleSheet(f"color: {ink}")
            if rival.spec == chosen:
                self._face.portray(title, character, outfit, chosen=True)
                self.name.setText(title)
                self._about.setText(rival.description)
                self.record.setText(record_text(record) or "You have not met yet")
                place = f"{names.index(chosen) + 1} of {len(names)}"
                word = "Next rival" if is_next else "Beaten" if record.has_beaten else "Rival"
                self.standing.setText(f"{word}, {place}" if lineup.next_rival else "All beaten!")

    def _lay_out(self, names: list[str]) -> None:
        empty(self._grid)
        self.tiles, self._captions = {}, {}
        for place, name in enumerate(names):
            self.tiles[name] = PortraitTile(1, self._side, partial(self.rival_chosen.emit, name))
            self._captions[name] = caption = label()
            caption.setFont(theme.font(12))
            caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
            rung = column(row(STRETCH, self.tiles[name], STRETCH, gap=0), caption, gap=0)
            self._grid.addLayout(rung, *divmod(place, _ACROSS))
            self._grid.setColumnStretch(place % _ACROSS, 1)
