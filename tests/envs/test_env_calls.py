"""What training code does with a vector environment's single environments, and with `info`."""

import copy
import pickle
import threading
from contextlib import closing
from functools import partial
from importlib.util import find_spec

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from support import require
from support.environments import assert_same

import kumite
from kumite import EnvironmentSettings, Roles, WrappersSettings
from kumite.errors import UsageError

STATE = EnvironmentSettings(pixels=False, max_episode_steps=3, characters="Ren")
STILL = np.zeros((2, 2), int)


def own_wrapper():
    class Level(gymnasium.Wrapper):
        """Its `reset` has no options, and its infos change in type and shape."""

        level = 1

        def raise_level(self, by):
            self.level += by
            return self.level

        def reset(self, seed=None):
            self.hits = []
            return self.env.reset(seed=seed)

        def step(self, action):
            observation, _, terminated, truncated, info = self.env.step(action)
            self.hits.append(self.level)
            info["hits"] = np.array(self.hits * self.level)
            return observation, np.float32([self.level]), terminated, truncated, info

    return Level


def flat(*wrappers):
    return WrappersSettings(flatten=True, role_relative=True, wrappers=list(wrappers))


def test_an_info_lists_only_numbers_and_still_gives_the_settings():
    info = kumite.make("dojo", STATE).reset(seed=4)[1]
    both = kumite.parallel_env("dojo", STATE).reset(seed=4)[1]
    for one in (info, both["agent_1"], pickle.loads(pickle.dumps(info)), copy.deepcopy(info) | {}):
        assert {type(value) for value in one.values()} == {bool, int}
        assert "settings" in one
        assert one["settings"].seed == one.get("settings").seed == 4
        assert isinstance(one["role"], Roles)
    assert info.pop("settings").seed == 4
    assert "settings" not in info
    infos = SyncVectorEnv([partial(kumite.make, "dojo", STATE)]).reset()[1]
    assert {values.dtype.kind for values in infos.values()} == {"b", "i"}


@pytest.mark.parametrize(("sound", "both_seats"), [(False, False), (False, True), (True, True)])
def test_each_environment_answers_calls_and_takes_options(sound, both_seats):
    settings = copy.copy(STATE)
    settings.sound = sound
    envs = kumite.make_vec(
        "dojo", 2, settings, flat(), None, "rgb_array", both_seats=both_seats, workers=0
    )
    with closing(envs):
        assert envs.compiled != sound
        assert envs.autoreset_mode is AutoresetMode.NEXT_STEP
        envs.reset_async(seed=5)
        first = envs.reset_wait()[0]
        assert envs.call("get_no_op_action") == ([0, 0], [0, 0])
        assert envs.get_attr("observation_space") == (envs.single_observation_space,) * 2
        assert_same(envs.call("render"), envs.render())
        assert len(envs.render()) == 2
        envs.set_attr("tag", ["a", "b"])
        assert envs.get_attr("tag") == tuple(env.tag for env in envs.envs) == ("a", "b")
        with pytest.raises(AttributeError):
            envs.get_attr("nothing")
        with pytest.raises(UsageError, match="set_options"):
            envs.set_attr("difficulty", 3)
        with pytest.raises(UsageError, match="on the vector"):
            envs.call("step", [0, 0])
        if not both_seats:
            assert envs.get_attr("np_random_seed") == (5, 6)
            envs.set_options([{}, {"characters": "Gorm"}])
            last = [envs.step(STILL)[0] for _ in range(4)][-1]
            assert (last["own_character"] == first["own_character"]).tolist() == [True, False]
            assert [each.characters for each in envs.get_attr("env_settings")] == ["Ren", "Gorm"]


def test_a_wrappers_info_comes_as_gymnasium_gives_it():
    wrappers = flat((gymnasium.wrappers.RecordEpisodeStatistics, {}))
    single = partial(kumite.make, "dojo", STATE, wrappers)
    theirs = SyncVectorEnv([single] * 2, autoreset_mode="SameStep")
    ours = kumite.make_vec("dojo", 2, STATE, wrappers, workers=0, autoreset_mode="SameStep")
    ours.reset(seed=0), theirs.reset(seed=0)
    for _ in range(3):
        infos, expected = ours.step(STILL)[4], theirs.step(STILL)[4]
        assert infos.keys() == expected.keys()
    assert infos["final_info"]["episode"]["l"].tolist() == [3, 3]


@pytest.mark.medium
def test_a_wrapper_that_cannot_be_sent_works_in_this_process():
    lock, seen = threading.Lock(), []

    def note(reward):
        with lock:
            seen.append(reward)
        return reward

    wrappers = flat((gymnasium.wrappers.TransformReward, {"func": note}))
    with pytest.raises(UsageError, match="workers=0"):
        kumite.make_vec("dojo", 1, STATE, wrappers)
    envs = kumite.make_vec("dojo", 2, STATE, wrappers, workers=0)
    envs.reset(), envs.step(STILL)
    assert len(seen) == 2


@pytest.mark.parametrize("use_subprocess", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_vecenv_reaches_the_users_wrappers(use_subprocess):
    require(find_spec("stable_baselines3"), "Stable-Baselines3")
    level = own_wrapper()
    envs, _ = kumite.make_sb3_env(
        "dojo", STATE, flat((level, {})), num_envs=2, use_subprocess=use_subprocess
    )
    with closing(envs):
        envs.reset()
        assert envs.has_attr("raise_level") and not envs.has_attr("nothing")
        assert envs.env_is_wrapped(level) == [True, True]
        assert envs.env_is_wrapped(gymnasium.wrappers.TimeLimit, 1) == [False]
        assert envs.env_method("raise_level", by=2, indices=[-1]) == [3]
        envs.set_attr("level", 2, indices=0)
        assert envs.get_attr("level", [1, 0]) == [3, 2]
        _, rewards, _, infos = envs.step(STILL)
        assert rewards.tolist() == [2, 3]
        assert [len(info["hits"]) for info in infos] == [2, 3]
        assert infos[0]["TimeLimit.truncated"] is False
        envs.env_method("reset", indices=0)
        assert [envs.step(STILL)[2].tolist() for _ in range(2)][-1] == [False, True]


@pytest.mark.parametrize("wrappers", [[], [(gymnasium.Wrapper, {})]])
def test_a_vecenvs_options_reach_the_next_episode(wrappers):
    require(find_spec("stable_baselines3"), "Stable-Baselines3")
    envs, _ = kumite.make_sb3_env("dojo", STATE, flat(*wrappers), num_envs=2, use_subprocess=False)
    ren = envs.reset()["own_character"]
    envs.set_options([{"characters": "Gorm"}, {}])
    same = [(envs.step(STILL)[0]["own_character"] == ren).tolist() for _ in range(3)]
    assert same == [[True, True], [True, True], [False, True]]
    assert envs.render().shape == (448, 384, 3)


@pytest.mark.medium
@pytest.mark.qt
def test_a_vecenv_shows_its_first_match(monkeypatch):
    require(find_spec("stable_baselines3"), "Stable-Baselines3")
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    envs, _ = kumite.make_sb3_env(
        "dojo", STATE, flat(), render_mode="human", num_envs=2, use_subprocess=False
    )
    with closing(envs):
        envs.reset(), envs.step(STILL)
        assert envs.render() is None
        assert [env.session._window is not None for env in envs.unwrapped.envs] == [True, False]
