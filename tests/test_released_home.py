"""The first release fills a home folder, and this version opens all of it."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support import require
from support.boxing import boxing_rom
from support.installing import ROOT, run

from kumite.replays.playback import Playback
from kumite.replays.store import Store
from kumite.system.home import cache

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

RELEASE = "8475c35"


@pytest.fixture
def released_python(tmp_path):
    """It has the released Kumite, and this Python's libraries."""
    archive = subprocess.run(
        ["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=False
    )
    require(archive.returncode == 0, "The repository's history")
    (source := tmp_path / "release").mkdir()
    run("tar", "-x", "-C", source, input=archive.stdout)
    run("uv", "venv", "--python", sys.executable, venv := tmp_path / "venv")
    run("uv", "pip", "install", "--python", venv, "--no-deps", source, "tomli-w")
    packages = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    (packages / "libraries.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return venv / "bin" / "python"


def test_a_home_that_the_first_release_filled_opens_whole(released_python, tmp_path):
    environment = os.environ | {"KUMITE_CACHE": str(cache() / "tests" / RELEASE)}

    def old(*words):
        return run(released_python, "-m", "kumite", *words, env=environment, cwd=tmp_path)

    def new(*words):
        return run(sys.executable, "-m", "kumite", *words, cwd=tmp_path)

    def listed(kumite, *words):
        return json.loads(kumite(*words, "--json"))

    examples = tmp_path / "release" / "examples"
    (roms := tmp_path / "roms").mkdir()
    (roms / "boxing.bin").write_bytes(boxing_rom().read_bytes())
    (tmp_path / "cup.toml").write_text('name = "Cup"\npairs = 1\nentrants = ["Feet", "cpu:2"]')
    (tmp_path / "train.toml").write_text("steps = 4096")
    assert old("--version").split() == ["kumite", "0.1.0"]
    old("roms", "add", roms)
    old("agent", "add", examples / "bots" / "footsies.py", "--name", "Feet", "--yes")
    old("agent", "export", "Feet", "feet.kumite-agent")
    old("match", "Feet", "cpu:3", "--count", "2")
    old("match", examples / "bots" / "boxer.py", "cpu:1", "--game", "boxing", "--max-frames", "300")
    old("replay", "export", "1", "first.kumite")
    old("tournament", "run", "cup.toml", "--jobs", "1")
    old("train", "train.toml", "--name", "Pupil")
    run(released_python, examples / "single_agent.py", env=environment, cwd=tmp_path)
    matches, agents = listed(old, "replay", "list"), listed(old, "agent", "list")
    cup = listed(old, "tournament", "show", "1")

    kept = ("id", "game", "players", "winner", "ending", "frames", "checksum")
    assert len(matches) >= 6
    for before, after in zip(matches, listed(new, "replay", "list"), strict=True):
        assert [after[key] for key in kept] == [before[key] for key in kept]
    with Store() as store:
        for match in matches:
            with Playback(store.replay(match["id"])) as playback:
                assert playback.frame(match["frames"] - 1).picture.any()
    assert {each["name"] for each in agents} <= {a["name"] for a in listed(new, "agent", "list")}
    assert len(listed(new, "tournament", "show", "1")["matches"]) == len(cup["matches"]) == 2
    assert "Pupil" in new("train", "--list") and "Feet" in new("stats", "--by", "version")
    new("replay", "show", "1")
    new("replay", "verify", "3")
    new("replay", "import", "first.kumite")
    new("agent", "add", "feet.kumite-agent", "--name", "Imported", "--yes")
    new("train", "--resume", "Pupil", "--minutes", "0.05")
    assert listed(new, "match", "Imported", "Pupil")["ending"] in ("knockout", "time", "draw")
    assert {each["name"]: each["status"] for each in listed(new, "doctor")}["boxing"] == "ok"
