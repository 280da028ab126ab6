"""The same environments on emulated games, which have no batch and cannot draw a stored row."""

from contextlib import closing
from functools import partial

import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv
from support.arcade import install_brawl
from support.boxing import install_boxing
from support.environments import SMALL, assert_same, play

import kumite
from kumite import EnvironmentSettings, RecordingSettings, WrappersSettings
from kumite.errors import EngineError, UsageError
from kumite.replays.store import Store
from kumite.replays.verify import verify

SETTINGS = EnvironmentSettings(frame_shape=SMALL, delay=4, extras=["position"], sound=True)
WRAPPERS = WrappersSettings(stack_frames=2, role_relative=True, normalize_reward=True)


@pytest.mark.filterwarnings("error")
def test_boxing_passes_gymnasiums_checks_and_goes_back_to_a_snapshot():
    install_boxing()
    with kumite.make("boxing", SETTINGS, WRAPPERS) as env:
        check_env(env, skip_render_check=True)
        assert env.action_space.nvec.tolist() == [9, 2]
        assert "points" in env.reset(seed=0)[0]["own"]
        snapshot = env.snapshot()
        future = list(play(env, 30))
        env.restore(snapshot)
        for again, first in zip(play(env, 30), future, strict=True):
            assert_same(again[0]["own"], first[0]["own"])
            assert_same(again[0]["frame"], first[0]["frame"])


@pytest.mark.medium
def test_boxing_in_processes_equals_single_environments_and_is_recorded():
    install_boxing()
    settings = EnvironmentSettings(frame_shape=SMALL, extras=["position"], max_episode_steps=40)
    singles = SyncVectorEnv([partial(kumite.make, "boxing", settings, WRAPPERS)] * 2)
    envs = kumite.make_vec("boxing", 2, settings, WRAPPERS, RecordingSettings(store=True))
    with closing(singles), closing(envs):
        assert not envs.compiled
        assert_same(envs.reset(seed=4)[0], singles.reset(seed=4)[0])
        for _ in range(50):
            actions = envs.action_space.sample()
            for result, wanted in zip(envs.step(actions)[:4], singles.step(actions), strict=False):
                assert_same(result, wanted)
    with Store() as store:
        assert store.count() == 4
        assert verify(store, 1).ok


@pytest.mark.medium
def test_the_search_agent_scores_at_boxing():
    install_boxing()
    settings = EnvironmentSettings(pixels=False, opponent="search", role="P2")
    with kumite.make("boxing", settings) as env:
        env.reset(seed=0)
        assert any(env.step([0, 0])[1] < 0 for _ in range(100))


def test_what_a_game_lacks_is_refused():
    with pytest.raises(EngineError, match="ROM"):
        kumite.make("boxing")
    install_boxing()
    with pytest.raises(UsageError, match="CPU in P2"):
        kumite.make("boxing", EnvironmentSettings(role="P2"))
    with pytest.raises(UsageError, match="character"):
        kumite.make("boxing", EnvironmentSettings(characters="Ren"))


def test_an_arcade_game_on_mame_plays_a_whole_episode(monkeypatch):
    install_brawl(monkeypatch)
    with kumite.make("brawl", EnvironmentSettings(frame_shape=SMALL, delay=2)) as env:
        env.reset(seed=0)
        rounds, terminated = 0, False
        while not terminated:
            observation, _, terminated, _, info = env.step([0, 0])
            assert observation in env.observation_space
            rounds += info["round_done"]
    assert rounds == 2
    assert info["game_done"]
