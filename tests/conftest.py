import os
import signal

import pytest
from hypothesis import HealthCheck, settings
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
