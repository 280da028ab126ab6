from dataclasses import replace

import numpy as np
import pytest
from support.boxing import install_boxing
from support.playing import Witness, play, runner_for

from kumite.engine import pad
from kumite.engine.registry import open_game
from kumite.errors import UsageError
from kumite.matches.branch import RECORDED, BranchPoint
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.analysis.events import analyse_fight
from kumite.replays.playback import Playback
from kumite.replays.record import Branch, Ending
from kumite.replays.store import Store
from kumite.replays.verify import verify

BOTH = (RECORDED, RECORDED)


@pytest.fixture
def store():
    with Store() as store:
        yield store


def branch(replay, frame, players=BOTH, store=None, game=None, **changes):
    request = MatchRequest.branching(BranchPoint(replay, frame), players)
    return Runner(replace(request, **changes), store=store, game=game).run()


def ending_of(record):
    result = record.result
    return result.ending, result.winner, result.frames, result.checksum


@pytest.mark.parametrize(
    ("players", "mode"),
    [
        (("brawler", "cpu:6"), "versus"),
        (("cpu:8", "cpu:5"), "versus"),
        (("random", "cpu:4"), "arcade"),
    ],
)
def test_two_recordings_end_as_the_original_did_from_any_frame_of_dojo(store, players, mode):
    original = store.replay(play(*players, store, mode=mode).id)
    edges = np.flatnonzero(np.diff(original.rows["phase"]))[:-1]
    frames = {
        0,
        1,
        len(original) - 1,
        *edges,
        *edges + 1,
        *edges + 2,
        *range(7, len(original), 601),
    }
    with open_game("dojo") as game:
        for frame in frames:
            again = branch(original, int(frame), game=game)
            assert ending_of(again) == ending_of(original.record), frame


@pytest.mark.medium
@pytest.mark.parametrize(
    ("emulator", "players"),
    [
        ("libretro", ("examples/bots/boxer.py", "idle")),
        pytest.param("libretro", ("random", "cpu:1"), marks=pytest.mark.slow),
        pytest.param("mame", ("examples/bots/boxer.py", "idle"), marks=pytest.mark.slow),
    ],
)
def test_two_recordings_end_as_the_original_did_on_boxing(store, monkeypatch, emulator, players):
    install_boxing(monkeypatch, emulator)
    with open_game("boxing") as game:
        original = store.replay(play(*players, store, game).id)
        assert original.record.result.ending.fought
        for frame in (0, 121, len(original) - 300, len(original) - 1):
            record = branch(original, frame, store=store, game=game)
            assert ending_of(record) == ending_of(original.record), frame
        assert verify(store, record.id, game).ok
        copy = store.replay(record.id)
        assert list(copy.snapshots)[:5] == list(original.snapshots)[:5]
        pictures = [Playback(each, game).frame(700).picture for each in (original, copy)]
        assert np.array_equal(*pictures)


@pytest.mark.medium
@pytest.mark.parametrize(
    "players", [("cpu:8", RECORDED), (RECORDED, "sentinel"), ("idle", "cpu:2")]
)
def test_any_agent_takes_either_seat_and_the_branch_stands_alone(store, players):
    original = store.replay(play("brawler", "cpu:6", store).id)
    record = branch(original, 400, players, store)
    new = store.replay(record.id)
    assert record.branch == Branch(original.record.uid, 400) and not record.result.rated
    assert (new.rows[:400] == original.rows[:400]).all()
    assert record.result.checksum != original.record.result.checksum
    assert [p.character for p in record.players] == [p.character for p in original.record.players]
    assert verify(store, record.id).ok
    assert [each.id for each in store.branches(original.record.id)] == [record.id]

    deeper = branch(new, 700, ("random", "cpu:7"), store)
    assert verify(store, deeper.id).ok
    assert ending_of(branch(store.replay(deeper.id), 200)) == ending_of(deeper)


def test_a_person_takes_over_against_the_recording(store):
    original = store.replay(play("brawler", "cpu:6", store).id)
    request = MatchRequest.branching(BranchPoint(original, 300), ("human", RECORDED))
    witness = Witness(frames=True)
    runner = Runner(replace(request, max_frames=340), [witness], store)
    runner.set_speed(8)
    runner.take_seat(0, lambda: pad.UP)
    new = store.replay(runner.run().id)
    assert [frame.index for frame in witness.frames] == list(range(300, 340))
    assert new.record.names == ("human", "cpu:6 (recorded)")
    assert (new.rows["pad"][300:, 0] == pad.UP).all()
    assert (new.rows["pad"][:, 1] == original.rows["pad"][:340, 1]).all()
    assert new.person_spans(0) == [range(300, 340)] and verify(store, new.record.id).ok


def test_a_recording_starts_each_round_with_that_rounds_pads(store):
    original = store.replay(play("brawler", "sentinel", store).id)
    new = store.replay(branch(original, 150, ("cpu:8", RECORDED), store).id)
    old_start, new_start = (analyse_fight(each).rounds[1].frames.start for each in (original, new))
    assert old_start != new_start
    pads = original.rows["pad"][old_start:, 1][:300]
    assert pads.any() and (new.rows["pad"][new_start:, 1][:300] == pads).all()


def test_recordings_of_a_match_that_was_cut_short_stop_where_it_did(store):
    witness = Witness(at={120: lambda runner: runner.take_seat(1, lambda: pad.LEFT)})
    original = runner_for("random", "cpu:3", store, witness=witness, max_frames=160).run()
    again = branch(store.replay(original.id), 140)
    assert ending_of(again) == ending_of(original) and again.result.ending is Ending.ABORTED


def test_a_replay_outlives_a_change_of_frame_data_but_cannot_be_taken_over(store):
    watcher = Witness(pictures=True)
    replay = store.replay(play("cpu:8", "cpu:8", store, witness=watcher, max_frames=900).id)
    with open_game("dojo") as game:
        game._rules = game._rules.copy()
        game._rules["kits"]["attacks"]["startup"] += 2
        game._rules["kits"]["attacks"]["damage"] += 3
        assert not verify(store, replay.record.id, game).ok
        playback = Playback(replay, game)
        for live in watcher.frames:
            shown = playback.frame(live.index)
            assert shown.row == live.row and np.array_equal(shown.picture, live.picture)
        with pytest.raises(UsageError, match="cannot be taken over"):
            branch(replay, 899, game=game)


def test_what_cannot_be_taken_over_is_refused_and_nothing_is_stored(store):
    install_boxing()
    with open_game("boxing") as game:
        boxing = store.replay(play("random", "cpu:1", store, game, max_frames=50).id)
    dojo = store.replay(play("cpu:8", "idle", store).id)
    older = replace(dojo, header=replace(dojo.header, spec=replace(dojo.header.spec, version="0")))
    altered = replace(dojo, rows=dojo.rows.copy())
    altered.rows["health"][299] = 1
    for replay, frame, players, reason in (
        (boxing, 20, (RECORDED, "random"), "cannot take or leave a seat"),
        (boxing, 20, ("cpu:1", RECORDED), "no CPU for P1"),
        (dojo, len(dojo), BOTH, "over at this frame"),
        (dojo, -1, BOTH, "and no -1"),
        (dojo, 300, ("cpu:99", RECORDED), "CPU level"),
        (older, 300, BOTH, "version 0 of Dojo"),
        (altered, 300, BOTH, "does not come to the same frame"),
    ):
        with pytest.raises(UsageError, match=reason):
            branch(replay, frame, players, store)
    assert store.count() == 2
