"""Loads games and modules in tasks, so that the window does not stall when it needs them."""

import gc
import threading
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module

from kumite.engine.pad import NEUTRAL
from kumite.engine.registry import open_game
from kumite.engine.setup import Setup
from kumite.engine.spec import Capability, GameSpec
from kumite.errors import KumiteError
from kumite.gui.widgets.task import Cancelled, Task

_RULES_SHARE = 0.8  # of a compile's time; the rest is the picture's

_importing = threading.Lock()  # two threads must not import a compiler at once
_loading = threading.Lock()
_imported: set[str] = set()
_warm: set[str] = set()
_compiled_share: dict[str, float] = {}  # of the game that compiles now, for all tasks that wait


def warm_up(spec: GameSpec, task: Task) -> None:
    """Loads the game, in a task. A failure is reported by whatever opens the game next."""
    if spec.id in _warm or not spec.can(Capability.DRAWS_ROWS):
        return
    task.report(f"Starting {spec.title}")
    while not _loading.acquire(timeout=0.05):
        _report_compiling(spec, task)
        task.check()
    try:
        if spec.id not in _warm:
            load_module("kumite.system.compiled")
            _play_a_frame(spec, task)
            _warm.add(spec.id)
            gc.freeze()  # or full collections walk the compiler's objects, and drop frames
    finally:
        _compiled_share.clear()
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


def _report_compiling(spec: GameSpec, task: Task) -> None:
    if (share := _compiled_share.get(spec.id)) is not None:
        with suppress(Cancelled):  # a compile cannot be stopped half way
            task.report(f"Compiling {spec.title} for this computer. It is done only once.", share)


def _play_a_frame(spec: GameSpec, task: Task) -> None:
    from kumite.system.compiled import watch_compiler

    def show(start: float, stop: float, done: float) -> None:
        _compiled_share[spec.id] = start + done * (stop - start)
        _report_compiling(spec, task)

    with suppress(KumiteError), ExitStack() as stack:
        with watch_compiler(partial(show, 0, _RULES_SHARE)):
            game = stack.enter_context(open_game(spec.id))
            game.reset(Setup())
            game.advance(NEUTRAL, 1)
        with watch_compiler(partial(show, _RULES_SHARE, 1)):
            game.picture()
        if game.spec.can(Capability.SOUND):
            game.sound()
