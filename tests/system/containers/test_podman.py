"""Real Podman, as root and as a user with no rights."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import require
from support.images import base_image, has_docker
from support.podman import NOBODY, podman_service

from kumite.agents.sandbox.wrapping import check_sandbox
from kumite.errors import EngineError
from kumite.gui.doctor.checks import run_checks

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

TESTS = Path(__file__).parents[2]


def test_engines_and_the_sandbox_pass_their_tests_on_podman():
    """The engine's image is built there too."""
    require(has_docker(), "Docker")
    with podman_service() as podman:
        with subprocess.Popen(["docker", "save", base_image()], stdout=subprocess.PIPE) as saved:
            assert podman.run("load", "--quiet", stdin=saved.stdout).returncode == 0
        environment = os.environ | {"DOCKER_HOST": podman.host, "CI": "true", "PYTEST_ADDOPTS": ""}
        environment.pop("KUMITE_TEST_ENGINE", None)
        files = ("agents/sandbox/test_sandbox.py", "engine/remote/launchers/test_launchers.py")
        chosen = ("-m", "", "-k", "sandbox or docker or container or diambras", "--timeout=1200")
        command = [sys.executable, "-m", "pytest", "-n0", *chosen, *files]
        assert subprocess.run(command, cwd=TESTS, env=environment, check=False).returncode == 0


def test_rootless_podman_is_refused_where_its_limits_would_not_hold(monkeypatch):
    with podman_service(NOBODY) as podman:
        (root := podman.folder / "root").mkdir()
        os.chown(root, NOBODY, NOBODY)
        for name in ("bin", "lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")
        limited = ("--rm", "--network=none", "--memory=32m", "--volume=/usr:/usr:ro")
        fills = ("/usr/bin/python3", "-c", "print(len(b'x' * 2**27))")
        done = podman.run("run", *limited, "--rootfs", root, *fills, stdout=subprocess.PIPE)
        assert int(done.stdout) == 2**27  # nothing is delegated to this user

        monkeypatch.setenv("DOCKER_HOST", podman.host)
        with pytest.raises(EngineError, match="Podman cannot limit memory or processes or CPU"):
            check_sandbox()
        found = {each.name: each for each in run_checks()}
        assert found["Docker"].message.startswith("Podman ") and "BuildKit" not in found
        assert found["Sandbox"].status == "note" and "cgroup v2" in found["Sandbox"].message
