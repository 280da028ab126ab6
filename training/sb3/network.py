"""The network that PyTorch trains: fixed features, a body, and two heads."""

import math
from contextlib import nullcontext
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from kumite.errors import UsageError
from kumite.training.checkpoints import of_another_network
from kumite.training.config import TrainingConfig
from kumite.training.inputs import Batch, Inputs
from kumite.training.sb3.features import FeatureEncoder
from kumite.training.user_code import load_reference

_CONVOLUTIONS = ((16, 8, 4), (32, 4, 2), (32, 3, 1))  # channels, kernel and stride


class Body(BaseFeaturesExtractor):  # type: ignore[misc, unused-ignore]
    def __init__(self, space: spaces.Dict, hidden: list[int]) -> None:
        super().__init__(space, hidden[-1])
        shapes = {key: part.shape or () for key, part in space.items()}
        width = math.prod(shapes.get("state", (0,)))
        if "frame" in shapes:
            channels, *sides = shapes["frame"]
            layers: list[nn.Module] = []
            for made, kernel, stride in _CONVOLUTIONS:
                if min(sides) >= kernel:
                    layers += [nn.Conv2d(channels, made, kernel, stride), nn.ReLU()]
                    channels, sides = made, [(side - kernel) // stride + 1 for side in sides]
            self.eye = nn.Sequential(*layers, nn.Flatten())
            width += channels * math.prod(sides)
        pairs = pairwise((width, *hidden))
        self.layers = nn.Sequential(
            *(each for pair in pairs for each in (nn.Linear(*pair), nn.ReLU()))
        )
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Conv2d):
                _initialise(layer, math.sqrt(2))

    def forward(self, seen: dict[str, Tensor]) -> Tensor:
        parts = [self.eye(each) if key == "frame" else each for key, each in sorted(seen.items())]
        return self.layers(parts[0] if len(parts) == 1 else torch.cat(parts, dim=1))


class Network(nn.Module):  # type: ignore[misc, unused-ignore]
    """Maps a batch of `Inputs` to logits, with the action's parts end to end, and a value."""

    def __init__(self, config: TrainingConfig) -> None:
        super().__init__()
        self.inputs = Inputs(config)
        self.features = FeatureEncoder(self.inputs, config.network)
        if config.network.custom:
            self.body = load_reference("network.custom", config.network.custom)(self.features.space)
            if not (isinstance(self.body, nn.Module) and hasattr(self.body, "features_dim")):
                raise UsageError(
                    "network.custom: it must be a subclass of Stable-Baselines3's "
                    "BaseFeaturesExtractor."
                )
        else:
            self.body = Body(self.features.space, config.network.hidden)
        self.actor = nn.Linear(self.body.features_dim, sum(self.inputs.actions.sizes))
        self.critic = nn.Linear(self.body.features_dim, 1)
        _initialise(self.actor, 0.01)
        _initialise(self.critic, 0.1)
        self._bf16 = False

    def enable_bf16(self, enabled: bool = True) -> Self:
        """Multiplies in 16 bits where the CPU has instructions for that: four times as fast."""
        is_ours = isinstance(self.body, Body) and self.actor.weight.device.type == "cpu"
        self._bf16 = enabled and is_ours and torch.cpu._is_avx512_bf16_supported()
        return self

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        seen, turned = self.features(batch)
        with torch.autocast("cpu", torch.bfloat16) if self._bf16 else nullcontext():
            features = self.body(seen).float()
        return self.features.turned_back(self.actor(features), turned), self.critic(features)

    def tensors(self, batch: Batch) -> dict[str, Tensor]:
        device = self.actor.weight.device
        return {key: torch.as_tensor(part, device=device) for key, part in batch.items()}

    def sample(self, logits: Tensor) -> Tensor:
        """Draws an action for each row by the Gumbel trick, which is the quickest way."""
        noisy = logits - torch.rand_like(logits).clamp_(min=1e-12).log_().neg_().log_()
        parts = noisy.split(self.inputs.actions.sizes, dim=1)
        return torch.stack([part.argmax(dim=1) for part in parts], dim=1)

    def log_probs_and_entropy(self, logits: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the log probability of each action, and the entropy of each row."""
        sizes = self.inputs.actions.sizes
        logs = torch.cat([part.log_softmax(dim=1) for part in logits.split(sizes, dim=1)], dim=1)
        starts = torch.tensor(np.cumsum((0, *sizes[:-1])), device=logits.device)
        places = actions.long().reshape(len(logits), -1) + starts
        return logs.gather(1, places).sum(dim=1), -(logs.exp() * logs).sum(dim=1)

    def save(self, path: Path) -> None:
        weights = {name: each.cpu().numpy() for name, each in self.state_dict().items()}
        np.savez(path, **weights)

    def load(self, path: Path) -> None:
        try:
            with np.load(path) as stored:
                self.load_state_dict({name: torch.from_numpy(stored[name]) for name in stored})
        except RuntimeError as error:
            raise of_another_network(path, " ".join(str(error).split())) from error


def prepare_torch(config: TrainingConfig, seed: int) -> torch.device:
    torch.set_num_threads(config.thread_count)
    torch.set_flush_denormal(True)  # the idle weights' moments would slow every update
    torch.manual_seed(seed)
    np.random.seed(seed % 2**32)  # Stable-Baselines3 shuffles with it
    if config.device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=config.device).device
    except (RuntimeError, AssertionError) as error:
        raise UsageError(
            f'PyTorch cannot use the device {config.device} here. Set device = "auto".'
        ) from error


def _initialise(layer: Any, gain: float) -> None:
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
