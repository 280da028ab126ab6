"""A Podman service of a test's own, with all of its state in a temporary folder."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import tomlkit

from support import require
from support.playing import wait_until

NOBODY = 65534

# As root, Podman asks for more open files than a machine that is itself confined may have.
_LOWER_RLIMITS = """#!/usr/bin/python3 -S
import json, resource, sys
config = json.load(sys.stdin)
for limit in config["process"].get("rlimits", ()):
    most = resource.getrlimit(getattr(resource, limit["type"]))[1] % 2**64
    limit.update(soft=min(limit["soft"], most), hard=min(limit["hard"], most))
json.dump(config, sys.stdout)
"""


class Podman(NamedTuple):
    host: str
    folder: Path
    options: dict  # for `subprocess`

    def run(self, *arguments, **options):
        return subprocess.run(["podman", *arguments], check=False, **self.options, **options)


@contextmanager
def podman_service(user=0):
    is_there = sys.platform == "linux" and shutil.which("podman") and shutil.which("runc")
    require(is_there and os.geteuid() == 0, "Podman, runc or root")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, user, user)
        environment = {"PATH": "/usr/sbin:/usr/bin", "HOME": name, "XDG_RUNTIME_DIR": name}
        options = {"env": environment | _configured(folder), "cwd": folder}
        options |= {"user": user, "group": user, "extra_groups": ()}
        podman = Podman(f"unix://{folder}/podman.sock", folder, options)
        command = ["podman", "system", "service", "--time=0", podman.host]
        with subprocess.Popen(command, **options) as service:
            try:
                wait_until(lambda: (folder / "podman.sock").exists() or service.poll() is not None)
                assert service.poll() is None, "Podman's service did not start"
                yield podman
            finally:
                podman.run("rm", "--all", "--force", "--time=0")
                service.terminate()
                service.wait()
                for pause in folder.rglob("pause.pid"):  # it holds a rootless user's namespaces
                    os.kill(int(pause.read_text()), 9)
                if os.path.ismount(layers := folder / "storage" / "overlay"):
                    subprocess.run(["umount", layers], check=True)


def _configured(folder):
    (hooks := folder / "hooks").mkdir()
    (hook := hooks / "lower-rlimits").write_text(_LOWER_RLIMITS)
    hook.chmod(0o755)
    when = {"version": "1.0.0", "when": {"always": True}, "stages": ["precreate"]}
    hook.with_suffix(".json").write_text(json.dumps(when | {"hook": {"path": str(hook)}}))
    files = {
        "CONTAINERS_CONF": {
            "containers": {"default_ulimits": ["nofile=4096:4096", "nproc=4096:4096"]},  # of builds
            "network": {"network_config_dir": f"{folder}/networks"},
            "engine": {
                "runtime": "runc",  # crun does not run where cgroups v1 and v2 are mixed
                "cgroup_manager": "cgroupfs",
                "events_logger": "file",
                "hooks_dir": [str(hooks)],
                "tmp_dir": f"{folder}/tmp",
            },
        },
        "CONTAINERS_STORAGE_CONF": {
            "storage": {
                "driver": "overlay",
                "graphroot": f"{folder}/storage",
                "runroot": f"{folder}/run",
            }
        },
    }
    for name, content in files.items():
        (folder / name).write_text(tomlkit.dumps(content))
    return {name: str(folder / name) for name in files}
