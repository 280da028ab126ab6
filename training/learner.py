"""The contract that every learner keeps. `docs/plugins.md` has an example."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

from kumite.errors import KumiteError
from kumite.training.config import TrainingConfig
from kumite.training.inputs import Inputs
from kumite.training.vec_env import TrainingVecEnv

if TYPE_CHECKING:
    from kumite.training.imitation.demonstrations import Demonstrations


class DivergenceError(KumiteError):
    def __init__(self) -> None:
        super().__init__(
            "The loss is no longer a finite number. Check that `shaping` returns small, finite "
            "numbers, or lower the learning rate."
        )


class Corrections(Protocol):
    """What a person has done in the learner's seat, to be imitated with this weight."""

    weight: float
    test: "Demonstrations | None"  # a sample to measure by; None until there are corrections

    @property
    def steps(self) -> int: ...

    def sample(self, count: int) -> "Demonstrations": ...


class Learner(ABC):
    """One policy, and the algorithm that improves it.

    Kumite chooses the opponents, keeps the score, and decides when to save and when to stop. A
    league makes several learners of one class.
    """

    # The keys of a config's `[ppo]`, `[network]` and `[options]` that it reads, as in `ppo.gamma`,
    # and `device` or `threads` if it reads those. A config that sets another of them is refused.
    config_keys: ClassVar[tuple[str, ...]] = ()

    def __init__(self, config: TrainingConfig, seed: int) -> None:
        self.config = config
        self.inputs = Inputs(config)
        self.observation_space = self.inputs.space  # `state`, `frame` or both
        self.action_space = self.inputs.action_space  # always a `MultiDiscrete`
        self.steps = 0  # that it has trained for; Kumite counts them
        self.corrections: Corrections | None = None  # given if it reads `correction_weight`

    @abstractmethod
    def update(self, env: TrainingVecEnv) -> Mapping[str, float]:
        """Plays on from `env.observations` for a moment, and learns. Returns figures to plot."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Writes all that `load` needs. A file named `optimizer.npz` is left out of agents."""

    @abstractmethod
    def load(self, folder: Path) -> None:
        """Goes on from what `save` wrote, which may lack `optimizer.npz`."""

    @abstractmethod
    def export(self, path: Path) -> None:
        """Writes the policy as ONNX, for a batch of any size.

        Its input `observation` is the batch's `state`. With a picture, its inputs are those of
        `inputs.onnx_inputs`. Its output `logits` has the parts of the action end to end.
        """
