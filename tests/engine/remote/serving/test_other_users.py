"""Seats and engines answer the user who started them, and not the account `nobody`."""

import json
import os
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import support
from support.agents import agent_folder
from support.engines import RawClient
from support.images import use_images
from support.playing import Witness, play
from support.tally_game import Tally

from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.launchers import instances
from kumite.engine.remote.launchers.connecting import start_engine
from kumite.engine.remote.launchers.engine import EngineConfig
from kumite.engine.remote.launchers.forwarding import TokenUpstream
from kumite.engine.remote.serving.resolver import GameResolver
from kumite.engine.remote.serving.server import EngineServer
from kumite.engine.remote.transport import peers
from kumite.system.containers.daemon import docker_client

STRANGER = str(Path(support.__file__).with_name("stranger.py"))
ENGINE_METHODS = (
    *(f"/kumite.engine.v1.Engine/{name}" for name in ("Stop", "Describe", "Play", "Watch")),
    *(f"/interface.EnvServer/{name}" for name in ("EnvInit", "Step", "Close")),
    "/grpc.health.v1.Health/Check",
)
as_root = pytest.mark.skipif(
    sys.platform == "win32" or os.geteuid() != 0, reason="Only root can become another user."
)


def stranger_gets(address, methods=ENGINE_METHODS):
    return json.loads(subprocess.check_output([sys.executable, STRANGER, address, *methods]))


@pytest.fixture(params=["kernel", "psutil"])
def either_way(request, monkeypatch):
    if request.param == "psutil":  # as on Windows and macOS
        monkeypatch.setattr(peers, "_kernel_names_owners", lambda: False)
    elif sys.platform == "linux":
        assert peers._kernel_names_owners()


def assert_plays_on_after(address, interruption):
    with closing(RawClient(address)) as own:
        own.init()
        own.reset((wire.P1, "Ren"))
        interruption()
        assert len(own.step((0, 0)).observation.frame) == 224 * 384 * 3


@pytest.mark.medium
@as_root
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_engine_on_loopback_refuses_another_user(host, either_way):
    def call():
        assert stranger_gets(server.address) == ["PERMISSION_DENIED"]

    with EngineServer(GameResolver(), host) as server:
        assert_plays_on_after(server.address, call)
        assert not server.stop_wanted.is_set()


@pytest.mark.medium
@as_root
def test_another_users_calls_do_not_cost_a_seat_its_match(tmp_path, either_way):
    code = f"""
        import subprocess, sys
        from kumite.agents.controller import Answer
        from kumite.agents.seat_server.native import SeatClient, seat_address
        from kumite.engine.view import SCRIPT_VIEW
        methods = "/kumite.Seat1/Step", "/kumite.Seat1/Reset", "/interface.EnvServer/Step"
        stranger = [sys.executable, {STRANGER!r}, seat_address(), *methods]
        subprocess.run(stranger)
        seat = SeatClient(seat_address())
        seat.reset(SCRIPT_VIEW, ())
        subprocess.run(stranger)
        while not seat.step(Answer((0, 1), 0))["last"]:
            pass
    """
    folder, seen = agent_folder(tmp_path, code), Witness()
    record = play(folder, "idle", game=Tally(30), witness=seen, timeout=120)
    assert record.result.winner == 0 and record.result.ending.fought
    assert seen.texts() == ['["PERMISSION_DENIED"]'] * 2


@as_root
def test_a_container_refuses_another_user_at_each_of_its_addresses(monkeypatch):
    use_images(monkeypatch)

    def call():
        with closing(docker_client()) as docker:
            [listed] = instances.running()
            [published] = docker.api.port(listed.container, 50051)
        assert stranger_gets(engine.address) == ["UNAVAILABLE"]
        assert stranger_gets(f"127.0.0.1:{published['HostPort']}") == ["UNAUTHENTICATED"]

    with start_engine("docker", EngineConfig("A test")) as engine:
        engine.wait_ready()
        assert_plays_on_after(engine.address, call)


def test_a_connection_that_has_closed_is_nobodys(either_way, monkeypatch):
    """The kernel gives such a one to root."""
    monkeypatch.setattr(peers, "_TRUSTED_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(server := listener.getsockname()) as connection:
            accepted, client = listener.accept()
            assert client == connection.getsockname() and peers.is_own_user(client, server)
        with accepted:
            assert not peers.is_own_user(client, server)


@pytest.mark.parametrize("piece", [1, 7, 1000])
def test_the_token_follows_a_calls_headers_however_they_arrive(piece):
    def frame(kind, flags, payload):
        return len(payload).to_bytes(3) + bytes([kind, flags, 0, 0, 0, 1]) + payload

    start = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, b"") + frame(1, 0, b"some")
    data = frame(0, 5, frame(1, 4, b"only data"))
    sent = start + frame(9, 4, b"more") + data
    token = frame(9, 4, b"\x10\x0dauthorization\x0bBearer open")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with closing(TokenUpstream(listener.getsockname(), "open")) as upstream:
            for at in range(0, len(sent), piece):
                upstream.send(sent[at : at + piece])
        with listener.accept()[0] as accepted, accepted.makefile("rb") as received:
            assert received.read() == start + frame(9, 0, b"more") + token + data
