"""Pictures of games, each taken by playing the game for a moment, and kept in the cache folder."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QImage, QPixmap, QPixmapCache

from kumite.engine.game import Game, Picture
from kumite.engine.pad import NEUTRAL
from kumite.engine.setup import SeatSetup, Setup
from kumite.errors import KumiteError, UsageError
from kumite.games.emulated.gamefiles.consoles import ARCADE
from kumite.games.emulated.library import GameSummary
from kumite.gui.widgets.task import Task
from kumite.system import home
from kumite.system.files import replacing

WIDTH = 320  # enough for the chosen game's card

_SECONDS, _ARCADE_SECONDS = 10, 30  # a board tests itself for a while before it shows its title
_MOST_WAITING = 60


def best_picture(game: Game, seconds: int, check: Callable[[], None]) -> Picture:
    """Returns the busiest of a picture each second, which is seldom a blank screen or a logo."""
    _start(game)
    pictures = []
    for _ in range(seconds):
        check()
        game.advance(NEUTRAL, round(game.spec.frame_rate))
        pictures.append(game.picture())
    return max(pictures, key=lambda picture: (picture[:, 1:] != picture[:, :-1]).sum())


def _start(game: Game) -> None:
    """The CPU takes the seats that it can, so that there is something to see."""
    cpu = SeatSetup(cpu=min(game.spec.cpu_levels, default=0))
    for seats in ((cpu, cpu), (SeatSetup(), cpu), (cpu, SeatSetup())):
        with suppress(UsageError):
            return game.reset(Setup(seats=seats))
    return game.reset(Setup())


def _path_of(game: GameSummary) -> Path:
    name = hashlib.sha256(f"{game.rom_key} {game.map}".encode()).hexdigest()[:24]
    return home.cache() / "thumbnails" / f"{name}.png"


def _take(game: GameSummary, open_game: Callable[[str], Game], task: Task) -> QImage:
    path = _path_of(game)
    if not (image := QImage(str(path))).isNull():
        return image
    with open_game(game.id) as opened:
        seconds = _ARCADE_SECONDS if game.system == ARCADE else _SECONDS
        pixels, aspect = best_picture(opened, seconds, task.check).copy(), opened.spec.aspect
    height, width, _ = pixels.shape
    image = QImage(pixels.data, width, height, width * 3, QImage.Format.Format_RGB888).scaled(
        WIDTH, round(WIDTH / aspect), mode=Qt.TransformationMode.SmoothTransformation
    )
    image = image.copy()  # at the same size, it would still share the array
    with suppress(KumiteError), replacing(path, make_folder=True, durable=False) as draft:
        image.save(str(draft), "PNG")  # type: ignore[call-overload]
    return image


class Thumbnails(QObject):
    """Takes one at a time, and only those that are asked for: what is on screen."""

    changed = Signal()
    failed = Signal()

    def __init__(self, open_game: Callable[[str], Game], parent: QObject) -> None:
        super().__init__(parent)
        self.failures: dict[str, str] = {}  # why a game would not start, by its id
        self._open_game = open_game
        self._waiting: dict[str, GameSummary] = {}
        self._task: Task | None = None

    def get(self, game: GameSummary) -> QPixmap | None:
        """Returns nothing until it is taken, and for a game that cannot be played."""
        if game.problem or game.id in self.failures:
            return None
        if QPixmapCache.find(str(_path_of(game)), picture := QPixmap()):
            return picture
        self._waiting.setdefault(game.id, game)
        if len(self._waiting) > _MOST_WAITING:  # the oldest has long been scrolled away
            del self._waiting[next(iter(self._waiting))]
        self._take_next()
        return None

    def stop(self) -> None:
        self._waiting.clear()
        if self._task:
            self._task.cancel()

    def _take_next(self) -> None:
        if not self._waiting or (self._task and self._task.running):
            return
        game = next(iter(self._waiting.values()))

        def keep(image: QImage) -> None:
            QPixmapCache.insert(str(_path_of(game)), QPixmap.fromImage(image))

        def note(problem: str) -> None:
            self.failures[game.id] = problem
            self.failed.emit()

        def go_on() -> None:
            self._waiting.pop(game.id, None)
            self.changed.emit()
            self._take_next()

        self._task = Task(lambda task: _take(game, self._open_game, task)).start(keep, note, go_on)
