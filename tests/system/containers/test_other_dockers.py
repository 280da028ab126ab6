"""Podman, Docker Desktop and Windows, through stand-ins that answer as their sources do."""

import io
import json
import os
import re
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from support import require
from support.hubs import image_archive
from support.images import base_image, has_docker

from kumite.agents.copies import building
from kumite.agents.sandbox.container import check_limits_hold
from kumite.agents.sandbox.transfer import load_image
from kumite.errors import EngineError, UsageError
from kumite.gui.doctor import checks
from kumite.system.containers import daemon, images
from kumite.system.containers.attached import STDOUT, AttachedContainer
from kumite.system.containers.buildkit import check_buildkit, needs_buildkit
from kumite.system.progress import no_progress

IMAGE_ID = "sha256:" + "ab" * 32
MOUNTING = b"ARG BASE\nFROM ${BASE}\nRUN --mount=type=tmpfs,target=/scratch "
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It uses a shell script")


class _Podman(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        address = urlsplit(self.path)
        route = re.sub(r"^/v[\d.]+", "", address.path)
        self.server.calls.append((route, dict(parse_qsl(address.query)), self.headers))
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        while (
            self.headers["Transfer-Encoding"]
            and self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]
        ):
            pass
        answer = self.server.answers.get(route)
        content = json.dumps({"message": "No such image"} if answer is None else answer).encode()
        self.send_response(404 if answer is None else 201 if route.endswith("/tag") else 200)
        self.send_header("Content-Length", len(content))
        if self.server.is_podman:
            self.send_header("Libpod-Api-Version", "4.3.1")
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def podman(monkeypatch, tmp_path):
    """Rootless on cgroup v2, on Apple silicon."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Podman) as server:
        server.calls, server.is_podman = [], True
        server.answers = {
            "/version": {"ApiVersion": "1.41", "Arch": "arm64", "Version": "4.3.1"},
            "/info": {"MemoryLimit": True, "PidsLimit": True, "CpuCfsQuota": False},
            "/libpod/info": {"host": {"cgroupControllers": ["cpu", "memory", "pids"]}},
            "/images/load": {"stream": f"Loaded image: {IMAGE_ID}"},
            f"/images/{IMAGE_ID}/tag": {"done": True},
            "/build": {"stream": "STEP 1/1: FROM x\n"},
        }
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        for name in ("KUMITE_BASE_IMAGE", "KUMITE_ENGINE_IMAGE", "KUMITE_WHEELS"):
            monkeypatch.delenv(name, raising=False)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def builds(server):
    return [query for route, query, _ in server.calls if route == "/build"]


def build(dockerfile, progress=no_progress, tag="x", **arguments):
    with closing(daemon.docker_client()) as client:
        images.build_image(client, {"Dockerfile": dockerfile}, tag, arguments, progress)


def test_podmans_limits_are_judged_by_its_controllers(podman):
    with closing(daemon.docker_client()) as client:
        check_limits_hold(client)
        podman.answers["/libpod/info"]["host"]["cgroupControllers"] = ["memory", "pids"]
        with pytest.raises(EngineError, match="cannot limit CPU, so"):
            check_limits_hold(client)
        podman.is_podman = False
        podman.answers["/info"] |= {"CpuCfsQuota": True, "MemoryLimit": False}
        with pytest.raises(EngineError, match="cannot limit memory, so"):
            check_limits_hold(client)


def test_the_doctor_names_each_thing_that_would_go_wrong(podman, tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "_CHECKS", {"Docker": checks._CHECKS["Docker"]})
    monkeypatch.setattr(daemon, "usual_program_folders", list)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("KUMITE_BASE_IMAGE", "old")
    (tmp_path / "config.json").write_text('{"credsStore": "desktop"}')
    podman.is_podman = False
    podman.answers["/images/old/json"] = {"Id": "a", "Config": {"Env": ["PYTHON_VERSION=3.9.2"]}}
    podman.answers |= {"/containers/json": [], "/images/json": []}
    notes = {each.name: each.message for each in checks.run_checks() if each.status == "note"}
    fixes = {
        "Engine image": "`kumite engine build`",
        "Base image": "has Python 3.9.2",
        "Sandbox": "Docker cannot limit CPU",
        "Docker's logins": "remove `credsStore`",
        "BuildKit": "buildx",
        "Images": "`--platform linux/amd64`",
    }
    assert list(notes) == list(fixes) and all(fixes[name] in notes[name] for name in fixes)
    podman.answers["/images/old/json"]["Config"]["Env"] = [f"PYTHON_VERSION={images.PYTHON}.2"]
    assert "Base image" not in {each.name for each in checks.run_checks()}


@posix_only
def test_a_path_that_podman_cannot_mount_is_named(podman):
    with closing(daemon.docker_client()) as client, pytest.raises(EngineError, match="colon out"):
        AttachedContainer(client, "image", "engine", {}, mounts={"/roms": Path("/a, b: c")})


@posix_only
def test_an_image_loads_into_podman(podman, tmp_path):
    name = load_image(io.BytesIO(image_archive({"a": b"b"})), tmp_path, no_progress, 2**20)
    assert name == f"kumite-imported:{'ab' * 32}"
    assert podman.calls[-1][0] == f"/images/{IMAGE_ID}/tag"


def test_an_agent_for_another_processor_gets_an_engine_for_it_with_this_python(podman, tmp_path):
    (folder := tmp_path / "bot").mkdir()
    (folder / "Dockerfile").write_text("ARG KUMITE\nFROM ${KUMITE}\n")
    building.build(folder, platform="linux/amd64")
    building.build(folder)
    foreign, agent, own, _ = builds(podman)
    assert [each["platform"] for each in (foreign, agent, own)] == [
        *("linux/amd64", "linux/amd64", "linux/arm64")
    ]
    assert json.loads(agent["buildargs"]) == {"KUMITE": foreign["t"]}
    assert foreign["t"] != own["t"] == images.engine_image()
    assert json.loads(own["buildargs"])["BASE"] == "python:{}.{}-slim".format(*sys.version_info)
    with pytest.raises(UsageError, match="such as linux/amd64"):
        building.build(folder, platform="amd64")


@posix_only
@pytest.mark.filterwarnings("ignore:docker-credential")
def test_docker_desktops_helper_is_found_off_the_path(podman, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"credsStore": "desktop"}')
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(daemon, "usual_program_folders", lambda: [str(tmp_path / "bin")])
    with pytest.raises(EngineError, match=r"credential helper failed.*remove `credsStore`"):
        build(b"FROM x")
    with pytest.raises(EngineError, match="could not read its logins"):
        daemon.check_credentials()
    (tmp_path / "bin").mkdir()
    (helper := tmp_path / "bin" / "docker-credential-desktop").write_text("#!/bin/sh\necho {}\n")
    helper.chmod(0o755)
    build(b"FROM x")
    assert len(builds(podman)) == 1
    assert os.get_exec_path() == [str(tmp_path), str(tmp_path / "bin")]


@pytest.mark.parametrize(
    ("line", "needs"),
    [
        ("RUN --mount=type=cache,target=/a pip install x", True),
        ("run \\\n  --network=none true", True),
        ("# syntax=docker/dockerfile:1", True),
        ("COPY --from=a --chmod=755 b c", True),
        ("RUN <<EOF\ntrue\nEOF", True),
        ("FROM --platform=$BUILDPLATFORM x", True),
        ("COPY --from=a --chown=1 b c", False),
        ("RUN pip install --no-cache-dir x", False),
    ],
)
def test_which_dockerfiles_need_buildkit(line, needs):
    assert needs_buildkit(f"FROM x\n{line}\n".encode()) == needs


def test_podman_builds_those_itself_and_docker_needs_its_command(podman, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(daemon, "usual_program_folders", list)
    build(MOUNTING + b"true")
    podman.is_podman = False
    with pytest.raises(EngineError, match="needs BuildKit"):
        build(MOUNTING + b"true")
    assert len(builds(podman)) == 1


def test_a_real_docker_builds_with_a_mount(monkeypatch):
    require(has_docker(), "Docker")
    monkeypatch.setenv("PATH", f"/usr/bin:{os.environ['PATH']}")  # Debian's has BuildKit in it
    try:
        check_buildkit()
    except EngineError:
        pytest.skip("This `docker` has no BuildKit")
    with pytest.raises(EngineError, match=r"(?s)could not build.*scratch is tmpfs"):
        build(MOUNTING + b"echo scratch is $(stat -fc %T /scratch) && false", BASE=base_image())


class _NamedPipe(io.RawIOBase):
    """As the library's `NpipeSocket`, without its `recv`."""

    def __init__(self, data):
        self._data, self._is_closed = io.BytesIO(data), False

    def makefile(self, mode):
        return io.BufferedReader(self)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self._data.readinto(memoryview(buffer)[:3]) or self.sendall(b"")

    def sendall(self, _):
        if self._is_closed:
            raise RuntimeError("Can not reuse socket after connection was closed.")
        raise daemon.PipeError(109, "ReadFile", "The pipe has been ended.")

    def settimeout(self, _):
        pass

    def shutdown(self, _):
        self._is_closed = True


def test_a_named_pipe_breaks_as_a_socket_does():
    pipe = _NamedPipe(b"\1\0\0\0\0\0\0\5hello")
    api = SimpleNamespace(
        create_container=lambda *_, **__: {"Id": "a"},
        create_host_config=dict,
        attach_socket=lambda *_: pipe,
        start=lambda _: None,
        remove_container=lambda *_, **__: _NamedPipe(b"").sendall(b""),
    )
    container = AttachedContainer(SimpleNamespace(api=api), "image", "relay", {})
    assert list(container.output()) == [(STDOUT, b"hello")]
    with pytest.raises(EngineError, match="still running"), daemon.explained("answer"):
        pipe.sendall(b"")
    for _ in range(2):
        with pytest.raises(BrokenPipeError):
            container.write(b"x")
        container.close()
