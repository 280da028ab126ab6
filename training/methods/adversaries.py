"""A league's matches against fresh learners, which train in the other seat of the same matches.

Self-play shares its blind spots with itself. An adversary starts from nothing and learns faster
than the main agent, so it finds them as an attacker would, and the main agent mends them at once.
"""

import math
from contextlib import ExitStack, closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.training.builtin.learner import BuiltinLearner
from kumite.training.config import TrainingConfig
from kumite.training.tuning import TUNED
from kumite.training.vec_env import OneSeatGroup, OpponentGroup, StepOutcome

_ADVERSARIES = 2
# One that weighs all the damage it suffers soon only blocks, and then finds no hole.
_SUFFERED = (0.3, 0.6, 1.0)  # each life draws one of these weights
_MATCHES_PER_MINIBATCH = TUNED["ppo"]["envs"] // TUNED["ppo"]["minibatches"]


class Adversary(OneSeatGroup):
    """It plays every character, and starts anew after `league.turn` steps of its own."""

    measure = "adversary_win_rate"

    def __init__(self, config: TrainingConfig, matches: int, first_life: float, seed: int) -> None:
        super().__init__(config, matches, other_characters=[])
        ppo = TUNED["ppo"] | {
            "minibatches": math.ceil(matches / _MATCHES_PER_MINIBATCH),
            "half_life": math.ceil(config.league.turn / 2),
        }
        self._config = config.changed(network=TUNED["network"], ppo=ppo, threads=1)
        self._seeds = np.random.default_rng(seed)
        self._start(first_life)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._state = self._buffers["state"][1::2].copy()

    def step(self, actions: NDArray[Any]) -> StepOutcome:
        step = self.step_both(actions, self._learner.act(self._state))
        ended, self._state[:] = step.ended[1::2], self._buffers["state"][1::2]
        bonus = self._config.ppo.win_bonus * ended * (2.0 * step.won[1::2] - 1)
        rewards = np.maximum(step.rewards[1::2], self._suffered * step.rewards[1::2])
        self._learner.observe(rewards + bonus, ended, self._state)
        if self._learner.steps >= self._life:
            self._start(1)
        return StepOutcome(step.rewards[::2], step.ended[::2], step.won[::2])

    def _start(self, life: float) -> None:
        self._learner = BuiltinLearner(self._config, int(self._seeds.integers(2**31)))
        self._suffered = float(self._seeds.choice(_SUFFERED))
        self._life = life * self._config.league.turn


def adversaries_for(
    config: TrainingConfig, matches: int, seed: int, stack: ExitStack
) -> list[OpponentGroup]:
    """Their first lives differ, so that one is skilled while the other starts anew."""
    count, groups = min(_ADVERSARIES, matches), list[OpponentGroup]()
    for place in range(count):
        share, life = (matches + place) // count, (place + 1) / count
        group = Adversary(config, share, life, seed * count + place)
        groups.append(stack.enter_context(closing(group)))
    return groups
