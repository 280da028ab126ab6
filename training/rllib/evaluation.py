"""Two policies that only meet each other stay near 50%, so the first is also tried on others."""

from collections import deque

import numpy as np
import torch

from kumite.training.config import TrainingConfig
from kumite.training.sb3.network import Network
from kumite.training.vec_env import OpponentGroup, TrainingVecEnv, is_batched

_BATCHED_MATCHES, _STEPS = 48, 96
_RECENT_MATCHES = 100


class Yardstick:
    """Plays the config's `opponents` a little after each update. Nothing is learnt from it."""

    def __init__(self, config: TrainingConfig, seed: int) -> None:
        batched = max(_BATCHED_MATCHES // len(config.opponents), 1)
        lanes = [
            OpponentGroup(config, opponent, batched if is_batched(config, opponent) else 1)
            for opponent in config.opponents
        ]
        self._arena = TrainingVecEnv(config, lanes, seed)
        self._seen = self._arena.reset()
        self._recent: deque[float] = deque(maxlen=_RECENT_MATCHES)

    def measure(self, network: Network) -> dict[str, float]:
        with torch.no_grad():
            for _ in range(_STEPS):
                logits, _values = network(network.tensors(self._seen))
                self._arena.step_async(network.sampled(logits).cpu().numpy())
                self._seen = self._arena.step_wait()[0]
        self._recent.extend(self._arena.results().get("win_rate", ()))
        return {"win_rate": float(np.mean(self._recent))} if self._recent else {}

    def close(self) -> None:
        self._arena.close()
