"""What a real hub refuses. It goes on after each."""

import gzip
import socket
import subprocess
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from support.agents import use_memory_keyring
from support.hubs import Server, image_archive, packed
from support.playing import KUMITE, wait_until
from typer.testing import CliRunner

from kumite.cli.main import app
from kumite.errors import KumiteError
from kumite.hub.client import login
from kumite.hub.client.connection import Hub
from kumite.hub.client.submitting import submit
from kumite.system.containers.daemon import docker_client

BROKEN = {"image.tar": b"not an image" * 100}

pytestmark = pytest.mark.shared_server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    limits = {"upload_mb": 1, "unpacked_mb": 4, "entries_per_day": 3, "cpu_levels": []}
    with Server(tmp_path_factory.mktemp("hub"), **limits) as server:
        yield server
        assert "Traceback" not in server.said


@pytest.fixture
def token(server, request):
    yield server.registry.new_token(request.node.name[:80])
    assert server.call("leaderboard").json() == []
    wait_until(lambda: not list(server.registry.files.uploads.glob("*.part")))


def rejected(server, token, files):
    reply = server.post(token, packed(files, image="any"))
    assert reply.status_code == 201, reply.text
    return server.wait_for(reply.json()["id"], "rejected")


def test_a_missing_wrong_replaced_or_revoked_token(server, token):
    replaced, revoked = server.registry.new_token("Eve"), server.registry.new_token("eve ")
    assert server.call("account", revoked).json() == {"name": "Eve", "refusal": ""}
    subprocess.run([*KUMITE, "hub", "token", "EVE", "--revoke"], env=server.variables, check=True)
    for bad in (None, "kumite_wrong", "é", replaced, revoked):
        for route in ("account", "entries", "entries/1", "entries/1/log", "entries/1/file"):
            assert server.call(route, bad).status_code == 401
        reply = server.post(bad, packed())
        assert (reply.status_code, "token" in reply.json()["error"]) == (401, True)
    stored = b"".join(path.read_bytes() for path in server.registry.files.folder.glob("hub.db*"))
    assert token.encode() not in stored
    assert server.call("account", token).ok


def test_a_broken_image_is_rejected_and_only_its_owner_sees_why(server, token):
    entry = rejected(server, token, BROKEN)
    assert entry.reason.startswith("The agent's image is damaged")
    assert server.call(f"entries/{entry.id}/log", token).text == entry.reason
    other = server.registry.new_token("another")
    for route in ("", "/log", "/file"):
        theirs, nobodys = (server.call(f"entries/{n}{route}", other) for n in (entry.id, 10**30))
        assert theirs.status_code == nobodys.status_code == 404
    assert server.call("entries", other).json() == []
    wait_until(lambda: not server.registry.files.package_of(entry.id).exists())
    assert not server.registry.files.folder_of(entry.id).exists()


def test_an_image_takes_no_name_and_no_layer_of_the_hosts(server, token, tmp_path):
    victim = server.variables["KUMITE_BASE_IMAGE"]
    with closing(docker_client()) as client:
        before = client.images.get(victim).id
        archive = image_archive(
            {"hello": server.registry.files.uid.encode()}, [victim, "squatter:1"]
        )
        (path := tmp_path / "My Fighter.TAR.gz").write_bytes(gzip.compress(archive))
        entry, _ = submit(Hub(server.address, token=token), str(path), "", lambda *_: None)
        assert (entry.name, entry.kind) == ("My Fighter", "image")
        entry = server.wait_for(entry.id, "rejected")
        assert "/run-me" in entry.reason + server.registry.log(entry.id)  # so it was loaded
        assert client.images.get(victim).id == before
        assert not client.api.images("squatter")
        wait_until(lambda: not client.api.images(server.registry.files.image_of(entry.id)))
        borrowed = image_archive({}, digest=client.images.get(victim).attrs["RootFS"]["Layers"][0])
    assert "not the one that it lists" in rejected(server, token, {"image.tar": borrowed}).reason


def test_an_image_for_another_processor_is_not_sent_and_not_taken(server, token, tmp_path):
    (path := tmp_path / "mac.tar").write_bytes(image_archive({"a": b""}, architecture="s390x"))
    with pytest.raises(KumiteError, match=r"for s390x processors.*--platform linux/"):
        submit(Hub(server.address, token=token), str(path), "", lambda *_: None)
    assert server.call("entries", token).json() == []
    entry = rejected(server, token, {"image.tar": path.read_bytes()})
    assert "for s390x processors" in entry.reason


def test_a_layer_counts_as_it_would_unpack(server, token):
    archive = image_archive({"zeros": bytes(5 * 2**20)}, compress=gzip.compress)
    assert "unpacks to more than 4 MB" in rejected(server, token, {"image.tar": archive}).reason


@pytest.mark.parametrize(
    ("data", "status", "words"),
    [
        (packed({"agent.py": "", "../../out.py": ""}), 422, "outside its folder"),
        (packed({"agent.py": "", "/tmp/out.py": ""}), 422, "outside its folder"),
        (packed({"agent.py": "", "a\\..\\..\\out.py": ""}), 422, "outside its folder"),
        (packed({"agent.py": "", "a/" * 60 + "b": ""}), 422, "deep"),
        (packed(script="../other/agent.py"), 422, "`script` points outside"),
        (packed(model="/srv/policy.onnx"), 422, "`model` points outside"),
        (packed(link="sources"), 422, "`link` points outside"),
        (packed(python="python3"), 422, "`python` points outside"),
        (packed(image="kumite-test-base:1"), 422, "its image is missing"),
        (packed(env={"KEY": "{{ .Secrets.KEY }}"}), 422, "cannot use secrets"),
        (packed(BROKEN, image="a", sources={"w": "https://x.invalid/w"}), 422, "downloads nothing"),
        (packed({}, llm={"model": "m"}), 422, "llm"),
        (packed({"m.zip": ""}, model="m.zip"), 422, "only as ONNX"),
        (packed({"other.py": ""}), 422, "has no agent.py"),
        (packed(games=["boxing"]), 422, "This hub plays dojo"),
        (packed(format=2), 422, "newer Kumite"),
        (packed({"agent.py": "", "zeros": bytes(5 * 2**20)}), 413, "4 MB"),
        (packed()[:-30], 422, "damaged"),
        (b"", 422, "damaged"),
        (bytes(2**20 + 1), 413, "over 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_is_refused_at_once(server, token, data, status, words):
    reply = server.post(token, data)
    assert (reply.status_code, words in reply.json()["error"]) == (status, True), reply.text
    assert "/tmp/tmp" not in reply.text and str(server.home) not in reply.json()["error"]
    assert server.call("entries", token).json() == []


def test_an_oversized_upload_is_refused_unread_or_once_it_passes_the_limit(server, token):
    with socket.create_connection(("127.0.0.1", server.port), 60) as connection:
        head = f"Host: hub\r\nAuthorization: Bearer {token}\r\nContent-Length: {10**12}"
        connection.sendall(f"POST /api/v1/entries HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")
    assert server.post(token, (bytes(2**18) for _ in range(5))).status_code == 413


def test_a_cancelled_upload_leaves_nothing(server, tmp_path):
    hub, path = server.entrant("canceller"), tmp_path / "big.kumite-agent"
    path.write_bytes(packed())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("weights", bytes(900_000))

    def cancel(stage, done):
        if stage.startswith("Uploading") and done > 0.5:
            wait_until(lambda: list(server.registry.files.uploads.glob("*.part")))
            raise KumiteError("cancelled")

    with pytest.raises(KumiteError, match="cancelled"):
        submit(hub, str(path), "", cancel)
    wait_until(lambda: not list(server.registry.files.uploads.glob("*.part")))
    assert hub.entries() == []


def test_the_days_quota(server, token):
    for _ in range(3):
        rejected(server, token, BROKEN)
    reply = server.post(token, packed())
    assert (reply.status_code, "3 uploads" in reply.text) == (429, True)
    assert 86_000 < int(reply.headers["Retry-After"]) <= 86_401


@pytest.mark.parametrize(
    ("route", "status"),
    [
        ("leaderboard?game=dojoo", 404),
        ("leaderboard?by=owner", 422),
        ("matches/1", 404),
        (f"matches/{10**30}/replay", 404),
        (f"matches?before={10**30}", 200),
        ("matches?limit=100000", 422),
        ("matches?agent=nobody", 404),
        ("/matches/x.html", 422),
        ("/agents/..%2f..%2fhub.db.html", 404),
        ("/media/..%2fhub.db", 404),
        ("/media/1.mp4", 404),
        ("/hub.db", 404),
        ("/", 200),
        ("/matches.html", 200),
        ("/achievements.html", 200),
        ("/enter.html", 200),
    ],
)
def test_addresses_of_a_hub_with_no_matches(server, route, status):
    reply = server.call(route)
    assert reply.status_code == status
    assert status == 200 or reply.json()["error"]


@pytest.mark.medium
def test_a_hub_needs_the_sandbox_and_its_folder_to_itself(server):
    for variables, words in (
        ({"KUMITE_ENGINE_IMAGE": "kumite-never-built:1"}, "only in the sandbox"),
        ({}, "is running from"),
    ):
        command = [*KUMITE, "hub", "serve", "--port", "0"]
        done = subprocess.run(
            command, env=server.variables | variables, capture_output=True, text=True, check=False
        )
        assert (done.returncode, words in done.stderr) == (1, True), done.stderr


@pytest.mark.medium
def test_tls_the_deadline_and_the_rate(tmp_path, monkeypatch):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=hub"
    names = ("-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key)
    subprocess.run([*making.split(), *names], check=True, capture_output=True)
    keys = {"deadline": datetime.now(UTC) - timedelta(seconds=1), "requests_per_minute": 10}
    ring = use_memory_keyring(monkeypatch)
    with Server(tmp_path / "hub", "--certificate", certificate, "--key", key, **keys) as server:
        token = server.registry.new_token("ann")
        with pytest.raises(KumiteError, match="is not trusted"):
            login.hub_at(server.address).about()
        arguments = ["hub", "login", server.address, "--certificate", str(certificate)]
        assert "as ann" in CliRunner().invoke(app, arguments, input=f" {token}\r\n").output
        assert list(ring.kept.values()) == [token]
        assert token not in "".join(path.read_text() for path in tmp_path.glob("Zo*/*.toml"))
        with pytest.raises(KumiteError, match="deadline has passed"):
            submit(login.required_hub(), "any.py", "", lambda *_: None)
        assert (
            server.call("entries", token, "POST", data=packed(), verify=certificate).status_code
            == 403
        )

        replies = [server.call("hub", verify=certificate) for _ in range(15)]
        refused = [reply for reply in replies if reply.status_code == 429]
        assert "10 requests a minute" in refused[0].text
        assert 0 < int(refused[0].headers["Retry-After"]) <= 6
        wait_until(lambda: server.call("leaderboard", verify=certificate).ok)
        assert CliRunner().invoke(app, ["hub", "logout"]).exit_code == 0
        assert (ring.kept, login.saved_hub()) == ({}, None)
        assert server.stop() == 0
