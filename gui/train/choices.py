"""Asks in a player's words what an agent is to be, and makes a training config of the answers."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from kumite.agents.catalog import offers
from kumite.engine.spec import GameSpec
from kumite.gui.play.seat_card import PortraitTile
from kumite.gui.widgets.basics import drop_down, label, offer, select
from kumite.gui.widgets.layouts import STRETCH, column, empty, row
from kumite.gui.widgets.task import LatestTask
from kumite.training.config import SELF, TrainingConfig
from kumite.training.rewards import styles_for

_PERSONS_DELAY = 15  # frames
_CHECKPOINT_SECONDS = 4  # so that someone who watches sees it improve
_MOST_TILES, _TILE, _TILES_WIDTH, _TILE_GAP = 9, 101, 416, 4
_LEAGUE = ""  # in place of an opponent, since no agent has this name
_REACTIONS = {0: "Instant", _PERSONS_DELAY: "A person's: a quarter of a second late"}
_STYLES = {
    "": "Balanced: whatever wins",
    "aggressive": "Aggressive: moves in and attacks",
    "defensive": "Defensive: guards and punishes",
    "zoning": "Zoning: fights from a distance",
    "varied": "Varied: uses many moves",
}


class AgentChoices(QWidget):
    changed = Signal()
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._spec: GameSpec | None = None
        self._looking = LatestTask()
        self.tiles: dict[str, PortraitTile] = {}
        self._portraits = row(gap=_TILE_GAP)
        self.character = drop_down("Character", shrinks=True)
        self.reactions = drop_down("Reactions", _REACTIONS, shrinks=True)
        self.opponents = drop_down("Opponents", {"cpu": "The CPU"}, shrinks=True)
        self.style_choice = drop_down("Style", {"": _STYLES[""]}, shrinks=True)
        fields = QGridLayout()
        fields.setSpacing(8)
        fields.setColumnStretch(1, 1)
        for place, field in enumerate(
            (self.character, self.reactions, self.opponents, self.style_choice)
        ):
            fields.addWidget(label(field.accessibleName(), "muted"), place, 0)
            fields.addWidget(field, place, 1)
            field.currentIndexChanged.connect(lambda _: self.changed.emit())
        self.setLayout(column(self._portraits, fields, STRETCH, gap=10))
        self.setFocusProxy(self.character)
        self.character.currentIndexChanged.connect(self._portray)

    def offer_for(self, spec: GameSpec) -> None:
        """Offers what this game has. It keeps each choice that still stands."""
        if spec != self._spec:
            self._spec = spec
            self._lay_out(spec)
        self._looking.run(lambda _: _titles_for(spec), self._offer, self.failed.emit)

    def config(self) -> TrainingConfig:
        opponent, character = self.opponents.currentData(), self._character
        table: dict[str, object] = {"checkpoint_seconds": _CHECKPOINT_SECONDS}
        table |= {"opponents": [opponent]} if opponent else {"method": "league"}
        if character:
            table["characters"] = [character]
        if delay := self.reactions.currentData():
            table["view"] = {"delay": delay}
        if style := self.style_choice.currentData() or "":  # it is None while the list is renewed
            table["rewards"] = {style: 1.0}
        name = f"{style.capitalize()} {character or ('agent' if style else 'Agent')}"
        return TrainingConfig.checked(table | {"name": name.strip()[:40]})

    @property
    def _character(self) -> str:
        return str(self.character.currentData() or "")

    def _offer(self, titles: tuple[dict[str, str], dict[str, str]]) -> None:
        offer(self.opponents, titles[0])
        offer(self.style_choice, titles[1])

    def _lay_out(self, spec: GameSpec) -> None:
        roster = [each for each in spec.characters if each.selectable]
        self.tiles = {}
        empty(self._portraits)
        names = {each.name: each.name for each in roster}
        offer(self.character, names | {"": "All of them" if roster else "The game's own"})
        self.character.setEnabled(bool(roster))
        if 0 < len(roster) <= _MOST_TILES and all(each.portraits for each in roster):
            side = min(_TILE, (_TILES_WIDTH + _TILE_GAP) // len(roster) - _TILE_GAP)
            for name in names:
                tile = self.tiles[name] = PortraitTile(
                    0, side, partial(select, self.character, name)
                )
                self._portraits.addWidget(tile)
        self._portray()

    def _portray(self) -> None:
        for each in self._spec.characters if self._spec else ():
            if tile := self.tiles.get(each.name):
                tile.portray(each.name, each, 0, self._character in ("", each.name))


def _titles_for(spec: GameSpec) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the opponents and the styles. It reads the library, which may take a moment."""
    opponents = {"cpu": "The CPU, at every level" if spec.cpu_levels else "The game itself"}
    opponents |= {SELF: "Itself", _LEAGUE: "A league of its past selves, and the CPU"}
    levels = {f"cpu:{level}": f"The CPU, at level {level}" for level in spec.cpu_levels}
    named = (each.spec for each in offers(spec, 1) if each.spec != "human")
    opponents |= {name: levels.get(name, f"The agent {name}") for name in named}
    styles = ["", *styles_for(TrainingConfig(game=spec.id))]
    return opponents, {style: _STYLES[style] for style in styles}
