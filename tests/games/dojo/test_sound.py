import numpy as np
import pytest
from support.dojo_art import cpu_rows, posed

from kumite.engine.rows import Phase
from kumite.errors import EngineError
from kumite.games.dojo import names, sound
from kumite.games.dojo.names import Cue, Spark
from kumite.games.dojo.sound import FRAME_SAMPLES, sound_of
from kumite.games.dojo.spec import dojo_spec

EFFECTS, MUSIC = 0, 1


def held(frames=60, **fields):
    rows = np.repeat(np.array([posed(**fields)]), frames)
    rows["clock"] += np.arange(frames, dtype=np.int32)
    return rows


def loudness(samples):
    return np.sqrt(np.mean(samples.astype(float) ** 2))


def test_sound_has_the_form_that_the_spec_gives():
    spec, rows = dojo_spec(), cpu_rows(0)
    assert sound_of(rows[:60]).shape == (len(spec.sound_tracks), spec.sound_rate, 2)
    assert sound_of(rows[:60]).dtype == np.int16
    assert sound_of(rows[:0]).shape == (2, 0, 2)


def test_rows_sound_the_same_one_at_a_time():
    rows = cpu_rows(0)[:1500]
    singly = np.concatenate([sound_of(rows[at : at + 1]) for at in range(len(rows))], axis=1)
    assert (singly == sound_of(rows)).all()


def test_every_cue_spark_and_call_has_its_own_sound_and_then_ends():
    events = [
        *({"cue": (cue, 0), "cue_at": 1000} for cue in Cue if cue),
        *({"spark": (spark, 0), "spark_at": 1000} for spark in Spark if spark),
        *({"phase": Phase.INTRO, "phase_at": 1000 - age} for age in (0, names.FIGHT_CALL_FRAME)),
        *({"phase": Phase.ROUND_END, "phase_at": 1000, "health": left} for left in (0, 5)),
        *({"phase": Phase.ROUND_END, "phase_at": 910, "round_winner": seat} for seat in (-1, 0)),
    ]
    heard = [sound_of(held(200, **event))[EFFECTS] for event in events]
    assert len({each[: 30 * FRAME_SAMPLES].tobytes() for each in heard}) == len(events)
    for each in heard:
        assert np.abs(each).max() > 2000
        assert not each[-FRAME_SAMPLES:].any()
    assert not sound_of(held())[EFFECTS].any()


def test_heavier_hits_are_louder():
    hits = (Spark.LIGHT, Spark.MEDIUM, Spark.HEAVY, Spark.KNOCKOUT)
    levels = [loudness(sound_of(held(spark=(hit, 0), spark_at=1000))[EFFECTS]) for hit in hits]
    assert (np.diff(levels) > 0).all()


@pytest.mark.parametrize(("x", "nearer"), [(-60, 0), (260, 1)])
def test_a_sound_comes_from_its_side_of_the_screen(x, nearer):
    effects = sound_of(held(cue=(Cue.DASH, 0), cue_at=1000, x=x, camera=100))[EFFECTS]
    assert loudness(effects[:, nearer]) > 2 * loudness(effects[:, 1 - nearer])


def test_both_tracks_together_never_clip():
    din = {"cue": Cue.SUPER, "spark": Spark.KNOCKOUT, "phase": Phase.ROUND_END, "x": 190}
    for rows in (cpu_rows(0), held(**din, cue_at=1000, spark_at=1000, phase_at=1000, spark_x=190)):
        assert 15000 < np.abs(sound_of(rows).sum(axis=0, dtype=int)).max() < 32767


def test_effects_are_at_zero_wherever_one_can_cut_another_off():
    effects = sound_of(cpu_rows(0))[EFFECTS].astype(int)
    assert not effects[::FRAME_SAMPLES].any()
    steps = np.abs(np.diff(effects, axis=0))
    assert steps[FRAME_SAMPLES - 1 :: FRAME_SAMPLES].mean() < 1.3 * steps.mean()


def test_each_stage_has_a_tune_that_loops_without_a_gap_or_a_click():
    tunes = [
        sound_of(held(2000, scene=scene, clock=0))[MUSIC, :, 0] for scene in range(names.SCENES)
    ]
    assert len({tune.tobytes() for tune in tunes}) == names.SCENES
    for tune, frames in zip(tunes, sound._banks()["music"].lengths, strict=True):
        join = frames * FRAME_SAMPLES
        assert (tune[join:] == tune[: len(tune) - join]).all()
        steps = np.abs(np.diff(tune.astype(int)))
        assert steps[join - 1] < np.percentile(steps, 95)
        assert min(map(loudness, np.split(tune, 100))) > 400


def test_music_has_faded_out_before_a_round_is_called():
    rows = cpu_rows(0)
    music = sound_of(rows)[MUSIC].reshape(len(rows), -1)
    calls = np.flatnonzero((rows["phase"][1:] == Phase.INTRO) & (rows["phase"][:-1] != Phase.INTRO))
    assert len(calls)
    assert not music[calls].any()
    assert not music[calls + 1].any()


def test_a_damaged_sound_file_is_reported(tmp_path, monkeypatch):
    (tmp_path / "sounds.npz").write_bytes(sound.SOUNDS.read_bytes()[:5000])
    monkeypatch.setattr(sound, "SOUNDS", tmp_path / "sounds.npz")
    with pytest.raises(EngineError, match="Install Kumite again"):
        sound._banks.__wrapped__()
