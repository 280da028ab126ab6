"""One agent in a seat of many matches at once, with one forward pass for them all."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.agents.controller import LEAST_VIEW, BatchPolicy, Controller, Forfeit, seat_seed
from kumite.agents.seat.driver import SeatDriver, SeatLimits
from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.engine.view import ViewSettings
from kumite.engine.view.batched import BatchView
from kumite.engine.view.layout import SeatStates
from kumite.errors import AgentError


class BatchedAgent(NamedTuple):
    name: str
    policy: BatchPolicy | None  # None for one that is never asked
    view: ViewSettings
    characters: tuple[str, ...]

    def fits(self, period: int) -> bool:
        """Whether it can play in a `Batch` that decides this often."""
        view = self.view
        needs_the_screen = view.frame_shape is not None or view.sound or view.mirror
        is_in_step = view.period == period and not view.no_op_max
        return self.policy is None or (is_in_step and not needs_the_screen)

    def seated(self, setup: Setup, seat: int) -> Setup:
        """Gives the seat the agent's own characters, unless the setup names others."""
        seats = list(setup.seats)
        seats[seat] = replace(seats[seat], characters=seats[seat].characters or self.characters)
        return replace(setup, seats=(seats[0], seats[1]))


def load_batched(controller: Controller, spec: GameSpec, delay: int = 0) -> BatchedAgent | None:
    """Returns nothing for an agent that can play only one match at a time."""
    if not controller.can_batch:
        return None
    driver = SeatDriver(controller, 0, SeatLimits(delay=delay))
    try:
        driver.launch(spec, 0)
        driver.wait_until_loaded()
        policy = controller.batch_policy()
    finally:
        driver.close()
    if controller.settings and policy is None:
        return None
    view = controller.settings or LEAST_VIEW
    return BatchedAgent(controller.name, policy, view, controller.characters_in(spec))


class BatchedSeat:
    """Each match has the seed that it would have alone, so it goes as it would alone."""

    def __init__(self, agent: BatchedAgent, spec: GameSpec, matches: int) -> None:
        self.agent = agent
        self._view = BatchView(spec, replace(agent.view, plain=False), matches)
        self._randoms = [random.Random()] * matches

    def start(self, matches: Sequence[int], setups: Sequence[tuple[int, int, bool]]) -> None:
        """Begins an episode in each match, from its seed, its seat and whether it is swapped."""
        self.reseed(matches, setups)
        self._view.forget(matches)
        if self.agent.policy:
            self.agent.policy.forget(matches)

    def reseed(self, matches: Sequence[int], setups: Sequence[tuple[int, int, bool]]) -> None:
        for match, setup in zip(matches, setups, strict=True):
            self._randoms[match] = random.Random(seat_seed(*setup))

    def pads(self, matches: NDArray[np.intp], states: SeatStates) -> NDArray[np.int64]:
        """`states` has a line for each of `matches`."""
        if self.agent.policy is None:
            return np.zeros(len(matches), np.int64)
        observations = self._view.observe(matches, states)
        randoms = [self._randoms[match] for match in matches.tolist()]
        try:
            actions = self.agent.policy.act(observations, matches, randoms)
        except Forfeit as error:
            raise AgentError(f"{self.agent.name} failed: {error}") from error
        return self._view.act(matches, actions)
