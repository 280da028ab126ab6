from unittest.mock import Mock

import pytest
from support.playing import write_script

from kumite.agents.library import library
from kumite.cli.main import main
from kumite.engine import registry
from kumite.matches import resolve
from kumite.replays.store import Store


@pytest.mark.medium
def test_a_series_looks_up_its_game_and_its_agents_once(tmp_path, monkeypatch):
    # An import of compiled code makes the first match rehearse it, on a game of its own.
    script = write_script(tmp_path, "import ctypes\ndef act(observation):\n    return 0, 0")
    find_game, find_agent = Mock(wraps=registry.find_game), Mock(wraps=library.find)
    for module in (registry, resolve):
        monkeypatch.setattr(module, "find_game", find_game)
    monkeypatch.setattr(library, "find", find_agent)

    with pytest.raises(SystemExit, match="0"):
        main(["match", str(script), "cpu:3", "--count", "3", "--max-frames", "10"])

    with Store() as store:
        assert store.count() == 3
    assert (find_game.call_count, find_agent.call_count) == (1, 1)
