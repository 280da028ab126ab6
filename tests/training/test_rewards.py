"""Each term of `[rewards]`, on made-up states. A health bar is 160 points, and is worth 2."""

import math
from contextlib import ExitStack

import numpy as np
import pytest

from kumite.errors import UsageError
from kumite.training.checking import checked_for_a_run
from kumite.training.config import TrainingConfig
from kumite.training.inputs import Inputs
from kumite.training.rewards import STYLE_KEYS, RewardTerms, styles_for
from kumite.training.vec_env import TrainingVecEnv, groups_for

FAR = 0.3 * 672
START = {"own_health": 160, "opp_health": 160, "distance": 0, "own_character": "Ren"}
START |= {"own_stance": "free", "opp_stance": "free", "own_move": "idle"}


class MadeUpMatch:
    def __init__(self, rewards, view=None, **start):
        config = TrainingConfig.checked({"rewards": rewards, "view": view or {}})
        self.inputs = Inputs(config)
        self.state = self.inputs.blank(1)["state"]
        self.show(START | start)
        self.terms = RewardTerms(config, self.state, 1)

    def show(self, values):
        for key, value in values.items():
            entry = self.inputs.state[key]
            cells = [each == value for each in entry.labels] or value / entry.span
            self.state[0, self.inputs.places[key]] = cells

    def step(self, action=(0, 0), ended=False, **values):
        self.show(values)
        rewards = np.zeros(1)
        self.terms.add_to(rewards, np.array([action]), np.array([ended]))
        return pytest.approx(rewards[0], abs=1e-4)


def test_aggressive_adds_to_damage_dealt_and_charges_for_distance():
    match = MadeUpMatch({"aggressive": 1})
    assert match.step(opp_health=144, own_health=100, distance=FAR / 2) == 0.1
    assert match.step(distance=600) == -0.015
    assert match.step() == -0.03


def test_defensive_adds_to_damage_taken_and_pays_for_blocks_and_punishes():
    match = MadeUpMatch({"defensive": 1})
    assert match.step(own_health=144) == -0.2
    assert match.step(own_stance="block_stun") == 0.06
    assert match.step() == 0
    assert match.step(opp_health=144, opp_stance="recovery") == 0
    assert match.step(opp_health=128, opp_stance="hit_stun") == 0.1


def test_defensive_pays_nothing_for_a_block_that_costs_health():
    assert MadeUpMatch({"defensive": 1}).step(own_stance="block_stun", own_health=158) == -0.025


def test_lead_charges_half_while_level_and_in_full_while_behind():
    match = MadeUpMatch({"lead": 1})
    assert match.step(own_health=159) == -0.002
    assert match.step(opp_health=158) == -0.004
    assert match.step() == 0


def test_zoning_adds_to_damage_from_afar_and_charges_for_closeness():
    match = MadeUpMatch({"zoning": 1})
    assert match.step(opp_health=144, distance=FAR) == -0.01
    assert match.step() == 0
    assert match.step(opp_health=128) == 0.2


def test_chase_charges_for_distance_only_while_it_is_not_ahead():
    match = MadeUpMatch({"chase": 1}, distance=FAR)
    assert match.step(opp_health=159) == -0.02
    assert match.step(own_health=100, distance=FAR / 2) == 0
    assert match.step() == -0.01


def test_varied_weighs_damage_by_the_share_of_the_characters_latest_attack():
    match = MadeUpMatch({"varied": 1})
    assert match.step(own_stance="active", own_move="smash", opp_health=16) == -1.8
    assert match.step(own_stance="startup", own_move="tide_palm") == 0
    share = 0.05 / (0.05 + 0.9 * math.exp(-0.05 / 50))
    assert match.step(own_stance="free", own_move="idle", opp_health=8) == 0.1 * (1 - share / 0.15)
    assert match.step(own_character="Gorm", opp_health=0) == -0.1


def test_pad_change_charges_for_the_direction_and_for_the_button():
    match = MadeUpMatch({"pad_change": 0.25})
    assert [match.step(each) for each in [(3, 0), (3, 0), (3, 1), (4, 0)]] == [
        -0.25,
        0,
        -0.25,
        -0.5,
    ]
    assert match.step((4, 0), ended=True) == 0
    assert match.step((0, 0)) == 0


@pytest.mark.parametrize("style", STYLE_KEYS)
@pytest.mark.parametrize(("ended", "own_health"), [(True, 10), (False, 160)])
def test_a_new_match_or_round_is_not_damage(style, ended, own_health):
    start = {"own_health": 20, "distance": FAR / 2, "opp_stance": "recovery"}
    match, still = MadeUpMatch({style: 1}, **start), MadeUpMatch({style: 1}, **start)
    found = match.step(ended=ended, own_health=own_health, opp_health=80, own_stance="block_stun")
    assert found == still.step().expected


def test_terms_add_up_by_strength_in_the_units_of_the_reward():
    match = MadeUpMatch({"aggressive": 2, "defensive": 4}, {"normalize_reward": False})
    assert match.step(opp_health=150, own_health=157) == 10 - 12


def test_a_style_is_offered_only_with_its_keys_and_is_refused_without():
    assert styles_for(TrainingConfig()) == ["aggressive", "defensive", "zoning", "varied"]
    assert styles_for(TrainingConfig(method="clone")) == []
    config = TrainingConfig(view={"extras": ["position"]})
    assert styles_for(config) == ["aggressive", "zoning"]
    with pytest.raises(UsageError, match=r"rewards.varied needs own_stance, own_move.*view.extras"):
        checked_for_a_run(config.changed(rewards={"varied": 1}))
    config = TrainingConfig(view={"filter_keys": ["own_health", "opp_health"]})
    with pytest.raises(UsageError, match=r"rewards.zoning needs distance.*view.filter_keys"):
        checked_for_a_run(config.changed(rewards={"zoning": 1}))
    with pytest.raises(UsageError, match=r"rewards.defensive needs .*Boxing.* does not report"):
        RewardTerms(
            TrainingConfig.checked({"game": "boxing", "rewards": {"defensive": 1}}), None, 1
        )


@pytest.mark.parametrize("delay", [0, 15])
def test_real_matches_get_the_terms_in_both_seats_and_plot_the_games_own_reward(delay):
    def played(rewards):
        keys = {"opponents": ["self", "cpu:8"], "threads": 1, "view": {"delay": delay}}
        config = TrainingConfig.checked(keys | {"rewards": rewards})
        actions = np.random.default_rng(0).integers((9, 10), size=(900, 4, 2))
        with ExitStack() as stack:
            env = TrainingVecEnv(config, groups_for(config, 4, stack), 0)
            env.reset()
            return np.array([env.step(each)[1] for each in actions]), env.take_results()

    (plain, plotted), (styled, also_plotted) = played({}), played({"aggressive": 1})
    assert plotted["reward"] and plotted == also_plotted
    added = styled - plain
    assert (added.max(axis=0) > 0).all() and added.min() >= -0.0301 and added.max() < 0.6
