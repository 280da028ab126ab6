"""Every later version must open the samples in `formats`. Add to them, but never change one."""

import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from support.playing import play

from kumite.errors import UsageError
from kumite.matches.runner import Runner
from kumite.training import worker
from kumite.training.checkpoints import CONFIG
from kumite.training.colosseum.file import read_contest
from kumite.training.config import TrainingConfig, read_config
from kumite.training.corrections.checkpoint_copy import correction_match
from kumite.training.runs import RunState, run_named, runs_folder

SAMPLES = Path(__file__).with_name("formats")


@pytest.fixture
def run():
    shutil.copytree(SAMPLES / "run-1", runs_folder() / "first")
    return run_named("first")


def test_no_default_changes_under_a_stored_config():
    then, now = read_config(SAMPLES / "defaults-1.toml"), TrainingConfig()
    assert then.model_dump(exclude={"view"}) == now.model_dump(exclude={"view"})
    assert then.view_settings == now.view_settings


def test_a_run_is_listed_and_its_checkpoint_plays(run):
    assert (run.name, run.state(), run.points()[-1]["steps"]) == ("First", RunState.FINISHED, 256)
    assert run.trained_seconds() > 0
    assert play(run.newest_policy(), "idle", max_frames=200).result.ending == "aborted"


def test_a_match_to_correct_it_is_unrated_even_if_nobody_steps_in(run):
    result = Runner(replace(correction_match(run), watched=False)).run().result
    assert result.ending.fought and not result.rated


def test_a_run_trains_on(run):
    (run.folder / CONFIG).write_text(run.config().changed(steps=512).text())
    assert worker.main(run.folder) == 0, run.problem()
    assert [point["steps"] for point in run.points()] == [256, 512]
    assert [agent.name for agent in run.agents()] == ["First"]


def test_a_newer_run_is_listed_and_left_untouched(run):
    (run.folder / CONFIG).write_text("format = 2")
    run.note(state="queued", created="2031-01-01")
    before = {path: path.read_bytes() for path in run.folder.rglob("*.*")}
    assert run_named("first").state() is RunState.STOPPED
    with pytest.raises(UsageError, match="newer Kumite"):
        run.start(1)
    assert {path: path.read_bytes() for path in run.folder.rglob("*.*")} == before


def test_a_colosseum_file():
    rules, _, *practice, (model,) = read_contest(path := SAMPLES / "colosseum-1.toml")
    assert (rules.name, rules.game, rules.pairs, rules.seed) == ("Cup", "dojo", 2, 7)
    assert practice == [4, "cpu:2"]
    assert model.model_dump().items() >= tomllib.loads(path.read_text())["models"][0].items()
