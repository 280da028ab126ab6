"""Runs a command where there is no network but loopback."""

import shutil
import subprocess
from functools import cache

from support import require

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
