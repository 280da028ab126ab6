"""Stalled clients, against the hub's server with a small application in it."""

import asyncio
import http.client
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest
from support import require
from support.hubs import Server
from support.playing import wait_until

from kumite.system.extras import missing_extra

RELEASE = threading.Event()
GET = b"GET /%s HTTP/1.1\r\nHost: hub\r\n\r\n"
POST = b"POST / HTTP/1.1\r\nHost: hub\r\nContent-Length: 1000000\r\n\r\n"


async def application(scope, receive, send):
    while (await receive()).get("more_body"):
        pass
    if scope["path"] == "/slow":
        await asyncio.to_thread(RELEASE.wait)
    await send({"type": "http.response.start", "status": 200})
    for _ in range(1000 if scope["path"] == "/long" else 0):
        await send({"type": "http.response.body", "body": bytes(2**16), "more_body": True})
    await send({"type": "http.response.body"})


@pytest.fixture
def connections():
    require(not missing_extra("hub", "A hub"), "The hub extra")
    from kumite.hub.web import connections

    return connections


@contextmanager
def serving(connections, most=100, **options):
    import uvicorn

    RELEASE.clear()
    config = uvicorn.Config(application, lifespan="off", log_config=None, **options)
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as clients:
        server = connections.HubServer(config, listener, most)
        (thread := threading.Thread(target=server.run)).start()

        def connect(data):
            client = clients.enter_context(socket.create_connection(listener.getsockname(), 120))
            client.sendall(data)
            return client

        try:
            yield server, connect
        finally:
            RELEASE.set()
            clients.close()
            server.should_exit = True
            thread.join()


def is_dropped(client):
    """Waits for the server's next move."""
    with suppress(ConnectionError):
        return not client.recv(100)
    return True


@pytest.fixture
def impatient(connections, monkeypatch):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 1)
    monkeypatch.setattr(connections, "BODY_SECONDS", 1)
    return connections


def test_stalled_clients_are_dropped_and_one_that_waits_for_the_hub_is_not(impatient):
    with serving(impatient) as (server, connect):
        patient = connect(GET % b"slow")
        not_reading = connect(GET % b"long")
        stalled = [connect(data) for data in (b"", b"GET / HTTP/1.1\r\n", POST + b"a little")]
        assert all(map(is_dropped, stalled))
        wait_until(lambda: len(server.server_state.connections) == 1)
        with suppress(ConnectionError), not_reading.makefile("rb") as rest:
            assert len(rest.read()) < 1000 * 2**16
        RELEASE.set()
        assert patient.recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize("start", [b"GET / HTTP/1.1\r\nA: ", POST])
def test_a_trickle_keeps_no_connection_open(impatient, start):
    def is_cut_off():
        with suppress(ConnectionError):
            client.sendall(b"a")
            return False
        return True

    with serving(impatient) as (_, connect):
        client = connect(start)
        wait_until(is_cut_off)


def test_a_full_hub_drops_its_idlest_connection_for_a_new_one(connections, caplog):
    with serving(connections, most=4) as (server, connect):
        patient = connect(GET % b"slow")
        wait_until(lambda: server.server_state.tasks)
        stalled = [connect(b"GET / HTTP/1.1\r\n") for _ in range(30)]
        assert connect(GET % b"").recv(12) == b"HTTP/1.1 200"
        assert is_dropped(stalled[0]) and len(server.server_state.connections) <= 4
        RELEASE.set()
        assert patient.recv(12) == b"HTTP/1.1 200"
    assert [record.levelname for record in caplog.records].count("WARNING") == 1


def test_a_stalled_handshake_is_dropped(impatient, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=hub"]
    (settings := tmp_path / "openssl.cnf").touch()  # under Wine it finds none of its own
    command += ["-config", settings, "-addext", "basicConstraints=critical,CA:TRUE"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    with serving(impatient, ssl_certfile=certificate, ssl_keyfile=key) as (_, connect):
        assert is_dropped(connect(b"\x16\x03\x01"))
        context = ssl.create_default_context(cafile=certificate)
        with context.wrap_socket(connect(b""), server_hostname="hub") as client:
            client.sendall(GET % b"")
            assert client.recv(12) == b"HTTP/1.1 200"


@pytest.mark.medium
@pytest.mark.skipif(sys.platform != "linux", reason="It needs prlimit.")
def test_a_hub_at_its_file_limit_answers_and_keeps_its_log_short(tmp_path, monkeypatch):
    import support.hubs

    monkeypatch.setattr(support.hubs, "KUMITE", ("prlimit", "--nofile=256", *support.hubs.KUMITE))
    with Server(tmp_path) as server, ExitStack() as clients:
        for data in [b"GET / HTTP/1.1\r\n"] * 400 + [b"nonsense\r\n\r\n"] * 50:
            address = ("127.0.0.1", server.port)
            clients.enter_context(socket.create_connection(address)).sendall(data)
        with closing(http.client.HTTPConnection(*address)) as reader:
            reader.request("GET", "/api/v1/hub")
            assert reader.getresponse().status == 200
        assert len(server.said.splitlines()) < 5
