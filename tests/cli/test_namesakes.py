"""Two agents of one name are told apart in all that the commands print."""

import json

import pytest
from support.playing import write_script
from support.tournaments import PUNCHER

from kumite.cli.main import main
from kumite.replays.names import distinct_names
from kumite.replays.record import Player


@pytest.fixture
def kumite(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit, match="0"):
            main(list(map(str, arguments)))
        return capsys.readouterr().out

    return run


@pytest.mark.medium
def test_every_command_tells_namesakes_apart(kumite, tmp_path):
    twins = []
    for folder in (tmp_path / "ann", tmp_path / "bob"):
        folder.mkdir()
        twins.append(write_script(folder, PUNCHER, "twin.py"))
    total = kumite("match", *twins, "--count", 2, "--max-frames", 5).splitlines()[-1]
    assert total == "In all: twin (ann) won 0, twin (bob) won 0, 0 drawn, 2 cut off"
    for twin in twins:
        kumite("match", twin, "cpu:8", "--seed", 1)
    kumite("tournament", "export", "all", tmp_path / "site", "--videos", 0)
    listed = json.loads(kumite("replay", "list", "--json"))
    assert [each["players"][0] for each in listed[:2]] == ["twin (bob)", "twin (ann)"]
    for text in (
        kumite("replay", "list", "--limit", 2),
        kumite("replay", "show", 1),
        kumite("stats"),
        kumite("leaderboard"),
        (tmp_path / "site" / "matches.html").read_text(encoding="utf-8"),
    ):
        assert "twin (ann)" in text and "twin (bob)" in text


def test_an_agent_that_plays_itself_goes_by_its_seat(kumite):
    total = kumite("match", "idle", "idle", "--count", 2, "--max-frames", 5).splitlines()[-1]
    assert total.startswith("In all: idle (P1) won 0, idle (P2) won 0")


@pytest.mark.parametrize(
    ("sources", "names"),
    [
        (("/a/bot.py", r"C:\b\bot.py"), ["bot (a)", "bot (b)"]),
        (("hub:3", "hub:12"), ["bot (hub:3)", "bot (hub:12)"]),
        (("/x/a/bot.py", "/y/a/bot.py", "/b/bot.py"), ["bot (1)", "bot (2)", "bot (b)"]),
    ],
)
def test_namesakes_get_the_shortest_hint_that_differs(sources, names):
    assert distinct_names([Player("bot", "script", source) for source in sources]) == names
