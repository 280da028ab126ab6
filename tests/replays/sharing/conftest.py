import pytest

from kumite.replays.store import Store


@pytest.fixture
def store():
    with Store() as opened:
        yield opened


@pytest.fixture
def empty(tmp_path):
    """The store of another home."""
    with Store(tmp_path / "other.db") as opened:
        yield opened
