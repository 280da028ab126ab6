"""Going on from checkpoints that a power cut or a failing disk has damaged."""

import json
import shutil

import numpy as np
import pytest
from support.training import require_training, trained

from kumite.errors import KumiteError
from kumite.training import runs, worker
from kumite.training.checkpoints import OPTIMIZER, WEIGHTS


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    require_training()
    monkeypatch.setattr(runs, "Trainer", lambda run, warnings: (worker.main(run.folder), warnings))


def steps_of(run):
    return [int(folder.name) for folder in run.checkpoints()]


def zero_a_block(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + bytes(4096) + data[8192:])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda folder: [file.write_bytes(b"") for file in folder.iterdir()],
        lambda folder: zero_a_block(folder / WEIGHTS),
        lambda folder: (folder / OPTIMIZER).unlink(),
        lambda folder: (folder / "checkpoint.json").write_bytes(bytes(20)),
    ],
    ids=["empty", "zeroed", "missing", "no time"],
)
def test_it_goes_on_from_the_newest_that_opens_and_keeps_the_damaged(spoil):
    run = trained(steps=1024, checkpoint_seconds=1e-6)
    run.note(state="stopped")
    for folder in run.checkpoints()[-2:]:
        spoil(folder)
    code, warnings = run.start()
    assert code == 0 and [each.split()[3] for each in warnings] == ["1,024", "768"]
    assert [point["steps"] for point in run.points()] == steps_of(run) == [256, 512, 768, 1024]
    assert len(list(run.folder.glob("checkpoints/*.damaged"))) == 2


def test_with_none_that_opens_it_does_not_start_again_over_the_agent():
    run = trained(steps=256)
    (run.checkpoints()[-1] / WEIGHTS).write_bytes(b"")
    with pytest.raises(KumiteError, match="No checkpoint of pupil opens"):
        run.start(1)
    assert steps_of(run) == [256]


@pytest.mark.medium
def test_a_league_of_version_1_goes_on_with_its_learners_steps():
    run = trained(method="league", steps=768, league={"turn": 512, "matches": 2})
    folder = run.checkpoints()[-1]
    state = json.loads((folder / "league.json").read_text())
    for name, steps in state.pop("learners").items():
        (folder / name / WEIGHTS).rename(folder / f"{name}.{WEIGHTS}")
        np.savez(folder / f"{name}.{OPTIMIZER}", steps=steps, **np.load(folder / name / OPTIMIZER))
        shutil.rmtree(folder / name)
    (folder / "league.json").write_text(json.dumps(state))
    (folder / "checkpoint.json").write_text('{"seconds": 1}')
    (run.folder / "training.toml").write_text(run.config().changed(steps=1024).text())
    run.note(state="stopped")
    assert run.start() == (0, [])
    state = json.loads((run.checkpoints()[-1] / "league.json").read_text())
    assert state["learners"] == {"main-1": 768, "exploiter": 768}


@pytest.mark.medium
def test_a_league_goes_back_to_before_a_member_was_dropped():
    league = {"turn": 256, "pool": 2, "matches": 2, "exploiters": 0}
    run = trained(method="league", league=league, steps=512)
    run.note(state="stopped")
    (run.checkpoints()[-1] / "league.json").write_bytes(b"")
    assert run.start()[0] == 0, run.problem()
    assert run.payoff().names == ["start", "main 2"]


def test_more_minutes_keep_a_limit_of_steps_until_it_is_reached():
    run = trained(steps=768)
    (run.folder / runs.CONFIG).write_text(run.config().changed(steps=1024).text())
    run.start(60)
    assert (run.config().steps, steps_of(run)[-1]) == (1024, 1024)
    run.start(0.002)
    assert run.config().steps is None and steps_of(run)[-1] > 1024
