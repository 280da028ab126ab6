"""The games that this install knows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from kumite.engine.game import Game
from kumite.engine.spec import GameSpec
from kumite.errors import EngineError, KumiteError, unknown

if TYPE_CHECKING:
    from kumite.engine.batch import Batch, BatchConfig

# Each module has `entries()`. Listing games must stay quick, so none loads its engine on import.
_BUILT_IN = ("kumite.games.dojo.spec",)
# Imported only when it is needed: finding a built-in game reads no game file.
_EMULATED = "kumite.games.emulated.library"


@dataclass(frozen=True)
class GameEntry:
    spec: GameSpec
    open: Callable[[], Game]
    problem: str = ""  # why it cannot be played on this machine, with the fix
    batch: "Callable[[BatchConfig], Batch] | None" = None  # steps many matches in one call


def _built_in() -> Iterator[GameEntry]:
    for name in _BUILT_IN:
        yield from import_module(name).entries()


def games() -> list[GameEntry]:
    """The playable ones first. A game whose file is faulty is left out; `find_game` says why."""
    entries = [*_built_in(), *import_module(_EMULATED).entries()]
    return sorted(entries, key=lambda entry: bool(entry.problem))


def find_game(game_id: str, emulator: str = "") -> GameEntry:
    """`emulator` overrides the user's choice for a game that more than one can run."""
    folded = str(game_id).casefold()
    found = next((entry for entry in _built_in() if entry.spec.id == folded), None)
    found = found or import_module(_EMULATED).entry(folded, emulator)
    if not found:
        raise unknown("game", game_id, (entry.spec.id for entry in games()))
    return found


def open_game(game_id: str, emulator: str = "") -> Game:
    """A new instance, ready for `reset`. The first Dojo on a machine takes a while to compile."""
    entry = find_game(game_id, emulator)
    if entry.problem:
        raise EngineError(entry.problem)
    return entry.open()


def reopen_game(stored: GameSpec) -> Game:
    """The game that made a replay, on the same ROM and emulator, or an error with what it needs.

    The emulator's version may differ, so that replays outlive an update. The game's
    `spec.emulation` then differs too, and it refuses the old snapshots: play the pads from `reset`.
    """
    made_on = stored.emulation
    if made_on is None:
        return open_game(stored.id)
    needs = f"This replay needs {stored.title} (ROM {made_on.rom[:12]}) on {made_on.version}."
    try:
        game = open_game(stored.id, made_on.emulator)
    except KumiteError as error:
        raise EngineError(f"{needs} {error}") from error
    if game.spec.emulation is None or game.spec.emulation.rom != made_on.rom:
        game.close()
        raise EngineError(f"{needs} The ROM in your folders is another revision.")
    return game
