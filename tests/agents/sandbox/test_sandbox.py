"""Each agent here misbehaves by a bounded amount, and aims only at what its own test opened."""

import io
import json
import socket
import tarfile
import uuid
import zipfile
from contextlib import closing

import pytest
from support.agents import agent_folder, containers, image_agent, use_memory_keyring
from support.images import use_images
from support.playing import Witness, play, start_kumite, wait_until
from support.tally_game import Tally

from kumite.agents.catalog import find_source
from kumite.agents.copies.building import build, local_images
from kumite.agents.copies.export import export
from kumite.agents.files.variables import set_secret
from kumite.agents.library import adding, library, templates
from kumite.errors import AgentError, EngineError, UsageError
from kumite.replays.record import Ending
from kumite.replays.store import Store
from kumite.system.containers import images
from kumite.system.containers.daemon import NAME_LABEL, OWNER_LABEL, docker_client, is_podman, sweep

pytestmark = pytest.mark.timeout(900)  # the first test may have to make the images

JOINED = """
from kumite.agents.controller import Answer
from kumite.agents.seat_server.native import SeatClient, seat_address
from kumite.engine.view import SCRIPT_VIEW
seat = SeatClient(seat_address())
turn = seat.reset(SCRIPT_VIEW, ())
"""
PLAYS_ON = "\nwhile not turn['last']: turn = seat.step(Answer((0, 1), 0))\n"


@pytest.fixture(autouse=True)
def docker(monkeypatch):
    use_images(monkeypatch)
    with closing(docker_client()) as client:
        yield client
    assert containers() == []


@pytest.fixture
def new_tag(docker):
    """Names for images, which are removed afterwards."""
    tags = []
    yield lambda: tags.append(f"kumite-test-agent:{uuid.uuid4().hex}") or tags[-1]
    for tag in tags:
        if images.has_image(docker, tag):
            docker.api.remove_image(tag)


def set_limits(home, text):
    home.mkdir(exist_ok=True)
    (home / "sandbox.toml").write_text(text)


PROBE = """
import json, os, socket, sys
def writes(folder):
    try:
        open(folder + "/probe", "w").close()
    except OSError:
        return False
    return True
def reaches(address):
    try:
        socket.create_connection(tuple(address), 1).close()
    except OSError:
        return False
    return True
"""


@pytest.fixture
def network(docker):
    """The host's address on a network, and an ordinary container that is on it."""
    network = docker.networks.create(f"kumite-test-{uuid.uuid4().hex}")
    options = {"command": ["sleep", "900"], "network": network.name, "detach": True}
    ordinary = docker.containers.run(images.base_image(), **options)
    yield network.attrs["IPAM"]["Config"][0]["Gateway"], ordinary
    ordinary.remove(force=True)
    network.remove()


def test_an_image_reaches_its_own_seat_and_nothing_else(tmp_path, docker, network, monkeypatch):
    bridge, ordinary = network
    with socket.create_server(("127.0.0.1", 0)) as near, socket.create_server((bridge, 0)) as far:
        listeners = [near.getsockname(), far.getsockname()]
        # An ordinary container does reach the host, so the probe can tell.
        code = f"{PROBE}\nprint(reaches({listeners[1]}))"
        assert ordinary.exec_run(["python3", "-c", code]).output == b"True\n"
        far.accept()[0].close()

        code = f"""{PROBE}{JOINED}
host, port = open("/sources/opponent").read().split(":")
status = dict(line.strip().partition(":\\t")[::2] for line in open("/proc/self/status"))
print(json.dumps(dict(
    reached=[reaches(address) for address in [*{listeners}, (host, int(port))]],
    own_seat=reaches(("127.0.0.1", int(os.environ["DIAMBRA_ENVS"].split(":")[1]))),
    routes=open("/proc/net/route").read().splitlines()[1:],
    user=[os.getuid(), os.getgid()],
    capabilities=int(status["CapBnd"], 16),
    no_new_privileges=status["NoNewPrivs"],
    read_only=bool(os.statvfs("/").f_flag & os.ST_RDONLY),
    megabytes={{
        each: os.statvfs(each).f_blocks * os.statvfs(each).f_frsize // 2**20
        for each in ("/run", "/var/tmp", "/sources", "/tmp", "/dev/shm", os.environ["HOME"])
        if writes(each)
    }},
    arguments=sys.argv[1:],
    token=[os.environ["TOKEN"], len(os.environ["TOKEN"])],
)))
{PLAYS_ON}"""
        probe = image_agent(
            tmp_path / ("Zoë's probe, 1" if is_podman(docker) else "Zoë's probe, 1:2"),
            images.engine_image(),
            code,
            args=["--fast", "a b"],
            env={"TOKEN": "{{ .Secrets.token }}"},
            sources={"opponent": "http://unused.invalid/"},
        )
        (probe / "sources").mkdir()
        (probe / "sources").chmod(0o777)
        (note := probe / "sources" / "opponent").touch()
        opponent = f"import os\nopen({str(note)!r}, 'w').write(os.environ['DIAMBRA_ENVS'])"
        opponent = agent_folder(tmp_path / "opponent", opponent + JOINED + PLAYS_ON)
        use_memory_keyring(monkeypatch)
        set_secret(find_source(str(probe)), "token", "hunter2-sesame")
        with Store() as store:
            record = play(probe, opponent, store, Tally(60), witness := Witness())
            stored = [line.text for line in store.replay(record.id).lines]
        for listener in (near, far):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()
    assert record.result.ending is Ending.DRAW, record.result.detail
    writable = ["/tmp", "/dev/shm", "/home/kumite", *["/var/tmp"] * is_podman(docker)]
    assert json.loads(witness.texts()[0]) == {
        "reached": [False, False, False],
        "own_seat": True,
        "routes": [],
        "user": [1000, 1000],
        "capabilities": 0,
        "no_new_privileges": "1",
        "read_only": True,
        "megabytes": dict.fromkeys(writable, 128),
        "arguments": ["--fast", "a b"],
        "token": ["***", 14],
    }
    assert stored == witness.texts()


@pytest.mark.medium
@pytest.mark.parametrize(
    ("code", "ending", "words"),
    [
        ("kept = b'x' * 200 * 2**20", Ending.FORFEIT_CRASH, "more than its 64 MB of memory"),
        (
            "for _ in range(60):\n    os.fork() or (time.sleep(30), os._exit(0))",
            Ending.FORFEIT_CRASH,
            "Resource temporarily unavailable",
        ),
        ("open('/tmp/big', 'wb').write(bytes(8 * 2**20))", Ending.FORFEIT_CRASH, "No space left"),
        ("for _ in range(3000): print('x' * 1000)", Ending.FORFEIT_ILLEGAL, "Printed more than"),
    ],
    ids=["memory", "forks", "disk", "log"],
)
def test_an_image_that_passes_a_limit_forfeits(tmp_path, home, code, ending, words):
    set_limits(home, "memory_mb = 64\nprocesses = 16\ndisk_mb = 2")
    agent = image_agent(
        tmp_path / "a", images.base_image(), f"import os, time\n{code}\ntime.sleep(60)"
    )
    result = play("idle", agent, game=Tally(), start_timeout=40).result
    assert (result.ending, result.winner) == (ending, 0) and words in result.detail


SPINS = """
import glob, re, sys
def read(*patterns):  # of cgroup v2, and of v1
    return open(next(f for each in patterns for f in glob.glob("/sys/fs/cgroup/" + each))).read()
while not re.search("nr_throttled [1-9]", read("cpu.stat", "cpu*/cpu.stat")):
    pass
sys.exit("Held to " + read("cpu.max", "cpu*/cpu.cfs_quota_us").split()[0])
"""


def test_an_image_that_spins_is_held_to_its_share_of_a_core(tmp_path, home):
    set_limits(home, "cpus = 0.05")
    result = play(
        image_agent(tmp_path / "a", images.base_image(), SPINS), "idle", game=Tally()
    ).result
    assert "exited with code 1. Its last words: Held to 5000" in result.detail


def test_an_image_that_never_connects_forfeits(tmp_path, docker):
    agent = image_agent(tmp_path / "a", images.base_image(), "import time; time.sleep(60)")
    seconds = 40 if is_podman(docker) else 8  # Podman takes longer to start a container
    result = play(agent, "idle", game=Tally(), start_timeout=seconds).result
    assert (result.ending, result.winner) == (Ending.FORFEIT_TIMEOUT, 1)
    assert "did not connect" in result.detail


@pytest.mark.medium
def test_a_volume_in_an_image_is_no_way_to_the_disk(tmp_path, home, new_tag):
    set_limits(home, "disk_mb = 2")
    fills = ["python3", "-c", "open('/data/big', 'wb').write(bytes(8 * 2**20))"]
    dockerfile = f"ARG BASE\r\nFROM $BASE\r\nVOLUME /data\r\nCMD {json.dumps(fills)}\r\n"
    (tmp_path / "dockerfile").write_bytes(dockerfile.encode("utf-8-sig"))
    tag = build(tmp_path, new_tag())
    assert tag in local_images()
    assert "No space left" in play(f"docker:{tag}", "idle", game=Tally()).result.detail


@pytest.mark.medium
def test_a_killed_container_forfeits_without_waiting_for_the_timeout(tmp_path, docker):
    def kill(runner):
        (agent,) = containers("agent")
        host = docker.api.inspect_container(agent["Id"])["HostConfig"]
        assert (host["CpuQuota"], host["LogConfig"]["Type"]) == (host["CpuPeriod"], "none")
        docker.api.kill(agent["Id"])

    agent = image_agent(tmp_path / "a", images.engine_image(), JOINED + PLAYS_ON)
    result = play(agent, "idle", game=Tally(), witness=Witness(at={30: kill}), timeout=60).result
    assert (result.ending, result.winner) == (Ending.FORFEIT_CRASH, 1)
    assert "was killed" in result.detail


def test_a_killed_app_leaves_no_container(tmp_path, docker):
    mark = uuid.uuid4().hex
    code = f"{JOINED}\nimport time\nprint('{mark}')\ntime.sleep(120)"
    agent = image_agent(tmp_path / "a", images.engine_image(), code, name=mark)
    with start_kumite("match", agent, "idle", "--timeout", 100) as app:
        try:
            assert mark in app.stderr.readline()
            ours = docker.api.containers(filters={"label": f"{NAME_LABEL}={mark}"})[0]
            owner = ours["Labels"][OWNER_LABEL]
            assert len(containers(owner=owner)) == 2
        finally:
            app.kill()
    if is_podman(docker):  # which may keep the relay, stopped, since the agent depended on it
        wait_until(lambda: all(each["State"] != "running" for each in containers(owner=owner)))
        sweep(docker)
    wait_until(lambda: not containers(owner=owner), seconds=90)


@pytest.mark.slow
def test_a_built_template_plays_just_as_its_script_does(tmp_path, new_tag):
    templates.create(tmp_path / "bot", "scripted")
    log = []
    tag = build(tmp_path / "bot", new_tag(), lambda line, *_: log.append(line))
    inside, outside = (
        play("brawler", agent, max_frames=900) for agent in (f"docker:{tag}", tmp_path / "bot")
    )
    assert inside.result.checksum == outside.result.checksum and inside.result.frames == 900
    assert inside.players[1].kind == "image" and any("COPY" in line for line in log)


def test_a_failed_build_quotes_its_log(tmp_path, new_tag):
    (tmp_path / "Dockerfile").write_text("FROM scratch\nCOPY secret.txt /\n")
    (tmp_path / "secret.txt").touch()
    (tmp_path / ".dockerignore").write_text("*.txt")
    with pytest.raises(EngineError, match=r"COPY secret\.txt"):
        build(tmp_path, new_tag())


def test_what_is_not_the_agents_fault_stores_no_loss(home, monkeypatch):
    with Store() as store:
        with pytest.raises(AgentError, match="docker pull kumite-test-absent"):
            play("docker:kumite-test-absent", "idle", store, Tally())
        set_limits(home, "memory = 5")
        with pytest.raises(UsageError, match="Did you mean 'memory_mb'"):
            play(f"docker:{images.base_image()}", "idle", store, Tally())
        set_limits(home, "")
        with monkeypatch.context() as changed, pytest.raises(AgentError, match="does not answer"):
            changed.setenv("DOCKER_HOST", f"unix://{home}/no.sock")
            play(f"docker:{images.base_image()}", "idle", store, Tally())
        assert store.count() == 0


def test_an_image_travels_in_one_file_and_takes_no_other_images_name(tmp_path, docker, new_tag):
    def tiny(name):
        (folder := tmp_path / name).mkdir()
        (folder / "Dockerfile").write_text("FROM scratch\nCOPY content /\n")
        (folder / "content").write_text(uuid.uuid4().hex)
        return build(folder, new_tag())

    agent, other = tiny("agent"), tiny("other")
    agent_id, other_id = (docker.images.get(tag).id for tag in (agent, other))
    exported = export(adding.add(f"docker:{agent}", {"name": "Tiny"}).source, tmp_path / "t")
    adding.remove(library.named("tiny"))
    assert images.has_image(docker, agent)
    docker.api.remove_image(agent)

    # The same file, with its image listed under the other one's name.
    renamed = tmp_path / "renamed.kumite-agent"
    with zipfile.ZipFile(exported) as old, zipfile.ZipFile(renamed, "w") as new:
        new.writestr("agent.toml", old.read("agent.toml"))
        with (
            tarfile.open(fileobj=io.BytesIO(old.read("image.tar"))) as given,
            new.open("image.tar", "w") as file,
            tarfile.open(fileobj=file, mode="w|") as changed,
        ):
            for member in filter(tarfile.TarInfo.isfile, given):
                content = given.extractfile(member).read()
                if member.name == "manifest.json":
                    content = json.dumps([json.loads(content)[0] | {"RepoTags": [other]}]).encode()
                member.size = len(content)
                changed.addfile(member, io.BytesIO(content))
    imported = [adding.add(str(path), {}).source for path in (exported, renamed)]
    try:
        assert [source.name for source in imported] == ["Tiny", "Tiny 2"]
        assert {docker.images.get(source.manifest.image).id for source in imported} == {agent_id}
        assert docker.images.get(other).id == other_id
    finally:
        docker.api.remove_image(imported[0].manifest.image)
