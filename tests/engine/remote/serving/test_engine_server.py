"""The server, as clients of both protocols meet it."""

import random
import runpy
import socket
import threading
import time
from contextlib import closing
from pathlib import Path

import grpc
import numpy as np
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from hypothesis import given
from hypothesis import strategies as st
from support.boxing import install_boxing
from support.engines import RawClient, until

import kumite
from kumite.engine.pad import NEUTRAL
from kumite.engine.remote.diambra import STOCK_IDS
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.service import SERVICE as DIAMBRA
from kumite.engine.remote.launchers.opening import open_on
from kumite.engine.remote.serving import client, codec
from kumite.engine.remote.serving import engine_pb2 as own
from kumite.engine.remote.serving.resolver import GameResolver
from kumite.engine.remote.serving.server import MOST_GAMES, EngineServer
from kumite.engine.remote.transport import rpc
from kumite.engine.remote.transport.addresses import SERVICE
from kumite.engine.remote.transport.link import Link
from kumite.engine.setup import SeatSetup, Setup
from kumite.errors import EngineError, UsageError

Code = grpc.StatusCode
OPEN = own.Call(open={"game": "dojo"})
RESET = own.Call(reset="{}")


@pytest.fixture
def server():
    with EngineServer(GameResolver()) as server:
        yield server


@pytest.fixture
def raw(server):
    with closing(RawClient(server.address)) as raw:
        yield raw


@pytest.fixture
def stand_in():
    with (
        EngineServer(GameResolver(stand_in=True)) as server,
        closing(RawClient(server.address)) as raw,
    ):
        yield raw


def states(reply, category):
    found = reply.observation.ram_states_categories[category].ram_states
    return {wire.RamStates.Name(number): value for number, value in found.items()}


def flags(reply):
    return {wire.GameStates.Name(number): on for number, on in reply.info.game_states.items()}


def status_of(call):
    try:
        call()
    except grpc.RpcError as failure:
        return failure.code()
    return Code.OK


def send(link, method, message):
    data = message if isinstance(message, bytes) else message.SerializeToString()
    return status_of(lambda: link.channel.unary_unary(f"/{DIAMBRA}/{method}")(data, timeout=60))


def stream(link, *calls):
    play = link.channel.stream_stream(f"/{SERVICE}/Play")
    data = [call if isinstance(call, bytes) else call.SerializeToString() for call in calls]
    return status_of(lambda: list(play(iter(data), timeout=60)))


def test_the_committed_stubs_are_those_of_the_proto_files(tmp_path):
    tool = runpy.run_path(str(Path(__file__).parents[4] / "tools" / "stubs.py"))
    made = tool["generate"](tmp_path)
    assert len(made) >= 4
    assert [path for path, text in made.items() if path.read_text(encoding="utf-8") != text] == []


def test_it_listens_on_loopback_alone_and_is_healthy(server, raw):
    port = int(server.address.rpartition(":")[2])
    sockets = [each for each in psutil.Process().net_connections() if each.status == "LISTEN"]
    hosts = {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.laddr.port == port}
    assert hosts == {"127.0.0.1"}
    check = health_pb2_grpc.HealthStub(raw.channel).Check
    for name in ("", DIAMBRA, SERVICE):
        reply = check(health_pb2.HealthCheckRequest(service=name))
        assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_a_port_in_use_is_an_error(server):
    with pytest.raises(EngineError, match="choose another port"):
        EngineServer(GameResolver(), port=int(server.address.rpartition(":")[2]))


@pytest.mark.medium
@pytest.mark.parametrize("role", [wire.P1, wire.P2])
def test_an_episode_is_the_one_that_an_environment_in_process_plays(raw, role):
    settings = kumite.EnvironmentSettings(
        role=role, characters="Ren", difficulty=1, frame_shape=(32, 48, 1), step_ratio=5
    )
    env, draw = kumite.make("dojo", settings), random.Random(4)
    raw.init(step_ratio=5, shape=(32, 48, 1))
    seen, info = env.reset(seed=9)
    reply, reward, over, rounds = raw.reset((role, "Ren"), seed=9, difficulty=1), 0, False, 0
    while True:
        assert reply.observation.frame == seen["frame"].tobytes()
        assert states(reply, wire.common) == {name: seen[name] for name in ("stage", "timer")}
        assert (states(reply, wire.P1), states(reply, wire.P2)) == (seen["P1"], seen["P2"])
        assert reply.reward == reward
        assert flags(reply) == {name: info[name] for name in wire.GameStates.keys()}  # noqa: SIM118
        if over:
            break
        action = draw.randrange(9), draw.randrange(10)
        (seen, reward, over, _, info), reply = env.step(action), raw.step(action)
        rounds += info["round_done"]
    assert rounds >= 2
    assert send(raw, "Step", wire.Actions(actions=[{}])) is Code.FAILED_PRECONDITION


def test_two_agents_act_and_are_rewarded_in_their_order_not_their_seats(raw):
    raw.init(n_players=2, shape=(8, 8, 0))
    reply, total = raw.reset((wire.P2, "Gorm"), (wire.P1, "Suzu")), 0
    while not flags(reply)["game_done"]:
        reply = raw.step((5 if states(reply, wire.P2)["side"] == 0 else 1, 3), (0, 0))
        total += reply.reward
    assert (states(reply, wire.P2)["wins"], states(reply, wire.P1)["wins"]) == (2, 0)
    assert total > 0
    assert flags(reply)["stage_done"]


def test_a_game_with_a_cpu_in_one_seat_alone_takes_either_role(raw, monkeypatch):
    install_boxing(monkeypatch)
    assert raw.init("boxing").difficulty_bounds.max == 1
    as_p1, as_p2 = (raw.reset((role,), difficulty=1) for role in (wire.P1, wire.P2))
    assert states(as_p1, wire.P1) == states(as_p2, wire.P2) != states(as_p2, wire.P1)


def test_without_the_flag_a_missing_rom_is_an_error(raw):
    with pytest.raises(EngineError, match=r"(?s)cannot be played yet.*--stand-in"):
        raw.init("sfiii3n")
    assert "--stand-in" in "".join(client.describe(raw, 5).log)


# Height, width, attacks, single attacks, characters, levels, states and the most health.
STOCK = {
    "doapp": (480, 512, 8, 4, 11, 4, 4, 208),
    "sfiii3n": (224, 384, 10, 7, 20, 8, 10, 160),
    "tektagt": (240, 512, 13, 6, 39, 9, 9, 227),
    "umk3": (254, 500, 7, 7, 26, 5, 5, 166),
    "samsh5sp": (224, 320, 11, 5, 28, 8, 11, 125),
    "kof98umh": (240, 320, 9, 5, 45, 8, 10, 119),
    "mvsc": (224, 384, 19, 7, 22, 8, 12, 144),
    "xmvsf": (224, 384, 18, 7, 19, 8, 10, 144),
    "soulclbr": (240, 512, 13, 5, 18, 5, 4, 240),
}


@pytest.mark.parametrize("game_id", STOCK_IDS)
def test_a_stand_in_has_the_form_of_the_game_and_says_that_it_is_none(stand_in, game_id):
    greeting = stand_in.init(game_id)
    size, actions = greeting.frame_shape, greeting.available_actions
    roster, declared = greeting.characters_info, greeting.ram_states_categories[wire.P1].ram_states
    chosen = roster.char_list[5 : 5 + roster.chars_to_select]
    reply = stand_in.reset((wire.P2, *chosen), difficulty=greeting.difficulty_bounds.max)
    own_states = states(reply, wire.P2)
    assert STOCK[game_id] == (
        *(size.h, size.w, actions.n_attacks, actions.n_attacks_no_comb, len(roster.char_list)),
        *(greeting.difficulty_bounds.max, len(declared)),
        own_states.get("health", own_states.get("health_1")),
    )
    assert own_states["character"] == 5
    for attack in range(actions.n_attacks):
        reply = stand_in.step((1, attack))
        assert len(reply.observation.frame) == size.h * size.w * 3
        for number, value in reply.observation.ram_states_categories[wire.P1].ram_states.items():
            assert declared[number].min <= value <= declared[number].max
    assert f"Dojo stands in for {game_id}" in "".join(client.describe(stand_in, 5).log)


def test_an_engine_for_one_game_serves_no_other():
    with (
        EngineServer(GameResolver("boxing")) as server,
        pytest.raises(UsageError, match="only boxing"),
    ):
        open_on(server.address, "dojo")


def test_diambras_calls_out_of_order_or_malformed_are_refused_and_the_episode_goes_on(raw):
    one = wire.Actions(actions=[{}])
    assert send(raw, "Step", one) is send(raw, "Reset", b"") is Code.FAILED_PRECONDITION
    raw.init()
    assert send(raw, "Step", one) is Code.FAILED_PRECONDITION
    raw.reset((wire.P1,))
    good = {"game_id": "dojo", "step_ratio": 6, "n_players": 1}
    episode, player = wire.EnvSettings.EpisodeSettings, {"role": wire.P1}
    for method, message in (
        ("EnvInit", b"\xff\xff\xff"),
        ("EnvInit", wire.EnvSettings()),
        ("EnvInit", wire.EnvSettings(**good | {"game_id": "x" * 60_000})),
        ("EnvInit", wire.EnvSettings(**good | {"step_ratio": 7})),
        ("EnvInit", wire.EnvSettings(**good | {"n_players": 3})),
        ("EnvInit", wire.EnvSettings(**good, frame_shape={"h": 2**31 - 1, "w": 2**31 - 1})),
        ("Reset", episode(difficulty=1)),
        ("Reset", episode(difficulty=1, player_settings=[{"role": wire.common}])),
        ("Reset", episode(difficulty=1, player_settings=[player | {"characters": ["Ryu"]}])),
        ("Reset", episode(difficulty=9, player_settings=[player])),
        ("Reset", episode(difficulty=1, player_settings=[player], random_seed=-1)),
        ("Reset", episode(difficulty=1, player_settings=[player], continue_game=float("nan"))),
        ("Step", wire.Actions()),
        ("Step", wire.Actions(actions=[{"attack": 91}])),
        ("Step", wire.Actions(actions=[{"move": -1}])),
    ):
        assert send(raw, method, message) is Code.INVALID_ARGUMENT, (method, message)
        assert send(raw, "Step", one) is Code.OK, (method, message)
    for size in (rpc.SMALL_MESSAGE, rpc.LARGE_MESSAGE):
        assert send(raw, "Step", bytes(size + 1)) is Code.RESOURCE_EXHAUSTED
    assert send(raw, "Fly", b"") is Code.UNIMPLEMENTED
    assert send(raw, "Step", one) is send(raw, "Close", b"") is send(raw, "Close", b"") is Code.OK
    assert send(raw, "Step", one) is Code.FAILED_PRECONDITION
    raw.init(n_players=2)
    with pytest.raises(UsageError, match="same role"):
        raw.reset((wire.P1,), (wire.P1,))


def test_kumites_calls_out_of_order_or_malformed_are_refused(raw):
    advance = own.Call(advance={"frames": 1})
    for calls in ((), (advance,), (OPEN, advance), (OPEN, OPEN)):
        assert stream(raw, *calls) is Code.FAILED_PRECONDITION
    for call in (
        b"\xff\xff",
        own.Call(),
        own.Call(advance={"frames": 2**32 - 1}),
        own.Call(advance={"pad_1": 2**32 - 1}),
        own.Call(set_cpu={"seat": 2}),
        own.Call(draw=b"short"),
        own.Call(look={}, pictures=[{"height": 10**6, "width": 10**6}]),
        own.Call(look={}, pictures=[{}] * 5),
    ):
        assert stream(raw, OPEN, RESET, call) is Code.INVALID_ARGUMENT, call
    assert stream(raw, OPEN, own.Call(load=bytes(rpc.LARGE_MESSAGE + 1))) is not Code.OK
    assert stream(raw, own.Call(open={"game": "nothing"})) is Code.INVALID_ARGUMENT
    assert stream(raw, OPEN, RESET, advance) is Code.OK


def test_any_bytes_get_an_answer_or_a_refusal(raw, server):
    raw.init()

    @given(st.sampled_from(["EnvInit", "Reset", "Step"]), st.binary(max_size=40))
    def check(method, data):
        allowed = (Code.OK, Code.INVALID_ARGUMENT, Code.FAILED_PRECONDITION)
        assert send(raw, method, data) in allowed
        assert stream(raw, OPEN, RESET, data) in allowed

    check()
    with socket.create_connection(("127.0.0.1", int(server.address.split(":")[1]))) as plain:
        plain.sendall(b"GET / HTTP/1.1\r\n\r\n")
    assert stream(raw, OPEN, RESET) is Code.OK


def test_a_row_is_drawn_only_if_the_game_could_have_made_it(server):
    draw = np.random.default_rng(1)
    with open_on(server.address, "dojo") as game:
        rows = np.zeros(150, game.spec.row_type)
        for field in game.spec.fields:
            shape = rows[field.name].shape
            anything = draw.integers(field.low, field.high, shape, endpoint=True)
            rows[field.name] = np.choose(
                draw.integers(3, size=shape), (field.low, field.high, anything)
            )
        assert all(game.draw(row).any() for row in rows)
        assert game.sound_of(rows).any()
        rows["move"] = 10**6
        with pytest.raises(UsageError, match="never makes"):
            game.draw(rows[0])


def test_games_are_limited_and_a_closed_one_frees_its_place(server):
    games = [open_on(server.address, "dojo") for _ in range(MOST_GAMES)]
    with pytest.raises(EngineError, match="start another engine"):
        open_on(server.address, "dojo")
    for game in games:
        game.close()
    with closing(Link(server.address)) as link:
        until(lambda: stream(link, OPEN) is Code.OK)


def test_a_token_guards_both_protocols(monkeypatch):
    with EngineServer(GameResolver(), token="open") as server:
        for wrong in ("", "shut"):
            monkeypatch.setenv("KUMITE_ENGINE_TOKEN", wrong)
            with pytest.raises(EngineError, match="kumite engine login"):
                open_on(server.address, "dojo")
        with closing(Link(server.address)) as link:
            assert send(link, "Close", b"") is Code.UNAUTHENTICATED
            for call in (lambda: next(client.watch(link)), lambda: client.ask_to_stop(link, 5)):
                with pytest.raises(EngineError, match="token"):
                    call()
        monkeypatch.setenv("KUMITE_ENGINE_TOKEN", "open")
        with open_on(server.address, "dojo") as game:
            assert game.spec.id == "dojo"


@pytest.mark.medium
def test_a_watcher_sees_the_frames_that_are_played(server, raw):
    seen = []
    watcher = threading.Thread(target=lambda: seen.append(next(client.watch(raw))))
    watcher.start()
    with open_on(server.address, "dojo") as game:
        game.reset(Setup(seats=(SeatSetup(), SeatSetup(cpu=4))))
        until(lambda: len(game.advance(NEUTRAL, 1)) and seen)
        [sight] = seen
        assert (codec.spec_from_json(sight.spec), sight.cpu) == (game.spec, [0, 4])
        assert (
            sight.picture == game.draw(codec.rows_from_bytes(game.spec, sight.rows)[-1]).tobytes()
        )


def test_in_real_time_the_same_frames_come_no_faster_than_the_game():
    tracks = []
    for real_time in (False, True):
        with (
            EngineServer(GameResolver(), real_time=real_time) as at,
            open_on(at.address, "dojo") as game,
        ):
            game.reset(Setup())
            began = time.monotonic()
            tracks.append(game.advance(NEUTRAL, 30).tobytes())
    assert time.monotonic() - began > 0.4
    assert tracks[0] == tracks[1]
