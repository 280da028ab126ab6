"""Kumite works when installed the way users install it, away from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import require

CHECKOUT = Path(__file__).parents[1]
DRAW_AND_SOUND = """
import kumite.engine.registry as registry
game = registry.open_game("dojo")
game.advance((0, 0), 80)
assert game.picture().std() > 10 and game.sound().any()
"""


def run(*command, folder):
    environment = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """A git repository of the files as they are now, committed or not."""
    require(shutil.which("uv") and shutil.which("git"), "uv or git")
    require((CHECKOUT / ".git").exists(), "A git checkout")
    copy = tmp_path / "source"
    listed = run("git", "ls-files", "-z", "-co", "--exclude-standard", folder=CHECKOUT)
    for name in filter(None, listed.split("\0")):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    run("git", "init", "-q", folder=copy)
    run("git", "add", ".", folder=copy)
    run("git", "-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm", "t", folder=copy)
    return copy


def install(way, repository, tmp_path):
    """Returns the folder of the new environment's programs."""
    locked = tmp_path / "locked.txt"
    locked.write_text(run("uv", "export", "--no-hashes", "--no-emit-project", folder=repository))
    source = f"git+{repository.as_uri()}"
    if way == "wheel":
        run("uv", "build", "--wheel", "-o", tmp_path, folder=repository)
        [source] = tmp_path.glob("*.whl")
    run("uv", "venv", "-p", sys.executable, folder=tmp_path)
    run("uv", "pip", "install", "-c", locked, source, folder=tmp_path)
    return tmp_path / ".venv" / ("Scripts" if os.name == "nt" else "bin")


@pytest.mark.medium
@pytest.mark.parametrize("way", ["wheel", pytest.param("git URL", marks=pytest.mark.slow)])
def test_an_install_plays_a_match(way, repository, tmp_path):
    programs = install(way, repository, tmp_path)
    [package] = (tmp_path / ".venv").glob("**/site-packages/kumite")

    def resources(folder):
        files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(folder) for path in files}

    manual = {"manual" / path for path in resources(package / "resources" / "manual")}
    assert {Path("manual/index.html"), Path("manual/search/search_index.json")} <= manual
    assert resources(package / "resources") - manual == resources(repository / "resources")
    (tmp_path / "bot.py").write_text("def act(observation):\n    return 0, 1\n")
    played = run(programs / "kumite", "match", "bot.py", "cpu:8", "--json", folder=tmp_path)
    assert (json.loads(played)["winner"], json.loads(played)["ending"]) == (1, "knockout")
    run(programs / "python", "-c", DRAW_AND_SOUND, folder=tmp_path)


@pytest.mark.slow
def test_the_example_plugin_installs_with_pip_beside_a_wheel(repository, tmp_path):
    programs = install("wheel", repository, tmp_path)
    python, kumite = programs / "python", programs / "kumite"
    run("uv", "pip", "install", "pip", folder=tmp_path)
    run(python, "-m", "pip", "install", repository / "examples" / "plugin", folder=tmp_path)
    run(python, "-c", "import kumite; kumite.check_game('footsies')", folder=tmp_path)
    match = ("match", "idle", "cpu:3", "--game", "footsies", "--engine", "process", "--json")
    assert json.loads(run(kumite, *match, folder=tmp_path))["winner"] == 1
    assert "is sound" in run(kumite, "replay", "verify", "1", folder=tmp_path)
    assert not list(programs.parent.glob("**/site-packages/torch"))
    run(kumite, "train", repository / "examples" / "plugin" / "train.toml", folder=tmp_path)
    match = ("match", "fox", "cpu:1", "--game", "footsies", "--count", "40", "--seed", "1")
    tally = run(kumite, *match, folder=tmp_path).splitlines()[-1]
    assert int(re.search(r"fox won (\d+)", tally)[1]) >= 20  # `random` wins none
