"""What happens in an episode: flags, rewards, opponents, snapshots and recordings."""

import dataclasses
import pickle

import gymnasium
import numpy as np
import pytest
from support.environments import SMALL, assert_same, play

import kumite
from kumite import (
    EnvironmentSettings,
    EnvironmentSettingsMultiAgent,
    RecordingSettings,
    Roles,
    WrappersSettings,
)
from kumite.engine.registry import open_game
from kumite.errors import AgentError, UsageError
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.store import FILE_NAME, Store
from kumite.replays.verify import verify

FLAGS = ("round_done", "stage_done", "game_done", "episode_done")


def state_env(wrappers=None, recording=None, **settings):
    settings = EnvironmentSettings(pixels=False, **settings)
    return kumite.make("dojo", settings, WrappersSettings(**wrappers or {}), recording)


def episode(env, policy=lambda observation: [0, 0], seed=0):
    observation, _ = env.reset(seed=seed)
    results = []
    while not (results and (results[-1][2] or results[-1][3])):
        results.append(env.step(policy(results[-1][0] if results else observation)))
    return results


def events(results):
    flags = ([flag for flag in FLAGS if info[flag]] for *_, info in results)
    return [" ".join(flag.removesuffix("_done") for flag in each) for each in flags if each]


def sweep(observation):
    own, opp = observation["own"], observation["opp"]
    if observation["distance"] > 50:
        return [5 if own["x"] < opp["x"] else 1, 0]
    return [0, 7] if opp["stance"] == 0 else [0, 0]


def test_the_default_observation_has_diambras_layout():
    with kumite.make("dojo", render_mode="rgb_array") as env:
        observation, info = env.reset(seed=0)
        assert list(observation) == ["P1", "P2", "frame", "stage", "timer"]
        assert observation["frame"].shape == (224, 384, 3)
        assert np.array_equal(observation["frame"], env.render())
        assert_same(observation["P2"]["health"], np.array([160], np.int16))
        assert (observation["P1"]["side"], observation["P2"]["side"]) == (0, 1)
        assert not any(info[flag] for flag in (*FLAGS, "env_done"))
        assert env.action_space == gymnasium.spaces.MultiDiscrete([9, 10])


def test_a_state_only_environment_draws_nothing(monkeypatch):
    monkeypatch.delattr(type(open_game("dojo")), "draw")
    assert "frame" not in episode(state_env())[-1][0]


def test_a_lost_match_uses_a_continue_and_then_ends_the_episode():
    results = episode(state_env(difficulty=8, continue_game=-1.0, role=Roles.P2))
    assert events(results) == ["round", "round game", "round", "round game episode"]
    assert sum(reward for _, reward, *_ in results) == -4 * 160
    assert results[-1][2:4] == (True, False)
    assert results[-1][0]["P2"]["health"] == 0
    next_round = next(observation for observation, *_, info in results if info["round_done"])
    assert (next_round["P2"]["health"], next_round["P1"]["wins"]) == (160, 1)


def test_a_won_match_climbs_the_ladder():
    env = state_env(
        {"role_relative": True}, difficulty=1, continue_game=1.0, max_episode_steps=9000
    )
    env.reset(seed=0)
    for observation, _, terminated, _, info in play(env, 9000):
        if info["stage_done"]:
            assert (observation["stage"], terminated, info["game_done"]) == (2, False, False)
            return
    pytest.fail("no match was won")


def test_a_win_against_an_agent_ends_the_episode():
    env = state_env({"role_relative": True}, opponent="idle", extras=["position", "move"])
    assert events(episode(env, sweep)) == ["round", "round stage game episode"]


def test_options_change_episodes_for_good_and_a_wrong_one_changes_nothing():
    env = state_env({"role_relative": True})
    drawn = [env.reset(seed=seed)[1]["settings"] for seed in range(80)]
    assert {one.difficulty for one in drawn} == set(range(1, 9))
    assert {one.role for one in drawn} == set(Roles)
    assert len({one.characters for one in drawn}) == 4
    env.reset(options={"role": Roles.P2, "characters": "Suzu", "difficulty": 2})
    for wrong in ({"role": "P1", "characters": "Ken"}, {"step_ratio": 1}, {"dificulty": 1}):
        with pytest.raises(UsageError):
            env.reset(options=wrong)
    for _ in range(5):
        observation, info = env.reset()
        assert (info["role"], info["settings"].difficulty) == (Roles.P2, 2)
        assert observation["own"]["side"] == 1
        assert env.game_spec.characters[observation["own"]["character"]].name == "Suzu"


def test_the_seed_setting_and_the_rank_seed_the_first_episode():
    env = kumite.make("dojo", EnvironmentSettings(pixels=False, seed=5), rank=2)
    assert env.reset()[1]["settings"].seed == 7
    assert env.reset()[1]["settings"].seed != 7


def test_two_players_in_dictionary_form_match_the_parallel_environment():
    settings = EnvironmentSettingsMultiAgent(
        frame_shape=SMALL, role=(Roles.P2, None), action_space=("discrete", "multi_discrete")
    )
    wrappers = WrappersSettings(role_relative=True, add_last_action=True, flatten=True)
    joined, apart = (
        kumite.make("dojo", settings, wrappers),
        kumite.parallel_env("dojo", settings, wrappers),
    )
    joined.reset(seed=3), apart.reset(seed=3), joined.action_space.seed(0)
    total = 0
    while apart.agents:
        actions = joined.action_space.sample()
        observation, reward, terminated, _, _ = joined.step(actions)
        each, rewards, terminations, _, infos = apart.step(actions)
        total += abs(reward)
        assert rewards == {"agent_0": reward, "agent_1": -reward}
        assert set(terminations.values()) == {terminated}
        assert observation["agent_0_action"] == actions["agent_0"]
        assert_same(observation["agent_1_own_health"], each["agent_0"]["opp_health"])
        assert_same(observation["frame"], each["agent_1"]["frame"])
    assert total > 0
    assert observation in joined.observation_space
    assert (infos["agent_0"]["role"], infos["agent_1"]["role"]) == (Roles.P2, Roles.P1)


def test_own_wrappers_come_last_and_in_order():
    wrap = gymnasium.wrappers.TransformReward
    own = [
        (wrap, {"func": lambda reward: reward + 1}),
        [wrap, {"func": lambda reward: reward * 10}],
    ]
    rewards = {step[1] for step in episode(state_env({"clip_reward": True, "wrappers": own}))}
    assert rewards == {0, 10}


def test_shaping_sees_the_last_blow_of_a_round_and_not_the_refill():
    def undo_the_damage(before, after):
        return before["own"]["health"] - after["own"]["health"] + 0.5

    results = episode(state_env({"reward_shaping": undo_the_damage}, difficulty=8, role="P2"))
    assert {reward for _, reward, *_ in results} == {0.5}


@pytest.mark.medium
@pytest.mark.parametrize("opponent", [None, "random", "sentinel", "search"])
def test_a_snapshot_replays_exactly_here_and_in_another_environment(opponent):
    settings = EnvironmentSettings(frame_shape=SMALL, delay=8, opponent=opponent)
    wrappers = WrappersSettings(stack_frames=3, add_last_action=True, stack_actions=2)
    env, other = (kumite.make("dojo", settings, wrappers) for _ in range(2))
    env.reset(seed=1, options={"role": "P1"}), other.reset(seed=2, options={"role": "P2"})
    then = list(play(env, 20))[-1][0]
    snapshot = env.snapshot()
    future = list(play(env, 60))
    for target, copy in ((env, snapshot), (other, pickle.loads(pickle.dumps(snapshot)))):
        assert_same(target.restore(copy), then)
        for again, first in zip(play(target, 60), future, strict=True):
            assert_same(again[0], first[0])
            assert again[1:] == first[1:]


def test_a_foreign_snapshot_is_refused():
    env, slower = state_env(), state_env(step_ratio=3)
    env.reset(), slower.reset()
    with pytest.raises(UsageError, match="rules version old"):
        env.restore(dataclasses.replace(env.snapshot(), version="old"))
    with pytest.raises(UsageError, match="other settings"):
        env.restore(slower.snapshot())
    with pytest.raises(UsageError, match="not a snapshot"):
        env.restore(b"")


SPY = """
import pickle, random
VIEW = {view}
dice = random.Random(1)
log = open({log!r}, "wb", buffering=0)
def act(observation):
    action = dice.randrange(9), dice.randrange(10)
    pickle.dump((observation, action), log)
    return action
"""


@pytest.mark.parametrize(("seat", "opponent"), [(0, "cpu:4"), (1, "brawler")])
def test_an_agent_sees_in_a_match_what_it_saw_in_its_environment(seat, opponent, tmp_path):
    settings = EnvironmentSettings(
        frame_shape=SMALL, step_ratio=5, delay=7, sound=not seat, extras=["move"], opponent=opponent
    )
    settings.role = list(Roles)[seat]
    wrappers = WrappersSettings(
        no_op_max=5, stack_frames=2, add_last_action=True, stack_actions=3, role_relative=True
    )
    env = kumite.make("dojo", settings, wrappers)
    script, log = tmp_path / "spy.py", tmp_path / "seen"
    script.write_text(SPY.format(view=env.view_settings.to_json(), log=str(log)))
    players = (opponent, str(script)) if seat else (str(script), opponent)
    assert Runner(MatchRequest(players, seed=11)).run().result.ending.fought

    observation, _ = env.reset(seed=11)
    terminated, rounds = False, 0
    with log.open("rb") as file:
        while not terminated:
            seen, action = pickle.load(file)
            assert_same(seen, observation)
            observation, _, terminated, _, info = env.step(action)
            rounds += info["round_done"]
        assert not file.read()
    assert rounds >= 2


def test_a_script_is_an_opponent_and_its_failure_is_explained(tmp_path):
    script = tmp_path / "hop.py"
    script.write_text("def act(seen):\n    return ('up', 0) if seen['timer'] > 58 else 1 / 0\n")
    with state_env({"role_relative": True}, opponent=script, extras=["position"]) as env:
        env.reset()
        assert max(env.step([0, 0])[0]["opp"]["y"] for _ in range(5)) > 0
        with pytest.raises(AgentError, match=r"hop\.py, line 2: ZeroDivisionError"):
            list(play(env, 50))
        with pytest.raises(UsageError, match="reset"):
            env.step([0, 0])


@pytest.mark.parametrize("in_home", [True, False])
def test_episodes_are_recorded_as_replays_that_verify(in_home, tmp_path):
    folder = None if in_home else tmp_path / "data é" / "set"
    recording = RecordingSettings(store=in_home, dataset_path=folder, username="Zoë")
    with state_env(None, recording, role="P2", difficulty=8) as env:
        results = episode(env)
        env.reset()
        env.step([0, 0])
        with pytest.raises(UsageError, match="recorded"):
            env.restore(env.snapshot())
    with Store(folder and folder / FILE_NAME) as store:
        cut_off, whole = store.matches()
        assert cut_off.result.ending == "aborted"
        assert (whole.names, whole.result.winner, whole.result.rated) == (
            ("cpu:8", "Zoë"),
            0,
            False,
        )
        assert whole.players[1].view == env.view_settings.to_json()
        replay = store.replay(whole.id)
        assert -replay.rows["reward"].sum() == sum(step[1] for step in results)
        assert verify(store, whole.id).ok


def test_the_search_agent_repeats_itself():
    request = MatchRequest(("cpu:2", "search"), seed=1, max_frames=300)
    first, again = (Runner(request).run().result for _ in range(2))
    assert (first.checksum, first.frames) == (again.checksum, 300)


@pytest.mark.slow
def test_the_search_agent_beats_the_cpu():
    result = Runner(MatchRequest(("cpu:2", "search"), seed=1)).run().result
    assert (result.winner, result.ending) == (1, "knockout")
