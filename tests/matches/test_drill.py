import numpy as np
import pytest
from support.boxing import install_boxing
from support.playing import Witness, play

from kumite.engine import pad
from kumite.engine.registry import open_game
from kumite.engine.rows import Phase, Struck
from kumite.errors import UsageError
from kumite.matches.branch import RECORDED
from kumite.matches.drill import Drill
from kumite.matches.runner import Runner
from kumite.replays.store import Store


@pytest.fixture(params=[0, 1], ids=["P1", "P2"])
def drill(request):
    """Every hit that a fighter who stood still took."""
    seat, players = request.param, ["cpu:8", "cpu:8"]
    players[seat] = "idle"
    with Store() as store:
        replay = store.replay(play(*players, store, characters=(("Ren",), ("Ren",))).id)
    hits = np.flatnonzero(replay.rows["struck"][:, seat] == Struck.HIT)
    return Drill(replay, seat, hits.tolist())


def attempt(drill, moment, player, held=0):
    witness = Witness(frames=True)
    runner = Runner(drill.request(moment, player), [witness])
    if player == "human":
        runner.take_seat(drill.seat, lambda: held)
        runner.speed = 1000
    runner.run()
    return drill.judge(moment, np.array([frame.row for frame in witness.frames]))


def test_doing_the_same_again_fails_and_blocking_passes(drill):
    moments = range(min(len(drill.frames), 6))
    again = [attempt(drill, moment, RECORDED) for moment in moments]
    assert all(each.taken and not each.passed for each in again)
    guard = pad.DOWN | (pad.RIGHT if drill.seat else pad.LEFT)
    blocked = [attempt(drill, moment, "human", guard) for moment in moments]
    assert any(each.passed for each in blocked)
    assert all(new.taken < old.taken for new, old in zip(blocked, again, strict=True) if new.passed)


def test_every_moment_starts_within_its_own_round(drill):
    for moment, frame in enumerate(drill.frames):
        span = drill.span(moment)
        assert frame in span
        assert (drill.replay.rows["phase"][span.start - 1 : frame] == Phase.FIGHT).all()


@pytest.mark.parametrize("frames", [[], [-1], [10**9]])
def test_a_drill_needs_frames_of_its_replay(drill, frames):
    with pytest.raises(UsageError, match="needs frames from 0"):
        Drill(drill.replay, 0, frames)


@pytest.mark.medium
def test_an_emulated_game_is_drilled_again_and_again_on_one_emulator():
    install_boxing()
    with Store() as store, open_game("boxing") as game:
        replay = store.replay(play("idle", "cpu:1", store, game, max_frames=1500).id)
        drill = Drill(replay, 0, np.flatnonzero(replay.rows["reward"] < 0)[:2].tolist())
        for moment in (0, 1, 0):
            witness = Witness(frames=True)
            Runner(drill.request(moment, RECORDED), [witness], game=game).run()
            again = drill.judge(moment, np.array([frame.row for frame in witness.frames]))
            assert again.taken and not again.passed
