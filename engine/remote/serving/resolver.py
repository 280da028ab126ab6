"""Which game an engine opens for the id that a client names."""

from dataclasses import dataclass

from kumite.engine.game import Game
from kumite.engine.registry import DEFAULT_GAME, find_game
from kumite.engine.remote.diambra import STOCK_IDS
from kumite.engine.remote.transport.rpc import log
from kumite.errors import EngineError, UsageError


@dataclass(frozen=True)
class GameResolver:
    only: str = ""  # the one game that is served; empty serves any
    stand_in: bool = False

    def stands_in_for(self, game_id: str) -> bool:
        return self.stand_in and game_id.casefold() in STOCK_IDS

    def open(self, game_id: str, emulator: str = "") -> Game:
        only = self.only.casefold()
        if self.stands_in_for(game_id):
            entry = find_game(only if only and only not in STOCK_IDS else DEFAULT_GAME)
            log.warning("%s stands in for %s: that game is not played.", entry.spec.title, game_id)
        elif only and game_id.casefold() != only:
            raise UsageError(f"This engine serves only {only}, not {game_id}.")
        else:
            entry = find_game(game_id, emulator)
        if entry.problem:
            instead = " Or have Dojo play under this id: start the engine with --stand-in."
            raise EngineError(entry.problem + (instead if entry.spec.id in STOCK_IDS else ""))
        return entry.open()
