"""Other people's training libraries, used as their own manuals show."""

import subprocess
import sys
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from support import require

import kumite
from kumite import EnvironmentSettings, WrappersSettings

pytestmark = pytest.mark.slow

SHORT = EnvironmentSettings(pixels=False, max_episode_steps=20)
SMALL_RUN = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0}


def library(name):
    require(find_spec(name.partition(".")[0]), name)
    return import_module(name)


def flat(**more):
    return WrappersSettings(flatten=True, scale=True, role_relative=True, **more)


@pytest.mark.parametrize("masks", ["Kumite's", "Kumite's in processes", "the user's"])
def test_maskable_ppo_takes_only_allowed_actions(masks):
    contrib = library("sb3_contrib")
    wrappers = flat(action_masks=True, macro_actions=True)
    if masks == "the user's":
        masker = library("sb3_contrib.common.wrappers").ActionMasker
        wrappers = flat(wrappers=[(masker, {"action_mask_fn": lambda env: np.arange(19) % 3 == 0})])
    elif masks != "Kumite's":
        wrappers.wrappers = [(gymnasium.Wrapper, {})]
    envs, _ = kumite.make_sb3_env("dojo", SHORT, wrappers, seed=0, num_envs=4)
    taken = []

    def note(names, _):
        allowed = names["action_masks"]
        chosen = names["actions"] + [0, 9]
        taken.append((allowed.all(), np.take_along_axis(allowed, chosen, axis=1).all()))
        return True

    with closing(envs):
        contrib.MaskablePPO("MultiInputPolicy", envs, **SMALL_RUN).learn(256, note)
    all_allowed, legal = np.array(taken).T
    assert legal.all() and not all_allowed.all()


def test_recurrent_ppo_trains_through_a_curriculum():
    envs, _ = kumite.make_sb3_env("dojo", SHORT, flat(), seed=0, num_envs=4)
    model = library("sb3_contrib").RecurrentPPO("MultiInputLstmPolicy", envs, **SMALL_RUN)

    def raise_the_level(names, _):
        envs.set_options({"difficulty": 1 + model.num_timesteps // 128})
        return True

    model.learn(256, raise_the_level)
    assert {episode["l"] for episode in model.ep_info_buffer} == {20}
    assert [settings.difficulty for settings in envs.get_attr("env_settings")] == [3] * 4


@pytest.mark.parametrize("kind", ["single", "SameStep", "Disabled", "parallel"])
def test_torchrl_rolls_out_across_episodes(kind):
    torchrl = library("torchrl.envs")
    if kind == "single":
        env = torchrl.GymWrapper(kumite.make("dojo", SHORT, flat()))
    elif kind == "parallel":
        env = torchrl.PettingZooWrapper(kumite.parallel_env("dojo", SHORT, flat()))
    else:
        envs = kumite.make_vec("dojo", 3, SHORT, flat(), autoreset_mode=kind)
        env = torchrl.GymWrapper(envs, categorical_action_encoding=kind == "SameStep")
    torchrl.check_env_specs(env)
    rollout = env.rollout(45, break_when_any_done=False)
    assert rollout["next", "done"].reshape(-1, 45).sum(1).unique().tolist() == [2]


def test_gymnasium_turns_everything_into_tensors():
    torch = library("torch")
    library("array_api_compat")
    single = gymnasium.wrappers.NumpyToTorch(kumite.make("dojo", SHORT, flat()))
    vector = gymnasium.wrappers.vector.NumpyToTorch(kumite.make_vec("dojo", 2, SHORT, flat()))
    for env in (single, vector):
        env.reset(seed=0)
        info = env.step(torch.as_tensor(env.action_space.sample()))[4]
        assert {type(value) for value in info.values()} == {torch.Tensor}


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("processes", [0, 2])
def test_supersuit_copies_a_parallel_environment(processes):
    supersuit = library("supersuit")
    settings = EnvironmentSettings(frame_shape=(48, 48, 1), max_episode_steps=20)
    env = kumite.parallel_env("dojo", settings, flat(exclude_image_scaling=True))
    env = supersuit.observation_lambda_v0(
        env, lambda seen, _: seen["frame"], lambda space: space["frame"]
    )
    pairs = supersuit.pettingzoo_env_to_vec_env_v1(supersuit.frame_stack_v1(env, 3))
    with closing(supersuit.concat_vec_envs_v1(pairs, 2, num_cpus=processes)) as envs:
        envs.reset(seed=0)
        results = [envs.step(np.full((4, 2), 5)) for _ in range(45)]
    assert results[-1][0].shape == (4, 48, 48, 3)
    assert (results[-1][0][0] != results[-1][0][2]).any()
    assert sum(result[3] for result in results).tolist() == [2] * 4


def test_the_single_file_ppo_learns(tmp_path):
    library("torch")
    example = Path(__file__).parents[2] / "examples" / "single_file_ppo.py"
    printed = subprocess.check_output([sys.executable, example], cwd=tmp_path, text=True)
    returns = [float(line.split()[-1]) for line in printed.splitlines()]
    assert np.mean(returns[-5:]) > np.mean(returns[:5]) + 0.5
