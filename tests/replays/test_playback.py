import random
from dataclasses import replace

import numpy as np
import pytest
from support.boxing import EMULATORS, install_boxing
from support.playing import Witness, play
from support.tally_game import Tally

from kumite.engine import pad
from kumite.engine.registry import open_game
from kumite.engine.rows import as_table, row_type
from kumite.replays.frames import checksum_of
from kumite.replays.playback import Playback
from kumite.replays.storage import codec
from kumite.replays.store import Store
from kumite.replays.verify import verify


@pytest.fixture
def store():
    with Store() as opened:
        yield opened


def alter(store, sql, *values):
    with store.file.writing() as database:
        database.execute(sql, values)


def test_a_game_that_cannot_draw_rows_is_played_again(store):
    live = Witness(pictures=True)
    record = play("random", "cpu:1", store, Tally(400), live)
    game = Tally(400)
    playback = Playback(store.replay(record.id), game)
    assert not playback.seeks_at_once
    for index in (0, 0, 399, 120, 119, 121, 240, 239, *random.Random(0).sample(range(400), 20)):
        before = game.frames_run
        assert np.array_equal(playback.frame(index).picture, live.frames[index].picture)
        assert game.frames_run - before <= 30
    playback.frame(200)
    before = game.frames_run
    playback.frame(201)
    assert game.frames_run == before + 1
    assert verify(store, record.id, game).ok


@pytest.mark.medium
@pytest.mark.parametrize("emulator", EMULATORS)
def test_boxing_steps_both_ways_and_verifies(store, monkeypatch, emulator):
    install_boxing(monkeypatch, emulator)
    live = Witness(pictures=True, at={99: lambda runner: runner.take_seat(0, lambda: pad.DOWN)})
    live.at[119] = lambda runner: runner.give_back(0)
    with open_game("boxing") as game:
        record = play("random", "cpu:1", store, game, live, max_frames=300)
    replay = store.replay(record.id)
    made_on = replace(replay.header.spec.emulation, version="an older one")
    header = replace(replay.header, spec=replace(replay.header.spec, emulation=made_on))
    for stored in (
        replay,
        replace(replay, header=header, snapshots=dict.fromkeys(replay.snapshots, b"")),
    ):
        with Playback(stored) as playback:
            for index in (299, 241, 240, 239, 120, 121, 0):
                assert np.array_equal(playback.frame(index).picture, live.frames[index].picture)
    assert verify(store, record.id).ok


@pytest.mark.medium
def test_every_frame_keeps_the_pads_that_were_played(store):
    with open_game("dojo") as game:
        for seed in range(12):
            record = play("random", "brawler", store, game, seed=seed)
            assert verify(store, record.id, game).ok


def test_snapshots_are_taken_on_time_and_only_where_they_are_needed(store):
    assert list(store.replay(play("idle", "cpu:1", store, Tally(400)).id).snapshots) == [
        *range(30, 400, 30)
    ]
    assert not store.replay(play("idle", "cpu:1", store).id).snapshots


def test_without_its_game_a_replay_still_has_its_rows(store):
    replay = store.replay(play("random", "idle", store, Tally(60)).id)
    missing, changed = Playback(replay), Playback(replay, Tally(version="2"))
    assert "tally" in missing.problem and "version 1 of Tally" in changed.problem
    for playback in (missing, changed):
        assert playback.frame(59).picture is None and playback.frame(59).row["points"][0] > 0
    with pytest.raises(IndexError):
        missing.frame(60)
    assert "could not be played again" in verify(store, 1, Tally(version="2")).message


def test_rows_of_other_rules_and_fields_are_still_drawn(store):
    replay = store.replay(play("cpu:3", "cpu:3", store, max_frames=400).id)
    spec = replay.header.spec
    fields = tuple(field for field in reversed(spec.fields) if field.name != "struck_by")
    rows = np.zeros(len(replay), row_type(fields))
    for field in fields:
        rows[field.name] = replay.rows[field.name]
    header = replace(replay.header, spec=replace(spec, version="0", fields=fields))
    with Playback(replay) as now, Playback(replace(replay, header=header, rows=rows)) as old:
        assert np.array_equal(old.frame(399).picture, now.frame(399).picture)


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("UPDATE matches SET winner = 1 - winner", "ending or winner"),
        ("UPDATE matches SET ending = 'forfeit_crash'", "ending or winner"),
        ("UPDATE matches SET checksum = 'abc'", "do not fit its checksum"),
        ("UPDATE matches SET frames = frames - 1", "it should have"),
        ("UPDATE matches SET seed = 2", "another game, version or seed"),
        ("UPDATE openings SET setup = json_set(setup, '$.seats[0].cpu', 1)", "differs in"),
        ("UPDATE openings SET setup = '{'", "damaged"),
        ("UPDATE matches SET ending = 'glory'", "damaged"),
        ("UPDATE chunks SET rows = substr(rows, 1, 99)", "damaged"),
        ("UPDATE chunks SET frames = 5", "damaged"),
        ("DELETE FROM chunks", "it should have"),
        ("DELETE FROM seats WHERE seat = 0", "damaged"),
    ],
)
def test_an_altered_replay_fails(store, sql, words):
    play("random", "cpu:8", store)
    assert verify(store, 1).ok
    alter(store, sql)
    ok, message = verify(store, 1)
    assert not ok and words in message


@pytest.mark.parametrize(("field", "value"), [("health", 1), ("pad", pad.UP)])
def test_altered_frames_fail_even_with_a_checksum_to_match(store, field, value):
    rows = store.replay(play("idle", "idle", store, max_frames=300).id).rows
    rows[field][200, 0] = value
    alter(store, "UPDATE chunks SET rows = ?", codec.pack_table(as_table(rows)))
    assert "checksum" in verify(store, 1).message
    alter(store, "UPDATE matches SET checksum = ?", checksum_of(rows))
    assert "frame 200 differs" in verify(store, 1).message
