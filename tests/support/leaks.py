"""Fails a test that leaves a thread, a child process or a Docker container behind.

What a fixture of a module starts is checked when that module ends. So are the tests marked
`shared_server`, whose module has a server that starts things of its own while they run.
"""

import atexit
import gc
import os
import shutil
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
import pytest

from kumite.system import home

PATIENCE_SECONDS = 20  # for what is ending already, on a busy machine

# Libraries start these once, and keep them for the life of the process.
_LASTING_THREADS = ("pytest_timeout", "tqdm_monitor")
_LASTING_PROCESSES = (
    *("multiprocessing.resource_tracker", "multiprocessing.forkserver"),
    "explorer.exe /desktop",  # Wine's
)

_SHARED_CACHE = home.cache().absolute()

_reported = set()
_owner_prefixes = set()  # of the containers that this process and its children make


@pytest.fixture(autouse=True)
def nothing_left_running(request):
    if request.node.get_closest_marker("shared_server"):
        yield
        return
    with _checked("The test"):
        yield


@pytest.fixture(autouse=True, scope="module")
def nothing_left_by_the_module():
    with _checked("This module of tests"):
        yield


def watch_containers(monkeypatch):
    """Tells this process's containers, and its children's, from those of other test processes.

    The name of a container's owner begins with a hash of the cache folder's path. So each test
    process reaches the one shared cache through a link of its own.
    """
    from kumite.system.containers.owners import this_owner

    if home.cache().absolute() == _SHARED_CACHE:
        monkeypatch.setenv("KUMITE_CACHE", str(_link_to_cache()))
    _owner_prefixes.add(this_owner().partition("-")[0])
    _docker()  # A test may go on to point DOCKER_HOST elsewhere.


@cache
def _link_to_cache():
    folder = Path(tempfile.mkdtemp(prefix="kumite-tests-"))
    _SHARED_CACHE.mkdir(parents=True, exist_ok=True)
    (folder / "cache").symlink_to(_SHARED_CACHE)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder / "cache"


@cache
def _docker():
    from kumite.system.containers.daemon import docker_client

    client = docker_client()
    atexit.register(client.close)
    return client


@contextmanager
def _checked(culprit):
    before = _running()
    yield
    left = _wait_for_the_end(before)
    _reported.update(left)
    if left:
        pytest.fail(f"{culprit} left behind: {'; '.join(left.values())}", pytrace=False)


def _wait_for_the_end(before):
    """Returns what has started since `before`, and does not end."""
    started, collected = time.monotonic(), False
    while True:
        left = {key: name for key, name in _running().items() if key not in before}
        waited = time.monotonic() - started
        if not left or waited > PATIENCE_SECONDS:
            return left
        if waited > 0.1 and not collected:  # A pool ends its threads when it is collected.
            gc.collect()
            collected = True
        time.sleep(0.01)


def _running():
    """Returns a description of each thing that runs, except those that were reported before."""
    found = dict([*_threads(), *_children(), *_containers()])
    return {key: name for key, name in found.items() if key not in _reported}


def _threads():
    for thread in threading.enumerate():
        # Python lists a thread of compiled code for ever, once that has called it.
        is_foreign = isinstance(thread, threading._DummyThread)
        if not is_foreign and not thread.name.startswith(_LASTING_THREADS):
            yield thread, f"the thread {thread.name}"


def _children():
    if hasattr(os, "waitid"):  # This spares most tests a scan of all processes.
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            command = " ".join(child.cmdline())
            is_lasting = any(name in command for name in _LASTING_PROCESSES)
            if child.status() != psutil.STATUS_ZOMBIE and not is_lasting:
                yield child, f"the process {child.pid} ({command[:200]})"


def _containers():
    if not _owner_prefixes:  # No test of this process has used Docker yet.
        return
    from kumite.system.containers.daemon import OWNER_LABEL

    for container in _docker().api.containers(all=True, filters={"label": OWNER_LABEL}):
        if container["Labels"][OWNER_LABEL].partition("-")[0] in _owner_prefixes:
            yield container["Id"], f"the container {container['Id'][:12]} of {container['Image']}"
