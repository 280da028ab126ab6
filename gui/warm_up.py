"""Loads a game that runs in this process, so that its first frames do not stall."""

import gc
import threading
from contextlib import suppress
from importlib import import_module

from kumite.engine.pad import NEUTRAL
from kumite.engine.registry import open_game
from kumite.engine.setup import Setup
from kumite.engine.spec import Capability, GameSpec
from kumite.errors import KumiteError
from kumite.gui.widgets.task import Task

_loading = threading.Lock()  # two threads must not import a compiler at once
_warm: set[str] = set()


def warm_up(spec: GameSpec, task: Task) -> None:
    """Loads the game, in a task. A failure is reported by whatever opens the game next."""
    if spec.id in _warm or not spec.can(Capability.DRAWS_ROWS):
        return
    task.report(f"Preparing {spec.title}. The first time takes up to a minute, while it compiles.")
    while not _loading.acquire(timeout=0.05):
        task.check()
    try:
        if spec.id not in _warm:
            _play_a_frame(spec.id)
            _warm.add(spec.id)
            gc.freeze()  # or full collections walk the compiler's objects, and drop frames
    finally:
        _loading.release()


def load_charts() -> None:
    """Imports the chart library, in a task, since that is too slow for opening a page."""
    import_module("kumite.gui.stats.charts")


def load_launchers() -> None:
    """Imports the Agents page, with Docker's client and gRPC, in a task."""
    import_module("kumite.gui.agents.page")
    import_module("kumite.gui.engines.panel")


def _play_a_frame(game_id: str) -> None:
    with suppress(KumiteError), open_game(game_id) as game:
        game.reset(Setup())
        game.advance(NEUTRAL, 1)
        game.picture()
        if game.spec.can(Capability.SOUND):
            game.sound()
