"""Loads games and modules in tasks, so that the window does not stall when it needs them."""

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

_importing = threading.Lock()  # two threads must not import a compiler at once
_loading = threading.Lock()
_imported: set[str] = set()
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
            load_module("kumite.system.compiled")
            _play_a_frame(spec.id)
            _warm.add(spec.id)
            gc.freeze()  # or full collections walk the compiler's objects, and drop frames
    finally:
        _loading.release()


def load_module(name: str) -> None:
    """Imports a module that is too slow for the window's thread."""
    with _importing:
        if name not in _imported:
            import_module(name)
            _imported.add(name)
            gc.freeze()


def is_loaded(name: str) -> bool:
    return name in _imported


def load_charts() -> None:
    load_module("kumite.gui.stats.charts")


def _play_a_frame(game_id: str) -> None:
    with suppress(KumiteError), open_game(game_id) as game:
        game.reset(Setup())
        game.advance(NEUTRAL, 1)
        game.picture()
        if game.spec.can(Capability.SOUND):
            game.sound()
