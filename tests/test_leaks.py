"""Runs tests that leave things behind, in a pytest of their own, and sees them fail."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.images import use_images

_CONFTEST = """
from support import leaks
from support.leaks import nothing_left_by_the_module, nothing_left_running

leaks.PATIENCE_SECONDS = 1
"""

_THREADS_AND_PROCESSES = """
import atexit, subprocess, sys, threading
import pytest

def start_thread(name):
    threading.Thread(target=threading.Event().wait, name=name, daemon=True).start()

@pytest.fixture(scope="module")
def server():
    start_thread("of the module")

def test_thread():
    start_thread("forgotten")

def test_process():
    atexit.register(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"]).kill)

def test_thread_that_is_ending():
    threading.Timer(0.05, print).start()

def test_fixture(server):
    pass

def test_last():
    pass
"""

_CONTAINERS = """
import atexit, subprocess, sys
from kumite.system.containers import daemon
from support.images import BASE
from support.leaks import watch_containers

def make(labels):
    client = daemon.docker_client()
    made = client.api.create_container(BASE, "true", labels=labels)
    atexit.register(daemon.remove, client, made["Id"])

def test_container(monkeypatch):
    watch_containers(monkeypatch)
    make(daemon.labels("test"))

def test_container_of_a_child(monkeypatch):
    watch_containers(monkeypatch)
    code = "from kumite.system.containers.owners import this_owner; print(this_owner())"
    owner = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    make({daemon.OWNER_LABEL: owner})

def test_container_of_another_test_process(monkeypatch):
    watch_containers(monkeypatch)
    make({daemon.OWNER_LABEL: OTHER})
"""


@pytest.fixture
def faults_of(tmp_path):
    def faults_of(tests):
        (tmp_path / "conftest.py").write_text(_CONFTEST)
        (tmp_path / "test_careless.py").write_text(tests)
        variables = {
            "PYTHONPATH": str(Path(__file__).parent),
            "PYTEST_ADDOPTS": "",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        run = subprocess.run(
            [sys.executable, "-m", "pytest", f"--basetemp={tmp_path / 'inner'}"],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert run.returncode == 1 and "FAILED" not in run.stdout, run.stdout + run.stderr
        return dict(re.findall(r"ERROR at teardown of (\w+) _+\n(.*)", run.stdout))

    return faults_of


def test_a_thread_or_a_process_fails_the_test_that_left_it(faults_of):
    faults = faults_of(_THREADS_AND_PROCESSES)
    assert "time.sleep(99)" in faults.pop("test_process")
    assert faults == {
        "test_thread": "The test left behind: the thread forgotten",
        "test_last": "This module of tests left behind: the thread of the module",
    }


@pytest.mark.medium
def test_a_container_fails_the_test_that_left_it(faults_of, monkeypatch):
    from kumite.system.containers.owners import this_owner

    use_images(monkeypatch)
    faults = faults_of(f"OTHER = {this_owner()!r}\n{_CONTAINERS}")
    assert list(faults) == ["test_container", "test_container_of_a_child"]
    assert all("left behind: the container" in fault for fault in faults.values())
