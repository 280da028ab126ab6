"""PPO with the loss and the settings of Stable-Baselines3's, on every core."""

import math
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from kumite.system.thread_pool import ShardedThreadPool
from kumite.training.builtin import kernels
from kumite.training.builtin.adam import Adam
from kumite.training.builtin.export import export_mlp
from kumite.training.builtin.kernels import Floats, Ints
from kumite.training.builtin.network import Backprop, Mlp
from kumite.training.builtin.rollout import LEAST_SHARE, RolloutBuffer
from kumite.training.checkpoints import OPTIMIZER, WEIGHTS
from kumite.training.config import TrainingConfig
from kumite.training.imitation.demonstrations import Demonstrations
from kumite.training.imitator import CORRECTION_BATCH, VALUE_WEIGHT, WEIGHT_DECAY, Imitator
from kumite.training.inputs import Batch
from kumite.training.learner import DivergenceError
from kumite.training.vec_env import TrainingVecEnv

_LONGEST_GRADIENT = 0.5
_MEASURES = ("value_loss", "entropy", "kl")


class BuiltinLearner(Imitator):
    def __init__(self, config: TrainingConfig, seed: int) -> None:
        super().__init__(config, seed)
        self._rng = np.random.default_rng(seed)
        # Each of our threads multiplies its own share, so the library must start none of its own.
        self._one_blas_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")
        with self._one_blas_thread():
            self.network = Mlp(self.inputs, config.network, self._rng)
        self._adam = Adam(self.network, epsilon=1e-5)
        self._saved, self._averaged_steps = self.network, 0
        self.rollout: RolloutBuffer | None = None

    def update(self, env: TrainingVecEnv) -> dict[str, float]:
        self.rollout = self.rollout or self._prepare(env.num_envs)
        with self._one_blas_thread():
            self.rollout.fill(env, self._rng)
        return self._learn_from(self.rollout)

    def act(self, state: Floats) -> NDArray[np.int64]:
        """With `observe`, this stands in for `update` where another learner steps the matches."""
        self.rollout = self.rollout or self._prepare(len(state))
        return self.rollout.act(state, self._rng)

    def observe(self, rewards: NDArray[Any], ended: NDArray[np.bool_], state: Floats) -> None:
        assert self.rollout
        if self.rollout.add(rewards, ended, state):
            self._learn_from(self.rollout)
        self.steps += len(state)

    def _learn_from(self, rollout: RolloutBuffer) -> dict[str, float]:
        rate, measures = self.config.ppo.learning_rate_at(self.steps), []
        with self._one_blas_thread():
            for _ in range(self.config.ppo.epochs):
                self._rng.shuffle(self._order)
                for start in range(0, len(self._order), self._minibatch):
                    measures.append(self.learn(self._order[start : start + self._minibatch], rate))
            self._update_average(rollout.size)
            return {
                **dict(zip(_MEASURES, np.mean(measures, axis=0).tolist(), strict=True)),
                "explained_variance": rollout.explained_variance(),
                **self.correction_measures(),
            }

    def learn(self, lines: Ints, rate: float) -> Floats:
        """Takes one step of Adam on these lines of the rollout, and returns `_MEASURES`."""
        rollout, ppo, count = self.rollout, self.config.ppo, len(self._passes)
        assert rollout
        mean, deviation = kernels.mean_and_deviation(lines, rollout.gains)
        normalising = (mean, 1 / (deviation + 1e-8)) if len(lines) > 1 else (0.0, 1.0)
        measures = np.zeros((count, len(_MEASURES)), np.float32)

        def find_gradient(thread: int, _: int) -> None:
            own = lines[len(lines) * thread // count : len(lines) * (thread + 1) // count]
            measures[thread] = kernels.ppo_loss(
                own,
                *self._passes[thread].forward(rollout.features, own),
                self.network.features.starts,
                rollout.features.allowed,
                rollout.picks,
                rollout.log_probs,
                rollout.values,
                rollout.gains,
                *normalising,
                ppo.clip,
                ppo.entropy,
                ppo.value_weight,
                1 / len(lines),
            )
            self._passes[thread].backward()

        self._threads.run(find_gradient)
        gradient = self._passes[0].gradient
        for other in self._passes[1:]:
            gradient += other.gradient
        gradient *= min(1, _LONGEST_GRADIENT / (_length_of(gradient) + 1e-6))
        # Centred steps would keep a correction to the very states in which it was made.
        if not self._add_corrections(gradient) and ppo.centre:
            self._adam.centred_step(gradient, rate, rollout.mean_inputs)
        else:
            self._adam.step(gradient, rate)
        return np.asarray(measures.sum(axis=0))

    def imitate(self, steps: Demonstrations, rate: float) -> float:
        with self._one_blas_thread():
            loss, gradient = self._imitation_gradient(steps, 1.0, VALUE_WEIGHT)
            _length_of(gradient)
            self._add_corrections(gradient)
        self._imitating_adam.step(gradient, rate)
        return loss

    def logits(self, batch: Batch) -> Floats:
        encoder = self.network.features
        features = encoder.of(batch["state"])
        lines = np.arange(len(features.turned), dtype=np.uint32)
        outputs, _ = Backprop(self.network, len(lines)).forward(features, lines)
        return np.take_along_axis(outputs, encoder.turned_back[features.turned], axis=1)

    def copy_weights(self, other: Self) -> None:
        self.network.parameters[:] = other.network.parameters

    def save(self, folder: Path) -> None:
        self._saved.save(folder / WEIGHTS)
        self._adam.save(folder / OPTIMIZER)

    def load(self, folder: Path) -> None:
        self.network.load(folder / WEIGHTS)
        if (folder / OPTIMIZER).exists():
            self._adam.load(folder / OPTIMIZER)

    def export(self, path: Path) -> None:
        export_mlp(self._saved, path)

    def _update_average(self, steps: int) -> None:
        """Self-play circles round the best policy, so the mean of its weights lies nearer to it."""
        if not (span := self.config.ppo.average):
            return
        if self._saved is self.network:
            self._saved = Mlp(self.inputs, self.config.network, np.random.default_rng(0))
        self._averaged_steps += steps
        # Early in a run the mean covers only its last tenth, since older weights are much worse.
        share = min(1, steps / min(span, self._averaged_steps / 10))
        self._saved.parameters += share * (self.network.parameters - self._saved.parameters)

    def _prepare(self, matches: int) -> RolloutBuffer:
        """Takes all the memory that PPO needs."""
        ppo, threads = self.config.ppo, self.config.thread_count
        rollout = RolloutBuffer(self.network, ppo, matches, threads)
        self._order = np.arange(rollout.size, dtype=np.uint32)
        self._minibatch = max(2, math.ceil(rollout.size / ppo.minibatches))
        threads = max(1, min(threads, self._minibatch // LEAST_SHARE))
        self._threads = ShardedThreadPool(threads, threads)
        share = math.ceil(self._minibatch / threads)
        self._passes = [Backprop(self.network, share) for _ in range(threads)]
        return rollout

    @cached_property
    def _imitating_adam(self) -> Adam:
        return Adam(self.network, epsilon=1e-8, decay=WEIGHT_DECAY)

    def _add_corrections(self, gradient: Floats) -> bool:
        """Returns whether there are any."""
        if not self.corrections or self.corrections.test is None:
            return False
        steps = self.corrections.sample(CORRECTION_BATCH)
        gradient += self._imitation_gradient(steps, self.corrections.weight, 0.0)[1]
        return True

    def _imitation_gradient(
        self, steps: Demonstrations, policy_weight: float, value_weight: float
    ) -> tuple[float, Floats]:
        encoder, backprop = self.network.features, Backprop(self.network, len(steps))
        features = encoder.of(steps.batch["state"])
        features.allowed[:] = True  # a person knows nothing of masks
        picks = encoder.turned_back[features.turned[:, None], steps.actions + encoder.starts[:-1]]
        loss = kernels.imitation_loss(
            *backprop.forward(features, np.arange(len(steps), dtype=np.uint32)),
            encoder.starts,
            features.allowed,
            picks,
            steps.returns,
            policy_weight,
            value_weight,
        )
        backprop.backward()
        return loss, backprop.gradient


def _length_of(gradient: Floats) -> float:
    """Stops the run before a gradient that is not finite can reach the weights."""
    with np.errstate(all="ignore"):
        length = math.sqrt(gradient @ gradient)
    if not math.isfinite(length):
        raise DivergenceError
    return length
