"""The side of the Games page: the chosen game, and the ROM folders."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from kumite.games.emulated.library import GameState, GameSummary
from kumite.games.emulated.listing import GameListing, MapStatus
from kumite.gui import theme
from kumite.gui.games.gallery import STATE_COLOURS, leader_text, paint_thumbnail, state_of
from kumite.gui.games.inventory import VARIANT
from kumite.gui.games.thumbnails import Thumbnails
from kumite.gui.widgets.basics import (
    ShortLabel,
    button,
    drop_down,
    label,
    offer,
    select,
    tooltip,
)
from kumite.gui.widgets.layouts import STRETCH, Grow, column, empty, row, scroll_area
from kumite.gui.widgets.messages import for_window
from kumite.system.words import counted

if TYPE_CHECKING:
    from kumite.games.emulated.mapping.verify import MapCheck, MapVerdict
    from kumite.matches.form import GameForm

_EMULATOR_TITLES = {"libretro": "On a libretro core", "mame": "On MAME"}
_MAP_MEANINGS = {
    MapStatus.VERIFIED: "Kumite can tell who wins, so its matches are rated.",
    MapStatus.UNTRIED: "Its map tells Kumite where to read the score, and has not been checked on "
    "this ROM. Matches are unrated until Verify map passes.",
    MapStatus.UNMAPPED: "You can play, watch and record it, and train on its pixels. No match has "
    "a winner until Map this game has found where it keeps the score.",
}
_START_USES = {
    "versus": "without the CPU",
    "p1": "against the CPU as P1",
    "p2": "against the CPU as P2",
}
_VERDICT_COLOURS = {"pass": theme.GOOD, "fail": theme.DANGER, "unproven": theme.MUTED}


class _Portrait(QWidget):
    def __init__(self, game: GameSummary, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._game, self._thumbnails = game, thumbnails
        self.setFixedSize(112, 84)
        thumbnails.changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_thumbnail(painter, self.rect(), self._game, self._thumbnails)


class GameCard(QFrame):
    play_wanted = Signal()
    verify_wanted = Signal()
    watch_wanted = Signal()
    edit_wanted = Signal()
    removal_wanted = Signal()
    emulator_chosen = Signal(str)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.verdicts: dict[str, MapVerdict] = {}  # by the map and ROM that they are about
        self.forms: Mapping[str, GameForm] = {}  # by id
        self.game: GameSummary | None = None
        self.listing: GameListing | None = None
        self._thumbnails = thumbnails
        self._texts = column(gap=10)
        texts = scroll_area(column(self._texts, STRETCH))
        texts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.emulators = drop_down("Emulator")
        self.emulators.activated.connect(
            lambda _: self.emulator_chosen.emit(self.emulators.currentData())
        )
        self.play = button("Fight", self.play_wanted.emit, "primary", keys="Ctrl+P")
        self.watch = button("Watch", self.watch_wanted.emit, keys="Ctrl+W")
        self.verify = button("Verify map", self.verify_wanted.emit, keys="Ctrl+T")
        self.map = button("Map this game", self.edit_wanted.emit, keys="Ctrl+R")
        self.remove = button("Remove…", self.removal_wanted.emit)
        tools = row(self.verify, self.map, self.remove, gap=8)
        plays = row(self.watch, self.play, gap=8)
        self.setLayout(column(Grow(texts), self.emulators, tools, plays, gap=8, margin=16))
        self.show_game(None, None, False)

    def show_game(self, game: GameSummary | None, listing: GameListing | None, own: bool) -> None:
        """An emulated game has a `listing`. With `own`, its game file is the user's."""
        self.game, self.listing = game, listing
        plays = bool(game and not game.problem)
        self.play.setEnabled(plays)
        self.watch.setEnabled(plays)
        is_variant = bool(game and game.system == VARIANT)
        needs_map = bool(plays and game and game.state is GameState.NEEDS_MAP)
        self.map.setText("Map this game" if needs_map else "Edit" if is_variant else "Map again")
        self.map.setVisible(needs_map or is_variant or bool(plays and listing))
        self.verify.setVisible(bool(plays and listing and not needs_map))
        self.remove.setVisible(own)
        backends = listing.file.backends if listing and listing.rom.ready else {}
        offer(self.emulators, {name: _EMULATOR_TITLES[name] for name in backends})
        select(self.emulators, listing.emulator if listing else "")
        self.emulators.setVisible(len(backends) > 1)
        empty(self._texts)
        if game:
            self._show_texts(game, listing)

    def _show_texts(self, game: GameSummary, listing: GameListing | None) -> None:
        state = state_of(game, self._thumbnails)
        names = column(
            label(game.title, "heading", wrap=True),
            label(game.system, "muted"),
            label(state, wrap=True, colour=STATE_COLOURS[state]),
            STRETCH,
            gap=3,
        )
        self._texts.addLayout(row(_Portrait(game, self._thumbnails), Grow(names)))
        problem = game.problem or self._thumbnails.failures.get(game.id)
        for text in (problem or game.where, f"In commands and code, its id is {game.id}."):
            shown = label(for_window(text), wrap=True)
            shown.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._texts.addWidget(shown)
        if (form := self.forms.get(game.id)) and form.matches:
            played = f"Matches played: {form.matches:,}\n{leader_text(form)}".strip()
            self._texts.addWidget(label(played, wrap=True))
            self._texts.addWidget(label("\n".join(form.last_results), "muted", wrap=True))
        if listing is None:
            return
        if starts := [_START_USES[path] for path in listing.file.start.states]:
            saved = f"Your saved start is used {' and '.join(starts)}. Remove undoes that."
            self._texts.addWidget(label(saved, wrap=True))
        notes = f"{_MAP_MEANINGS[listing.map_status]} {listing.file.notes}"
        self._texts.addWidget(label(for_window(notes), "muted", wrap=True))
        verdict = self.verdicts.get(listing.proof)
        for check in verdict.checks if verdict else ():
            self._texts.addLayout(check_row(check))


def check_row(check: "MapCheck") -> QHBoxLayout:
    result = label(check.verdict.capitalize(), colour=_VERDICT_COLOURS[check.verdict])
    result.setFixedWidth(64)
    result.setAlignment(Qt.AlignmentFlag.AlignTop)
    return row(result, label(for_window(f"{check.name}: {check.detail}"), wrap=True), gap=6)


class FoldersCard(QFrame):
    removal_wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._lines = column(gap=4)
        self.note = label(role="muted", wrap=True)
        heading = label("ROM folders", "heading")
        self.setLayout(column(heading, self._lines, self.note, gap=4, margin=16))

    def show_folders(
        self, folders: Sequence[Path], removable: Sequence[Path], left_out: int
    ) -> None:
        counts = f"Left out as no ROM: {counted(left_out, 'file')}. " if left_out else ""
        self.note.setText(f"{counts}Kumite only reads these folders.")
        empty(self._lines)
        for folder in folders:
            text = ShortLabel()
            text.setText(str(folder))
            text.setToolTip(tooltip(str(folder)))
            text.setMinimumHeight(24)
            line = row(Grow(text))
            if folder in removable:
                remove = button("Forget", partial(self.removal_wanted.emit, folder))
                remove.setToolTip("Stop looking in this folder")
                line.addWidget(remove)
            self._lines.addLayout(line)
