"""The loss of a network on recorded play, and on a person's corrections."""

from typing import NamedTuple

import torch
from torch import Tensor

from kumite.training.imitation.demonstrations import Demonstrations
from kumite.training.learner import Corrections
from kumite.training.sb3.network import Network

_EVALUATED_AT_ONCE = 1024
_CORRECTION_BATCH = 128


class ImitationScore(NamedTuple):
    loss: float  # the mean cross entropy
    accuracy: float  # the share of steps whose likeliest action is right in full


def cross_entropy(network: Network, logits: Tensor, steps: Demonstrations) -> Tensor:
    actions = torch.as_tensor(steps.actions, device=logits.device)
    return -network.log_probs_and_entropy(logits, actions)[0]


def evaluate(network: Network, steps: Demonstrations) -> ImitationScore:
    loss, right = 0.0, 0
    with torch.no_grad():
        for start in range(0, len(steps), _EVALUATED_AT_ONCE):
            some = steps[start : start + _EVALUATED_AT_ONCE]
            logits = network(network.tensors(some.batch))[0]
            parts = logits.split(network.inputs.actions.sizes, dim=1)
            chosen = torch.stack([part.argmax(dim=1) for part in parts], dim=1).cpu().numpy()
            loss += cross_entropy(network, logits, some).sum().item()
            right += int((chosen == some.actions).all(axis=1).sum())
    return ImitationScore(loss / len(steps), right / len(steps))


def add_correction_gradient(network: Network, corrections: Corrections | None) -> None:
    """Call it just before each step of the optimiser."""
    if corrections and corrections.test is not None:
        some = corrections.sample(_CORRECTION_BATCH)
        with torch.enable_grad():
            loss = cross_entropy(network, network(network.tensors(some.batch))[0], some).mean()
            (corrections.weight * loss).backward()


def correction_measures(network: Network, corrections: Corrections | None) -> dict[str, float]:
    if not corrections or corrections.test is None:
        return {}
    accuracy = evaluate(network, corrections.test).accuracy
    return {"corrected_steps": corrections.steps, "correction_accuracy": accuracy}
