import sys
from types import SimpleNamespace

import pytest
from support.playing import play

from kumite.agents import kinds
from kumite.agents.controller import LEAST_VIEW, Policy
from kumite.agents.controllers.base import UserAgent
from kumite.agents.library import adding
from kumite.agents.spec import AgentSpec, SpecForm
from kumite.errors import UsageError


@pytest.mark.parametrize(
    ("text", "form", "value"),
    [
        (" Human", SpecForm.PERSON, ""),
        ("cpu", SpecForm.GAME_CPU, ""),
        ("CPU: 3 ", SpecForm.GAME_CPU, "3"),
        ("Brawler ", SpecForm.BUILT_IN, "brawler"),
        ("Docker:Me/Fighter:1", SpecForm.IMAGE, "Me/Fighter:1"),
        ("llm:m:7b@http://localhost:1/v1", SpecForm.LANGUAGE_MODEL, "m:7b@http://localhost:1/v1"),
        ("docker", SpecForm.NAME_OR_PATH, ""),
        ("cpu killer", SpecForm.NAME_OR_PATH, ""),
        ("C:\\bots\\cpu:3.py", SpecForm.NAME_OR_PATH, ""),
    ],
)
def test_a_spec_is_parsed_in_any_case(text, form, value):
    assert AgentSpec.parse(text) == (text, form, value)


@pytest.mark.parametrize("text", ["cpu", "cpu:", "cpu:0", "cpu:-1", "cpu:1.5", "cpu:" + "9" * 5000])
def test_the_cpu_needs_a_level(text):
    with pytest.raises(UsageError, match="needs a level from 1 up"):
        AgentSpec.parse(text).cpu_level()


def test_a_new_kind_needs_only_a_row_and_a_controller(tmp_path, monkeypatch):
    class Repeater(UserAgent, Policy):
        def launch(self, spec, seat, seed):
            self.settings = LEAST_VIEW

        def decide(self, observation):
            return int(self.source.file.read_text()), 0

    module = SimpleNamespace(Repeater=Repeater)
    monkeypatch.setitem(sys.modules, "kumite.agents.controllers.repeater", module)
    row = kinds.AgentKind("Repeater", "repeater:Repeater", (), "It holds no code.", ".move")
    monkeypatch.setitem(kinds.KINDS, "repeater", row)
    monkeypatch.setitem(kinds.KINDS_BY_SUFFIX, ".move", "repeater")
    (tmp_path / "left.move").write_text("1")

    with pytest.raises(UsageError, match="`mirror` has no effect on left, whose kind is repeater"):
        adding.add(str(tmp_path / "left.move"), {"mirror": True})
    adding.add(str(tmp_path / "left.move"), {})
    record = play("left", "idle", max_frames=200)
    assert (record.players[0].kind, record.result.frames) == ("repeater", 200)
