"""The method `clone`: the network that PPO trains, taught to act as a player did."""

from typing import NamedTuple

import numpy as np

from kumite.system.words import counted
from kumite.training.corrections.reading import CorrectionReader
from kumite.training.imitation.demonstrations import Demonstrations
from kumite.training.imitation.sources import split_for
from kumite.training.imitator import Imitator
from kumite.training.job import TrainingJob
from kumite.training.learners import learner_class, save_agent

_BATCH = 256
_PASS = 50 * _BATCH  # the most steps between two looks at the held-out matches, at first
_LEAST_PASS = 8 * _BATCH
_LEAST_GAIN = 0.01


class _Scores(NamedTuple):
    """These are measured on the held-out matches."""

    total: float  # with the loss on the corrections
    loss: float
    accuracy: float


def train(job: TrainingJob) -> None:
    config = job.config
    learner, best = (learner_class(config)(config, job.seed) for _ in range(2))
    assert isinstance(learner, Imitator) and isinstance(best, Imitator)
    if job.start:
        learner.load(job.start)
    best.copy_weights(learner)
    job.say("Reading the matches")
    training, held_out, matches = split_for(config)
    job.say(
        f"{counted(matches, 'match')}: {len(training):,} steps to learn, {len(held_out):,} held out"
    )
    baselines = baselines_of(training, held_out)
    learner.corrections = best.corrections = corrections = CorrectionReader(job)
    rng = np.random.default_rng(job.seed)

    def scores_of(candidate: Imitator) -> _Scores:
        loss, accuracy = candidate.score(held_out)
        uncorrected = candidate.score(corrections.test).loss if corrections.test else 0
        return _Scores(loss + corrections.weight * uncorrected, loss, accuracy)

    best_scores, setbacks, rate = scores_of(best), 0, config.clone.learning_rate
    while setbacks < config.clone.patience and job.goes_on():
        if corrections.look_for_more():
            best_scores, setbacks = scores_of(best), 0
        # Few matches are soon learnt by heart, and many take long to show a gain.
        steps = min(max(len(training) // 2, _LEAST_PASS), max(_PASS, job.steps // 4))
        batches = np.split(rng.integers(len(training), size=steps), range(_BATCH, steps, _BATCH))
        loss = float(np.mean([learner.imitate(training[lines], rate) for lines in batches]))
        scores = scores_of(learner)
        setbacks = 0 if scores.total < best_scores.total * (1 - _LEAST_GAIN) else setbacks + 1
        if scores.total < best_scores.total:
            best.copy_weights(learner)
            best_scores = scores
        if setbacks:
            rate *= 0.6
        measures = {"accuracy": best_scores.accuracy, **baselines, "held_out_loss": scores.loss}
        job.report(job.steps + steps, measures | {"loss": loss} | best.correction_measures())
        if job.checkpoint_due():
            with job.checkpoint() as folder:
                save_agent(best, folder)
    with job.checkpoint() as folder:
        save_agent(best, folder)


def baselines_of(training: Demonstrations, held_out: Demonstrations) -> dict[str, float]:
    """Returns the accuracy of always choosing the commonest action, and of repeating the last."""
    actions, counts = np.unique(training.actions, axis=0, return_counts=True)
    most_common = (held_out.actions == actions[counts.argmax()]).all(axis=1)
    return {"baseline": float(most_common.mean()), "repeating": float(held_out.repeats.mean())}
