"""Steps to imitate, as a network takes them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kumite.training.config import TrainingConfig
from kumite.training.imitation.choosing import SeatPlay
from kumite.training.imitation.episodes import Trajectory, TrajectoryBuilder
from kumite.training.inputs import Batch, Inputs

_SHIFTS = 6  # the most ways in which one piece of play is cut into steps


@dataclass(frozen=True)
class Demonstrations:
    """Each array has a line for each step."""

    batch: Batch
    actions: NDArray[np.int64]
    returns: NDArray[np.float32]  # as PPO would count them
    repeats: NDArray[np.bool_]  # the action is that of the step before
    frames: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, lines: Any) -> Self:
        batch = {key: part[lines] for key, part in self.batch.items()}
        return type(self)(batch, *(part[lines] for part in self._columns))

    @property
    def size(self) -> int:
        """Counts the bytes of its observations."""
        return sum(part.nbytes for part in self.batch.values())

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        batch = {key: np.concatenate([p.batch[key] for p in pieces]) for key in pieces[0].batch}
        columns = zip(*(piece._columns for piece in pieces), strict=True)
        return cls(batch, *map(np.concatenate, columns))

    @property
    def _columns(self) -> tuple[NDArray[Any], ...]:
        return self.actions, self.returns, self.repeats, self.frames


class DemonstrationMaker:
    """Makes demonstrations for the network of one config."""

    def __init__(self, config: TrainingConfig) -> None:
        self.inputs, self._ppo = Inputs(config), config.ppo

    def of_trajectory(self, part: SeatPlay, episode: Trajectory) -> Demonstrations:
        result = result_of(part.won, episode.terminated)
        return self.of(episode.stacked(), episode.actions, episode.rewards, episode.frames, result)

    def of(
        self, observations: Mapping[str, Any], actions: Any, rewards: Any, frames: Any, result: int
    ) -> Demonstrations:
        """Makes the demonstrations of one episode."""
        steps = len(rewards)
        actions = np.array(actions, np.int64).reshape(steps, -1)
        returns, ahead = np.zeros(steps, np.float32), result * self._ppo.win_bonus
        for step in reversed(range(steps)):
            returns[step] = ahead + rewards[step]
            ahead = self._ppo.gamma * returns[step]
        repeats = np.append(False, (actions[1:] == actions[:-1]).all(axis=1))
        batch = {key: part[:steps] for key, part in self.inputs.of(observations).items()}
        return Demonstrations(batch, actions, returns, repeats, np.array(frames[:steps]))


def result_of(won: bool, terminated: bool) -> int:
    """Returns 1 for a win, -1 for any other end, and 0 for an episode that was cut short."""
    if not terminated:
        return 0
    return 1 if won else -1


def recut(builder: TrajectoryBuilder, part: SeatPlay) -> list[Trajectory]:
    """A person or a CPU keeps to no rhythm, so each way to cut their play is as true as another."""
    has_rhythm = part.replay.header.players[part.seat].view
    if has_rhythm and not part.replay.held_by_person[part.frames, part.seat].any():
        return []
    period = builder.settings.period
    stride = math.ceil(period / _SHIFTS)
    shifts = range(stride, period, stride)
    return [episode for shift in shifts for episode in builder.shifted(part, shift)]
