"""Calls as tasks on a Ray cluster, whose machines need the same Kumite and share no files."""

import atexit
import io
import logging
import os
import socket
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from kumite.errors import EngineError, UsageError
from kumite.matches.executors.contract import Done, Executor, Folder, attempt
from kumite.system.extras import require_extra
from kumite.system.processes import usable_cores
from kumite.system.scratch import scratch_folder

LOCAL = "local"
_LOOPBACK = "127.0.0.1"
_UNPACKED = ExitStack()  # a worker keeps the folders that it was sent until it ends
_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 5
_OBJECT_STORE_BYTES = 2**28  # what does not fit goes to disk
# With a count given for these, Ray does not look for them, which for TPUs means asking the cloud.
NO_ACCELERATORS: dict[str, Any] = {"num_gpus": 0, "resources": {"TPU": 0}}


def load_ray(loopback: bool = True) -> Any:
    """Ray reads these settings as it is imported."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    if loopback:  # despite its name, it holds on every system
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    require_extra("ray", "Playing on a Ray cluster")
    return import_module("ray")


@contextmanager
def without_api_server() -> Iterator[None]:
    """Wraps the start of a head node. Even with the dashboard and usage statistics off, Ray's API
    server asks three clouds' metadata addresses where it runs, and no option leaves it out.
    """
    node = import_module("ray._private.node").Node
    usual = node.start_api_server
    node.start_api_server = lambda *_, **__: None
    try:
        yield
    finally:
        node.start_api_server = usual


def host_and_port(address: str) -> tuple[str, str]:
    host, _, port = address.rpartition(":")
    if address != LOCAL and ("/" in host or not (host and port.isdecimal() and int(port) < 2**16)):
        raise UsageError(f"Ray's address must be {LOCAL} or HOST:PORT, not {address!r}.")
    return host, port


def connect(address: str, cores: int | None = None) -> Any:
    """Returns Ray, joined to a cluster, or for "local" to a new one that is on loopback alone."""
    host, port = host_and_port(address)
    ray = load_ray(loopback=address == LOCAL or host in (_LOOPBACK, "localhost"))
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address == LOCAL:
            with without_api_server():
                ray.init(
                    LOCAL,
                    num_cpus=cores or usable_cores(),
                    include_dashboard=False,
                    object_store_memory=_OBJECT_STORE_BYTES,
                    _node_ip_address=_LOOPBACK,
                    **NO_ACCELERATORS | quiet,
                )
        else:  # Ray itself would keep trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
            ray.init(address, **quiet)
    except Exception as error:  # Ray raises the bare class
        fix = "Try again" if address == LOCAL else "Check it, and that this is one of its nodes"
        cause = str(error).rstrip(".")
        raise EngineError(f"Cannot use Ray at the address {address}: {cause}. {fix}.") from error
    return ray


class RayExecutor(Executor):
    batch_seconds = 0.25

    def __init__(self, address: str, jobs: int | None = None) -> None:
        self._ray = connect(address, jobs)
        self._task = self._ray.remote(num_cpus=1, max_retries=0)(attempt)
        self._jobs = jobs
        self._cores, self._counted = 1, float("-inf")
        self._out: dict[Any, object] = {}

    @property
    def slots(self) -> int:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._cores = max(int(self._ray.cluster_resources().get("CPU", 0)), 1)
            self._counted = time.monotonic()
        return min(self._cores, self._jobs or self._cores)

    def share(self, folder: Path) -> Folder:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
            for path in folder.rglob("*"):
                archive.write(path, path.relative_to(folder))
        return partial(_unpacked, self._ray.put(packed.getvalue()))

    def submit(self, key: object, function: Callable[..., object], *arguments: object) -> None:
        self._out[self._task.remote(function, *arguments)] = key

    def collect(self, seconds: float) -> list[Done]:
        done = []
        for call in self._ray.wait(list(self._out), timeout=seconds)[0]:
            key = self._out.pop(call)
            try:
                done.append(Done(key, *self._ray.get(call)))
            except self._ray.exceptions.RayError as error:
                done.append(Done(key, failure=f"Ray lost it: {str(error).strip()}"))
        return done

    def close(self) -> None:
        self._out = {}
        self._ray.shutdown()


@cache
def _unpacked(packed: Any) -> Path:
    folder = _UNPACKED.enter_context(scratch_folder())
    atexit.register(_UNPACKED.close)
    with zipfile.ZipFile(io.BytesIO(import_module("ray").get(packed))) as archive:
        archive.extractall(folder)
    return folder
