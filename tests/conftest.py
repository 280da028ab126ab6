import os
import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings
from support import has_qt, require_qt
from support.leaks import nothing_left_by_the_module, nothing_left_running  # noqa: F401
from support.plugins import example_plugin, install_package  # noqa: F401

# Idle threads of PyTorch would spin, on cores that other tests need.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# A background job ignores Ctrl-C, and so would the commands that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_COMPILE_DOJO = """
import kumite
kumite.make("dojo").reset()
for pixels in (True, False):
    kumite.make_vec("dojo", 2, kumite.EnvironmentSettings(pixels=pixels)).reset()
"""
_COMPILER = pytest.StashKey[subprocess.Popen]()


def pytest_addoption(pluginmanager):
    if pluginmanager.has_plugin("pytest-qt") and not has_qt():  # it would stop the whole run
        pluginmanager.set_blocked("pytest-qt")


def pytest_runtest_setup(item):
    if item.get_closest_marker("qt"):
        require_qt()


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers(config):
    """One more than the cores, since tests often wait. Slow tests need the machine alone."""
    cores = yield
    return 0 if config.option.markexpr == "slow" else cores + 1


def pytest_xdist_setupnodes(config):
    """Compiles Dojo once while the workers collect, rather than in each of them."""
    env = os.environ | {"KUMITE_HOME": str(config.rootpath / "build" / "home")}
    config.stash[_COMPILER] = subprocess.Popen([sys.executable, "-c", _COMPILE_DOJO], env=env)


def pytest_xdist_node_collection_finished(node):
    node.config.stash[_COMPILER].wait()


@pytest.fixture(autouse=True)
def silence(monkeypatch):
    """Set anew for each test, since ale-py changes it behind Python's back."""
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")


@pytest.fixture(autouse=True)
def home(nothing_left_running, tmp_path, monkeypatch):  # noqa: F811
    """Every test gets a home folder of its own, under an awkward name.

    The check for leaks is asked for first, so that it comes after all else has been undone.
    """
    folder = tmp_path / "Zoë's home"
    monkeypatch.setenv("KUMITE_HOME", str(folder))
    return folder
