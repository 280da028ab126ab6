"""The trained agents that come with Kumite."""

import pytest
from support.playing import play

from kumite.agents.catalog import controller_for, find_source, offers
from kumite.agents.copies.export import export
from kumite.agents.library import adding
from kumite.engine.registry import find_game
from kumite.errors import UsageError
from kumite.training.config import read_config


@pytest.mark.parametrize(("agent", "beaten"), [("student", "cpu:3"), ("sensei", "cpu:8")])
def test_it_wins_from_either_seat(agent, beaten):
    wins = [play(agent, beaten, seed=seed).result.winner == 0 for seed in range(4)]
    wins += [play(beaten, agent, seed=seed).result.winner == 1 for seed in range(4)]
    assert sum(wins) >= 7


@pytest.mark.parametrize("agent", ["student", "sensei"])
def test_its_config_is_the_one_of_its_view(agent):
    controller = controller_for(agent)
    controller.launch(find_game("dojo").spec, 0, 0)
    assert controller.wait_ready(60) and controller.spec_text == agent
    config = read_config(find_source(agent).folder / "training.toml")
    assert controller.settings == config.view_settings.changed({"role": "P1"})


def test_it_is_offered_for_dojo_alone():
    boxing = find_game("boxing").spec
    assert "sensei" in [offer.spec for offer in offers(find_game("dojo").spec, 0)]
    assert "sensei" not in [offer.spec for offer in offers(boxing, 0)]
    with pytest.raises(UsageError, match="it is for dojo"):
        controller_for("sensei", boxing)


def test_an_exported_one_plays_the_same(tmp_path):
    file = export(find_source("student"), tmp_path / "student.kumite-agent")
    copy = adding.add(str(file), {})
    played = (play(name, "cpu:2", max_frames=600) for name in ("student", copy.name))
    assert len({each.result.checksum for each in played}) == 1
