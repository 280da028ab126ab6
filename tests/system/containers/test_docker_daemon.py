"""Finding Docker, building with it, and sweeping up after a killed app."""

import os
import re
import socket
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from support.engines import containers, started
from support.images import BASE, use_images

from kumite.cli.main import main
from kumite.errors import EngineError
from kumite.system.containers import daemon, images
from kumite.system.containers.owners import is_dead, this_owner


@pytest.fixture
def nowhere(monkeypatch):
    """A folder that is the only place to look for Docker. A socket's path must be short."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.delenv("DOCKER_HOST", raising=False)
        monkeypatch.setenv("DOCKER_CONFIG", folder)
        monkeypatch.setenv("PATH", folder)
        monkeypatch.setattr(daemon, "usual_hosts", lambda: [f"unix://{folder}/docker.sock"])
        yield Path(folder)


@pytest.fixture
def docker(monkeypatch):
    use_images(monkeypatch)
    with closing(daemon.docker_client()) as client:
        yield client


def problem():
    with pytest.raises(daemon.NoDocker) as raised:
        daemon.docker_client()
    return str(raised.value)


def test_missing_and_stopped_docker_each_have_their_message(nowhere, monkeypatch):
    assert "not installed" in problem()
    (nowhere / ("podman.exe" if sys.platform == "win32" else "podman")).touch(0o755)
    assert re.search(r"Podman is installed, but not.*(podman\.socket|machine start)`", problem())
    (nowhere / ("docker.exe" if sys.platform == "win32" else "docker")).touch(0o755)
    assert "Docker is installed, but not running" in problem()
    monkeypatch.setenv("DOCKER_HOST", f"unix://{nowhere}/other.sock")
    assert "correct DOCKER_HOST" in problem()


@pytest.mark.skipif(sys.platform == "win32", reason="Docker listens on a named pipe there")
def test_forbidden_docker_has_its_message(nowhere):
    with socket.socket(socket.AF_UNIX) as listener, ExitStack() as stack:
        listener.bind(str(nowhere / "docker.sock"))
        (nowhere / "docker.sock").chmod(0)
        if os.geteuid() == 0:  # who may open anything
            os.seteuid(65534)
            stack.callback(os.seteuid, 0)
        assert "not allowed" in problem()


def test_without_docker_all_else_works(nowhere, capsys):
    for arguments, code in (
        (["match", "idle", "cpu:8", "--engine", "docker"], 1),
        (["engine", "build"], 1),
        (["doctor"], 0),
    ):
        with pytest.raises(SystemExit) as ended:
            main(arguments)
        assert ended.value.code == code
        assert "Docker is not installed" in "".join(capsys.readouterr())
    with pytest.raises(SystemExit) as ended:
        main(["match", "idle", "cpu:8"])
    assert ended.value.code == 0


def test_a_later_socket_is_tried_when_the_first_is_dead(docker, monkeypatch, tmp_path):
    hosts = [f"unix://{tmp_path.anchor}no/docker.sock", os.environ.get("DOCKER_HOST", "")]
    hosts[1:] = hosts[1:] if hosts[1] else daemon.usual_hosts()
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setattr(daemon, "usual_hosts", lambda: hosts)
    with closing(daemon.docker_client()) as found:
        assert found.info()["ID"] == docker.info()["ID"]


_OWNER = """
import time
from kumite.system.containers.owners import this_owner
print(this_owner(), flush=True)
time.sleep(99)
"""


def test_only_a_dead_owners_containers_are_swept(docker, monkeypatch, tmp_path):
    monkeypatch.setenv("KUMITE_CACHE", str(tmp_path))  # or another test's sweep might come first
    with started(sys.executable, "-c", _OWNER) as app, ExitStack() as stack:
        owner = app.stdout.readline().strip()
        owners = (owner, this_owner(), "0123456789ab-0123456789abcdef", f"{owner}/../x")
        made = []
        for labels in (*({daemon.OWNER_LABEL: each} for each in owners), {"diambra": "env"}):
            made.append(docker.api.create_container(BASE, "true", labels=labels)["Id"])
            stack.callback(daemon.remove, docker, made[-1])
        assert (is_dead(owner), daemon.sweep(docker)) == (False, 0)
        app.kill()
        app.wait()
        assert daemon.sweep(docker) == 1
        assert containers(id=made[0]) == []
        assert all(docker.api.inspect_container(each) for each in made[1:])


def test_a_build_shows_its_steps_and_a_failure_quotes_them(docker):
    lines = []
    recipe = b"ARG BASE\nFROM ${BASE}\nRUN echo the cause && false\n"
    with pytest.raises(EngineError, match=r"(?s)could not build.*\n  the cause"):
        images.build_image(
            docker, {"Dockerfile": recipe}, "x", {"BASE": BASE}, lambda *line: lines.append(line)
        )
    assert ("the cause", 2 / 3) in lines
