"""Opens a game on an engine outside this process."""

from collections.abc import Callable
from concurrent.futures import wait
from contextlib import ExitStack

from kumite.engine.game import NATIVE, FrameShape, Game
from kumite.engine.registry import find_game
from kumite.engine.remote.diambra.client import DiambraGame
from kumite.engine.remote.launchers.choices import DIAMBRA, DOCKER, PROCESS, TITLES
from kumite.engine.remote.launchers.engine import START_SECONDS, Engine, EngineConfig
from kumite.engine.remote.launchers.process import ProcessEngine
from kumite.engine.remote.serving.client import RemoteGame
from kumite.engine.remote.transport.link import Link, NotOffered
from kumite.errors import EngineError, UsageError, unknown
from kumite.system.background import in_background
from kumite.system.plugins import OWN_PACKAGE

REACH_SECONDS = 5.0


def start_engine(kind: str, config: EngineConfig) -> Engine:
    if kind == PROCESS:
        return ProcessEngine(config)
    if kind not in (DOCKER, DIAMBRA):
        raise unknown("engine", kind, (PROCESS, DOCKER, DIAMBRA))
    from kumite.engine.remote.launchers.container import DiambraEngine, DockerEngine

    return DockerEngine(config) if kind == DOCKER else DiambraEngine(config)


def open_elsewhere(
    engine: str,
    game_id: str,
    agents: int,
    on_stage: Callable[[str], None],
    check: Callable[[], None],
) -> Game:
    entry = find_game(game_id)
    spec = entry.spec
    with ExitStack() as on_failure:
        if engine in TITLES:
            on_stage(f"Starting the engine: {TITLES[engine]}")
            started = on_failure.enter_context(start_engine(engine, EngineConfig("Match", spec.id)))
            started.wait_ready(check)
            link = started.link()
            on_failure.callback(link.close)

            def check_both() -> None:
                check()
                started.check_alive()

            link.reach(START_SECONDS, check_both)
        else:
            on_stage(f"Connecting to {engine}")
            link = Link(engine)
            on_failure.callback(link.close)
            link.reach(REACH_SECONDS, check)
        on_stage(f"Starting {spec.title}")
        try:
            game = _cancellable(lambda: open_over(link, spec.id, agents), check)
        except UsageError as error:
            if engine != DOCKER or entry.package == OWN_PACKAGE:
                raise
            raise EngineError(
                f"The engine's image lacks {spec.title}. Choose another engine, or build the image "
                f"from a base that has the package {entry.package}."
            ) from error
        if engine == DOCKER and game.spec.version != spec.version:
            game.close()
            raise EngineError(
                f"The engine's image has other rules of {spec.title} than this Kumite. "
                "Build it again on the Agents page (`kumite engine build`)."
            )
        on_failure.pop_all()
    return game


def open_over(
    link: Link, game_id: str, agents: int, step_ratio: int = 1, shape: FrameShape = NATIVE
) -> Game:
    """Uses Kumite's protocol if the engine has it. Only DIAMBRA's needs the other arguments."""
    try:
        return RemoteGame(link, game_id)
    except NotOffered:
        pass
    return DiambraGame(link, game_id, agents, step_ratio, shape)


def _cancellable(work: Callable[[], Game], check: Callable[[], None]) -> Game:
    """If `check` raises, closing the link ends the work."""
    outcome = in_background("opening a game", work)
    while not wait([outcome], 0.05).done:
        check()
    return outcome.result()
