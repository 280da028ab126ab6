"""The side of the Games page: the chosen game, and the ROM folders."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from PySide6.QtCore import Qt, Signal, SignalInstance
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QWidget

from kumite.engine.registry import GameEntry
from kumite.games.emulated.library import GameListing, MapStatus
from kumite.gui import theme
from kumite.gui.icons import icon
from kumite.gui.widgets.basics import (
    ShortLabel,
    action,
    button,
    drop_down,
    label,
    select,
    tool_button,
    tooltip,
)
from kumite.gui.widgets.layouts import STRETCH, column, empty, row

if TYPE_CHECKING:
    from kumite.games.emulated.mapping.verify import MapVerdict

# An emulated game, or one that a package adds.
ListedGame: TypeAlias = GameListing | GameEntry

_EMULATOR_TITLES = {"libretro": "On a libretro core", "mame": "On MAME"}
_MAP_MEANINGS = {
    MapStatus.VERIFIED: "Its RAM map is verified, so its matches are rated.",
    MapStatus.UNTRIED: "Its RAM map has not been run on this ROM. Matches are unrated until "
    "Verify map passes.",
    MapStatus.UNMAPPED: "It has no RAM map. You can play, watch and record it, but no match has a "
    "winner until the RAM finder has found its health.",
}
_VERDICT_COLOURS = {"pass": theme.GOOD, "fail": theme.DANGER, "unproven": theme.MUTED}


def state_of(game: ListedGame) -> tuple[str, str]:
    """Returns the game's state in a word or two, and a colour for it."""
    if isinstance(game, GameEntry):
        return ("Not ready", theme.DANGER) if game.problem else ("Ready", theme.GOOD)
    if game.rom.state == "missing":
        return "No ROM", theme.MUTED
    if game.problem:
        return "No emulator" if game.rom.ready else "Faulty ROM", theme.DANGER
    return "Ready", theme.GOOD


def _coloured(text: str, colour: str) -> QLabel:
    result = label(text)
    result.setStyleSheet(f"color: {colour}; font-weight: 600")
    return result


class GameCard(QFrame):
    play_wanted = Signal(object)
    verify_wanted = Signal(object)
    finder_wanted = Signal(object)
    emulator_chosen = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.verdicts: dict[str, MapVerdict] = {}  # by the map and ROM that they are about
        self._game: ListedGame | None = None
        self._texts = column(gap=10)
        content = QWidget()
        content.setLayout(column(self._texts, STRETCH))
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setWidget(content)
        self.emulators = drop_down("Emulator")
        self.emulators.activated.connect(self._choose_emulator)
        self.buttons = {}
        for text, keys, signal in (
            ("Play", "Ctrl+P", self.play_wanted),
            ("Verify map", "Ctrl+T", self.verify_wanted),
            ("RAM finder", "Ctrl+R", self.finder_wanted),
        ):
            self.buttons[text] = button(text, self._sender(signal))
            self.buttons[text].setToolTip(
                action(self, text, keys, self.buttons[text].click).toolTip()
            )
        self.setLayout(
            column(scroller, self.emulators, row(*self.buttons.values(), gap=8), margin=18)
        )
        self.show_game(None)

    def show_game(self, game: ListedGame | None) -> None:
        self._game = game
        empty(self._texts)
        for text, each in self.buttons.items():
            each.setEnabled(bool(game and not game.problem))
            each.setVisible(text == "Play" or not isinstance(game, GameEntry))
        self.emulators.setVisible(isinstance(game, GameListing) and len(game.file.backends) > 1)
        if game is None:
            return
        parts = column(
            label(game.spec.title, "heading", wrap=True),
            row(_coloured(*state_of(game)), label(game.spec.id, "muted"), STRETCH),
            gap=10,
        )
        self._texts.addLayout(parts)
        if isinstance(game, GameEntry):
            origin = f"It comes from the package {game.package}, with rules {game.spec.version}."
            parts.addWidget(label(game.problem or origin, wrap=True))
            return
        self.emulators.clear()
        for name in game.file.backends:
            self.emulators.addItem(_EMULATOR_TITLES[name], name)
        select(self.emulators, game.emulator)
        message = label(game.problem or game.rom.message, wrap=True)
        message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        parts.addWidget(message)
        meaning = _MAP_MEANINGS[game.map_status]
        parts.addWidget(label(f"{meaning} {game.file.notes}", "muted", wrap=True))
        verdict = self.verdicts.get(game.proof)
        for check in verdict.checks if verdict else ():
            result = _coloured(check.verdict.capitalize(), _VERDICT_COLOURS[check.verdict])
            result.setFixedWidth(64)
            result.setAlignment(Qt.AlignmentFlag.AlignTop)
            parts.addLayout(row(result, label(f"{check.name}: {check.detail}", wrap=True), gap=6))

    def _sender(self, signal: SignalInstance) -> Callable[[], object]:
        return lambda: signal.emit(self._game)

    def _choose_emulator(self) -> None:
        if self._game:
            self.emulator_chosen.emit(self._game.spec.id, self.emulators.currentData())


class FoldersCard(QFrame):
    removal_wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._lines = column(gap=2)
        note = label("Kumite only reads them, and offers no download.", "muted", wrap=True)
        self.setLayout(column(label("ROM folders", "heading"), note, self._lines, gap=6, margin=18))

    def show_folders(self, folders: Sequence[Path], removable: Sequence[Path]) -> None:
        empty(self._lines)
        for folder in folders:
            text = ShortLabel()
            text.setText(str(folder))
            text.setToolTip(tooltip(str(folder)))
            text.setMinimumHeight(26)
            line = row(text)
            line.setStretch(0, 1)
            if folder in removable:
                remove = QAction(icon("close", theme.MUTED), "Stop looking here", text)
                remove.triggered.connect(partial(self._remove, folder))
                line.addWidget(tool_button(remove))
            self._lines.addLayout(line)

    def _remove(self, folder: Path, _checked: bool = False) -> None:
        self.removal_wanted.emit(folder)
