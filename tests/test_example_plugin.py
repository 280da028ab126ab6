"""The example's game and learner work wherever Kumite's own do. tests/test_install.py uses pip."""

import ast
import json
import re
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test
from support.images import use_images
from support.plugins import EXAMPLE
from support.training import require_training, trained
from typer.testing import CliRunner

import kumite
from kumite.agents.library import library
from kumite.cli.main import app
from kumite.engine.remote.launchers.opening import open_on
from kumite.errors import EngineError, KumiteError, UsageError
from kumite.training import worker
from kumite.training.config import TrainingConfig
from kumite.training.runs import CONFIG, RunState, create_run

pytestmark = pytest.mark.usefixtures("example_plugin")
SMALL = kumite.EnvironmentSettings(frame_shape=(24, 32, 1), extras=["position", "move"])


def command(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in words else result.stdout


def test_it_uses_public_names_alone():
    for path in EXAMPLE.glob("kumite_footsies/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "kumite":
                assert node.module == "kumite.errors" or {n.name for n in node.names} <= {
                    *kumite.__all__
                }


def test_the_game_on_its_page_keeps_the_contract():
    page = (EXAMPLE.parents[1] / "docs" / "plugins.md").read_text(encoding="utf-8")
    game, check = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[:2]
    assert "check_game(Shove)" in check
    exec(game + check, {})


def test_it_is_listed_and_plays_alike_in_a_child_process():
    [listed] = [game for game in command("games", "--json") if game["id"] == "footsies"]
    assert listed["ready"] and listed["characters"] == ["Fox", "Crane"]
    match = ("match", "random", "cpu:3", "--game", "footsies", "--seed", 4, "--json")
    here, there = command(*match), command(*match, "--engine", "process")
    assert (here["checksum"], here["winner"]) == (there["checksum"], 1)


@pytest.mark.medium
@pytest.mark.qt
def test_its_replay_is_verified_reported_and_exported(tmp_path):
    command("match", "cpu:2", "cpu:3", "--game", "footsies", "--seed", 1)
    assert "is sound" in command("replay", "verify", 1)
    assert "Kick" in command("replay", "show", 1)
    for name, frames in (("a.png", ()), ("a.mp4", ("--frames", "100-130")), ("a.kumite", ())):
        command("replay", "export", 1, tmp_path / name, *frames)
        assert (tmp_path / name).stat().st_size > 1000
    command("replay", "import", tmp_path / "a.kumite")


@pytest.mark.medium
def test_it_holds_a_tournament(tmp_path):
    rules = tmp_path / "cup.toml"
    rules.write_text('game = "footsies"\nentrants = ["idle", "cpu:3"]\npairs = 2\nseed = 0\n')
    standings = command("tournament", "run", rules, "--jobs", 2, "--json")["standings"]
    assert standings[-1]["agent"] == "idle"


@pytest.mark.medium
@pytest.mark.filterwarnings("error")
def test_it_is_an_environment_of_each_kind():
    with kumite.make("footsies", SMALL) as env:
        check_env(env, skip_render_check=True)
        single = env.reset(seed=1)[0]
    parallel_api_test(kumite.parallel_env("footsies", SMALL), num_cycles=50)
    with closing(kumite.make_vec("footsies", 2, SMALL, workers=1)) as envs:
        assert (envs.reset(seed=0)[0]["frame"][1] == single["frame"]).all()


@pytest.mark.medium
def test_gymnasium_knows_its_id():
    code = "import gymnasium, kumite; print(gymnasium.make('kumite/Footsies-v0').action_space)"
    assert "[9 3]" in subprocess.check_output([sys.executable, "-c", code], text=True)


def reinforced(**keys):
    config = {"name": "fox", "game": "footsies", "learner": "reinforce", "ppo": {"envs": 4}}
    run = create_run(TrainingConfig.checked(config | {"steps": 256} | keys))
    worker.main(run.folder)
    assert run.state() is RunState.FINISHED, run.problem()
    return run


def weights_of(run):
    return np.load(run.checkpoints()[-1] / "reinforce.npy")


@pytest.mark.medium
def test_its_learner_trains_resumes_and_is_started_from():
    run = reinforced(options={"learning_rate": 0.5})
    first = weights_of(run)
    assert first.any() and "mean_return" in run.points()[-1]
    assert command("match", "fox", "cpu:1", "--game", "footsies", "--json")["frames"] > 100

    frozen = {"learning_rate": 0}
    (run.folder / CONFIG).write_text(run.config().changed(steps=512, options=frozen).text())
    worker.main(run.folder)
    assert int(run.checkpoints()[-1].name) == 512 and (weights_of(run) == first).all()
    assert (weights_of(reinforced(name="cub", start_from="fox", options=frozen)) == first).all()


@pytest.mark.medium
def test_its_learner_plays_in_a_league_on_dojo():
    league = {"turn": 256, "matches": 2}
    run = reinforced(game="dojo", method="league", league=league, steps=768)
    assert run.payoff().names[:2] == ["start", "main 1"]


@pytest.mark.medium
@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("def update(self, env): super().update(env)", "must return a dict of single numbers"),
        ("config_keys = ('elite',)", "as in 'options.elite'"),
        (
            "def export(self, path): self.weights = self.weights.astype('d'); super().export(path)",
            "What the learner faulty exports cannot play",
        ),
        ("steps = 1 / 0", "ZeroDivisionError: division by zero, at faulty.py line 3"),
    ],
)
def test_a_faulty_learner_is_told_what_is_wrong(install_package, body, words):
    source = f"from kumite_footsies.learner import Reinforce\nclass Faulty(Reinforce):\n    {body}"
    install_package("faulty", {"kumite.learners": {"faulty": "faulty:Faulty"}}, faulty=source)
    with pytest.raises((AssertionError, KumiteError), match=words):
        reinforced(learner="faulty")
    assert not library.entries()


def test_a_key_that_its_learner_does_not_read_is_refused():
    with pytest.raises(UsageError, match=r"not read ppo\.clip.*options\.learning_rate"):
        reinforced(ppo={"clip": 0.1})


@pytest.mark.slow
def test_it_trains_an_agent_that_then_plays():
    require_training()
    trained(game="footsies", ppo={"envs": 2, "rollout": 128})
    assert command("match", "pupil", "cpu:1", "--game", "footsies", "--json")["frames"] > 100


@pytest.mark.slow
def test_an_image_without_it_says_so(monkeypatch):
    use_images(monkeypatch)
    with pytest.raises(EngineError, match=r"lacks Footsies.*kumite-footsies"):
        open_on("docker", "footsies")
