"""What Kumite's two learners share: they also learn from recorded play."""

from abc import abstractmethod
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kumite.training.config import NetworkConfig, PpoConfig
from kumite.training.imitation.demonstrations import Demonstrations
from kumite.training.inputs import Batch
from kumite.training.learner import Learner

CORRECTION_BATCH = 128
WEIGHT_DECAY, VALUE_WEIGHT = 0.1, 0.5  # while it imitates
_SCORED_AT_ONCE = 1024


class ImitationScore(NamedTuple):
    loss: float  # the mean cross entropy
    accuracy: float  # the share of steps whose likeliest action is right in full


class Imitator(Learner):
    config_keys = (
        "device",
        "threads",
        "correction_weight",
        *(f"ppo.{key}" for key in PpoConfig.model_fields),
        *(f"network.{key}" for key in NetworkConfig.model_fields),
    )

    @abstractmethod
    def imitate(self, steps: Demonstrations, rate: float) -> float:
        """Takes one step of AdamW, and returns the cross entropy.

        It also learns what each state is worth, so that PPO can start with a critic.
        """

    @abstractmethod
    def logits(self, batch: Batch) -> NDArray[np.float32]: ...

    @abstractmethod
    def copy_weights(self, other: Self) -> None: ...

    def score(self, steps: Demonstrations) -> ImitationScore:
        starts = range(0, len(steps), _SCORED_AT_ONCE)
        logits = np.concatenate(
            [self.logits(steps[start : start + _SCORED_AT_ONCE].batch) for start in starts]
        )
        loss, right = np.zeros(len(steps)), np.ones(len(steps), np.bool_)
        edges = pairwise(accumulate(self.inputs.actions.sizes, initial=0))
        for (start, stop), actions in zip(edges, steps.actions.T, strict=True):
            part = logits[:, start:stop]
            loss += np.logaddexp.reduce(part, axis=1) - part[np.arange(len(part)), actions]
            right &= part.argmax(axis=1) == actions
        return ImitationScore(float(loss.mean()), float(right.mean()))

    def correction_measures(self) -> dict[str, float]:
        if not self.corrections or self.corrections.test is None:
            return {}
        accuracy = self.score(self.corrections.test).accuracy
        return {"corrected_steps": self.corrections.steps, "correction_accuracy": accuracy}
