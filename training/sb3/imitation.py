"""How near a network's actions are to those of its lessons."""

import torch
from torch import Tensor

from kumite.training.imitation.lessons import Lessons
from kumite.training.sb3.network import Network

_AT_ONCE = 1024


def surprise(network: Network, logits: Tensor, lessons: Lessons) -> Tensor:
    """The cross entropy of each step."""
    return -network.scored(logits, torch.as_tensor(lessons.actions, device=logits.device))[0]


def judged(network: Network, lessons: Lessons) -> tuple[float, float]:
    """The mean cross entropy, and the share of steps whose likeliest action is right in full."""
    loss, right = 0.0, 0
    with torch.no_grad():
        for start in range(0, len(lessons), _AT_ONCE):
            some = lessons[start : start + _AT_ONCE]
            logits = network(network.tensors(some.batch))[0]
            parts = logits.split(network.inputs.actions.sizes, dim=1)
            chosen = torch.stack([part.argmax(dim=1) for part in parts], dim=1).cpu().numpy()
            loss += surprise(network, logits, some).sum().item()
            right += int((chosen == some.actions).all(axis=1).sum())
    return loss / len(lessons), right / len(lessons)
