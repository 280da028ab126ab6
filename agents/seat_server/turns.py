"""Passes turns between the runner's thread and a program's calls."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from kumite.agents.controller import Answer, Forfeit
from kumite.agents.text import printable
from kumite.engine.remote.transport.rpc import OutOfOrder
from kumite.engine.rows import Row
from kumite.engine.spec import GameSpec
from kumite.engine.view import Layout, Observation, ViewSettings
from kumite.engine.view.layout import Source
from kumite.errors import KumiteError, UsageError

_MOST_KEPT, _MOST_SENT = 2**27, 2**25  # bytes


class Turn(NamedTuple):
    observation: Observation
    row: Row
    reward: float  # under the view's settings
    game_reward: int
    flags: int
    last: bool


class SeatRequest(NamedTuple):
    settings: ViewSettings
    characters: tuple[str, ...]


def _check_size(layout: Layout, settings: ViewSettings) -> None:
    """The pictures that a view remembers are in the app's memory, outside any sandbox."""
    if frame := layout.find(Source.FRAME):
        numbers = math.prod(frame.shape)
        remembered = (settings.stack_frames - 1) * settings.dilation + 1 + settings.delay
        kept = numbers // settings.stack_frames * remembered
        if kept > _MOST_KEPT or numbers * frame.dtype.itemsize > _MOST_SENT:
            raise UsageError(
                "Its pictures need too much memory. Make them smaller, or stack fewer."
            )


class TurnChannel:
    """Any thread may use it."""

    def __init__(self, spec: GameSpec, seat: int, seed: int, stand_in: bool, mirror: bool) -> None:
        self.spec, self.seat, self.seed = spec, seat, seed
        self._stand_in, self._mirror = stand_in, mirror
        self.request: SeatRequest | None = None  # from the program's first reset
        self.failure: KumiteError | None = None  # a `Forfeit`, or why it cannot be started
        self._changed = threading.Condition()
        self._turn: Turn | None = None  # that waits for its action
        self._offered_at = 0.0
        self._answer: Answer | None = None
        self._told_the_end = self._closed = False

    # The program's side.

    def admit(self, game_id: str) -> None:
        if not (self.spec.suits_agents_of(game_id) or self._stand_in):
            raise UsageError(
                f"It asks for the game {game_id[:40]!r}, and this match is of {self.spec.id}. To "
                f"let {self.spec.title} stand in, allow that as you add the agent "
                "(`kumite agent add --stand-in`), or set stand_in = true in its agent.toml."
            )

    def reset(self, settings: ViewSettings, characters: tuple[str, ...]) -> Turn:
        """A match cannot begin again, so a later reset only shows how it stands."""
        if self._mirror and settings.role:
            settings = replace(settings, mirror=True)
        _check_size(Layout(self.spec, settings, self.seat), settings)
        with self._changed:
            if self.request is None:
                self.request = SeatRequest(settings, characters)
                self._changed.notify_all()
            elif settings != replace(self.request.settings, role=settings.role):
                raise UsageError("An agent cannot change its settings in mid-match.")
            return self._next_turn()

    def step(self, answer: Answer) -> Turn:
        with self._changed:
            if self._turn is None:
                raise OutOfOrder("A step needs a reset first, and the answer to the step before.")
            if self._told_the_end:  # it would play for ever, so it is ended now, without a word
                self.fail(Forfeit("illegal", "It stepped after the end of the match."))
                self._changed.wait_for(lambda: self._closed)
            elif not self._turn.last:
                self._turn = None
                self._answer = answer._replace(seconds=time.perf_counter() - self._offered_at)
                self._changed.notify_all()
            return self._next_turn()

    def fail(self, failure: KumiteError) -> None:
        """The first failure is the one that counts."""
        with self._changed:
            self.failure = self.failure or failure
            self._changed.notify_all()

    @contextmanager
    def catching_bad_requests(self) -> Iterator[None]:
        """A wrong request refuses the agent or, once it has joined the match, forfeits."""
        try:
            yield
        except UsageError as error:
            text = printable(str(error))[:1000]
            self.fail(Forfeit("illegal", text) if self.request else UsageError(text))
            raise

    def _next_turn(self) -> Turn:
        self._changed.wait_for(lambda: self._turn or self._closed)
        if self._turn is None or self._closed:
            raise KumiteError("The match is over.")
        self._told_the_end = self._turn.last
        return self._turn

    # The runner's side.

    def wait_for(self, condition: Callable[[], object], seconds: float) -> None:
        """Waits for the condition or for a failure."""
        with self._changed:
            self._changed.wait_for(lambda: self.failure or condition(), seconds)

    def offer(self, turn: Turn) -> None:
        with self._changed:
            self._turn, self._offered_at = turn, time.perf_counter()
            self._changed.notify_all()

    def take_answer(self, seconds: float) -> Answer | None:
        with self._changed:
            self.wait_for(lambda: self._answer, seconds)
            answer, self._answer = self._answer, None
            return answer

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
