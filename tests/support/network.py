"""Runs a command or a test where there is no network but loopback."""

import os
import shutil
import socket
import subprocess
import sys
from functools import cache, wraps
from pathlib import Path

from support import require

_ROOT = Path(__file__).parents[2]
_ISOLATE = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]


@cache
def _can_isolate():
    return bool(shutil.which("unshare")) and subprocess.call([*_ISOLATE, "true"]) == 0


def loopback_only(*command):
    require(_can_isolate(), "A network namespace (unshare and ip)")
    return [*_ISOLATE, *map(str, command)]


def on_loopback_only(test):
    """Runs the test in a pytest of its own, unless this one is already cut off."""

    @wraps(test)
    def isolated(**fixtures):
        if [name for _, name in socket.if_nameindex()] == ["lo"]:
            return test(**fixtures)
        node = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
        command = loopback_only(sys.executable, "-m", "pytest", "-q", "-n0", "-m", "", node)
        run = subprocess.run(command, cwd=_ROOT, capture_output=True, text=True, check=False)
        assert "1 passed" in run.stdout, run.stdout + run.stderr
        return None

    return isolated
