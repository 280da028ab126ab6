"""Vector environments, against Gymnasium's own loop over single ones."""

import copy
import threading
import tracemalloc
from contextlib import closing
from functools import partial

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from hypothesis import given
from hypothesis import strategies as st
from support.environments import SMALL, any_settings, assert_same

import kumite
from kumite import EnvironmentSettings, WrappersSettings
from kumite.engine.batch import CHOICE, NEXT_SEED, derive_seed
from kumite.envs.vector.base import slot_of
from kumite.errors import EngineError, UsageError

INFO = ("round_done", "stage_done", "game_done", "episode_done", "env_done", "role")


def assert_same_infos(infos, expected):
    for key in (*INFO, *(f"_{key}" for key in INFO)):
        assert infos.get(key, np.zeros(1)).any() == expected.get(key, np.zeros(1)).any(), key
        mask = expected.get(f"_{key}", slice(None))
        assert key not in expected or infos[key][mask].tolist() == expected[key][mask].tolist()


def compare(settings, wrappers, mode, steps, count=3, workers=2):
    """Returns the vector environment, closed, and how many episodes ended."""
    single = partial(kumite.make, "dojo", settings, wrappers, render_mode="rgb_array")
    singles = SyncVectorEnv([single] * count, autoreset_mode=mode)
    envs = kumite.make_vec(
        "dojo", count, settings, wrappers, None, "rgb_array", autoreset_mode=mode, workers=workers
    )
    with closing(singles), closing(envs):
        assert (envs.observation_space, envs.action_space) == (
            singles.observation_space,
            singles.action_space,
        )
        assert_same(envs.reset(seed=40)[0], singles.reset(seed=40)[0])
        envs.action_space.seed(0)
        ends = 0
        for _ in range(steps):
            actions = envs.action_space.sample()
            (*results, infos), (*expected, expected_infos) = (
                envs.step(actions),
                singles.step(actions),
            )
            for result, wanted in zip(results, expected, strict=True):
                assert_same(result, wanted)
            assert_same_infos(infos, expected_infos)
            ended = results[2] | results[3]
            ends += ended.sum()
            if ended.any() and mode is AutoresetMode.SAME_STEP:
                assert_same_infos(infos["final_info"], expected_infos["final_info"])
                for slot in np.flatnonzero(ended):
                    assert_same(infos["final_obs"][slot], expected_infos["final_obs"][slot])
            if ended.any() and mode is AutoresetMode.DISABLED:
                options = {"reset_mask": ended, "characters": "Vesna"}
                assert_same(envs.reset(options=options)[0], singles.reset(options=options)[0])
        assert_same(envs.render(), singles.render())
    return envs, ends


@pytest.mark.medium
@given(any_settings(compiled=True), st.sampled_from(AutoresetMode))
def test_a_batch_equals_single_environments_whatever_the_settings(both, mode):
    assert compare(*both, mode, steps=100, count=2)[0].compiled


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_batch_on_two_threads_equals_single_environments_over_whole_episodes(mode):
    settings = EnvironmentSettings(frame_shape=SMALL, delay=40, continue_game=0.3)
    wrappers = WrappersSettings(
        repeat_action=5, stack_frames=4, add_last_action=True, stack_actions=2, scale=True
    )
    envs, ends = compare(settings, wrappers, mode, steps=150, count=16)
    assert envs.compiled
    assert ends >= 8


def closer(before, after):
    return abs(before["own"]["x"] - before["opp"]["x"]) - abs(after["own"]["x"] - after["opp"]["x"])


def cornered(before, after):
    return -0.25 if after["own"]["x"] < 0 else 0


@pytest.mark.medium
@pytest.mark.parametrize("shaping", [closer, cornered])
def test_shaping_stays_compiled_whether_or_not_it_takes_arrays(shaping):
    wrappers = WrappersSettings(reward_shaping=shaping, repeat_action=8, normalize_reward=True)
    envs, ends = compare(EnvironmentSettings(pixels=False), wrappers, AutoresetMode.NEXT_STEP, 150)
    assert envs.compiled
    assert ends


@pytest.mark.medium
@pytest.mark.parametrize("mode", AutoresetMode)
def test_processes_equal_single_environments(mode):
    settings = EnvironmentSettings(pixels=False, opponent="brawler", max_episode_steps=45)
    doubled = (gymnasium.wrappers.TransformReward, {"func": lambda reward: 2 * reward})
    wrappers = WrappersSettings(repeat_action=12, wrappers=[doubled])
    workers = 2 if mode is AutoresetMode.SAME_STEP else 1
    envs, ends = compare(settings, wrappers, mode, 100, workers=workers)
    assert not envs.compiled
    assert ends >= 6


@pytest.mark.medium
@pytest.mark.parametrize("compiled", [True, False])
def test_both_seats_equal_parallel_environments(compiled):
    settings = EnvironmentSettings(frame_shape=SMALL, characters="Gorm", sound=not compiled)
    wrappers = WrappersSettings(
        repeat_action=2, role_relative=True, stack_frames=2, add_last_action=True
    )
    singles = [kumite.parallel_env("dojo", settings, wrappers, rank=rank) for rank in range(2)]
    envs = kumite.make_vec("dojo", 4, settings, wrappers, both_seats=True, workers=1)
    assert envs.compiled == compiled
    with closing(envs):
        envs.reset(seed=9), envs.action_space.seed(0), [env.reset(seed=9) for env in singles]
        wins = 0
        for _ in range(1000 if compiled else 30):
            actions = envs.action_space.sample()
            observations, rewards, terminations, _, infos = envs.step(actions)
            wins += infos["stage_done"].sum()
            for match, env in enumerate(singles):
                if not env.agents:
                    env.reset()
                    continue
                pair = dict(zip(env.agents, actions[2 * match :], strict=False))
                seen, reward, terminated, _, info = env.step(pair)
                for slot, agent in enumerate(pair, 2 * match):
                    assert_same(slot_of(observations, slot), seen[agent])
                    assert (rewards[slot], terminations[slot]) == (reward[agent], terminated[agent])
                    assert [infos[key][slot] for key in INFO] == [info[agent][key] for key in INFO]
        assert wins or not compiled


def test_what_a_batch_returned_never_changes_and_changing_it_does_no_harm():
    settings = EnvironmentSettings(frame_shape=SMALL, max_episode_steps=5)
    wrappers = WrappersSettings(stack_frames=4, flatten=True)
    envs, spoilt = (
        kumite.make_vec("dojo", 16, settings, wrappers, autoreset_mode="SameStep") for _ in range(2)
    )
    envs.reset(seed=0), spoilt.reset(seed=0)
    kept = []
    for _ in range(12):
        actions = envs.action_space.sample()
        observations, other = envs.step(actions)[0], spoilt.step(actions)[0]
        assert_same(observations, other)
        for array in other.values():
            array[:] = 0
        parts = {"frame": observations["frame"][3], "timer": observations["timer"][1:]}
        kept.append((parts, copy.deepcopy(parts)))
    for parts, earlier in kept:
        assert_same(parts, earlier)


def test_steps_keep_no_memory_and_closing_ends_the_threads():
    before = set(threading.enumerate())
    settings = EnvironmentSettings(pixels=False, max_episode_steps=20)
    envs = kumite.make_vec("dojo", 256, settings, workers=2, autoreset_mode="SameStep")
    (thread,) = set(threading.enumerate()) - before
    envs.reset(seed=0)
    actions, used = envs.action_space.sample(), []
    tracemalloc.start()
    for _ in range(3):
        for _ in range(40):
            envs.step(actions)
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[2] - used[1] < 20_000
    envs.close(), envs.close()
    thread.join(5)
    assert not thread.is_alive()


def test_mistakes_are_explained_and_move_no_match():
    settings = EnvironmentSettings(pixels=False, extras=["position"])
    envs, untouched = (kumite.make_vec("dojo", 2, settings) for _ in range(2))
    with pytest.raises(UsageError, match="reset"):
        envs.step([[0, 0], [0, 0]])
    envs.reset(seed=1), untouched.reset(seed=[1, 2])
    for wrong in (
        [[0, 0]],
        np.array([[5, 0], [0, 10]]),
        np.array([[5, 0], [-1, 0]]),
        np.ones((2, 2)),
        3,
    ):
        with pytest.raises(UsageError, match="action"):
            envs.step(wrong)
    assert_same(
        envs.step([[5, 0], [1, 0]])[0], untouched.step(np.array([[5, 0], [1, 0]], np.uint8))[0]
    )
    with pytest.raises(UsageError, match="even"):
        kumite.make_vec("dojo", 3, both_seats=True)


@pytest.mark.medium
def test_a_workers_error_arrives_and_its_death_is_noticed():
    def shaping(before, after):
        print("to be seen, not to be taken for a reply")
        return 1 / (after["timer"] - 59)

    before = set(psutil.Process().children())
    settings = EnvironmentSettings(pixels=False, opponent="brawler")
    envs = kumite.make_vec("dojo", 1, settings, WrappersSettings(reward_shaping=shaping))
    started = set(psutil.Process().children()) - before
    [worker] = (each for each in started if "kumite.envs.vector.worker" in each.cmdline())
    envs.reset()
    with pytest.raises(ZeroDivisionError):
        for _ in range(30):
            envs.step([[0, 0]])
    envs.reset()
    worker.kill()
    with pytest.raises(EngineError, match="died"):
        envs.step([[0, 0]])
    assert envs.closed
    assert not worker.is_running()


def test_draws_are_even_and_neighbouring_seeds_part_ways():
    choices = np.bincount([derive_seed(seed, CHOICE) % 16 for seed in range(16_000)])
    assert abs(choices - 1000).max() < 130
    seeds, seen = range(100), set()
    for _ in range(100):
        seeds = [derive_seed(seed, NEXT_SEED) for seed in seeds]
        seen.update(seeds)
    assert len(seen) == 10_000
    assert max(seen) < 2**63
