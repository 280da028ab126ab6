"""The .deb in a bare Debian. The screen and keyboard are outside it, and lend it no library."""

import json
import os
import subprocess
import time
from contextlib import contextmanager

import av
import pytest
from support import require
from support.images import has_docker
from support.installing import ROOT, bare_image, run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

APT = "apt-get install -y -qq --no-install-recommends -o Dpkg::Options::=--force-unsafe-io"
ENTRY = "/usr/share/applications/kumite.desktop"


def until(found, seconds=900):
    """A slow check is made seldom, or it would take the processor from what it waits for."""
    deadline = time.monotonic() + seconds
    while (asked := time.monotonic()) < deadline:
        if result := found():
            return result
        time.sleep(1 + 4 * (time.monotonic() - asked))
    pytest.fail(f"It did not happen within {seconds} s.")


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Machine:
    def __init__(self, container, display, *options):
        self.container, self.display, self._options = container, display, options

    def command(self, script):
        return ("docker", "exec", *self._options, self.container, "sh", "-ec", script)

    def sh(self, script, **options):
        return run(*self.command(script), **options)

    def new_user(self, name, home):
        self.sh(f"useradd --create-home --home-dir '{home}' {name}")
        options = ("-i", "-u", name, "-w", home, "-e", f"DISPLAY={self.display}")
        return Machine(self.container, self.display, *options)

    def xdotool(self, *words):
        environment = os.environ | {"DISPLAY": self.display}
        done = subprocess.run(
            ("xdotool", *words), env=environment, capture_output=True, check=False
        )
        return done.stdout.decode().strip()

    def active_title(self):
        return self.xdotool("getactivewindow", "getwindowname")

    @contextmanager
    def window_from(self, script):
        """The window has the focus in the block, and is quit from the keyboard after it."""

        def find():
            return self.xdotool("search", "--onlyvisible", "--name", "^Kumite$")

        with running(*self.command(script), stdin=subprocess.DEVNULL):
            self.xdotool("windowactivate", "--sync", until(find), "sleep", "1")
            try:
                yield
                self.xdotool("key", "ctrl+q")
                until(lambda: not find(), 30)
            finally:
                if left := find():  # the next test would take it for its own
                    self.xdotool("windowkill", left)


@pytest.fixture(scope="module")
def debian(downloads):
    require(has_docker(), "Docker")
    screen = ("Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-noreset")
    with running(*screen, stdout=subprocess.PIPE, text=True) as server:
        number = server.stdout.readline().strip()
        socket = f"/tmp/.X11-unix/X{number}"
        shared = ("-v", f"{socket}:{socket}", "-v", f"{downloads['deb']}:/kumite.deb:ro")
        shared += ("-v", "/opt", "-v", "/home")  # empty volumes, which are quicker than layers
        start = ("docker", "run", "--detach", "--rm", "--init", *shared, bare_image())
        machine = Machine(run(*start, "sleep", "3600").strip(), f":{number}")
        try:
            machine.sh(f"apt-get update; DEBIAN_FRONTEND=noninteractive {APT} /kumite.deb")
            with running("openbox", env=os.environ | {"DISPLAY": machine.display}):
                yield machine
        finally:
            run("docker", "rm", "--force", "--volumes", machine.container)


def test_the_package_brings_every_library_and_no_python(debian):
    assert "python" not in debian.sh("dpkg-query -W; ls /usr/bin")
    libraries = "find /opt/kumite -type f -name '*.so*' -exec ldd {} + 2>&1 || true"
    report = debian.sh(f"export LD_LIBRARY_PATH=/opt/kumite/_internal; {libraries}")
    assert "libxcb-cursor.so.0 => /" in report
    assert {line.strip() for line in report.splitlines() if "not found" in line} == set()
    assert "GNU GENERAL PUBLIC LICENSE" in debian.sh("cat /usr/share/doc/kumite/copyright")


@pytest.mark.parametrize(("name", "folder"), [("ann", "/home/ann"), ("zoe", "/home/Zoë van 空手")])
def test_a_user_plays_a_script_from_the_menu_and_exports_it(debian, tmp_path, name, folder):
    debian.sh(f"{APT} libglib2.0-bin shared-mime-info desktop-file-utils")  # a desktop's launcher
    user = debian.new_user(name, folder)
    assert not user.sh("find /opt/kumite ! -type l -writable", input=b"")
    user.sh("cat > bot.py", input=(ROOT / "examples/bots/footsies.py").read_bytes())
    data = ".local/share/kumite"
    seats = json.dumps({"seats": [{}, {"agent": "cpu:3"}]})
    user.sh(
        f"mkdir -p {data}; cat > {data}/settings.json; ln -s ~/bot.py /tmp/{name}.py",
        input=seats.encode(),
    )

    def matches():
        return json.loads(user.sh("kumite replay list --json", input=b""))

    with user.window_from(f"gio launch {ENTRY}"):
        user.xdotool("key", "ctrl+1", "sleep", "1", "key", "ctrl+o")
        until(lambda: user.active_title() == "Choose a script")
        user.xdotool("sleep", "1", "type", f"/tmp/{name}.py")
        user.xdotool("sleep", "1", "key", "Return")
        until(lambda: user.active_title() == "Kumite")
        until(lambda: name in user.sh(f"cat {data}/settings.json", input=b""))
        user.xdotool("sleep", "2", "key", "ctrl+Return", "sleep", "1", "key", *["bracketright"] * 3)
        [match] = until(lambda: [each for each in matches() if each["ending"]])
    assert match["players"][1] == "cpu:3" and match["players"][0] in ("bot", name)
    assert match["ending"] in ("knockout", "time")
    assert not user.sh("find . -name '*.nbc'", input=b""), "the app brings its compiled code"

    user.sh(
        "kumite replay export 1 match.mp4 --scale 1; kumite replay export 1 match.kumite", input=b""
    )
    run("docker", "cp", f"{debian.container}:{folder}/match.mp4", tmp_path)
    with av.open(tmp_path / "match.mp4") as video:
        assert [stream.codec_context.name for stream in video.streams] == ["h264", "aac"]
        assert video.duration / av.time_base == pytest.approx(match["frames"] / 60, abs=1)
        assert next(video.decode(video=0)).to_ndarray().std() > 5

    user.sh(f"rm -r {data}/kumite.db*", input=b"")
    with user.window_from("gio open match.kumite"):
        assert until(matches)[0]["checksum"] == match["checksum"]
    assert " ERROR " not in user.sh(f"cat {data}/logs/kumite.log", input=b"")


def test_a_user_trains_an_agent_with_no_network_and_fights_it(debian):
    user = debian.new_user("kim", "/home/kim")
    run("docker", "network", "disconnect", "bridge", debian.container)
    try:
        assert "built-in" in user.sh("kumite train --name rookie --minutes 0.5", input=b"")
        user.sh("kumite match rookie cpu:1 --count 4", input=b"")
        matches = json.loads(user.sh("kumite replay list --json", input=b""))
    finally:
        run("docker", "network", "connect", "bridge", debian.container)
    winners = [match["players"][match["winner"] or 0] for match in matches]
    assert winners.count("rookie") >= 3, matches


def test_removing_the_package_keeps_the_users_data(debian):
    user = debian.new_user("max", "/home/max")
    user.sh("kumite replay list", input=b"")
    debian.sh("apt-get purge -y kumite; test ! -e /opt/kumite; test ! -L /usr/bin/kumite")
    debian.sh("test -s /home/max/.local/share/kumite/kumite.db")
