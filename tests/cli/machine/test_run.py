"""`kumite run` and `kumite engine`."""

import io
import signal
import subprocess
import sys
from contextlib import closing

import keyring
import psutil
import pytest
from keyring.backends import fail
from support.agents import use_memory_keyring
from support.boxing import boxing_rom
from support.engines import KUMITE, RawClient, gone, started
from support.images import use_images, wheels

from kumite.cli.machine.diambra_flags import translate_flags
from kumite.cli.main import main
from kumite.engine.remote.launchers import instances
from kumite.engine.remote.launchers.opening import open_on
from kumite.engine.remote.serving.resolver import GameResolver
from kumite.engine.remote.serving.server import EngineServer
from kumite.errors import EngineError
from kumite.system.containers import daemon

_PLAY = """
import os, sys, kumite
for rank in range(len(os.environ["DIAMBRA_ENVS"].split())):
    with kumite.make("boxing", rank=rank) as env:
        env.reset()
        print(env.step((5, 1))[0]["frame"].shape)
print(sys.argv[1:])
sys.exit(7)
"""


def kumite(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(arguments))
    return ended.value.code, "".join(capsys.readouterr())


@pytest.mark.medium
@pytest.mark.parametrize(("kind", "count"), [("process", 2), ("docker", 1)])
def test_the_command_plays_on_each_engine_and_its_exit_code_is_ours(
    kind, count, tmp_path, monkeypatch
):
    if kind == "docker":
        use_images(monkeypatch)
    roms = tmp_path / "my ROMs, é"
    roms.mkdir()
    (roms / "boxing.bin").write_bytes(boxing_rom().read_bytes())
    flags = (f"-s={count}", "-r", roms, "-n", "-x", "--engine", kind)
    command = [*KUMITE, "run", *flags, sys.executable, "-c", _PLAY, "-s", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 7, done.stderr
    assert done.stdout.splitlines() == [*["(210, 160, 3)"] * count, "['-s', '--help']"]
    assert instances.running() == []


@pytest.mark.medium
@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interruption_ends_the_command_and_the_engines(sent, code):
    waiting = "import time; print(flush=True); time.sleep(99)"
    with started(*KUMITE, "run", "-s", "2", "--", sys.executable, "-c", waiting) as run:
        run.stdout.readline()
        family = psutil.Process(run.pid).children()
        assert (len(family), len(instances.running())) == (5, 2)  # each engine has a guard
        run.send_signal(sent)
        assert run.wait(90) == code
        assert "Traceback" not in run.stderr.read()
    assert all(map(gone, family))


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("-s=16 -g python a.py -x", "-s 16 -g python a.py -x"),
        ("--env.scale 2 --path.roms=a=b -l -- -x", "--env.scale 2 --path.roms a=b -l -- -x"),
        ("-g=false --engine.lockfps=true python", "--engine.lockfps python"),
        ("--env.host 127.0.0.1 -x --engine.sound=false -gln python", "-gln python"),
    ],
)
def test_flags_are_read_as_diambra_reads_them(given, read):
    assert translate_flags(given.split()) == read.split()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run", "COMMAND"),
        ("run -s 0 python", "--env.scale"),
        ("run -a my/agent python", "cannot be honoured"),
        ("run --fly python", "--fly"),
        ("run -r no/such python", "not a folder"),
        ("run train.py", "python train.py"),
        ("run --engine inprocess python", "Valid: process, docker"),
        ("engine serve --game dojoo", "Did you mean 'dojo'"),
        ("engine login example", "HOST:PORT"),
        ("engine build --wheels no/such", "no wheels"),
    ],
)
def test_wrong_usage_names_the_fix(capsys, monkeypatch, arguments, words):
    if "build" in arguments:
        use_images(monkeypatch)
    code, output = kumite(capsys, *arguments.split())
    assert code == 2
    assert words in output


@pytest.mark.medium
def test_serve_is_listed_while_it_serves_and_ends_on_ctrl_c():
    arguments = ("--port", "0", "--game", "sfiii3n", "--stand-in")
    with started(*KUMITE, "engine", "serve", *arguments) as server:
        address = server.stdout.readline().split()[-1]
        assert [engine.address for engine in instances.running()] == [address]
        with closing(RawClient(address)) as raw:
            assert "Ryu" in raw.init("sfiii3n").characters_info.char_list
        server.send_signal(signal.SIGINT)
        assert server.wait(90) == 0
        assert "Dojo stands in for sfiii3n" in server.stderr.read()
    assert instances.running() == []


def test_serve_fails_at_once_on_a_missing_rom(capsys):
    code, output = kumite(capsys, "engine", "serve", "--game", "sfiii3n", "--port", "0")
    assert code == 1
    assert "--stand-in" in output


@pytest.mark.medium
def test_build_makes_an_image_and_shows_its_steps(capsys, monkeypatch, tmp_path):
    use_images(monkeypatch)
    name = f"kumite-test-built:{tmp_path.parent.name}"
    monkeypatch.setenv("KUMITE_ENGINE_IMAGE", name)
    assert "`kumite engine build`" in kumite(capsys, "doctor")[1]
    code, output = kumite(capsys, "engine", "build", "--wheels", str(wheels()))
    assert f"{name}, is built" in kumite(capsys, "doctor")[1]
    with closing(daemon.docker_client()) as docker:
        docker.api.remove_image(name)
    assert code == 0
    assert "Step 3/" in output


def test_a_token_goes_to_the_keyring_and_to_no_file(capsys, monkeypatch, home):
    def login(address):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"s3cret\r\n")))
        return kumite(capsys, "engine", "login", address)

    with EngineServer(GameResolver(), token="s3cret") as server:
        monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
        code, output = login(server.address)
        assert (code, "KUMITE_ENGINE_TOKEN" in output) == (1, True)
        use_memory_keyring(monkeypatch)
        assert login(server.address)[0] == 0
        code, output = kumite(capsys, "match", "idle", "cpu:8", "--engine", server.address)
        assert (code, "s3cret" in output) == (0, False)
        assert not any(b"s3cret" in path.read_bytes() for path in home.rglob("*") if path.is_file())
        assert "Removed" in kumite(capsys, "engine", "login", server.address, "--forget")[1]
        with pytest.raises(EngineError, match="wants its token"):
            open_on(server.address, "dojo")
