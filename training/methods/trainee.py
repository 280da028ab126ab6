"""A learner together with the matches that it trains in, and its recent results there."""

from pathlib import Path

from kumite.errors import UsageError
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
        measures = dict(self.learner.update(self.env))
        if not (steps := self.env.steps - before):
            raise UsageError(f"The learner {self.learner.config.learner} must step in `update`.")
        self.learner.steps += steps
        self._recent.add(self.env.take_results())
        return steps, self._recent.means() | measures
