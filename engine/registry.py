"""The games that this install knows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module

from kumite.engine.game import Game
from kumite.engine.spec import GameSpec
from kumite.errors import EngineError, unknown

# Each module has `entries()`. Listing games must stay quick, so none loads its engine on import.
_SOURCES = ("kumite.engine.dojo.spec",)


@dataclass(frozen=True)
class GameEntry:
    spec: GameSpec
    open: Callable[[], Game]
    problem: str = ""  # why it cannot be played on this machine, with the fix


def _entries() -> Iterator[GameEntry]:
    for name in _SOURCES:
        yield from import_module(name).entries()


def games() -> list[GameEntry]:
    return list(_entries())


def find_game(game_id: str) -> GameEntry:
    for entry in _entries():
        if entry.spec.id == str(game_id).casefold():
            return entry
    raise unknown("game", game_id, (entry.spec.id for entry in games()))


def open_game(game_id: str) -> Game:
    """A new instance, ready for `reset`. The first Dojo on a machine takes a while to compile."""
    entry = find_game(game_id)
    if entry.problem:
        raise EngineError(entry.problem)
    return entry.open()
