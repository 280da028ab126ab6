"""Plays a few steps of every match, and keeps what PPO learns from."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.system.thread_pool import ShardedThreadPool
from kumite.training.builtin import kernels
from kumite.training.builtin.network import Backprop, Mlp
from kumite.training.config import PpoConfig
from kumite.training.vec_env import TrainingVecEnv

LEAST_SHARE = 64  # the fewest lines that are worth waking a thread for


class RolloutBuffer:
    """Each array has a line for each match at the first step, then at the second, and so on."""

    def __init__(self, network: Mlp, ppo: PpoConfig, matches: int, threads: int) -> None:
        self._encoder, self._ppo, self._matches = network.features, ppo, matches
        self._steps = ppo.rollout_for(matches)
        self.size, self._filled = self._steps * matches, 0
        lines, parts = self.size + matches, len(network.features.starts) - 1  # and a last value
        self.features = network.features.blank(lines)
        self.picks = np.zeros((lines, parts), np.uint32)
        self.log_probs, self.values = np.zeros((2, lines), np.float32)
        self.rewards, self.gains = np.zeros((2, self.size), np.float32)
        self.ended = np.zeros(self.size, np.bool_)
        self._dice = np.zeros((lines, parts), np.float32)
        self._lines = np.arange(lines, dtype=np.uint32)
        self._actions = np.zeros((matches, parts), np.int64)
        self._threads = ShardedThreadPool(matches, max(1, min(threads, matches // LEAST_SHARE)))
        self._passes = {
            first: Backprop(network, last - first) for first, last in self._threads.shares
        }

    def fill(self, env: TrainingVecEnv, rng: np.random.Generator) -> None:
        state, is_full = env.buffers["state"], False
        while not is_full:
            is_full = self.add(*env.step_in_place(self.act(state, rng)), state)

    def act(self, state: kernels.Floats, rng: np.random.Generator) -> NDArray[np.int64]:
        if not self._filled:
            rng.random(dtype=np.float32, out=self._dice)
        self._threads.run(partial(self._decide, state, self._filled))
        return self._actions

    def add(self, rewards: NDArray[Any], ended: NDArray[np.bool_], state: kernels.Floats) -> bool:
        """Takes what came of `act`. Returns whether it is full, and so will begin anew."""
        step = slice(self._filled, self._filled + self._matches)
        self.rewards[step], self.ended[step] = rewards, ended
        self._filled = step.stop % self.size
        if not self._filled:
            self._estimate_advantages(state)
        return not self._filled

    def _estimate_advantages(self, state: kernels.Floats) -> None:
        matches = self._matches
        self._threads.run(partial(self._decide, state, self.size))
        self.mean_inputs = self._passes[0].mean_inputs()
        rewards, values, gains = (
            each.reshape(-1, matches) for each in (self.rewards, self.values, self.gains)
        )
        ended = self.ended.reshape(-1, matches)
        kernels.advantages(rewards, values, ended, self._ppo.gamma, self._ppo.gae_lambda, gains)

    def explained_variance(self) -> float:
        variance = float((self.gains + self.values[: self.size]).var())
        return 1 - float(self.gains.var()) / variance if variance else 0

    def _decide(self, state: kernels.Floats, start: int, first: int, last: int) -> None:
        encoder, features, lines = self._encoder, self.features, slice(start + first, start + last)
        encoder.write(state[first:last], features, lines)
        kernels.sample(
            *self._passes[first].forward(features, self._lines[lines]),
            encoder.starts,
            encoder.turned_back,
            features.turned[lines],
            features.allowed[lines],
            self._dice[lines],
            self.picks[lines],
            self.log_probs[lines],
            self.values[lines],
            self._actions[first:last],
        )
