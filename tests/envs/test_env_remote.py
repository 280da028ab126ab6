"""`kumite.make` with `DIAMBRA_ENVS`, and matches on an engine that has DIAMBRA's protocol alone."""

import socket
from contextlib import closing

import pytest
from gymnasium.utils.env_checker import data_equivalence

import kumite
from kumite import EnvironmentSettings, EnvironmentSettingsMultiAgent, Roles, WrappersSettings
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.service import env_server
from kumite.engine.remote.serving.activity import Activity
from kumite.engine.remote.serving.client import describe
from kumite.engine.remote.serving.diambra_env import DiambraEnvironment
from kumite.engine.remote.serving.resolver import GameResolver
from kumite.engine.remote.serving.server import EngineServer
from kumite.engine.remote.transport import rpc
from kumite.engine.remote.transport.link import Link
from kumite.errors import EngineError, UsageError
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.store import Store

WRAPPERS = WrappersSettings(
    stack_frames=3, add_last_action=True, stack_actions=2, role_relative=True, normalize_reward=True
)


class Evaluation(DiambraEnvironment):
    over = False

    def reset(self, episode):
        reply = wire.StepResetResponse.FromString(super().reset(episode))
        reply.info.game_states[wire.env_done] = self.over
        return reply.SerializeToString()


@pytest.fixture
def foreign():
    """An engine with DIAMBRA's service and no other."""
    environment = Evaluation(GameResolver(stand_in=True), Activity())
    server, port = rpc.listen([env_server(environment)])
    server.start()
    environment.address = f"127.0.0.1:{port}"
    yield environment
    server.stop(0)


def episode(settings):
    with kumite.make("dojo", settings, WRAPPERS) as env:
        env.action_space.seed(2)
        track = [(env.reset(seed=11)[0], 0, False, False, {})]
        while not track[-1][2]:
            track.append(env.step(env.action_space.sample()))
        for *_, info in track:
            info.pop("settings", None)
        return env.observation_space, track


@pytest.mark.slow
def test_on_kumites_engine_every_setting_works_as_it_does_in_process(monkeypatch):
    settings = EnvironmentSettings(
        frame_shape=(24, 32, 0), extras=("position",), sound=True, delay=4, opponent="sentinel"
    )
    local = episode(settings)
    with EngineServer(GameResolver()) as server, closing(Link(server.address)) as link:
        monkeypatch.setenv("DIAMBRA_ENVS", server.address)
        remote = episode(settings)
        assert describe(link, 5).frames > len(remote[1])
    assert remote[0] == local[0]
    assert data_equivalence(remote[1], local[1], exact=True)


@pytest.mark.medium
@pytest.mark.parametrize(
    "settings",
    [
        EnvironmentSettings(role=Roles.P2, characters="Ren", difficulty=2),
        EnvironmentSettingsMultiAgent(role=(Roles.P2, Roles.P1), characters=("Ren", "Gorm")),
    ],
    ids=["one agent", "two agents"],
)
def test_in_diambras_protocol_an_episode_is_the_same_too(monkeypatch, foreign, settings):
    settings.frame_shape = (24, 32, 1)
    local = episode(settings)
    monkeypatch.setenv("DIAMBRA_ENVS", foreign.address)
    remote = episode(settings)
    assert remote[0] == local[0]
    assert data_equivalence(remote[1], local[1], exact=True)


def test_a_stand_in_takes_the_settings_of_the_game_and_the_end_is_passed_on(monkeypatch, foreign):
    monkeypatch.setenv("DIAMBRA_ENVS", f"  unused:1\t{foreign.address}\n")
    settings = EnvironmentSettings(characters=("Jin", "Paul"), difficulty=9, role=Roles.P1)
    with kumite.make("tektagt", settings, render_mode="rgb_array", rank=1) as env:
        seen, info = env.reset()
        assert (seen["P1"]["character_1"], seen["P1"]["character_2"]) == (9, 6)
        assert env.observation_space.contains(seen)
        assert (env.render().shape, info["env_done"]) == ((240, 512, 3), False)
        foreign.over = True
        assert env.reset()[1]["env_done"]


def test_too_few_engines_or_a_dead_one_is_explained(monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DIAMBRA_ENVS", f"127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(UsageError, match="kumite run -s 2"):
            kumite.make("dojo", rank=1)
        with pytest.raises(EngineError, match="No engine answers"):
            kumite.make("dojo", EnvironmentSettings(grpc_timeout=0))


@pytest.mark.medium
@pytest.mark.parametrize(
    ("players", "winner"),
    [(("idle", "cpu:8"), 1), pytest.param(("cpu:7", "idle"), 0, marks=pytest.mark.slow)],
)
def test_a_match_on_such_an_engine_is_fought_and_stored_unrated(foreign, players, winner):
    with Store() as store:
        record = Runner(
            MatchRequest(players, "sfiii3n", 3, engine=foreign.address), [], store
        ).run()
        assert (record.result.winner, record.result.rated) == (winner, False)
        assert len(store.replay(record.id).rows) == record.result.frames > 300


@pytest.mark.medium
def test_sb3_gets_an_environment_for_each_engine(monkeypatch):
    pytest.importorskip("stable_baselines3")
    with EngineServer(GameResolver()) as first, EngineServer(GameResolver()) as second:
        monkeypatch.setenv("DIAMBRA_ENVS", f"{first.address} {second.address}")
        envs, count = kumite.make_sb3_env("dojo", None, WrappersSettings(flatten=True))
        with closing(envs), closing(Link(second.address)) as link:
            assert (count, len(envs.reset()["frame"])) == (2, 2)
            assert describe(link, 5).frames > 0
