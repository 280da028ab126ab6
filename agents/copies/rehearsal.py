"""Plays an agent for a moment, to see what it does and which files it opens."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeVar

from kumite.agents.catalog import controller_of
from kumite.agents.controller import Controller, Forfeit
from kumite.agents.files.source import AgentSource
from kumite.agents.files.usage import FileUsage
from kumite.engine.game import Game
from kumite.engine.pad import MOVE_PADS
from kumite.engine.setup import Setup
from kumite.engine.view import View
from kumite.errors import AgentError, UsageError

_STARTS = 8  # each with other characters, and later in its match than the one before
_FRAMES_BETWEEN_STARTS, _FRAMES_FOR_A_PAD = 700, 10
_DECISIONS_FOR_A_START = 8
_LONGEST_SECONDS = 2.0  # a slow agent makes fewer decisions
_POLL_SECONDS = 0.05

_Found = TypeVar("_Found")


class RehearsalSetup(NamedTuple):
    """Where and how long an agent is rehearsed. `check` may raise to cancel."""

    game: Game
    timeout: float
    start_timeout: float
    check: Callable[[], None]


@dataclass
class Rehearsal:
    actions: list[tuple[int, ...]] = field(default_factory=list)
    loaded: bool = False
    failure: str = ""
    usage: FileUsage = field(default_factory=FileUsage)

    def is_like(self, other: "Rehearsal") -> bool:
        if self.loaded != other.loaded or _kind(self.failure) != _kind(other.failure):
            return False
        return all(own == its for own, its in zip(self.actions, other.actions, strict=False))


def _kind(failure: str) -> list[str]:
    """The line and the error's class. The rest may hold a path, which differs in a copy."""
    return failure.split(": ")[1:3]


def rehearse(source: AgentSource, stage: RehearsalSetup) -> Rehearsal:
    """The same seed and opponent every time. What the agent writes beside itself is undone."""
    rehearsal, controller = Rehearsal(), controller_of(source)
    controller.is_rehearsal = True
    controller.timeout = stage.timeout
    try:
        with closing(controller):
            controller.launch(stage.game.spec, 0, seed=1)
            if not _wait(lambda: controller.wait_ready(_POLL_SECONDS), stage, stage.start_timeout):
                controller.stop_waiting(stage.start_timeout)
            rehearsal.loaded = True
            deadline = time.monotonic() + _LONGEST_SECONDS
            for action in _actions(controller, stage):
                rehearsal.actions.append(action)
                if time.monotonic() > deadline:
                    break
    except (Forfeit, UsageError) as error:
        rehearsal.failure = f"{source.name} failed: {error}"
    except AgentError as error:
        rehearsal.failure = str(error)
    rehearsal.usage = controller.usage
    return rehearsal


def _actions(controller: Controller, stage: RehearsalSetup) -> Iterator[tuple[int, ...]]:
    assert controller.settings is not None
    game, draw = stage.game, random.Random(0).choice

    def any_pad() -> int:
        return draw(MOVE_PADS) | draw(game.spec.attack_pads)

    view = View(game.spec, controller.settings, 0)
    controller.follow(view)
    for seed in range(_STARTS):
        game.reset(Setup(seed))
        for _ in range(seed * _FRAMES_BETWEEN_STARTS // _FRAMES_FOR_A_PAD):
            game.advance((any_pad(), any_pad()), _FRAMES_FOR_A_PAD)
        view.start(game.state(), game, seed)
        yield from islice(_play(controller, view, stage, any_pad), _DECISIONS_FOR_A_START)


def _play(
    controller: Controller, view: View, stage: RehearsalSetup, opponent: Callable[[], int]
) -> Iterator[tuple[int, ...]]:
    game = stage.game
    while not view.done:
        if view.due:
            controller.ask(view.observe())
            answer = _wait(lambda: controller.answer(_POLL_SECONDS), stage, stage.timeout)
            if answer is None:
                raise controller.overdue(stage.timeout)
            view.act(answer.action)
            yield view.actions.read(answer.action)
        view.take(game.advance((view.pad, opponent()), view.frames_ahead), game)


def _wait(attempt: Callable[[], _Found], stage: RehearsalSetup, seconds: float) -> _Found:
    deadline = time.monotonic() + seconds
    while not (found := attempt()) and time.monotonic() < deadline:
        stage.check()
    return found
