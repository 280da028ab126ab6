"""Stable-Baselines3's PPO, around Kumite's network, one update at a time."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from kumite.training.checkpoints import OPTIMIZER, WEIGHTS
from kumite.training.config import TrainingConfig
from kumite.training.imitation.demonstrations import Demonstrations
from kumite.training.imitator import CORRECTION_BATCH, VALUE_WEIGHT, WEIGHT_DECAY, Imitator
from kumite.training.inputs import Batch
from kumite.training.learner import Learner
from kumite.training.sb3.export import export_policy
from kumite.training.sb3.network import Network, prepare_torch
from kumite.training.sb3.optimizer_state import load_optimizer, save_optimizer
from kumite.training.vec_env import TrainingVecEnv

_MEASURES = {
    "explained_variance": "explained_variance",
    "approx_kl": "kl",
    "value_loss": "value_loss",
}


class Sb3Learner(Imitator):
    def __init__(self, config: TrainingConfig, seed: int) -> None:
        super().__init__(config, seed)
        device = prepare_torch(config, seed)
        self.network = Network(config).to(device).enable_bf16()
        self._optimizer = torch.optim.Adam(self.network.parameters(), eps=1e-5, fused=True)
        self._optimizer.register_step_pre_hook(self._add_corrections)
        self._model: Any = None

    def update(self, env: TrainingVecEnv) -> dict[str, float]:
        model = self._model = self._model or self._model_for(env)
        model._last_obs = env.observations  # a league resets the matches between turns
        model.collect_rollouts(model.env, self._callback, model.rollout_buffer, model.n_steps)
        model.train()
        logged = model.logger.name_to_value
        measures = {name: logged[f"train/{key}"] for key, name in _MEASURES.items()}
        measures["entropy"] = -logged["train/entropy_loss"]
        return measures | self.correction_measures()

    def imitate(self, steps: Demonstrations, rate: float) -> float:
        loss, values = self._cross_entropy(steps)
        errors = values[:, 0] - torch.as_tensor(steps.returns, device=values.device)
        optimizer = self._imitating_optimizer
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        (loss + VALUE_WEIGHT * errors.square().mean()).backward()
        optimizer.step()
        return float(loss.item())

    def logits(self, batch: Batch) -> NDArray[np.float32]:
        with torch.no_grad():
            return np.asarray(self.network(self.network.tensors(batch))[0].cpu())

    def copy_weights(self, other: Self) -> None:
        self.network.load_state_dict(other.network.state_dict())

    def save(self, folder: Path) -> None:
        self.network.save(folder / WEIGHTS)
        save_optimizer(self._optimizer, folder / OPTIMIZER)

    def load(self, folder: Path) -> None:
        self.network.load(folder / WEIGHTS)
        if (folder / OPTIMIZER).exists():
            load_optimizer(self._optimizer, folder / OPTIMIZER)

    def export(self, path: Path) -> None:
        export_policy(self.network, path)

    @cached_property
    def _imitating_optimizer(self) -> Any:
        weights = self.network.parameters()
        optimizer = torch.optim.AdamW(weights, weight_decay=WEIGHT_DECAY, fused=True)
        optimizer.register_step_pre_hook(self._add_corrections)
        return optimizer

    def _cross_entropy(self, steps: Demonstrations) -> tuple[Tensor, Tensor]:
        """Also returns the values."""
        logits, values = self.network(self.network.tensors(steps.batch))
        actions = torch.as_tensor(steps.actions, device=logits.device)
        return -self.network.log_probs_and_entropy(logits, actions)[0].mean(), values

    def _add_corrections(self, *_: object) -> None:
        if self.corrections and self.corrections.test is not None:
            with torch.enable_grad():
                loss, _values = self._cross_entropy(self.corrections.sample(CORRECTION_BATCH))
                (self.corrections.weight * loss).backward()

    def _model_for(self, env: TrainingVecEnv) -> Any:
        ppo = self.config.ppo
        rollout = ppo.rollout_for(env.num_envs)
        model = _Ppo(
            _Policy,
            _VecEnv(env, self),
            learning_rate=lambda _: ppo.learning_rate_at(self.steps),
            n_steps=rollout,
            batch_size=max(2, math.ceil(rollout * env.num_envs / ppo.minibatches)),
            n_epochs=ppo.epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip,
            ent_coef=ppo.entropy,
            vf_coef=ppo.value_weight,
            policy_kwargs={"network": self.network, "optimizer": self._optimizer},
            device=self.network.actor.weight.device,
        )
        model.set_logger(Logger(None, []))
        _, self._callback = model._setup_learn(0, _NoCallback())
        return model


class _Policy(BasePolicy):  # type: ignore[misc, unused-ignore]
    def __init__(self, *spaces: Any, network: Network, optimizer: Any, **_: Any) -> None:
        super().__init__(*spaces[:2])
        self.network, self.optimizer = network, optimizer

    def forward(self, batch: dict[str, Tensor], deterministic: bool = False) -> tuple[Tensor, ...]:
        logits, values = self.network(batch)
        actions = self.network.sample(logits)
        return actions, values, self.network.log_probs_and_entropy(logits, actions)[0]

    def evaluate_actions(self, batch: dict[str, Tensor], actions: Tensor) -> tuple[Tensor, ...]:
        logits, values = self.network(batch)
        return values, *self.network.log_probs_and_entropy(logits, actions)

    def predict_values(self, batch: dict[str, Tensor]) -> Tensor:
        return self.network(batch)[1]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self(observation)[0]


class _Ppo(PPO):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def _wrap_env(env: Any, *_: Any, **__: Any) -> Any:
        return env  # the network takes pictures as they come

    def _update_info_buffer(self, *_: Any, **__: Any) -> None:
        """The environment keeps the score."""


class _NoCallback(BaseCallback):  # type: ignore[misc, unused-ignore]
    def _on_step(self) -> bool:
        return True


class _VecEnv(VecEnv):  # type: ignore[misc, unused-ignore]
    """Offers as much of the library's interface as its PPO uses."""

    close = set_attr = env_method = env_is_wrapped = None

    def __init__(self, env: TrainingVecEnv, learner: Learner) -> None:
        self._env, self._infos = env, [dict[str, Any]() for _ in range(env.num_envs)]
        super().__init__(env.num_envs, learner.observation_space, learner.action_space)

    def reset(self) -> Any:
        return self._env.observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        return *self._env.step(self._actions), self._infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [None] * self.num_envs  # it is asked only for `render_mode`
