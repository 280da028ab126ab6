"""The base class of the pages, and the state that they share."""

import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from kumite.engine.registry import GameEntry, find_game, games
from kumite.gui.devices.controls import GamepadEvent
from kumite.gui.settings_file import SettingsFile
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.replays.store import Store

if TYPE_CHECKING:
    from kumite.gui.devices.gamepads import Gamepads
    from kumite.gui.devices.speaker import Speaker


def first_games() -> list[GameEntry]:
    """Returns the games to offer until the full list has loaded."""
    return [find_game("dojo")]


class Context(QObject):
    """Pages reach one another through these signals, never directly."""

    settings_changed = Signal()
    matches_changed = Signal()
    problem = Signal(str)  # shown above whichever page is open
    page_wanted = Signal(str)  # by its title
    game_wanted = Signal(str)  # the id of a game that the user wants to play
    match_wanted = Signal(object)  # a `MatchRequest` to start on the Play page
    drill_wanted = Signal(object)  # a `Drill` for the user to play, or for their script
    edit_wanted = Signal(str, object)  # a script agent, or "" for a new one; a `Drill` or None
    replay_wanted = Signal(int, int)  # a match's id, and the frame to open it at
    moment_wanted = Signal(object)  # a `Moment` of a stored match, to play beside its advice
    matches_wanted = Signal(object, str)  # a `Query` to list, and words for what it finds
    training_wanted = Signal(object)  # a `TrainingConfig` to start on the Train page
    restore_wanted = Signal(object)  # the path of a backup
    warmed_up = Signal()  # the Play page has loaded its game
    full_screen_wanted = Signal()  # or left again
    games_listed = Signal(object)  # each `GameEntry`, some time after `list_games`

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings_file = SettingsFile()
        self.settings = self.settings_file.values
        self._store: Store | None = None
        self._store_lock = threading.Lock()
        self._listing: Task | None = None
        self._list_again = False

    def save_settings(self) -> None:
        """Saves the settings, and tells the pages. Call it after changing `settings`."""
        if problem := self.settings_file.save():
            self.problem.emit(problem)
        self.settings_changed.emit()

    def list_games(self) -> None:
        """Lists the games in a task. It may scan the ROM folders, so only one runs at a time."""
        self._list_again = self._listing is not None and self._listing.running
        if not self._list_again:
            self._listing = Task(lambda _: games()).start(
                self.games_listed, self._offer_first_games, self._list_if_wanted
            )

    def _offer_first_games(self, problem: str) -> None:
        self.problem.emit(problem)
        self.games_listed.emit(first_games())

    def _list_if_wanted(self) -> None:
        if self._list_again and self._listing and not self._listing.cancelled:
            self.list_games()

    def store(self) -> Store:
        """Opens the store on first use. It may wait or raise, so call it from a task."""
        with self._store_lock:
            if self._store is None:
                self._store = Store()
            return self._store

    # SDL is loaded only once the window is up.
    @cached_property
    def speaker(self) -> "Speaker":
        from kumite.gui.devices.speaker import Speaker

        return Speaker(self.settings)

    @cached_property
    def gamepads(self) -> "Gamepads":
        from kumite.gui.devices.gamepads import Gamepads

        return Gamepads(self.settings)

    def close(self) -> None:
        for name in ("speaker", "gamepads"):
            if device := vars(self).pop(name, None):
                device.close()
        with self._store_lock:
            if self._store is not None:
                self._store.close()
            self._store = None


class Page(QWidget):
    """One entry of the side bar; see `window.PAGES`. It is made when it is first opened.

    Load its data in `showEvent`, and pause what it plays in `hideEvent`.
    """

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context

    def take_gamepad(self, event: GamepadEvent) -> bool:
        """Returns whether the page used the event. If not, a press moves the focus."""
        return False

    def take_file(self, path: Path) -> None:
        """Gets a dropped file with one of the suffixes in the page's entry."""

    def work_in_progress(self) -> str:
        """Describes what quitting would stop. By default, that is any task with a progress bar."""
        shown = self.findChildren(TaskProgress)
        return "\n".join(progress.stage() for progress in shown if not progress.isHidden())

    def pause(self) -> None:
        """Pauses and saves what runs in real time, because a dialog has opened."""

    def shut_down(self) -> None:
        """Stops the page's work as the window closes. Tasks are cancelled and awaited next."""
