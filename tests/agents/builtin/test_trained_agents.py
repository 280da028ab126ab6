"""The trained agents that come with Kumite."""

from itertools import combinations

import pytest
from support.playing import play

import kumite
from kumite.agents.builtin import BUILT_IN
from kumite.agents.catalog import controller_for, find_source, offers
from kumite.agents.copies.export import export
from kumite.agents.library import adding
from kumite.engine.registry import find_game
from kumite.errors import UsageError
from kumite.training.config import read_config

RIVALS = [name for name in BUILT_IN if name.startswith("rival-")]


def win_rate(agent, opponent):
    return kumite.evaluate(agent, opponent, 200, seed=31_000, progress=False).win_rate


@pytest.mark.medium
@pytest.mark.parametrize(
    ("agent", "beaten", "least"),
    [("student", "cpu:5", 0.9), ("sensei", "cpu:8", 0.95), *((r, "cpu:8", 0.6) for r in RIVALS)],
)
def test_it_beats_the_cpu(agent, beaten, least):
    assert win_rate(agent, beaten) >= least


@pytest.mark.slow
@pytest.mark.parametrize("pair", list(combinations(RIVALS, 2)), ids=" ".join)
def test_no_pairing_of_rivals_is_one_sided(pair):
    assert 0.33 <= win_rate(*pair) <= 0.67


def test_each_character_has_a_rival_with_a_persons_reactions():
    spec = find_game("dojo").spec
    delayed = [(offer.characters, offer.delay) for offer in offers(spec, 1) if offer.delay]
    assert delayed == [((name,), 15) for name in spec.character_names]


@pytest.mark.parametrize("agent", ["student", "sensei", *RIVALS])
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
