"""Games that can neither draw a stored row nor take a snapshot."""

import random

import numpy as np
import pytest
from support.arcade import install_brawl
from support.beeper import Beeper
from support.playing import Witness, play

from kumite.engine.registry import open_game
from kumite.matches.branch import BranchPoint
from kumite.replays import recorder
from kumite.replays.playback import Playback
from kumite.replays.storage import codec
from kumite.replays.store import DamagedReplay, Store
from kumite.replays.verify import verify


@pytest.fixture
def store():
    with Store() as opened:
        yield opened


def error(first, second):
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("busy", [False, True])
def test_every_frame_comes_back_without_the_game(store, monkeypatch, busy):
    monkeypatch.setattr(recorder, "SAVE_SECONDS", 0)
    live = Witness(pictures=True)
    live.wants_sound = True
    play("random", "cpu:1", store, Beeper(busy=busy), live)
    with Playback(store.replay(1)) as playback:
        assert playback.game is None and not playback.problem and playback.seeks_at_once
        for index in random.Random(0).sample(range(200), 200):
            shown, again = live.frames[index], playback.frame(index, sound=True)
            assert error(again.picture, shown.picture) <= (7 if busy else 0)
            assert np.array_equal(again.sound, shown.sound)
    assert verify(store, 1, Beeper()).ok


def test_an_unwatched_match_is_filmed_frame_by_frame(store):
    play("idle", "cpu:1", store, Beeper(110))
    playback = Playback(store.replay(1))
    assert [n for n in range(110) if playback.frame(n).picture.min() == 255] == [49, 99]


def test_damaged_video_is_named(store):
    play("idle", "cpu:1", store, Beeper(10))
    clip = bytearray(store.replay(1).clips[0])
    clip[124:224] = bytes(100)
    with store.file.writing() as database:
        database.execute("UPDATE clips SET data = ?", [codec.pack(clip)])
    with pytest.raises(DamagedReplay, match="video"):
        Playback(store.replay(1)).frame(5)


@pytest.mark.medium
def test_an_arcade_board_without_snapshots_is_filmed(store, monkeypatch):
    install_brawl(monkeypatch, lambda text: text.replace("[mame]", "[mame]\nsnapshots = false"))

    live = Witness(pictures=True)
    with open_game("brawl") as game:
        play("random", "random", store, game, live, max_frames=70)
    playback = Playback(store.replay(1))
    assert playback.game is None and list(playback.replay.clips) == [0, 60]
    for shown in reversed(live.frames):
        # The board shows noise, which video keeps badly: so compare with a wrong picture too.
        filmed = playback.frame(shown.index).picture
        assert error(filmed, shown.picture) < min(16, error(filmed, shown.picture[::-1]) / 2)


def test_a_branch_has_the_video_of_the_frames_before_it(store):
    play("idle", "idle", store, Beeper())
    play("recorded", "random", store, Beeper(), branch=BranchPoint(store.replay(1), 75))
    original, branch = (Playback(store.replay(match_id)) for match_id in (1, 2))
    assert list(branch.replay.clips) == [0, 60, 75, 135, 195]
    for index in range(200):
        assert np.array_equal(branch.frame(index).picture, original.frame(index).picture)
