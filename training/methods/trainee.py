"""A learner together with the matches that it trains in, and its recent results there."""

import reprlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from kumite.errors import ContractError
from kumite.training.config import TrainingConfig
from kumite.training.learners import learner_class
from kumite.training.vec_env import RecentResults, TrainingVecEnv


class Trainee:
    def __init__(
        self, config: TrainingConfig, env: TrainingVecEnv, seed: int, start: Path | None
    ) -> None:
        """`start` is a checkpoint or an agent's folder."""
        self.learner, self.env = learner_class(config)(config, seed), env
        self._recent = RecentResults(env.num_envs / 2)
        if start:
            self.learner.load(start)

    def update(self) -> tuple[int, dict[str, float]]:
        """Returns the steps that it took, and its figures."""
        before = self.env.steps
        name, figures = self.learner.config.learner_name, self.learner.update(self.env)
        if not isinstance(figures, Mapping) or any(np.ndim(each) for each in figures.values()):
            raise ContractError(
                f"The learner {name} must return a dict of single numbers from `update`, "
                f"which may be empty, not {reprlib.repr(figures)}."
            )
        if not (steps := self.env.steps - before):
            raise ContractError(f"The learner {name} must step in `update`.")
        self.learner.steps += steps
        self._recent.add(self.env.take_results())
        return steps, self._recent.means() | dict(figures)
