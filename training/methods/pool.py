"""A league's frozen agents, how they fare against each other, and the matches against them."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.agents.models.network import open_session
from kumite.system.files import sync, sync_tree
from kumite.system.thread_pool import ShardedThreadPool
from kumite.training.checkpoints import POLICY
from kumite.training.config import TrainingConfig
from kumite.training.inputs import Batch, Inputs
from kumite.training.learner import Learner
from kumite.training.learners import save_agent
from kumite.training.vec_env import OneSeatGroup, StepOutcome

_MEMORY = 0.02  # the weight of one result in a running score
_LEAST_WEIGHT = 0.01  # so that no old opponent is forgotten altogether


def opponent_chances(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns the chance of meeting each opponent, given the learner's score against it."""
    weights = (1 - scores) ** 2 + _LEAST_WEIGHT
    return np.asarray(weights / weights.sum())


class FrozenPolicy:
    """It plays from its ONNX file, whichever learner made it."""

    def __init__(self, folder: Path, inputs: Inputs) -> None:
        self.folder = folder
        self._session, self._inputs = open_session(folder / POLICY), inputs

    def logits(self, batch: Batch) -> NDArray[np.float32]:
        return np.asarray(self._session.run(["logits"], self._inputs.onnx_inputs(batch))[0])


class OpponentPool:
    """Each member has a folder under `folder`, with an ONNX file that can play matches."""

    def __init__(self, config: TrainingConfig, folder: Path) -> None:
        self._size, self._inputs, self._folder = config.league.pool, Inputs(config), folder
        self.members: dict[str, FrozenPolicy] = {}  # oldest first
        self.wins: dict[str, dict[str, float]] = {}

    def freeze(self, name: str, learner: Learner) -> FrozenPolicy:
        save_agent(learner, self._folder / name)
        sync_tree(self._folder / name)
        sync(self._folder)
        return FrozenPolicy(self._folder / name, self._inputs)

    def add(self, name: str, newcomer: FrozenPolicy, scores: dict[str, float]) -> None:
        """`scores` are the newcomer's against each member."""
        for other, score in scores.items():
            self.wins[other][name] = 1 - score
        self.wins[name] = scores | {name: 0.5}
        self.members[name] = newcomer

    def thin_out(self, keep: set[str]) -> None:
        """Drops the weakest. The first stays, to measure progress by."""
        while len(self.members) > self._size:
            spare = [name for name in list(self.members)[1:] if name not in keep]
            if not spare:
                return
            weakest = min(spare, key=self.strength)
            del self.members[weakest], self.wins[weakest]
            for row in self.wins.values():
                del row[weakest]

    def strength(self, name: str) -> float:
        return float(np.mean(list(self.wins[name].values())))

    def table(self) -> dict[str, Any]:
        names = list(self.members)
        wins = [[round(self.wins[row][column], 4) for column in names] for row in names]
        return {"names": names, "wins": wins}

    def restore(self, table: dict[str, Any]) -> None:
        """An older checkpoint may name members that have been dropped since."""
        kept = [name for name in table["names"] if (self._folder / name).is_dir()]
        for name, row in zip(table["names"], table["wins"], strict=True):
            if name in kept:
                scores = dict(zip(table["names"], row, strict=True))
                self.members[name] = FrozenPolicy(self._folder / name, self._inputs)
                self.wins[name] = {other: scores[other] for other in kept}

    def remove_dropped(self) -> None:
        """Call it once a checkpoint no longer names the members that were dropped."""
        for folder in self._folder.glob("*"):
            if folder.name not in self.members:
                shutil.rmtree(folder, ignore_errors=True)


class PoolOpponents(OneSeatGroup):
    """The other seat is a frozen network's. All of one network's matches are one batch for it."""

    def __init__(
        self,
        config: TrainingConfig,
        matches: int,
        measure: str,
        seed: int,
        characters: Sequence[str],
    ) -> None:
        """`characters` are those that the frozen networks know, or none for all."""
        super().__init__(config, matches, characters)
        self.measure = measure
        self._random = np.random.default_rng(seed)
        self._opponent_of = np.zeros(matches, np.int64)
        self._threads = ShardedThreadPool(config.thread_count, config.thread_count)
        self._waiting: list[int] | None = None  # while `measure_against_pool` runs

    def face(self, opponents: list[FrozenPolicy], scores: list[float]) -> None:
        """Call it before a reset, with a guess at the learner's score against each."""
        self._opponents, self.scores = opponents, np.array(scores, np.float64)

    def reset(self, seed: int) -> None:
        self._choose(np.arange(self.slots))
        super().reset(seed)

    def step(self, actions: NDArray[Any]) -> StepOutcome:
        logits = np.zeros((self.slots, sum(self._inputs.actions.sizes)), np.float32)
        places = np.unique(self._opponent_of[self._opponent_of >= 0]).tolist()

        def decide(thread: int, _: int) -> None:
            for place in places[thread :: len(self._threads.shares)]:
                matches = np.flatnonzero(self._opponent_of == place)
                batch = {key: part[2 * matches + 1] for key, part in self._buffers.items()}
                logits[matches] = self._opponents[place].logits(batch)

        self._threads.run(decide)
        step = self.step_both(actions, self._drawn(logits))
        ended = np.flatnonzero(step.ended[::2])
        for match in ended.tolist():
            score = (1 + int(step.won[2 * match]) - int(step.won[2 * match + 1])) / 2
            self._count(self._opponent_of[match], score)
        self._choose(ended)
        return StepOutcome(step.rewards[::2], step.ended[::2], step.won[::2])

    def close(self) -> None:
        self._threads.close()
        super().close()

    def measure_against_pool(
        self,
        newcomer: FrozenPolicy,
        pool: OpponentPool,
        each: int,
        seed: int,
        give_up: Callable[[], bool],
    ) -> dict[str, float] | None:
        """Returns the newcomer's score in `each` whole matches against every member."""
        self.face(list(pool.members.values()), [0] * len(pool.members))
        self._waiting = list(range(len(pool.members))) * each
        try:
            self.reset(seed)
            while (self._opponent_of >= 0).any():
                if give_up():
                    return None
                playing = np.flatnonzero(self._opponent_of >= 0)
                actions = np.zeros((self.slots, len(self._inputs.actions.sizes)), np.int64)
                seen = {key: part[playing] for key, part in self._own.items()}
                actions[playing] = self._drawn(newcomer.logits(seen))
                self.step(actions)
        finally:
            self._waiting = None
        return dict(zip(pool.members, (self.scores / each).tolist(), strict=True))

    def _drawn(self, logits: NDArray[np.float32]) -> NDArray[np.int64]:
        """Draws by the Gumbel trick."""
        noisy = logits - np.log(self._random.standard_exponential(logits.shape, np.float32) + 1e-30)
        parts = np.split(noisy, np.cumsum(self._inputs.actions.sizes)[:-1], axis=1)
        return np.stack([part.argmax(axis=1) for part in parts], axis=1)

    def _count(self, place: int, score: float) -> None:
        if self._waiting is None:
            self.scores[place] += _MEMORY * (score - self.scores[place])
        elif place >= 0:
            self.scores[place] += score

    def _choose(self, matches: NDArray[np.int64]) -> None:
        if self._waiting is not None:
            self._opponent_of[matches] = [
                self._waiting.pop() if self._waiting else -1 for _ in matches
            ]
        elif len(matches):
            chances = opponent_chances(self.scores)
            self._opponent_of[matches] = self._random.choice(len(chances), len(matches), p=chances)
