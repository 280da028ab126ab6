"""Two policies that only meet each other stay near 50%, so the first is also tried on others."""

import torch

from kumite.training.config import TrainingConfig
from kumite.training.sb3.network import Network
from kumite.training.vec_env import OpponentGroup, RecentResults, TrainingVecEnv, is_batched

_BATCHED_MATCHES, _STEPS = 48, 96


class Evaluator:
    """Plays the config's `opponents` a little after each update. Nothing is learnt from it."""

    def __init__(self, config: TrainingConfig, seed: int) -> None:
        batched = max(_BATCHED_MATCHES // len(config.opponents), 1)
        self._groups = [
            OpponentGroup(config, opponent, batched if is_batched(config, opponent) else 1)
            for opponent in config.opponents
        ]
        self._env = TrainingVecEnv(config, self._groups, seed)
        self._env.reset()
        self._recent = RecentResults(least=1)

    def measure(self, network: Network) -> dict[str, float]:
        with torch.no_grad():
            for _ in range(_STEPS):
                logits, _values = network(network.tensors(self._env.observations))
                self._env.step(network.sample(logits).cpu().numpy())
        self._recent.add({"win_rate": self._env.take_results()["win_rate"]})
        return self._recent.means()

    def close(self) -> None:
        for group in self._groups:
            group.close()
