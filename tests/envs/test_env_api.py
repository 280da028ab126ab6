"""The standard interfaces, and what users get for a mistake."""

import copy
import subprocess
import sys

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from pettingzoo.test import parallel_api_test, parallel_seed_test
from support.environments import SMALL, any_settings, assert_same, play

import kumite
from kumite import EnvironmentSettings, EnvironmentSettingsMultiAgent, Roles, WrappersSettings
from kumite.errors import UsageError

EVERY_WRAPPER = WrappersSettings(
    no_op_max=4,
    normalize_reward=True,
    stack_frames=4,
    add_last_action=True,
    stack_actions=3,
    scale=True,
    role_relative=True,
    flatten=True,
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("settings", "wrappers"),
    [
        (None, None),
        (EnvironmentSettings(frame_shape=SMALL, sound=True, opponent="random"), EVERY_WRAPPER),
        (EnvironmentSettingsMultiAgent(frame_shape=SMALL, extras=["move"]), EVERY_WRAPPER),
    ],
)
def test_gymnasiums_checks_pass_without_a_warning(settings, wrappers, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    with kumite.make("dojo", settings, wrappers, render_mode="rgb_array") as env:
        # The check opens a window for the first round's intro, and once is enough.
        check_env(env, skip_render_check=settings is not None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrappers", [None, EVERY_WRAPPER])
def test_pettingzoos_checks_pass_without_a_warning(wrappers):
    def make():
        settings = EnvironmentSettingsMultiAgent(frame_shape=SMALL)
        return kumite.parallel_env("dojo", settings, wrappers)

    parallel_api_test(make(), num_cycles=2000)
    parallel_seed_test(make)


@pytest.mark.medium
@given(any_settings())
def test_observations_stay_in_their_space_and_never_change(both):
    with kumite.make("dojo", *both) as env:
        kept = [env.reset(seed=1)[0]]
        copies = [copy.deepcopy(kept[0])]
        for observation, *_ in play(env, 15 if both[0].sound else 50):
            kept.append(observation)
            copies.append(copy.deepcopy(observation))
    for observation, earlier in zip(kept, copies, strict=True):
        assert observation in env.observation_space
        assert_same(observation, earlier)


@pytest.mark.parametrize("imports", ["kumite, gymnasium", "gymnasium, kumite"])
def test_the_gymnasium_id_is_there_whatever_is_imported_first(imports):
    code = f"import {imports}; print(gymnasium.spec('kumite/Dojo-v0').name)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "Dojo"


def test_importing_kumite_loads_nothing_heavy():
    heavy = {"gymnasium", "numpy", "numba", "PySide6", "torch", "docker"}
    code = f"import sys; from kumite import forward; print({heavy} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_public_name_loads():
    assert all(callable(getattr(kumite, name)) for name in kumite.__all__)


@pytest.mark.filterwarnings("error")
def test_gymnasium_makes_it_from_single_settings():
    with gymnasium.make("kumite/Dojo-v0", frame_shape=SMALL, stack_frames=2) as env:
        assert env.reset(seed=0)[0]["frame"].shape == (24, 32, 2)
        env.step(env.action_space.sample())
    envs = gymnasium.make_vec("kumite/Dojo-v0", 3, pixels=False)
    assert envs.compiled
    assert envs.reset()[0]["timer"].shape == (3, 1)
    envs.close()


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ({"step_ratio": 7}, "from 1 to 6"),
        ({"steps_ratio": 3}, "Did you mean 'step_ratio'"),
        ({"characters": "Ryu"}, "Valid: Ren, "),
        ({"characters": ("Ren", "Ken")}, "Valid: Ren, "),
        ({"difficulty": 9}, "Valid: 1, 2, 3, 4, 5, 6, 7, 8"),
        ({"opponent": "cpu:0"}, "Valid: 1, 2"),
        ({"opponent": "cpu:2", "difficulty": 3}, "only one"),
        ({"opponent": "brawlr"}, "Did you mean 'brawler'"),
        ({"opponent": "human"}, "person"),
        ({"opponent": print}, "agent spec"),
        ({"role": 1}, "Roles.P1, Roles.P2"),
        ({"action_space": kumite.SpaceTypes.BOX}, "SpaceTypes.DISCRETE"),
        ({"outfits": 5}, "from 1 to 4"),
        ({"continue_game": -1.5}, "-n"),
        ({"frame_shape": (128, 128, 3)}, "grey is 1"),
        ({"extras": ["speed"]}, "position, move"),
        ({"n_players": 2}, "MultiAgent"),
        ({"render_mode": "ansi"}, "human, rgb_array"),
        ({"seed": -1}, "from 0 to"),
        ({"super_art": 4}, "from 1 to 3"),
    ],
)
def test_a_wrong_setting_names_the_valid_values(settings, hint):
    with pytest.raises(UsageError, match=hint):
        kumite.make("dojo", kumite.load_settings_flat_dict(EnvironmentSettings, settings))


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (("dojjo",), "Did you mean 'dojo'"),
        (("dojo", {"step_ratio": 1}), "load_settings_flat_dict"),
        (("dojo", WrappersSettings()), "env_settings must be"),
        (("dojo", None, WrappersSettings(flatten=True, filter_keys=["own_side"])), "P1_side"),
        (("dojo", None, WrappersSettings(wrappers=[dict])), "kwargs"),
        (("dojo", None, WrappersSettings(reward_shaping=1)), "function"),
        (("dojo", EnvironmentSettingsMultiAgent(role=(Roles.P2, Roles.P2))), "same role"),
        (("dojo", EnvironmentSettingsMultiAgent(characters="Ren")), "pair"),
    ],
)
def test_wrong_arguments_are_explained(arguments, hint):
    with pytest.raises(UsageError, match=hint):
        kumite.make(*arguments)


def test_a_misspelt_attribute_is_refused_at_once():
    with pytest.raises(UsageError, match="stack_frames"):
        WrappersSettings().stack_frame = 4


def test_calls_out_of_order_are_explained_and_closing_twice_is_fine():
    env = kumite.make("dojo", EnvironmentSettings(pixels=False, max_episode_steps=1))
    with pytest.raises(UsageError, match="reset"):
        env.step([0, 0])
    env.reset()
    with pytest.raises(UsageError, match="Attacks: 0 none"):
        env.step([0, 99])
    assert env.step([0, 0])[2:4] == (False, True)
    with pytest.raises(UsageError, match="over"):
        env.step([0, 0])
    env.close()
    env.close()
    with pytest.raises(UsageError, match="closed"):
        env.reset()


def test_diambras_helpers(capsys):
    wrappers = WrappersSettings(normalize_reward=True, no_attack_buttons_combinations=True)
    with kumite.make("dojo", EnvironmentSettings(frame_shape=SMALL), wrappers) as env:
        assert (env.n_actions, env.get_no_op_action()) == ([9, 7], [0, 0])
        assert env.get_cumulative_reward_bounds() == [-22, 40]
        env.print_actions()
        env.show_obs(env.reset()[0], 1, False)
    printed = capsys.readouterr().out
    assert "6 HK\n" in printed
    assert 'observation["P1"]["health"]: [160]' in printed
    assert Roles.Name(3) == "P2"
