"""Dojo's entry point. The compiler is loaded only when a game is opened."""

from kumite.engine.batch import Batch, BatchConfig
from kumite.engine.game import Game
from kumite.engine.registry import GameEntry
from kumite.games.dojo.spec import dojo_spec


def _open() -> Game:
    from kumite.games.dojo.game import Dojo

    return Dojo()


def _open_batch(config: BatchConfig) -> Batch:
    from kumite.games.dojo.batch import DojoBatch

    return DojoBatch(config)


def games() -> list[GameEntry]:
    return [GameEntry(dojo_spec(), _open, batch=_open_batch)]
