"""A Stable-Baselines3 model that was trained behind VecNormalize."""

import json
import pickle
from importlib.util import find_spec

import numpy as np
import pytest
from support import require
from support.playing import Witness, play

import kumite
from kumite.agents.files.model_files import vecnormalize_files
from kumite.errors import AgentError

SETTINGS = {"pixels": False, "action_space": "discrete"}
WRAPPERS = {"flatten": True, "scale": True, "filter_keys": ["timer", "P1_health"]}


def save_model(folder, algorithm, normalised):
    """It attacks if its inputs are below 0, as the statistics make them, and else stands still."""
    require(find_spec("stable_baselines3"), "Stable-Baselines3")
    import stable_baselines3 as sb3
    from stable_baselines3.common.vec_env import VecNormalize

    settings = kumite.EnvironmentSettings(**SETTINGS), kumite.WrappersSettings(**WRAPPERS)
    plain, _ = kumite.make_sb3_env("dojo", *settings)
    env = VecNormalize(plain, training=False)
    for statistics in env.obs_rms.values():
        statistics.mean[:] = 2
    brief = {"n_steps": 8, "batch_size": 8} if algorithm == "PPO" else {"buffer_size": 8}
    model = getattr(sb3, algorithm)(
        "MultiInputPolicy", env if normalised else plain, policy_kwargs={"net_arch": []}, **brief
    ).learn(8)
    layer = model.policy.action_net if algorithm == "PPO" else model.policy.q_net.q_net[0]
    layer.weight.data.zero_()[9] = -500
    layer.bias.data.fill_(-100)[0] = 0
    model.save(folder / "model.zip")
    env.save(folder / "vec_normalize.pkl")
    env.close()
    config = {"settings": SETTINGS, "wrappers_settings": WRAPPERS}
    (folder / "model.yaml").write_text(json.dumps(config))
    return folder / "model.zip"


def attacks(model):
    witness = Witness(frames=True)
    play(model, "idle", witness=witness, max_frames=200, timeout=60, start_timeout=200)
    return any(frame.row["pad"][0] for frame in witness.frames)


SLOW_DQN = pytest.param("DQN", marks=pytest.mark.slow)


@pytest.mark.medium
@pytest.mark.parametrize("algorithm", ["PPO", SLOW_DQN])
def test_its_statistics_are_applied_and_without_them_it_is_refused(tmp_path, algorithm):
    model = save_model(tmp_path, algorithm, normalised=True)
    assert attacks(model)
    (tmp_path / "vec_normalize.pkl").unlink()
    with pytest.raises(AgentError, match=r"trained behind VecNormalize.*model_vecnormalize\.pkl"):
        attacks(model)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["PPO", "DQN"])
def test_another_models_statistics_are_not_applied(tmp_path, algorithm):
    assert not attacks(save_model(tmp_path, algorithm, normalised=False))


class VecNormalize:
    """A pickle of it names its class, as the real one's does."""


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        (["env_stats.pkl"], ["env_stats.pkl"]),
        (
            ["rl_vecnormalize_20_steps.pkl", "rl_vecnormalize_10_steps.pkl"],
            ["rl_vecnormalize_10_steps.pkl"],
        ),
        (["rl_10_steps/vecnormalize.pkl", "vecnormalize.pkl"], ["rl_10_steps/vecnormalize.pkl"]),
        (["rl_20_steps.zip", "rl_vecnormalize_20_steps.pkl"], []),
        (["a.pkl", "b.pkl"], ["a.pkl", "b.pkl"]),
    ],
)
def test_statistics_are_found_as_people_save_them(tmp_path, others, expected):
    (tmp_path / "buffer.pkl").write_bytes(pickle.dumps(np.zeros(3)))
    for name in others:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(pickle.dumps(VecNormalize()))
    found = vecnormalize_files(tmp_path / "rl_10_steps.zip")
    assert found == [tmp_path / name for name in expected]
