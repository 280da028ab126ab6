"""A league's loops and rules play as they are written, and evolve to beat the learner."""

from contextlib import closing
from random import Random

import numpy as np
import pytest

from kumite.engine.pad import MOVE_NAMES
from kumite.engine.registry import find_game
from kumite.training.config import TrainingConfig
from kumite.training.inputs import Inputs
from kumite.training.methods.tactic_opponents import TacticOpponents
from kumite.training.tactics.breeding import LoopBreeder
from kumite.training.tactics.population import Population
from kumite.training.tactics.space import ALWAYS, Clause, Tactic, TacticSpace
from kumite.training.vec_env import TrainingVecEnv

FORWARD = MOVE_NAMES.index("right"), 0


def rewards_of_standing_still(view, steps, matches=16):
    config = TrainingConfig.checked({"view": view, "characters": ["Ren"], "threads": 1})
    with closing(TacticOpponents(config, matches, 0)) as group:
        env = TrainingVecEnv(config, [group], 0)
        env.reset()
        drawn = env.buffers["state"][:, Inputs(config).places["opp_character"]].argmax(axis=1)
        still = np.zeros((matches, 2), np.int64)
        return np.array([env.step(still)[1] for _ in range(steps)]), drawn


@pytest.mark.parametrize("view", [{}, {"face_right": True}, {"macro_actions": True}])
def test_a_rule_sees_distances_and_walks_forward_from_either_side(view, monkeypatch):
    walk_up_and_jab = Tactic((FORWARD,), (Clause(0, 56, ALWAYS, (0, 1)),))
    monkeypatch.setattr(Population, "ask", lambda _: walk_up_and_jab)
    rewards, characters = rewards_of_standing_still(view, 40)
    assert (rewards.sum(axis=0) < 0).all()
    assert len(set(characters)) > 1


@pytest.mark.medium
def test_they_come_to_do_more_damage():
    rewards = rewards_of_standing_still({"macro_actions": True}, 192 * 12, 64)[0]
    assert rewards[-384:].sum() < 1.3 * rewards[:384].sum() < 0


@pytest.mark.medium
def test_a_population_follows_a_target_that_changes():
    population = Population(LoopBreeder(TacticSpace(find_game("dojo").spec, {}, "Ren"), Random(0)))
    for wanted in (3, 7):
        shares = []
        for _ in range(3000):
            tactic = population.ask()
            shares.append(np.mean([attack == wanted for _, attack in tactic.loop]))
            population.tell(tactic, shares[-1])
        assert np.mean(shares[-200:]) > 0.6
