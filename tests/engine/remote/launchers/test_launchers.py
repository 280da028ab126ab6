"""Engines in child processes and containers: how they start, play and end."""

import json
import subprocess
from contextlib import closing

import psutil
import pytest
from support.boxing import install_boxing
from support.engines import KUMITE, containers, gone, started, until
from support.images import use_images

from kumite.engine.pad import NEUTRAL
from kumite.engine.remote.launchers import engine as launching
from kumite.engine.remote.launchers import instances
from kumite.engine.remote.launchers.opening import open_on
from kumite.engine.remote.serving import client
from kumite.engine.setup import Setup
from kumite.errors import EngineError, UsageError
from kumite.matches.listener import Listener
from kumite.matches.request import MatchRequest
from kumite.matches.runner import MatchCancelled, Runner
from kumite.replays.record import Ending
from kumite.replays.store import Store
from kumite.system.containers import images
from kumite.system.containers.daemon import OWNER_LABEL, docker_client
from kumite.system.containers.owners import this_owner


@pytest.fixture(params=["process", "docker"])
def kind(request, monkeypatch):
    if request.param == "docker":
        use_images(monkeypatch)
    children = set(psutil.Process().children())
    yield request.param
    assert set(psutil.Process().children()) <= children
    assert instances.running() == []
    if request.param == "docker":
        assert containers(label=f"{OWNER_LABEL}={this_owner()}") == []


def kill(engine):
    if engine.container:
        with closing(docker_client()) as docker:
            docker.api.kill(engine.container)
    else:
        psutil.Process(engine.pid).kill()


def match(*arguments):
    done = subprocess.run(
        [*KUMITE, "match", *arguments, "--json"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.medium
def test_the_same_seed_gives_the_same_match_on_every_engine(kind, tmp_path):
    bot = tmp_path / "looker.py"
    bot.write_text(
        "VIEW = {'frame_shape': (40, 40, 1)}\n"
        "def act(seen):\n    return int(seen['frame'].sum()) % 9, seen['timer'] % 10\n"
    )
    arguments = (str(bot), "brawler", "--seed", "5", "--count", "2")
    here, there = match(*arguments), match(*arguments, "--engine", kind)
    assert [one["checksum"] for one in here] == [one["checksum"] for one in there]
    assert here[0]["checksum"] != here[1]["checksum"]
    assert {one["ending"] for one in there} <= {"knockout", "time"}


@pytest.mark.medium
@pytest.mark.parametrize(
    "kind", [pytest.param("process", marks=pytest.mark.slow), "docker"], indirect=True
)
def test_boxing_plays_on_mame_there_and_its_replay_verifies_here(kind, monkeypatch):
    install_boxing(monkeypatch, "mame")
    arguments = ("random", "cpu:1", "--game", "boxing", "--seed", "2", "--max-frames", "400")
    [here], [there] = match(*arguments), match(*arguments, "--engine", kind)
    assert (there["checksum"], there["frames"]) == (here["checksum"], 400)
    subprocess.run([*KUMITE, "replay", "verify", str(there["id"])], check=True)


def test_a_killed_engine_ends_the_match_as_an_engine_error(kind):
    class Killer(Listener):
        wants_frames = True

        def on_frame(self, frame):
            if frame.index == 200:
                kill(*instances.running())

    killer = Killer()
    with Store() as store:
        record = Runner(MatchRequest(("brawler", "cpu:1"), engine=kind), [killer], store).run()
        assert (record.result.ending, record.result.winner) == (Ending.ENGINE_ERROR, None)
        assert "has stopped" in record.result.detail
        assert "Opened Dojo" in record.result.detail
        assert len(store.replay(record.id).rows) > 200


@pytest.mark.medium
def test_a_killed_app_leaves_no_engine(kind, monkeypatch):
    install_boxing(monkeypatch, "mame")
    arguments = ("idle", "idle", "--game", "boxing", "--count", "99", "--engine", kind)
    with started(*KUMITE, "match", *arguments) as app, Store() as store:
        until(store.count, 90)
        [engine] = instances.running()
        family = psutil.Process(app.pid).children(recursive=True)
        assert containers(id=engine.container) if engine.container else len(family) >= 2
        app.kill()
    until(lambda: all(map(gone, family)))
    if engine.container:
        until(lambda: not containers(id=engine.container))


def test_a_start_can_be_given_up(kind):
    class Impatient(Listener):
        def on_stage(self, text):
            if text.startswith("Starting the engine"):
                runner.abort()

    runner = Runner(MatchRequest(("idle", "idle"), engine=kind), [Impatient()])
    with pytest.raises(MatchCancelled):
        runner.run()


@pytest.mark.medium
def test_an_engine_can_be_stopped_from_another_process(kind):
    with open_on(kind, "dojo") as game:
        [engine] = instances.running()
        instances.stop(engine)
        with pytest.raises(EngineError, match="Stopped on request"):
            until(lambda: game.reset(Setup()))


@pytest.mark.medium
def test_a_frozen_engine_is_given_up_on_and_can_be_stopped(monkeypatch):
    monkeypatch.setattr(client, "ANSWER_SECONDS", 1)
    with open_on("process", "dojo") as game:
        game.reset(Setup())
        [engine] = instances.running()
        process = psutil.Process(engine.pid)
        process.suspend()
        with pytest.raises(EngineError, match="did not answer within 1 s"):
            game.advance(NEUTRAL, 1)
        instances.stop(engine)
        until(lambda: gone(process))


def test_an_engine_that_fails_or_hangs_at_its_start_is_quoted(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "grpc.py").write_text("raise SystemExit('no gRPC today')")
    with pytest.raises(EngineError, match=r"(?s)stopped while it started.*no gRPC today"):
        open_on("process", "dojo")
    (tmp_path / "sitecustomize.py").write_text(
        "import time; print('hmm', flush=True); time.sleep(99)"
    )
    monkeypatch.setattr(launching, "START_SECONDS", 2)
    with pytest.raises(EngineError, match=r"(?s)did not start within 2 s.*hmm"):
        open_on("process", "dojo")


@pytest.mark.medium
def test_a_missing_rom_is_named(kind):
    with pytest.raises(EngineError, match="cannot be played yet"):
        open_on(kind, "sfiii3n")


def test_a_wrong_engine_is_refused_with_the_right_ones():
    with pytest.raises(UsageError, match="Did you mean 'docker'"):
        open_on("dokcer", "dojo")
    with pytest.raises(UsageError, match="HOST:PORT"):
        open_on("localhost:99999", "dojo")


def test_a_container_is_on_loopback_with_its_rom_read_only_and_no_rights(monkeypatch):
    use_images(monkeypatch)
    install_boxing(monkeypatch, "mame")
    with open_on("docker", "boxing") as game, closing(docker_client()) as docker:
        [engine] = instances.running()
        about = docker.api.inspect_container(engine.container)
        assert game.spec.emulation.emulator == "mame"
        status = docker.containers.get(engine.container).exec_run("cat /proc/1/status").output
    assert [(each["Destination"], each["RW"]) for each in about["Mounts"]] == [
        ("/roms/0/boxing.bin", False)
    ]
    assert [each["HostIp"] for each in about["NetworkSettings"]["Ports"]["50051/tcp"]] == [
        "127.0.0.1"
    ]
    assert b"CapBnd:\t0000000000000000" in status


def test_an_image_that_is_not_built_says_how_to_build_it(monkeypatch):
    use_images(monkeypatch)
    monkeypatch.setenv("KUMITE_ENGINE_IMAGE", "kumite-test-unbuilt:1")
    with pytest.raises(EngineError, match="kumite engine build"):
        open_on("docker", "dojo")


# Takes DIAMBRA's arguments and token, and serves nothing of Kumite's own protocol.
_LIKE_THE_OFFICIAL = b"""
import os, pathlib, sys
from concurrent.futures import ThreadPoolExecutor
import grpc
from kumite.engine.remote.serving.diambra_env import DiambraEnvironment
from kumite.engine.remote.diambra.service import env_server
from kumite.engine.remote.serving import activity, resolver

assert pathlib.Path("/tmp/.diambra/credentials").read_text() == "s3cret", "wrong token"
assert os.listdir("/opt/diambraArena/roms") == ["doapp.zip"]
environment = DiambraEnvironment(resolver.GameResolver(stand_in=True), activity.Activity())
server = grpc.server(ThreadPoolExecutor(), [env_server(environment)])
server.add_insecure_port(sys.argv[sys.argv.index("--envAddress") + 1])
server.start()
server.wait_for_termination()
"""


@pytest.mark.slow
def test_an_image_made_like_diambras_gets_its_token_and_plays(monkeypatch, home):
    use_images(monkeypatch)
    tag = f"kumite-test-official:{images.engine_image().split(':')[1]}"
    recipe = f'FROM {images.engine_image()}\nCOPY serve.py /\nENTRYPOINT ["python3", "/serve.py"]'
    with closing(docker_client()) as docker:
        files = {"Dockerfile": recipe.encode(), "serve.py": _LIKE_THE_OFFICIAL}
        images.build_image(docker, files, tag, {})
        monkeypatch.setenv("KUMITE_DIAMBRA_IMAGE", tag)
        monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        with pytest.raises(EngineError, match="kumite engine login diambra"):
            open_on("diambra", "doapp")
        (home / "roms").mkdir(parents=True, exist_ok=True)
        (home / "roms" / "doapp.zip").touch()
        monkeypatch.setenv("DIAMBRA_TOKEN", "expired")
        with pytest.raises(EngineError, match="wrong token"):
            open_on("diambra", "doapp")
        monkeypatch.setenv("DIAMBRA_TOKEN", "s3cret")
        with open_on("diambra", "doapp") as game:
            [engine] = instances.running()
            about = docker.api.inspect_container(engine.container)
            assert "s3cret" not in json.dumps(about)
            assert not any((about["HostConfig"]["PortBindings"] or {}).values())
            assert "127.0.0.1:50051" in about["Args"]
            game.reset(Setup())
            assert game.advance(NEUTRAL, 3)["health"].tolist() == [[208, 208]] * 3
    assert containers(id=engine.container) == []
