"""A copy, a pickle or a fork of an environment works, or is refused with the way to do it."""

import copy
import multiprocessing
import pickle
from contextlib import closing
from importlib.util import find_spec

import gymnasium
import pytest
from support import require
from support.environments import SMALL, assert_same, play

import kumite
from kumite import EnvironmentSettings, WrappersSettings
from kumite.errors import UsageError

COUNTED = WrappersSettings(wrappers=[(gymnasium.wrappers.TimeLimit, {"max_episode_steps": 25})])


@pytest.fixture
def script(tmp_path):
    (tmp_path / "still.py").write_text("def act(observation):\n    return 0, 0\n")
    return str(tmp_path / "still.py")


def steps(envs, count):
    envs.action_space.seed(0)
    return [envs.step(envs.action_space.sample()) for _ in range(count)]


def assert_same_steps(first, second):
    for one, other in zip(first, second, strict=True):
        assert_same(one[0], other[0])
        assert_same(one[1:4], other[1:4])


@pytest.mark.medium
@pytest.mark.parametrize("opponent", [None, "random", "student", "search", ["idle", "brawler"]])
def test_a_copy_goes_on_from_the_same_moment(opponent):
    settings = EnvironmentSettings(frame_shape=SMALL, delay=8, opponent=opponent)
    with kumite.make("dojo", settings, COUNTED) as env:
        env.reset(seed=3)
        steps(env, 12)
        copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
        future = list(play(env, 30))
        for other in copies:
            assert_same_steps(play(other, 30), future)
            other.close()


def test_copies_made_before_any_seed_play_apart():
    env = kumite.parallel_env("dojo", EnvironmentSettings(pixels=False))
    seeds = {copy.deepcopy(env).reset()[1]["agent_0"]["settings"].seed for _ in range(3)}
    assert len(seeds) == 3


def test_a_scripts_episode_cannot_be_copied_and_its_environment_can(script):
    with kumite.make("dojo", EnvironmentSettings(pixels=False, opponent=script)) as env:
        with copy.deepcopy(env) as other:
            assert_same(other.reset(seed=1)[0], env.reset(seed=1)[0])
        with pytest.raises(UsageError, match=r"before reset.*snapshot"):
            copy.deepcopy(env)


@pytest.mark.parametrize(
    ("wrappers", "workers"),
    [(COUNTED, 0), pytest.param(COUNTED, 1, marks=pytest.mark.slow), (None, 1)],
)
def test_a_copy_of_a_vector_goes_on_from_the_same_moment(wrappers, workers):
    settings = EnvironmentSettings(pixels=False, max_episode_steps=40)
    with closing(kumite.make_vec("dojo", 2, settings, wrappers, workers=workers)) as envs:
        envs.reset(seed=3)
        steps(envs, 12)
        envs.set_options({"characters": "Gorm"})
        with closing(pickle.loads(pickle.dumps(envs))) as other:
            assert_same_steps(steps(other, 60), steps(envs, 60))


def test_a_vecenv_is_copied_without_its_monitor():
    require(find_spec("stable_baselines3"), "Stable-Baselines3")
    settings, wrappers = EnvironmentSettings(pixels=False), WrappersSettings(flatten=True)
    envs, _ = kumite.make_sb3_env("dojo", settings, wrappers, num_envs=2)
    envs.reset()
    with pytest.raises(UsageError, match="unwrapped"):
        copy.deepcopy(envs)
    other = copy.deepcopy(envs.unwrapped)
    for _ in range(30):
        assert_same(other.step([[5, 1], [1, 2]])[0], envs.step([[5, 1], [1, 2]])[0])


def in_a_fork(env, results):
    try:
        steps(env, 1)
        results.put("stepped")
    except UsageError as error:
        results.put(str(error))
    env.reset(seed=1)
    results.put(steps(env, 5))
    env.close()


@pytest.mark.medium
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("kind", ["cpu", "student", "script", "threads", "processes"])
def test_a_fork_works_and_leaves_its_parent_alone(kind, script):
    require("fork" in multiprocessing.get_all_start_methods(), "fork")
    settings = EnvironmentSettings(pixels=False)
    if kind == "threads":
        env = kumite.make_vec("dojo", 200, settings, workers=2)
    elif kind == "processes":
        env = kumite.make_vec("dojo", 2, settings, COUNTED, workers=1)
    else:
        settings.opponent = script if kind == "script" else kind
        env = kumite.make("dojo", settings)
    with closing(env):
        env.reset(seed=1)
        context = multiprocessing.get_context("fork")
        results = context.Queue()
        child = context.Process(target=in_a_fork, args=(env, results), daemon=True)
        child.start()
        said, stepped = results.get(timeout=60), results.get(timeout=60)
        child.join()
        assert said == "stepped" if kind == "cpu" else "fork" in said and "reset()" in said
        assert_same_steps(stepped, steps(env, 5))
