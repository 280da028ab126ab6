"""Plays an agent for a moment, to see what it does and which files it opens."""

import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from kumite.agents.catalog import controller_of
from kumite.agents.controller import Forfeit
from kumite.agents.files.source import AgentSource
from kumite.agents.files.usage import FileUsage
from kumite.agents.seat.driver import SeatDriver, SeatLimits
from kumite.engine.game import Game
from kumite.engine.pad import MOVE_PADS
from kumite.engine.setup import Setup
from kumite.engine.view import View
from kumite.errors import AgentError, UsageError

_STARTS = 8  # each with other characters, and later in its match than the one before
_FRAMES_BETWEEN_STARTS, _FRAMES_FOR_A_PAD = 700, 10
_DECISIONS_FOR_A_START = 8
_LONGEST_SECONDS = 2.0  # a slow agent makes fewer decisions


class DryRunSetup(NamedTuple):
    """The game and time limits of a dry run. `check` may raise to cancel."""

    game: Game
    limits: SeatLimits
    check: Callable[[], None]


@dataclass
class DryRun:
    actions: list[tuple[int, ...]] = field(default_factory=list)
    loaded: bool = False
    failure: str = ""
    usage: FileUsage = field(default_factory=FileUsage)

    def is_like(self, other: "DryRun") -> bool:
        if self.loaded != other.loaded or _kind(self.failure) != _kind(other.failure):
            return False
        return all(own == its for own, its in zip(self.actions, other.actions, strict=False))


def _kind(failure: str) -> list[str]:
    """Keeps the line and the error's class. The rest may hold a path, which differs in a copy."""
    if timeout := re.search("Still loading after|No action within", failure):
        return [timeout[0]]  # the line at which time ran out is chance
    return failure.split(": ")[1:3]


def dry_run(source: AgentSource, setup: DryRunSetup) -> DryRun:
    """Plays with a fixed seed and opponent. What the agent writes beside itself is undone."""
    run, controller = DryRun(), controller_of(source)
    controller.is_dry_run = True
    driver = SeatDriver(controller, 0, setup.limits, on_print=lambda _: None, check=setup.check)
    try:
        with closing(driver):
            driver.launch(setup.game.spec, seed=1)
            driver.wait_until_loaded()
            run.loaded = True
            deadline = time.monotonic() + _LONGEST_SECONDS
            for action in _actions(driver, setup.game):
                run.actions.append(action)
                if time.monotonic() > deadline:
                    break
    except (Forfeit, UsageError) as error:
        run.failure = f"{source.name} failed: {error}"
    except AgentError as error:
        run.failure = str(error)
    run.usage = controller.usage
    return run


def _actions(driver: SeatDriver, game: Game) -> Iterator[tuple[int, ...]]:
    settings, draw = driver.controller.settings, random.Random(0).choice
    assert settings is not None

    def any_pad() -> int:
        return draw(MOVE_PADS) | draw(game.spec.attack_pads)

    def play() -> Iterator[tuple[int, ...]]:
        while not view.done:
            if view.due:
                yield driver.act(driver.decide(view.observe()))
            view.take(game.advance((view.pad, any_pad()), view.frames_ahead), game)

    view = View(game.spec, settings, 0)
    for seed in range(_STARTS):
        game.reset(Setup(seed))
        for _ in range(seed * _FRAMES_BETWEEN_STARTS // _FRAMES_FOR_A_PAD):
            game.advance((any_pad(), any_pad()), _FRAMES_FOR_A_PAD)
        driver.join(game, view, seed)
        yield from islice(play(), _DECISIONS_FOR_A_START)
