import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from support.agents import agent_folder
from typer.testing import CliRunner

from kumite.cli.main import app
from kumite.engine.registry import GROUP, find_game, game_ids, games, open_game, plugin_problems
from kumite.errors import UsageError
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner

PLUGIN = """
from kumite.engine.spec import GameSpec
from support.tally_game import Tally

def named(game_id):
    class Named(Tally):
        spec = GameSpec(id=game_id, title="Named", version="1", buttons=("A",), height=2, width=4)
    return Named

One, Dojo, Boxing, Shouting = map(named, ("one", "dojo", "boxing", "ONE"))

def several():
    return map(named, ("two", "three"))

def twice():
    return map(named, ("two", "two"))

def failing():
    raise OSError("no such disk")
"""


def test_an_entry_point_gives_one_game_or_lists_several(install_package):
    install_package("extra", {GROUP: {"one": "extra:One", "more": "extra:several"}}, extra=PLUGIN)
    added = [entry.spec.id for entry in games() if entry.package == "extra"]
    assert (added, plugin_problems()) == (["one", "two", "three"], [])
    assert type(open_game("Three")).spec.id == "three"


@pytest.mark.medium
@pytest.mark.parametrize(
    ("name", "target", "fault"),
    [
        ("bad", "absent:Game", "failed to load (ModuleNotFoundError"),
        ("bad", "extra:failing", "gives no game (OSError: no such disk, at extra.py line"),
        ("bad", "extra:PLUGIN", "failed to load (AttributeError"),
        ("bad", "extra:Tally", "not a subclass of kumite.Game with a `spec`"),
        ("bad", "extra", "not a subclass of kumite.Game"),
        ("bad", "extra:One", "must be named after its game's id, 'one'"),
        ("bad", "extra:twice", "claims the id 'two'"),
        ("ONE", "extra:Shouting", "only small letters"),
        ("dojo", "extra:Dojo", "claims the id 'dojo', which 'dojo' of kumite has"),
        ("boxing", "extra:Boxing", "claims the id 'boxing', which 'emulated' of kumite has"),
    ],
)
def test_a_faulty_plugin_is_named_and_stops_nothing_else(install_package, name, target, fault):
    install_package("a-faulty", {GROUP: {name: target}}, extra=PLUGIN)
    install_package("sound", {GROUP: {"one": "extra:One"}})
    [problem] = plugin_problems()
    assert f"{name!r} of the package a-faulty" in problem and fault in problem
    packages = [find_game(game_id).package for game_id in ("dojo", "boxing", "one")]
    assert packages == ["kumite", "kumite", "sound"]
    assert sorted(entry.spec.id for entry in games()) == sorted(game_ids())
    with pytest.raises(UsageError, match="Unknown game 'bad'") as refusal:
        find_game("bad")
    assert problem in str(refusal.value)


def test_the_commands_name_a_faulty_plugin(install_package):
    install_package("faulty", {GROUP: {"bad": "absent:Game"}})
    [problem] = plugin_problems()
    assert problem in CliRunner().invoke(app, ["games"]).stdout
    listed = CliRunner().invoke(app, ["games", "--json"])
    assert json.loads(listed.stdout)[0]["ready"] and problem in listed.stderr
    checked = CliRunner().invoke(app, ["doctor", "--json"])
    finding = {"name": "Plug-in", "status": "problem", "message": problem}
    assert checked.exit_code == 1 and finding in json.loads(checked.stdout)


def test_finding_dojo_loads_no_other_game_and_no_compiler(install_package):
    install_package("a", {GROUP: {"slow": "slow:Game"}}, slow="")
    code = (
        "import sys; from kumite.engine.registry import find_game; find_game('dojo'); "
        "print({'slow', 'kumite.games.emulated', 'numba'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif(sys.platform == "win32", reason="It makes symbolic links.")
def test_a_python_that_borrows_kumite_finds_its_games(tmp_path):
    """It has the libraries, and only the host tells it where Kumite and its entry points are."""
    libraries = tmp_path / "libraries"
    libraries.mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "kumite" not in path.name:
            (libraries / path.name).symlink_to(path)
    venv.create(tmp_path / "python", symlinks=True)
    next((tmp_path / "python").glob("**/site-packages")).joinpath("own.pth").write_text(
        str(libraries)
    )
    code = """
        import kumite
        assert kumite.make("dojo").unwrapped.game_spec.title == "Dojo"
        def act(observation):
            return 0, 0
    """
    agent = agent_folder(tmp_path / "agent", code, python=str(tmp_path / "python/bin/python"))
    result = Runner(MatchRequest((str(agent), "idle"), max_frames=120)).run().result
    assert (result.ending, result.frames) == ("aborted", 120), result.detail
