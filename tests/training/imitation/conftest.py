from importlib.util import find_spec

import pytest
from support import require

from kumite.replays.store import Store


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    require(find_spec("minari"), "The train extra")
    folder = tmp_path / "Zoë's datasets"
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(folder))
    return folder


@pytest.fixture
def store():
    with Store() as store:
        yield store
