from copy import deepcopy

import numpy as np
import pytest
from support.boxing import install_boxing
from support.playing import Witness, runner_for, write_script

import kumite
from kumite.engine import pad
from kumite.engine.registry import open_game
from kumite.errors import UsageError
from kumite.matches.branch import RECORDED, BranchPoint
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.analysis.eye import Eye
from kumite.replays.store import Store

WRAPPED = {
    "frame_shape": (40, 48, 1),
    "plain": False,
    "step_ratio": 4,
    "repeat_action": 2,
    "no_op_max": 5,
    "delay": 13,
    "stack_frames": 3,
    "dilation": 2,
    "add_last_action": True,
    "stack_actions": 4,
    "scale": True,
    "flatten": True,
    "extras": (),
    "role": "P1",
    "mirror": True,
}


class Watcher(Witness):
    def __init__(self, **options):
        super().__init__(frames=True, **options)
        self.decisions = []

    def on_decision(self, decision):
        self.decisions.append(deepcopy(decision))


@pytest.fixture
def store():
    with Store() as store:
        yield store


def bot(folder, view, before=""):
    return write_script(
        folder,
        f"""
        import random, time
        from kumite import report
        VIEW = {view!r}

        def act(observation):
            {before}
            report(value=random.random())
            return random.randrange(9), random.randrange(2)
        """,
    )


def assert_rebuilt(eye, live):
    """Forwards, and then hopping backwards, which starts the view anew each time."""
    assert len(live) > 10
    for decision in [*live, *live[::-7]]:
        np.testing.assert_equal(tuple(eye.decision(eye.number_at(decision.frame))), tuple(decision))


@pytest.mark.medium
@pytest.mark.parametrize("view", [{}, WRAPPED, {"sound": True, "add_last_action": True}])
def test_the_eye_rebuilds_what_a_script_was_given_in_dojo(tmp_path, store, view):
    watcher = Watcher()
    record = runner_for("cpu:8", bot(tmp_path, view), store, witness=watcher, seed=3).run()
    with open_game("dojo") as game:
        eye = Eye(store.replay(record.id), 1, game)
        assert len(eye) == len(watcher.decisions) and eye.is_exact
        assert eye.number_at(watcher.decisions[0].frame - 1) is None
        assert_rebuilt(eye, watcher.decisions)


def test_the_eye_knows_a_special_that_was_one_action(tmp_path, store):
    code = """
        import random
        VIEW = {"macro_actions": True, "add_last_action": True}

        def act(observation):
            return random.choice([(0, "special_1"), (0, "special_2"), ("down", "MP"), (7, 0)])
    """
    script, watcher = write_script(tmp_path, code), Watcher()
    record = runner_for("cpu:1", script, store, witness=watcher, max_frames=600).run()
    assert {each.action[1] for each in watcher.decisions} == {0, 2, 10, 11}
    assert_rebuilt(Eye(store.replay(record.id), 1), watcher.decisions[:-1])


@pytest.mark.medium
def test_the_eye_runs_an_emulator_for_pictures_and_shows_the_state_without_one(tmp_path, store):
    install_boxing()
    watcher = Watcher()
    with open_game("boxing") as game:
        script = bot(tmp_path, WRAPPED)
        record = runner_for(script, "cpu:1", store, game, watcher, max_frames=500).run()
        replay = store.replay(record.id)
        assert_rebuilt(Eye(replay, 0, game), watcher.decisions)
    blind, live = Eye(replay, 0), watcher.decisions[20].observation
    del live["frame"]
    assert not blind.is_exact
    np.testing.assert_equal(blind.decision(20).observation, live)


def test_the_eye_follows_late_answers_and_takeovers(tmp_path, store):
    view = {"add_last_action": True, "stack_actions": 3}
    script = bot(tmp_path, view, before="time.sleep(random.choice([0, 0.004, 0.03]))")
    hands = {
        130: lambda runner: runner.take_seat(1, lambda: pad.DOWN),
        301: lambda runner: runner.take_seat(0, lambda: pad.UP),
        350: lambda runner: runner.give_back(0),
        500: lambda runner: runner.give_back(1),
    }
    watcher = Watcher(at=hands)
    replay = store.replay(runner_for(script, "idle", store, None, watcher, max_frames=600).run().id)
    assert replay.seat_summary(0).misses > 3
    assert_rebuilt(Eye(replay, 0), watcher.decisions)


def test_the_eye_of_a_branch_opens_at_its_first_own_frame(store):
    original = store.replay(runner_for("random", "cpu:3", store).run().id)
    request = MatchRequest.branching(BranchPoint(original, 333), (RECORDED, "sentinel"))
    watcher = Watcher()
    eye = Eye(store.replay(Runner(request, [watcher], store).run().id), 1)
    assert eye.frames[0] == 332
    assert_rebuilt(eye, watcher.decisions)


def test_the_eye_rebuilds_a_recorded_episode_of_an_environment(store):
    env = kumite.make(
        "dojo",
        kumite.EnvironmentSettings(frame_shape=(32, 32, 1), role=kumite.Roles.P1),
        kumite.WrappersSettings(stack_frames=2, add_last_action=True),
        kumite.RecordingSettings(store=True),
    )
    seen = [env.reset(seed=4)[0]]
    seen += [env.step([step % 9, step % 4])[0] for step in range(30)]
    env.close()
    with open_game("dojo") as game:
        rebuilt = [each.observation for each in Eye(store.replay(1), 0, game)]
    np.testing.assert_equal(rebuilt, seen)


def test_a_seat_without_observations_is_refused(store):
    replay = store.replay(runner_for("cpu:8", "idle", store, max_frames=400).run().id)
    with pytest.raises(UsageError, match="cpu:8 is given no observations"):
        Eye(replay, 0)
