"""A league's adversaries learn in the other seat, and start anew."""

from contextlib import ExitStack

import numpy as np
from support.training import trained

from kumite.training.config import TrainingConfig
from kumite.training.methods.adversaries import adversaries_for
from kumite.training.vec_env import TrainingVecEnv


def test_they_learn_to_beat_one_who_stands_still_and_then_start_anew():
    matches, life = 256, 1200
    config = TrainingConfig.checked({"threads": 1, "league": {"turn": life * matches // 2}})
    with ExitStack() as stack:
        env = TrainingVecEnv(config, adversaries_for(config, matches, 0, stack), 0)
        env.reset()
        still = np.zeros((matches, 2), np.int64)
        damage = np.array([-env.step(still)[1] for _ in range(life // 2 + 100)])
    first, second = (each.sum(axis=1) for each in np.split(damage, 2, axis=1))
    assert first[-200:-100].sum() > 2 * first[:100].sum() > 0
    assert first[-100:].sum() < 0.7 * second[-100:].sum()  # the first has had half a life


def test_a_league_with_them_repeats():
    def weights(name, share):
        league = {"turn": 256, "matches": 2, "adversaries": share}
        run = trained(name=name, method="league", league=league, threads=1)
        return (run.checkpoints()[-1] / "policy.onnx").read_bytes()

    assert weights("a", 0.25) == weights("b", 0.25) != weights("c", 0)
