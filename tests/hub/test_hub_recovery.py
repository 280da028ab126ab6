"""A hub that is killed, with a script and an ONNX policy as its entries."""

import runpy
import socket
from contextlib import closing

import numpy as np
import psutil
import pytest
from support.hubs import Server, packed
from support.playing import is_running, wait_until

import kumite
from kumite.hub.client.submitting import submit
from kumite.resources import RESOURCES
from kumite.system.containers.daemon import docker_client

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

STORED = "SELECT id, uid, checksum FROM matches"


def agent_containers(server):
    with closing(docker_client()) as client:
        found = client.api.containers(all=True)
    return [c for c in found if any(str(server.home) in m["Source"] for m in c["Mounts"])]


def kill(server):
    workers = psutil.Process(server.pid).children(recursive=True)
    server.kill()
    wait_until(lambda: not any(is_running(worker.pid) for worker in workers))
    wait_until(lambda: not agent_containers(server))


def policy(path):
    """With random weights, saved as the ONNX template does."""
    template = runpy.run_path(str(RESOURCES / "templates/onnx/train.py.template"))
    settings = kumite.EnvironmentSettings(pixels=False, action_space="discrete", opponent="cpu:1")
    wrappers = kumite.WrappersSettings(scale=True, role_relative=True, flatten=True)
    with closing(kumite.make_vec("dojo", template["ENVS"], settings, wrappers)) as env:
        shape = template["joined"](env.reset(seed=0)[0]).shape[1], env.single_action_space.n
        weights = np.random.default_rng(0).normal(size=shape).astype(np.float32)
        template["save"](weights, env.view_settings, path)
    return path


def test_kill_9_in_an_upload_and_in_a_match_loses_no_entry_and_counts_no_match_twice(tmp_path):
    keys = {"cpu_levels": [8], "ranked_after": 2, "most_matches": 2}
    with Server(tmp_path, "--jobs", "1", **keys) as server:
        ann, data = server.entrant("ann"), packed(name="script")
        with socket.create_connection(("127.0.0.1", server.port), 60) as connection:
            head = f"Host: hub\r\nAuthorization: Bearer {ann.token}\r\nContent-Length: {len(data)}"
            connection.sendall(f"POST /api/v1/entries HTTP/1.1\r\n{head}\r\n\r\n".encode())
            connection.sendall(data[:100])
            wait_until(lambda: list(server.registry.files.uploads.glob("*.part")))
            submit(ann, str(policy(tmp_path / "net.onnx")), "", lambda *_: None)
            kill(server)
        server.start()
        assert [(e.name, e.kind, e.state) for e in ann.entries()] == [("net", "onnx", "queued")]
        assert not list(server.registry.files.uploads.glob("*.part"))

        wait_until(lambda: ann.entry(1).matches == 1, 280)
        wait_until(lambda: any(c["State"] == "running" for c in agent_containers(server)))
        assert server.post(ann.token, data).status_code == 201
        kill(server)
        before = server.rows(STORED)
        assert len(before) == 1
        server.start()
        assert server.post(ann.token, data).status_code == 200  # as if the answer had been lost
        for entry_id in (1, 2):
            assert server.wait_for(entry_id, "ranked").matches == 2

        assert server.rows(STORED)[:1] == before
        assert server.rows("SELECT count(*), count(DISTINCT seed) FROM matches") == [(4, 2)]
        assert server.rows("SELECT count(*) FROM matches WHERE ending LIKE 'forfeit%'") == [(0,)]
        counted = {"net": 2, "script": 2, "cpu:8": 4}
        wait_until(
            lambda: (
                counted == {r.agent: r.wins + r.draws + r.losses for r in ann.leaderboard("dojo")}
            )
        )
