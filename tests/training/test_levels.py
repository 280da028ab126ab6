import numpy as np
import pytest
from support.training import small_config, trained

import kumite
from kumite.training import levels
from kumite.training.checkpoints import WEIGHTS
from kumite.training.job import TrainingJob
from kumite.training.levels import LevelMeter, highest_beaten
from kumite.training.runs import create_run, last_level


def record(wins, matches):
    return [True] * wins + [False] * (matches - wins)


def test_a_level_is_beaten_only_when_chance_does_not_explain_it():
    results = {1: record(8, 8), 2: record(17, 24), 3: record(16, 24), 4: record(6, 8)}
    assert highest_beaten(results) == {"level": 2, "level_win_rate": 17 / 24}
    assert highest_beaten({1: record(6, 8), 2: record(0, 8)}) == {
        "level": 0,
        "level_win_rate": 0.75,
    }


@pytest.mark.medium
def test_its_matches_are_those_of_an_evaluation():
    meter, seed = LevelMeter(small_config(characters=["Gorm"]), lambda: False), 2**39
    policy = trained(steps=256, characters=["Gorm"]).newest_policy()
    wins = meter._play(policy, [1, 8] * 12, seed)  # so it meets level 1 as P1
    real = kumite.evaluate(policy, "cpu:1", 48, seed=seed, characters=("Gorm", None)).table()
    assert wins[::2] == (real["score"][::4] == 1).tolist()
    assert sum(wins[::2]) > sum(wins[1::2])


@pytest.mark.medium
def test_measuring_is_recorded_and_changes_no_weight(monkeypatch):
    plain = trained(name="plain", steps=1024)
    for name, value in (("_LEAST_STEPS", 0), ("_LEAST_SECONDS", 0), ("_NEAR", 2), ("_FAR", 1)):
        monkeypatch.setattr(levels, name, value)
    measured = trained(name="measured", steps=1024)
    assert last_level(plain.points()) is None
    assert [point["steps"] for point in measured.points() if "level" in point] == [256, 1024]
    first, second = (dict(np.load(run.checkpoints()[-1] / WEIGHTS)) for run in (plain, measured))
    assert all((first[name] == second[name]).all() for name in first)


def test_stop_ends_a_measurement(monkeypatch):
    monkeypatch.setattr(levels, "_STOP_SECONDS", -1)
    run = trained(steps=256)
    assert LevelMeter(run.config(), lambda: True).measure(run.newest_policy(), 256) == {}


def test_points_are_thinned_but_the_last_is_kept(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(TrainingJob, "seconds", property(lambda _: now[0]))
    run = create_run(small_config(steps=10**6))
    job = TrainingJob(run)
    for update in range(1, 68):
        assert job.goes_on()
        now[0] = update / 32
        job.report(100 * update, {})
    job.close()
    assert [point["steps"] for point in run.points()] == [*range(800, 6700, 800), 6700]
    assert [point["steps_per_second"] for point in run.points()] == pytest.approx([3200] * 9)
