import sys

import pytest


@pytest.fixture(autouse=True)
def torch_as_it_was(monkeypatch):
    """A learner sets up its whole process, which here is shared with other tests."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    yield
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)
