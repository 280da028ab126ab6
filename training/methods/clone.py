"""The method `clone`: the network that PPO trains, taught to act as a player did."""

import copy
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from kumite.system.words import counted
from kumite.training.corrections.reading import CorrectionReader
from kumite.training.imitation.demonstrations import Demonstrations
from kumite.training.imitation.sources import split_for
from kumite.training.job import TrainingJob
from kumite.training.sb3.export import save_network
from kumite.training.sb3.imitation import (
    add_correction_gradient,
    correction_measures,
    cross_entropy,
    evaluate,
)
from kumite.training.sb3.network import Network, new_network, prepare_torch

_BATCH = 256
_PASS = 50 * _BATCH  # the most steps between two looks at the held-out matches, at first
_LEAST_PASS = 8 * _BATCH
_WEIGHT_DECAY = 0.1
_VALUE_WEIGHT = 0.5  # it also learns what a state is worth, so that PPO starts with a critic
_LEAST_GAIN = 0.01


class _Scores(NamedTuple):
    """These are measured on the held-out matches."""

    total: float  # with the loss on the corrections
    loss: float
    accuracy: float


def train(job: TrainingJob) -> None:
    config = job.config
    network = new_network(config, prepare_torch(config, job.seed), job.start)
    job.say("Reading the matches")
    training, held_out, matches = split_for(config)
    job.say(
        f"{counted(matches, 'match')}: {len(training):,} steps to learn, {len(held_out):,} held out"
    )
    baselines = baselines_of(training, held_out)
    optimizer = torch.optim.AdamW(
        network.parameters(), config.clone.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True
    )
    corrections = CorrectionReader(job)
    optimizer.register_step_pre_hook(lambda *_: add_correction_gradient(network, corrections))
    rng = np.random.default_rng(job.seed)

    def scores_of(candidate: Network) -> _Scores:
        loss, accuracy = evaluate(candidate, held_out)
        uncorrected = evaluate(candidate, corrections.test).loss if corrections.test else 0
        return _Scores(loss + corrections.weight * uncorrected, loss, accuracy)

    best, best_scores, setbacks = copy.deepcopy(network), scores_of(network), 0
    while setbacks < config.clone.patience and job.goes_on():
        if corrections.look_for_more():
            best_scores, setbacks = scores_of(best), 0
        # Few matches are soon learnt by heart, and many take long to show a gain.
        steps = min(max(len(training) // 2, _LEAST_PASS), max(_PASS, job.steps // 4))
        loss = _learn(network, optimizer, training, rng.integers(len(training), size=steps))
        scores = scores_of(network)
        setbacks = 0 if scores.total < best_scores.total * (1 - _LEAST_GAIN) else setbacks + 1
        if scores.total < best_scores.total:
            best, best_scores = copy.deepcopy(network), scores
        if setbacks:
            optimizer.param_groups[0]["lr"] *= 0.6
        measures = {"accuracy": best_scores.accuracy, **baselines, "held_out_loss": scores.loss}
        job.report(
            job.steps + steps, measures | {"loss": loss} | correction_measures(best, corrections)
        )
        if job.checkpoint_due():
            with job.checkpoint() as folder:
                save_network(best, folder)
    with job.checkpoint() as folder:
        save_network(best, folder)


def baselines_of(training: Demonstrations, held_out: Demonstrations) -> dict[str, float]:
    """Returns the accuracy of always choosing the commonest action, and of repeating the last."""
    actions, counts = np.unique(training.actions, axis=0, return_counts=True)
    most_common = (held_out.actions == actions[counts.argmax()]).all(axis=1)
    return {"baseline": float(most_common.mean()), "repeating": float(held_out.repeats.mean())}


def _learn(
    network: Network,
    optimizer: torch.optim.Optimizer,
    demonstrations: Demonstrations,
    lines: NDArray[np.int64],
) -> float:
    losses = []
    for start in range(0, len(lines), _BATCH):
        some = demonstrations[lines[start : start + _BATCH]]
        logits, values = network(network.tensors(some.batch))
        loss = cross_entropy(network, logits, some).mean()
        errors = values[:, 0] - torch.as_tensor(some.returns, device=values.device)
        optimizer.zero_grad()
        (loss + _VALUE_WEIGHT * errors.square().mean()).backward()
        optimizer.step()
        losses.append(loss.item())
    return float(np.mean(losses))
