from importlib.util import find_spec

import numpy as np
import pytest
from support import require
from support.environments import SMALL, assert_same

import kumite
from kumite import EnvironmentSettings, WrappersSettings
from kumite.envs.vector.base import slot_of
from kumite.errors import UsageError

FLAT = WrappersSettings(flatten=True, role_relative=True, repeat_action=10)


@pytest.fixture(autouse=True)
def sb3():
    require(find_spec("stable_baselines3"), "Stable-Baselines3")


@pytest.mark.parametrize("limit", [None, 5])
def test_the_last_observation_survives_the_automatic_reset(limit, tmp_path):
    settings = EnvironmentSettings(frame_shape=SMALL, max_episode_steps=limit, difficulty=8)
    envs, count = kumite.make_sb3_env(
        "dojo", settings, FLAT, seed=3, log_dir_base=tmp_path, num_envs=2
    )
    single, _ = kumite.make_sb3_env("dojo", settings, FLAT, seed=3, start_index=1, no_vec=True)
    assert count == 2
    assert_same(slot_of(envs.reset(), 1), single.reset()[0])
    dones = [False, False]
    while not dones[1]:
        observations, _, dones, infos = envs.step(np.zeros((2, 2), int))
        last, *_, info = single.step([0, 0])
    assert_same(infos[1]["terminal_observation"], last)
    assert_same(slot_of(observations, 1), single.reset()[0])
    assert infos[1]["TimeLimit.truncated"] == (limit is not None)
    assert infos[1]["episode_done"] == (limit is None)
    assert infos[1]["episode"]["r"] == info["episode"]["r"]
    assert [picture.shape for picture in envs.get_images()] == [(224, 384, 3)] * 2
    envs.close()
    assert len((tmp_path / "0.monitor.csv").read_text().splitlines()) >= 3


def test_nested_observations_are_refused_with_the_fix():
    with pytest.raises(UsageError, match="flatten=True"):
        kumite.make_sb3_env("dojo")
