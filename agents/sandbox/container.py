"""An agent's own container."""

import posixpath
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import docker
from docker.errors import ImageNotFound

from kumite.agents.files.source import AgentSource
from kumite.agents.sandbox.limits import SandboxLimits, confined
from kumite.errors import AgentError, EngineError
from kumite.system.containers.attached import AttachedContainer
from kumite.system.containers.daemon import FAILURES, explained, is_podman, product_name

_USER = "1000:1000"
_HOME = "/home/kumite"
_SOURCES = "/sources"
_PODMANS_FOLDERS = ("/run", "/var/tmp")  # writable in its read-only containers, with no limit
_NEEDED_LIMITS = (  # in words, by Docker's key, and by the controller of a cgroup
    ("memory", "MemoryLimit", "memory"),
    ("processes", "PidsLimit", "pids"),
    ("CPU", "CpuCfsQuota", "cpu"),
)


def inspect_image(client: docker.DockerClient, name: str) -> dict[str, Any]:
    with explained(f"look for the image {name}"):
        try:
            return client.images.get(name).attrs
        except ImageNotFound:
            raise AgentError(
                f"Docker has no image {name}. Fetch it with `docker pull {name}`, "
                "or build it on the Agents page (`kumite agent build`)."
            ) from None


def check_limits_hold(client: docker.DockerClient) -> None:
    """Docker only warns of a limit that its system cannot apply."""
    with explained("describe itself"):
        product = product_name(client)
        if is_podman(client):  # which fills in Docker's keys from cgroup v1 alone
            address = f"{client.api.base_url}/v4.0.0/libpod/info"
            reply = client.api.get(address, timeout=client.api.timeout)
            reply.raise_for_status()
            controllers = reply.json()["host"].get("cgroupControllers") or ()
            lacking = [what for what, _, name in _NEEDED_LIMITS if name not in controllers]
        else:
            about = client.api.info()
            lacking = [what for what, key, _ in _NEEDED_LIMITS if about.get(key) is False]
    if lacking:
        raise EngineError(
            f"This {product} cannot limit {' or '.join(lacking)}, so it cannot hold an agent. "
            "Without root, it needs cgroup v2 and systemd's `Delegate=cpu memory pids` for "
            "user@.service."
        )


def start_agent(
    client: docker.DockerClient,
    image: Mapping[str, Any],
    source: AgentSource,
    relay_id: str,
    variables: Mapping[str, str],
    sources: Path | None,
    limits: SandboxLimits,
) -> AttachedContainer:
    mounts = {_SOURCES: sources} if sources else {}
    # An image's VOLUME would be a folder of any size on the host's disk.
    declared = (image.get("Config") or {}).get("Volumes") or ()
    volumes = (posixpath.normpath(f"/{path.lstrip('/')}") for path in declared)
    with explained("answer"):
        opened = _PODMANS_FOLDERS if is_podman(client) else ()
    writable = {"/tmp", _HOME, *volumes, *opened} - set(mounts)
    host = confined(limits) | {
        "network_mode": f"container:{relay_id}",
        "pid_mode": f"container:{relay_id}",
        "tmpfs": dict.fromkeys(writable, f"exec,mode=1777,size={limits.disk_mb}m"),
        "oom_score_adj": 1000,
    }
    return AttachedContainer(
        client,
        image["Id"],
        "agent",
        host,
        label=source.name,
        mounts=mounts,
        entrypoint=source.manifest.command or None,
        command=source.manifest.args or None,
        environment={**variables, "HOME": _HOME},
        user=_USER,
        healthcheck={"Test": ["NONE"]},
        use_config_proxy=False,  # a proxy's address may hold the user's password
    )


def ending_of(client: docker.DockerClient, container_id: str, limits: SandboxLimits) -> str:
    """Reads how it ended from Docker's events, since an ended container is removed at once."""
    too_much = f"more than its {limits.memory_mb} MB of memory"
    with suppress(*FAILURES, ValueError):
        # Podman has no event for running out of memory.
        killed = f"was killed, perhaps for using {too_much}" if is_podman(client) else "was killed"
        events = client.api.events(since=1, filters={"container": container_id}, decode=True)
        with closing(events):
            for event in events:
                if event["Action"] == "oom":
                    return f"used {too_much}"
                if event["Action"] in ("die", "destroy", "remove"):
                    code = event["Actor"]["Attributes"].get("exitCode")
                    return killed if code in ("137", None) else f"exited with code {code}"
    return "has ended"
