"""Stable-Baselines3's PPO, around our network, one update at a time."""

from collections import defaultdict, deque
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor

from kumite.training.checkpoints import MOMENTS, WEIGHTS
from kumite.training.config import TrainingConfig
from kumite.training.sb3.network import Network
from kumite.training.sb3.optimizer_state import load_moments, save_moments
from kumite.training.vec_env import TrainingVecEnv

_LEAST_ROLLOUT, _LEAST_BATCH = 32, 2048
_RECENT_MATCHES = 200
_MEASURES = {
    "explained_variance": "explained_variance",
    "approx_kl": "kl",
    "value_loss": "value_loss",
}


class Sb3Policy(BasePolicy):  # type: ignore[misc, unused-ignore]
    def __init__(self, *spaces: Any, network: Network, **_: Any) -> None:
        super().__init__(*spaces[:2])
        self.network = network
        self.optimizer = torch.optim.Adam(network.parameters(), eps=1e-5, fused=True)

    def forward(self, batch: dict[str, Tensor], deterministic: bool = False) -> tuple[Tensor, ...]:
        logits, values = self.network(batch)
        actions = self.network.sampled(logits)
        return actions, values, self.network.scored(logits, actions)[0]

    def evaluate_actions(self, batch: dict[str, Tensor], actions: Tensor) -> tuple[Tensor, ...]:
        logits, values = self.network(batch)
        return values, *self.network.scored(logits, actions)

    def predict_values(self, batch: dict[str, Tensor]) -> Tensor:
        return self.network(batch)[1]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self(observation)[0]


class _Ppo(PPO):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def _wrap_env(env: Any, *_: Any, **__: Any) -> Any:
        return env  # the network takes pictures as they come

    def _update_info_buffer(self, *_: Any, **__: Any) -> None:
        """The arena keeps the score."""


class _Silent(BaseCallback):  # type: ignore[misc, unused-ignore]
    def _on_step(self) -> bool:
        return True


class Learner:
    def __init__(self, config: TrainingConfig, network: Network, arena: TrainingVecEnv) -> None:
        self.network, self.arena, self._settings = network.enable_bf16(), arena, config.ppo
        self.steps = 0
        ppo = config.ppo
        rollout = ppo.rollout or max(_LEAST_ROLLOUT, _LEAST_BATCH // arena.num_envs)
        self.model = _Ppo(
            Sb3Policy,
            arena,
            learning_rate=lambda _: self.learning_rate,
            n_steps=rollout,
            batch_size=max(2, -(-rollout * arena.num_envs // ppo.minibatches)),
            n_epochs=ppo.epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip,
            ent_coef=ppo.entropy,
            policy_kwargs={"network": network},
            device=network.actor.weight.device,
        )
        self.model.set_logger(Logger(None, []))
        self._recent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_RECENT_MATCHES))

    @property
    def learning_rate(self) -> float:
        """By steps and not by the clock, so that a seed and a count of steps repeat a run."""
        return self._settings.learning_rate / (1 + self.steps / self._settings.half_life)

    def start_afresh(self) -> None:
        """Begins new matches. Call it before the first update."""
        _, self._callback = self.model._setup_learn(0, _Silent())

    def update(self) -> tuple[int, dict[str, float]]:
        """Plays and learns. Gives the steps that it took, and its measures."""
        model = self.model
        model.collect_rollouts(self.arena, self._callback, model.rollout_buffer, model.n_steps)
        model.train()
        steps = int(model.n_steps * self.arena.num_envs)
        self.steps += steps
        for name, results in self.arena.results().items():
            self._recent[name].extend(results)
        logged = model.logger.name_to_value
        # The first matches to end are the one-sided ones, so a mean waits for more.
        enough = min(self.arena.num_envs, _RECENT_MATCHES) / 2
        recent = {name: each for name, each in self._recent.items() if len(each) >= enough}
        measures = {name: float(np.mean(each)) for name, each in recent.items()}
        measures["entropy"] = -logged["train/entropy_loss"]
        return steps, measures | {name: logged[f"train/{key}"] for key, name in _MEASURES.items()}

    def become(self, weights: Path, steps: int) -> None:
        """Takes another's weights, and forgets its own past."""
        self.network.load(weights)
        self.model.policy.optimizer.state.clear()
        self._recent.clear()
        self.steps = steps

    def save(self, folder: Path, prefix: str = "") -> None:
        self.network.save(folder / (prefix + WEIGHTS))
        save_moments(self.model.policy.optimizer, folder / (prefix + MOMENTS), self.steps)

    def load(self, folder: Path, prefix: str = "") -> None:
        self.network.load(folder / (prefix + WEIGHTS))
        self.steps = load_moments(self.model.policy.optimizer, folder / (prefix + MOMENTS))
