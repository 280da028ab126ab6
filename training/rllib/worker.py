"""What each of Ray's workers runs: a batch of matches, played into arrays that are ready to learn.

RLlib's own runners keep an object for each episode and visit it at every step, which costs far
more than the game and the network together.
"""

from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns
from ray.rllib.env import INPUT_ENV_SINGLE_SPACES, INPUT_ENV_SPACES
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

from kumite.errors import KumiteError
from kumite.training.builtin.kernels import advantages
from kumite.training.config import TrainingConfig
from kumite.training.inputs import Batch, Inputs
from kumite.training.user_code import users_line
from kumite.training.vec_env import OpponentGroup, TrainingVecEnv, groups_for

POLICIES = ("main", "rival")
_MOST_WORKERS = 4096


class Rollout(NamedTuple):
    batches: dict[str, dict[str, Any]]  # for each policy, RLlib's columns
    results: dict[str, list[float]]  # the first policy's, of each match that ended
    problem: str = ""  # one that the user can mend


class RolloutWorker(MultiAgentEnvRunner):  # type: ignore[misc]
    """With two policies, they hold every other slot of the environment."""

    def __init__(self, config: Any, **others: Any) -> None:
        self._training = TrainingConfig.checked(config.env_config["config"])
        self._names = POLICIES[: self._training.rllib.policies]
        self._env: TrainingVecEnv | None = None
        self._opened = ExitStack()
        inputs = Inputs(self._training)
        own = inputs.space, inputs.action_space
        both = tuple(spaces.Dict(dict.fromkeys(self._names, each)) for each in own)
        known = dict.fromkeys((INPUT_ENV_SPACES, INPUT_ENV_SINGLE_SPACES), both)
        super().__init__(config, **others | {"spaces": known | dict.fromkeys(self._names, own)})

    def make_env(self) -> None:
        """The first sample opens the matches, so the learner's idle copy of a worker has none."""

    def assert_healthy(self) -> None:
        assert self.module is not None

    def sample(self, **_: Any) -> Rollout:
        try:
            with torch.no_grad():
                return self._play(self._env or self._open())
        except KumiteError as error:
            return Rollout({}, {}, str(error))
        except Exception as error:
            if line := users_line(error, self._training.shaping, self._training.network.custom):
                return Rollout({}, {}, line)
            raise

    def stop(self) -> None:
        self._opened.close()

    def _open(self) -> TrainingVecEnv:
        config, matches = self._training, self.config.num_envs_per_env_runner
        if len(self._names) == 2:
            groups = [self._opened.enter_context(closing(OpponentGroup(config, None, matches)))]
        else:
            groups = groups_for(config, matches, self._opened)
        seed = self.config.env_config["seed"] * _MOST_WORKERS + self.worker_index
        self._env = TrainingVecEnv(config, groups, seed)
        self._env.reset()
        self._seen = self._env.observations
        return self._env

    def _play(self, env: TrainingVecEnv) -> Rollout:
        seats = [slice(place, None, len(self._names)) for place in range(len(self._names))]
        steps: list[list[dict[str, Any]]] = [[] for _ in seats]
        for _ in range(self.config.rollout_fragment_length):
            decided = [self._decide(*each) for each in zip(self._names, seats, strict=True)]
            actions = np.stack([each[Columns.ACTIONS] for each in decided], axis=1)
            self._seen, rewards, ended = env.step(actions.reshape(env.num_envs, -1))
            for seat, own, step in zip(seats, steps, decided, strict=True):
                own.append(step | {"reward": rewards[seat], "ended": ended[seat]})
        batches = {
            name: self._columns(own, self._decide(name, seat)["value"])
            for name, seat, own in zip(self._names, seats, steps, strict=True)
        }
        return Rollout(batches, {name: each[seats[0]] for name, each in env.take_results().items()})

    def _decide(self, policy: str, seat: slice) -> dict[str, Any]:
        network = self.module[policy].network
        seen: Batch = {key: part[seat] for key, part in self._seen.items()}
        logits, values = network(network.tensors(seen))
        actions = network.sample(logits)
        return {
            Columns.OBS: seen,
            Columns.ACTIONS: actions.numpy(),
            Columns.ACTION_DIST_INPUTS: logits.numpy(),
            Columns.ACTION_LOGP: network.log_probs_and_entropy(logits, actions)[0].numpy(),
            "value": values[:, 0].numpy(),
        }

    def _columns(self, steps: list[dict[str, Any]], last_values: NDArray[Any]) -> dict[str, Any]:
        ppo = self._training.ppo
        values, rewards, ended = (
            np.stack([step[key] for step in steps]) for key in ("value", "reward", "ended")
        )
        gains, with_last = np.zeros_like(values), np.vstack([values, last_values])
        advantages(rewards.astype(np.float32), with_last, ended, ppo.gamma, ppo.gae_lambda, gains)
        kept = (Columns.ACTIONS, Columns.ACTION_DIST_INPUTS, Columns.ACTION_LOGP)
        return {
            Columns.OBS: {
                key: np.concatenate([step[Columns.OBS][key] for step in steps])
                for key in self._seen
            },
            **{key: np.concatenate([step[key] for step in steps]) for key in kept},
            Columns.ADVANTAGES: gains.ravel(),
            Columns.VALUE_TARGETS: (gains + values).ravel(),
        }
