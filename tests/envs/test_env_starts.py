"""Episodes that begin from a stored moment, and snapshots of whole vectors."""

import pickle
from contextlib import closing
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import SyncVectorEnv
from support.boxing import install_boxing
from support.environments import SMALL, assert_same, play

import kumite
from kumite import EnvironmentSettings, Roles, WrappersSettings
from kumite.envs.vector.base import slot_of
from kumite.errors import UsageError

UNCOMPILED = [(gymnasium.Wrapper, {})]


def state(**settings):
    return EnvironmentSettings(pixels=False, extras=["position"], **settings)


def snapshot_after(steps, **settings):
    env = kumite.make("dojo", state(**settings))
    env.reset(seed=1)
    observation = list(play(env, steps))[-1][0]
    return env.snapshot(), observation


def steps(envs, count):
    envs.action_space.seed(0)
    return [envs.step(envs.action_space.sample())[:4] for _ in range(count)]


def flattened(results):
    return np.array([[*each[0]["P1"]["x"].flat, *each[0]["P2"]["x"].flat] for each in results])


def test_episodes_begin_from_a_snapshot_in_its_seat_and_with_their_own_chance():
    snapshot, then = snapshot_after(40, opponent="cpu:3", role="P2")
    env = kumite.make("dojo", state(opponent="cpu:3", start=snapshot))
    futures = []
    for seed in (1, 1, 2):
        observation, info = env.reset(seed=seed)
        assert_same(observation, then)
        assert info["role"] is Roles.P2
        futures.append(flattened(steps(env, 60)).tolist())
    assert futures[0] == futures[1] != futures[2]
    assert env.reset(options={"start": None})[0]["timer"] > then["timer"]


def test_episodes_begin_from_any_frame_of_a_replay_against_any_opponent():
    replay = kumite.play("cpu:8", "cpu:7", seed=0)
    frames = replay.frames()
    env = kumite.make("dojo", state(opponent="idle", role="P1"))
    for frame in (500, 333):
        observation = env.reset(options={"start": (replay.id, frame)})[0]
        for name in ("health", "x"):
            assert observation["P2"][name] == frames[f"p2_{name}"][frame]
    # The CPUs that played the replay have left their seats.
    assert len(np.unique(flattened([env.step((0, 0)) for _ in range(60)][30:]), axis=0)) == 1
    assert env.reset(options={"start": (replay, 0)})[0]["timer"] == frames["timer"].max()
    with pytest.raises(UsageError, match="frame to start from"):
        env.reset(options={"start": (replay, len(frames["frame"]) - 1)})


@pytest.mark.parametrize("wrappers", [[], UNCOMPILED])
def test_a_vector_draws_its_starts_as_single_environments_do(wrappers):
    replay = kumite.play("cpu:8", "cpu:7", seed=0)
    starts = [snapshot_after(30, opponent="cpu")[0], (replay, 400), (replay, 5)]
    settings = EnvironmentSettings(
        frame_shape=SMALL, delay=8, opponent=["cpu", "random"], max_episode_steps=12
    )
    wrappers = WrappersSettings(stack_frames=2, wrappers=wrappers)
    singles = SyncVectorEnv([partial(kumite.make, "dojo", settings, wrappers)] * 3)
    envs = kumite.make_vec("dojo", 3, settings, wrappers, workers=0)
    assert envs.compiled != bool(wrappers.wrappers)
    first = envs.reset(seed=0, options={"start": starts})[0]
    assert_same(first, singles.reset(seed=0, options={"start": starts})[0])
    timers = set()
    for ours, theirs in zip(steps(envs, 52), steps(singles, 52), strict=True):
        assert_same(ours[0], theirs[0])
        assert_same(ours[1:], theirs[1:])
        timers.update(ours[0]["timer"].flat)
    assert max(timers) - min(timers) > 3


def test_a_start_that_cannot_be_honoured_is_refused():
    ladder, match = snapshot_after(5)[0], snapshot_after(5, opponent="cpu", characters="Ren")[0]
    for settings, words in (
        (state(start=ladder, opponent="idle"), "arcade ladder"),
        (state(start=match, characters="Gorm"), "other characters"),
        (state(start=[]), "start must be"),
        (state(start=7), "start must be"),
    ):
        with pytest.raises(UsageError, match=words):
            kumite.make("dojo", settings)
    with pytest.raises(UsageError, match="recorded episode"):
        kumite.make("dojo", state(start=match), None, kumite.RecordingSettings(store=True))


@pytest.mark.medium
@pytest.mark.parametrize("opponent", ["cpu:5", "random", "student"])
@pytest.mark.parametrize("wrappers", [[], UNCOMPILED])
def test_a_whole_vector_goes_back_and_a_seed_changes_only_its_future(opponent, wrappers):
    settings = state(opponent=opponent, delay=7, max_episode_steps=50)
    wrappers = WrappersSettings(add_last_action=True, stack_actions=2, wrappers=wrappers)
    envs, other = (kumite.make_vec("dojo", 2, settings, wrappers, workers=0) for _ in range(2))
    with closing(envs), closing(other), kumite.make("dojo", settings, wrappers) as single:
        envs.reset(seed=0), other.reset(seed=9), single.reset(seed=1)
        for _ in range(20):
            then = envs.step([[5, 1], [1, 2]])[0]
            single.step([1, 2])
        snapshot = envs.snapshot()
        future = flattened(steps(envs, 60))
        for target, copy in ((envs, snapshot), (other, pickle.loads(pickle.dumps(snapshot)))):
            assert_same(target.restore(copy), then)
            assert_same(flattened(steps(target, 60)), future)
        assert_same(envs.restore(snapshot, seed=70), then)
        assert (flattened(steps(envs, 25)) != future[:25]).any()
        envs.restore(snapshot, seed=70)
        single.unwrapped.restore(single.unwrapped.snapshot(), seed=71)
        for _ in range(30):
            assert_same(slot_of(envs.step([[5, 1], [1, 2]])[0], 1), single.step([1, 2])[0])
        assert_same(slot_of(envs.step([[5, 1], [1, 2]])[0], 1), single.reset()[0])


def test_a_foreign_snapshot_is_refused_by_a_vector():
    envs, larger = (kumite.make_vec("dojo", count, state()) for count in (1, 2))
    envs.reset(), larger.reset()
    with pytest.raises(UsageError, match="other settings"):
        envs.restore(larger.snapshot())
    with pytest.raises(UsageError, match="'start'"):
        envs.restore(snapshot_after(1)[0])


def test_an_emulated_game_begins_from_a_snapshot_and_refuses_a_seed():
    install_boxing()
    with kumite.make("boxing", EnvironmentSettings(frame_shape=SMALL)) as env:
        env.reset(seed=0)
        then = list(play(env, 40))[-1][0]
        snapshot = env.snapshot()
        with pytest.raises(UsageError, match="cannot be reseeded"):
            env.restore(snapshot, seed=1)
        assert env.reset()[0]["timer"] > then["timer"]
        observation = env.reset(options={"start": snapshot})[0]
        assert abs(observation["timer"] - then["timer"]) <= 1
        assert np.mean(observation["frame"] == then["frame"]) > 0.9
