"""The places where a game can run. Naming one loads neither gRPC nor Docker's client."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from kumite.engine.game import Game
from kumite.engine.registry import open_game
from kumite.errors import unknown

if TYPE_CHECKING:
    from kumite.engine.remote.launchers.engine import Engine, EngineConfig

IN_PROCESS, PROCESS, DOCKER, DIAMBRA = "inprocess", "process", "docker", "diambra"
DIAMBRA_TOKEN_VARIABLE = "DIAMBRA_TOKEN"
TITLES = {
    IN_PROCESS: "In the app",
    PROCESS: "Child process",
    DOCKER: "Docker",
    DIAMBRA: "DIAMBRA's image",
}
_ADDRESS = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5})", re.ASCII)


def is_address(text: str) -> bool:
    found = _ADDRESS.fullmatch(text)
    return found is not None and 0 < int(found[1]) < 2**16


def checked_engine(engine: str) -> str:
    """One of `TITLES`, or an address."""
    folded = engine.strip().casefold()
    if folded not in TITLES and not is_address(folded):
        raise unknown("engine", engine, (*TITLES, "HOST:PORT"))
    return folded


def start_engine(kind: str, order: "EngineConfig") -> "Engine":
    if kind == PROCESS:
        from kumite.engine.remote.launchers.process import ProcessEngine

        return ProcessEngine(order)
    if kind not in (DOCKER, DIAMBRA):
        raise unknown("engine", kind, (PROCESS, DOCKER, DIAMBRA))
    from kumite.engine.remote.launchers.container import DiambraEngine, DockerEngine

    return DockerEngine(order) if kind == DOCKER else DiambraEngine(order)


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
