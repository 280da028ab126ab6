"""Runs every file in examples/, as a user would."""

import json
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import nbclient
import nbformat
import pytest
from support import require
from support.boxing import install_boxing
from support.network import loopback_only

from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner

EXAMPLES = Path(__file__).parents[1] / "examples"
FILES = sorted(
    path for path in EXAMPLES.rglob("*") if path.is_file() and "__pycache__" not in path.parts
)
ON_RAY = EXAMPLES / "rllib_two_policies.py"
FILES.remove(ON_RAY)
FILES = [path for path in FILES if path.parent.name != "training"]  # tests/training runs those
FILES = [path for path in FILES if not path.is_relative_to(EXAMPLES / "plugin")]  # has its own
FILES = [path for path in FILES if path.parent.name != "variants"]  # tests/games/dojo plays those
FILES.remove(EXAMPLES / "hub.toml")  # tests/hub reads it
FILES.remove(EXAMPLES / "single_file_ppo.py")  # tests/envs sees that it learns
FILES.remove(EXAMPLES / "offline_rl.py")  # tests/training/imitation runs it, with its dataset
FILES.remove(EXAMPLES / "colosseum" / "local.toml")  # its models are the user's to name
SLOW = ("round-robin.toml", "gauntlet.toml", "train_and_fight.py", "study.ipynb")


def assert_plays(script, game="dojo"):
    result = Runner(MatchRequest((str(script), "idle"), game, max_frames=400)).run().result
    assert (result.ending, result.frames) == ("aborted", 400), result.detail


@pytest.mark.medium
@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=path.name, marks=pytest.mark.slow if path.name in SLOW else ())
        for path in FILES
    ],
)
def test_the_example_runs(path, tmp_path):
    if path.suffix == ".ipynb":
        notebook = nbformat.read(path, as_version=4)
        nbclient.execute(notebook, cwd=str(tmp_path))
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
        assert any("image/png" in output.get("data", ()) for output in outputs)
    elif path.suffix == ".toml":
        command = [sys.executable, "-m", "kumite", "tournament", "run", path, "--json"]
        result = json.loads(subprocess.check_output(command, cwd=tmp_path))
        assert len(result["standings"]) > 2 and result["matches"]
    elif path.name == "boxer.py":
        install_boxing()
        assert_plays(path, "boxing")
    elif path.parent.name == "bots":
        assert_plays(path)
    else:
        trains = "stable_baselines3" in path.read_text(encoding="utf-8")
        require(not trains or find_spec("stable_baselines3"), "Stable-Baselines3")
        assert subprocess.check_output([sys.executable, path], cwd=tmp_path).strip()
        if trains:
            assert_plays(tmp_path / "trained" / "agent.py")


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_rllib_example_trains_both_policies(tmp_path):
    require(find_spec("ray") and find_spec("torch"), "RLlib")
    printed = subprocess.check_output(
        loopback_only(sys.executable, ON_RAY), cwd=tmp_path, text=True
    )
    assert re.search(r"^1 agent_0: \S+ agent_1: \S+$", printed, re.MULTILINE), printed
