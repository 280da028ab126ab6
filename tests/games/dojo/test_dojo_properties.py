"""What holds under any pads."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.dojo import play_out, special_pads

from kumite.engine import pad
from kumite.engine.rows import Flag, Phase
from kumite.engine.setup import SeatSetup, Setup
from kumite.errors import UsageError
from kumite.games.dojo import names
from kumite.games.dojo.frame_data import roster
from kumite.games.dojo.game import Dojo
from kumite.games.dojo.spec import dojo_spec

SPEC = dojo_spec()
SPECIALS = [special for fighter in roster() for special in fighter.specials.values()]
MIRRORED_FIELDS = {"x", "vx", "facing", "shot_heading", "shot_x", "spark_x", "camera", "reward"}

seeds = st.integers(0, 2**63 - 1)
paces = st.sampled_from([1, 2, 6, 20])
setups = st.builds(
    Setup,
    seed=seeds,
    seats=st.tuples(*[st.builds(SeatSetup, cpu=st.sampled_from([0, 0, 0, 3, 8]))] * 2),
)


def any_pads(seed):
    """Noise over all 16 bits, mixed with motions so that specials and supers come out too."""
    dice = np.random.default_rng(seed)
    seats = []
    for _ in range(2):
        pads = []
        while len(pads) < 600:
            motion = special_pads(SPECIALS[dice.integers(len(SPECIALS))], dice.integers(3))
            pads += motion if dice.random() < 0.5 else map(pad.mirrored, motion)
            pads += (dice.integers(1 << 16, size=3) & dice.integers(1 << 16, size=3)).tolist()
            pads += dice.integers(16, size=dice.integers(5)).tolist()
        seats.append(pads)
    return lambda step: (seats[0][step % len(seats[0])], seats[1][step % len(seats[1])])


def started(setup):
    game = Dojo()
    game.reset(setup)
    return game


@pytest.mark.medium
@given(setups, seeds, paces)
def test_state_stays_in_range_and_every_round_ends(setup, pad_seed, pace):
    rows = play_out(started(setup), any_pads(pad_seed), pace)
    for field in SPEC.fields:
        assert field.low <= rows[field.name].min(), field.name
        assert rows[field.name].max() <= field.high, field.name
    assert rows["phase"][-1] == Phase.OVER
    assert np.count_nonzero(rows["flags"] & Flag.ROUND_DONE) == rows["round"][-1]
    assert np.count_nonzero(rows["flags"] & Flag.EPISODE_DONE) == 1
    assert np.abs(rows["x"] - rows["camera"][:, None]).max() < names.SCREEN_WIDTH / 2


@pytest.mark.medium
@given(setups, seeds, paces)
def test_reward_is_the_health_that_changed_hands(setup, pad_seed, pace):
    rows = play_out(started(setup), any_pads(pad_seed), pace)
    lost = np.diff(rows["health"], axis=0).clip(max=0)
    assert (rows["reward"][1:] == lost[:, 0] - lost[:, 1]).all()


@given(setups, seeds, paces)
def test_mirrored_pads_give_a_mirrored_fight(setup, pad_seed, pace):
    pads_at = any_pads(pad_seed)
    rows = play_out(started(setup), pads_at, pace)
    mirror = play_out(
        started(replace(setup, seats=setup.seats[::-1], swapped=True)),
        lambda step: tuple(map(pad.mirrored, pads_at(step)[::-1])),
        pace,
    )
    assert len(mirror) == len(rows)
    for field in SPEC.fields:
        seen = mirror[field.name][:, ::-1] if field.per_seat else mirror[field.name]
        if field.name in MIRRORED_FIELDS:
            seen = -seen
        elif field.name == "pad":
            seen = np.vectorize(pad.mirrored)(seen)
        elif field.name in ("side", "winner", "round_winner"):
            seen = np.where(seen < 0, seen, 1 - seen)
        assert (seen == rows[field.name]).all(), field.name


@given(setups, seeds, st.integers(0, 250))
def test_save_then_load_changes_nothing(setup, pad_seed, steps):
    pads_at = any_pads(pad_seed)
    game = started(setup)
    for step in range(steps):
        game.advance(pads_at(step), 6)
    snapshot, state = game.save(), game.state()
    other = started(Setup(seed=1))
    other.load(snapshot)
    assert other.state() == state
    assert other.save() == snapshot
    assert play_out(other, pads_at).tobytes() == play_out(game, pads_at).tobytes()


@settings(max_examples=8)
@given(seeds)
def test_the_cpu_plays_through_the_pad(seed):
    rows = play_out(started(Setup(seed, (SeatSetup(cpu=8), SeatSetup(cpu=5)))), frames=500)
    pads = [*map(tuple, rows["pad"].tolist()), pad.NEUTRAL]
    assert play_out(started(Setup(seed)), pads.__getitem__, 1).tobytes() == rows.tobytes()


def test_the_seed_varies_characters_stage_and_start():
    starts = [started(Setup(seed)).state() for seed in range(150)]
    assert len({tuple(row["character"]) for row in starts}) == len(roster()) ** 2
    assert {row["scene"] for row in starts} == set(range(names.SCENES))
    assert len({tuple(row["x"]) for row in starts}) > 120
    for row in starts:
        assert (row["character"][0], row["outfit"][0]) != (row["character"][1], row["outfit"][1])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data.replace(b"rules ", b"rules 9", 1), "rules version 9"),
        (lambda data: data[:-50], "cut off"),
        (lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:], "damaged"),
        (lambda data: b"", "not a snapshot"),
    ],
)
def test_a_foreign_or_damaged_snapshot_is_refused(spoil, message):
    game = Dojo()
    snapshot = game.save()
    with pytest.raises(UsageError, match=message):
        game.load(spoil(snapshot))
    assert game.save() == snapshot
