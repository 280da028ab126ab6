"""The contract for whatever sits in a seat."""

import hashlib
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from random import Random
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kumite.agents.reports import Thought
from kumite.engine.game import Game
from kumite.engine.spec import GameSpec
from kumite.engine.view import Observation, View, ViewSettings
from kumite.errors import AgentError

# For a seat that looks at nothing: a view must show something, and a game may have no known state.
LEAST_VIEW = ViewSettings(frame_shape=None, add_last_action=True)


class Forfeit(AgentError):
    """An agent failed in mid-match. The message is one line; `report` may hold a traceback."""

    def __init__(
        self, reason: Literal["timeout", "crash", "illegal"], message: str, report: str = ""
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.report = report


class Answer(NamedTuple):
    action: object  # in any form that `View.act` reads
    seconds: float
    origin: str = ""  # the file and line that gave it
    thought: Thought | None = None


class Printed(NamedTuple):
    stream: Literal["stdout", "stderr"]
    text: str


class BatchPolicy(Protocol):
    """Decides for many matches at once. Each array of `observations` has a line for each."""

    def forget(self, matches: Sequence[int]) -> None:
        """These matches begin anew."""

    def act(
        self, observations: Observation, matches: NDArray[np.intp], randoms: Sequence[Random]
    ) -> NDArray[np.int64]:
        """Returns a line of numbers for each match, whose chance comes from its own generator."""


class Controller:
    """Plays one seat of one match, and is used from one thread.

    The order is `launch`, `wait_ready` until it is true, `join`, then `ask` and `answer` in turns,
    and at any point `close`. Nothing blocks for longer than it is told to, so two seats think at
    once and a match can always be stopped. One with no `settings` is never asked.
    """

    kind = "builtin"
    cpu_level = 0  # above 0, the game's own CPU plays the seat
    is_person = False
    can_batch = False  # it is never asked, or may have a `batch_policy`
    timeout = math.inf  # seconds for one decision, which a match sets before `launch`
    games: tuple[str, ...] = ()  # the only ones that it is for, if it says

    def __init__(self, name: str) -> None:
        self.name = name
        self.spec_text = name  # the agent spec that gives this controller again
        # These are final once it is ready, but the version only once it is closed.
        self.characters: tuple[str, ...] = ()  # that it wants, where the match names none
        self.version = ""
        self.settings: ViewSettings | None = None

    def incompatibility(self, spec: GameSpec) -> str:
        """Returns why it cannot play this game, or an empty string."""
        return ""

    def characters_in(self, spec: GameSpec) -> tuple[str, ...]:
        """Returns those of the characters that it wants which this game has."""
        roster = {name.casefold() for name in spec.character_names}
        return tuple(name for name in self.characters if name.casefold() in roster)

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        """Begins to load. `seed` is this seat's own, from `seat_seed`."""

    def wait_ready(self, seconds: float) -> bool:
        """Raises `AgentError` if it cannot be loaded."""
        return True

    def finish_loading(self) -> None:
        """Comes once `wait_ready` has returned true."""

    def batch_policy(self) -> BatchPolicy | None:
        """Once it is loaded, returns the same agent for many matches. That outlives `close`."""
        return None

    def stop_waiting(self, seconds: float) -> None:
        """It is not ready in time. One that does not raise here forfeits at its first decision."""
        message = f"Still loading after {seconds:g} s. Keep loops and waiting out of its top level."
        raise AgentError(f"Cannot load {self.name}: {located(self.current_line(), message)}")

    def follow(self, view: View) -> None:
        """Its seat's view, for one that needs the reward and flags beside each observation."""

    def join(self, game: Game) -> None:
        """The game has been reset. An agent that looks ahead may keep it, to take snapshots."""

    def ask(self, observation: Observation) -> None:
        """The game stands at the observed moment during this call."""

    def answer(self, seconds: float) -> Answer | None:
        """Waits up to `seconds` for the answer to the last `ask`, or raises `Forfeit`."""
        return None

    def printed(self) -> list[Printed]:
        """Returns the lines that it has printed since the last call."""
        return []

    def current_line(self) -> str:
        """Returns the file and line at which it is busy, where that is known."""
        return ""

    def close(self) -> None:
        """Closing twice is fine."""

    def overdue(self, seconds: float) -> Forfeit:
        message = f"No action within {seconds:g} s."
        return Forfeit("timeout", located(self.current_line(), message))


class Policy(Controller, ABC):
    """An agent of Kumite's own that decides in this process, quickly."""

    thought: Thought | None = None  # `decide` may leave one here, to go with its action

    @abstractmethod
    def decide(self, observation: Observation) -> object:
        """Returns the action for an observation."""

    def ask(self, observation: Observation) -> None:
        self._observation = observation

    def answer(self, seconds: float) -> Answer | None:
        return self._timed_decision()

    def _timed_decision(self) -> Answer:
        started = time.perf_counter()
        action = self.decide(self._observation)
        return Answer(action, time.perf_counter() - started, thought=self.thought)


class SlowPolicy(Policy):
    """Decides on a thread of its own, so that a real-time match need not wait for it."""

    _worker: ThreadPoolExecutor | None = None
    _pending: Future[Answer] | None = None

    def answer(self, seconds: float) -> Answer | None:
        self._worker = self._worker or ThreadPoolExecutor(1, self.name)
        self._pending = thought = self._pending or self._worker.submit(self._timed_decision)
        if not wait([thought], seconds).done:
            return None
        self._pending = None
        return thought.result()

    def close(self) -> None:
        """Waits for a decision in progress, so call it before freeing what `decide` uses."""
        if self._worker is not None:
            self._worker.shutdown()


def located(place: str, message: str) -> str:
    return f"{place}: {message}" if place else message


def seat_seed(match_seed: int, seat: int, swapped: bool = False) -> int:
    """Returns a 32-bit seed that differs by seat, so that two copies of an agent play apart."""
    digest = hashlib.sha256(f"{match_seed} {seat ^ swapped}".encode()).digest()
    return int.from_bytes(digest[:4])
