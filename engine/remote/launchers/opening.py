"""Opens a game on any engine. For one in this process, gRPC and Docker are not loaded."""

from collections.abc import Callable

from kumite.engine.game import Game
from kumite.engine.registry import open_game
from kumite.engine.remote.launchers.choices import IN_PROCESS, checked_engine


def open_on(
    engine: str,
    game_id: str,
    agents: int = 2,
    on_stage: Callable[[str], None] = lambda stage: None,
    check: Callable[[], None] = lambda: None,
) -> Game:
    """Opens a game on any engine. Closing the game ends whatever was started for it.

    `agents` counts the seats that are not the CPU's, which DIAMBRA's protocol must know first.
    `check` is called all the while, and may raise to give up.
    """
    engine = checked_engine(engine)
    if engine == IN_PROCESS:
        return open_game(game_id)
    from kumite.engine.remote.launchers.connecting import open_elsewhere

    return open_elsewhere(engine, game_id, agents, on_stage, check)
