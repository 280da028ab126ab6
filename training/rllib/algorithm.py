"""RLlib's PPO as a config describes it. Import this only once Ray is connected."""

import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import ray
import torch
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch, concat_samples
from ray.rllib.utils.metrics import LEARNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME

from kumite.errors import EngineError, KumiteError
from kumite.matches.executors.on_ray import LOCAL
from kumite.training.checking import trained_folder
from kumite.training.checkpoints import OPTIMIZER, POLICY, WEIGHTS
from kumite.training.config import TrainingConfig
from kumite.training.rllib.module import NetworkModule
from kumite.training.rllib.worker import POLICIES, Rollout, RolloutWorker
from kumite.training.sb3.export import save_network
from kumite.training.sb3.network import Network
from kumite.training.sb3.optimizer_state import load_optimizer, save_optimizer
from kumite.training.vec_env import RecentResults, is_batched

_STATE_ENVS, _PIXEL_ENVS, _SLOW_ENVS = 128, 32, 2  # matches for each worker
_LEAST_MATCHES = 20
_PATIENCE = 900  # seconds for a worker to answer; its first answer waits for the compiler
_MEASURES = {
    "entropy": "entropy",
    "vf_explained_var": "explained_variance",
    "vf_loss": "value_loss",
}


class _Ppo(PPO):  # type: ignore[misc]
    played: list[Rollout]  # in the last step
    steps = 0

    def training_step(self) -> None:
        """Does as PPO's own step, but with workers that hand in batches and not episodes."""
        self.played = self.env_runner_group.foreach_env_runner(
            "sample", local_env_runner=False, timeout_seconds=_PATIENCE
        )
        if problem := next((each.problem for each in self.played if each.problem), ""):
            raise KumiteError(problem)
        if not self.played:
            return
        batches = {name: self._joined(name) for name in self.played[0].batches}
        count = len(batches[POLICIES[0]])
        self.steps += count
        learnt = self.learner_group.update(
            batch=MultiAgentBatch(batches, count),
            timesteps={NUM_ENV_STEPS_SAMPLED_LIFETIME: self.steps},
            num_epochs=self.config.num_epochs,
            minibatch_size=max(2, math.ceil(count / self.config.env_config["minibatches"])),
            shuffle_batch_per_epoch=True,
        )
        self.metrics.aggregate(learnt, key=LEARNER_RESULTS)
        self.send_weights()

    def send_weights(self) -> None:
        self.env_runner_group.sync_weights(
            from_worker_or_learner_group=self.learner_group, inference_only=True
        )

    def _joined(self, policy: str) -> Any:
        batch = concat_samples([SampleBatch(each.batches[policy]) for each in self.played])
        gains = batch[Columns.ADVANTAGES]
        batch[Columns.ADVANTAGES] = (gains - gains.mean()) / max(gains.std(), 1e-6)
        return batch.shuffle()  # the learner shuffles only between epochs

    def _setup_logdir(self) -> None:
        """Without this, every start would leave an empty folder in ~/ray_results."""
        self._logdir = tempfile.gettempdir()


class RllibPpo:
    """The workers play, and this process learns."""

    def __init__(self, config: TrainingConfig, seed: int, device: torch.device) -> None:
        if not ray.is_initialized():  # RLlib would start a Ray that is open to the network
            raise EngineError("Ray is not connected. Call kumite.connect_ray() first.")
        self._config = config
        self.duel = config.rllib.policies == 2
        self._names = POLICIES[: config.rllib.policies]
        self._ppo = _Ppo(config=_ppo_config(config, seed, device))
        self._learner = self._ppo.learner_group.foreach_learner(_itself).result_or_errors[0].get()
        playing = config.rllib.workers * _matches_for_each_worker(config)
        self._recent = RecentResults(min(_LEAST_MATCHES, playing // 8) + 1)
        self.networks: list[Network] = [self._learner.module[name].network for name in self._names]
        self._optimizers = [self._learner.get_optimizer(name) for name in self._names]

    def update(self, steps_so_far: int) -> tuple[int, dict[str, float]]:
        """Plays and learns. Gives the steps that each policy took, and the first one's measures."""
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = self._config.ppo.learning_rate_at(steps_so_far)
        before = self._ppo.steps
        learnt = self._ppo.train().get(LEARNER_RESULTS, {}).get(POLICIES[0], {})
        for played in self._ppo.played:
            self._recent.add(played.results)
        measures = self._recent.means()
        if self.duel and "win_rate" in measures:
            measures["duel_win_rate"] = measures.pop("win_rate")
        measures |= {name: float(learnt[key]) for key, name in _MEASURES.items() if key in learnt}
        return self._ppo.steps - before, measures | {"workers": len(self._ppo.played)}

    def save(self, folder: Path) -> None:
        """Writes arrays and ONNX, since RLlib's own checkpoints are pickles."""
        for network, optimizer, part in self._parts(folder):
            part.mkdir(exist_ok=True)
            save_network(network, part)
            save_optimizer(optimizer, part / OPTIMIZER)
            if part != folder:
                shutil.move(part / POLICY, folder / f"{part.name}.onnx")

    def load(self, folder: Path) -> None:
        for network, optimizer, part in self._parts(folder):
            network.load(part / WEIGHTS)
            load_optimizer(optimizer, part / OPTIMIZER)
        self._ppo.send_weights()

    def start_from(self, agent: str) -> None:
        for network in self.networks:
            network.load(trained_folder(agent) / WEIGHTS)
        self._ppo.send_weights()

    def close(self) -> None:
        self._ppo.stop()

    def _parts(self, folder: Path) -> list[tuple[Network, Any, Path]]:
        folders = (folder, folder / POLICIES[1])
        return list(zip(self.networks, self._optimizers, folders, strict=False))


def _itself(learner: Any) -> Any:
    return learner


def _matches_for_each_worker(config: TrainingConfig) -> int:
    opponents = [None] if config.rllib.policies == 2 else config.opponents
    if config.ppo.envs:
        matches = math.ceil(config.ppo.envs / config.rllib.workers)
    elif not all(is_batched(config, opponent) for opponent in opponents):
        matches = _SLOW_ENVS
    else:
        matches = _STATE_ENVS if config.view_settings.frame_shape is None else _PIXEL_ENVS
    return max(matches, len(opponents))


def _ppo_config(config: TrainingConfig, seed: int, device: torch.device) -> Any:
    ppo, workers, matches = config.ppo, config.rllib.workers, _matches_for_each_worker(config)
    rollout = ppo.rollout_for(matches * workers)
    given = {"config": config.given()}
    specs = {
        name: RLModuleSpec(NetworkModule, model_config=given)
        for name in POLICIES[: config.rllib.policies]
    }
    return (
        PPOConfig()
        .environment(env_config=given | {"seed": seed, "minibatches": ppo.minibatches})
        .env_runners(
            env_runner_cls=RolloutWorker,
            num_env_runners=workers,
            num_envs_per_env_runner=matches,
            rollout_fragment_length=rollout,
        )
        .multi_agent(policies=set(specs), policy_mapping_fn=lambda agent, *_, **__: agent)
        .rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=specs))
        .learners(num_gpus_per_learner=int(device.type == "cuda"), local_gpu_idx=device.index or 0)
        .training(
            train_batch_size_per_learner=rollout * matches * workers,
            minibatch_size=None,  # it follows the batch, which shrinks when a worker is lost
            num_epochs=ppo.epochs,
            lr=ppo.learning_rate,
            clip_param=ppo.clip,
            entropy_coeff=ppo.entropy,
            vf_loss_coeff=ppo.value_weight,
            grad_clip=0.5,
            use_kl_loss=False,
        )
        # A cluster may lose a node. Here, a worker's error would only come again.
        .fault_tolerance(restart_failed_env_runners=config.rllib.address != LOCAL)
        .debugging(seed=seed % 2**31, log_sys_usage=False)
    )
