"""Many matches at once: what a game offers when compiled code can step them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kumite.engine.rows import Rows
from kumite.engine.setup import Setup
from kumite.engine.view import Observation, ViewSettings
from kumite.engine.view.layout import SeatStates

CHOICE, NEXT_SEED, OPPONENT = 0x1E37_79B9, 0x3C6E_F372, 0x5A82_7999
NO_AGENT = -1

# What a step reports, in the order of `BatchResult.signals`.
SIGNALS = ("round_done", "stage_done", "game_done", "episode_done", "terminated", "truncated")


def derive_seed(seed: int, purpose: int) -> int:
    """A number from 0 to 2**63 - 1, from a Feistel network: no two seeds give the same.

    No product passes 63 bits, so compiled code draws exactly what Python does.
    """
    high, low = seed >> 31, seed & 0x7FFF_FFFF
    for _ in range(3):
        high ^= (low ^ purpose) * 0x5847_6D1D >> 23 & 0xFFFF_FFFF
        low ^= (high ^ purpose) * 0x49BB_1331 >> 25 & 0x7FFF_FFFF
    return high << 31 | low


class EpisodeSetup(NamedTuple):
    setup: Setup
    seat: int  # of the first agent


class SlotCommand(IntEnum):
    """What one match does in a call."""

    STEP = 0
    RESET = 1
    HOLD = 2


@dataclass(frozen=True)
class BatchConfig:
    """Arrays have one slot for each agent: those of the first match, then the next match's."""

    matches: int
    agents: int  # in each match
    view: ViewSettings
    max_steps: int | None = None
    keeps_states: bool = False  # for `Batch.states`
    threads: int = 1  # at most
    other_delay: int = NO_AGENT  # with two agents, if the second has another than the view's


class BatchResult(NamedTuple):
    observation: Observation
    rewards: NDArray[np.float64]
    signals: NDArray[np.bool_]  # `SIGNALS` by slots
    seats: NDArray[np.int64]


class Batch(Protocol):
    """Gives exactly what a `View` of each seat would give."""

    # A match's next episode has its seed here. `derive_seed(seed, NEXT_SEED)` replaces it.
    seeds: NDArray[np.int64]
    # It is drawn from the menu of this number, by `derive_seed(seed, CHOICE)`.
    menus: NDArray[np.int64]
    # Its second agent has this delay. With `NO_AGENT` there is none, or it has the first one's.
    other_delays: NDArray[np.int64]
    # Where a match has one slot, its second agent holds this pad in the next step.
    other_pads: NDArray[np.int64]

    def set_episodes(self, menus: Sequence[Sequence[EpisodeSetup]]) -> None: ...

    def write_state_to(self, matrix: NDArray[np.float32]) -> None:
        """From now on, each `run` writes its observation over this, with a row for each slot.

        The view must be scaled and flat, with no picture.
        """

    def shown(self, matches: NDArray[np.intp], agent: int) -> SeatStates:
        """Returns the state that the first or second agent of these matches now sees."""

    def run(
        self, commands: NDArray[np.int8], actions: NDArray[Any], amend: bool = False
    ) -> BatchResult:
        """With `amend`, the last call's observation is changed, for the matches not on hold."""

    def save(self) -> list[NDArray[Any]]:
        """Returns all that the matches remember. A `run` that holds them all shows them again."""

    def load(self, saved: Sequence[NDArray[Any]], matches: NDArray[np.intp]) -> None:
        """Takes these matches back to what `save` gave, in a batch of the same config."""

    def start_from(self, match: int, snapshot: bytes, seat: int) -> None:
        """Its next reset goes on from a `Game`'s snapshot, with the first agent in `seat`.

        That reset must be the match's next command, and the snapshot's match must not be over.
        """

    def reseed(self, match: int, seed: int) -> None:
        """Does as `Game.reseed`."""

    def states(self) -> tuple[Rows, Rows]:
        """Each match's state before its last step, and after that step's last fight frame."""

    def present(self) -> Rows:
        """Each match's state now."""

    def close(self) -> None: ...
