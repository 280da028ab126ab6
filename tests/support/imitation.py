"""Plays as a person, and trains in this process."""

from itertools import cycle

import numpy as np

from kumite.engine.rows import Phase
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.store import Store
from kumite.training import runs, worker
from kumite.training.config import TrainingConfig
from support.playing import play


def play_as_a_person(store, pads, seed=1, **request):
    runner = Runner(MatchRequest(("human", "idle"), seed=seed, **request), [], store)
    runner.take_seat(0, cycle(pads).__next__)
    runner.speed = 1000
    return runner.run()


def trained(name, **table):
    run = runs.create_run(TrainingConfig.checked({"name": name, "threads": 1} | table))
    worker.main(run.folder)
    assert run.state() == "finished", run.problem()
    return run


def wins(agent, opponent, matches):
    seats = [(agent, opponent), (opponent, agent)]
    return sum(play(*seats[n % 2], seed=9000 + n).result.winner == n % 2 for n in range(matches))


def share_holding(agent, pad):
    """Of the frames of a new match, in which nobody takes over."""
    with Store() as store:
        rows = store.replay(play(agent, "cpu:3", store, seed=77, max_frames=1500).id).rows
    return np.mean(rows["pad"][rows["phase"] == Phase.FIGHT, 0] == pad)
