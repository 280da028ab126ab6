"""The CPU is fair, gets better by level, and falls for no single trick."""

from itertools import combinations

import numpy as np
import pytest
from dojo_trials import (
    MATCHES,
    character_against,
    cpu_against_trick,
    found_loops,
    random_trick,
    tricks,
    win_rate,
)
from support.dojo import HK, HP, MK, MOVES, MP, fight, play, play_out, special_pads, wait

from kumite.engine.pad import DOWN, RIGHT, UP
from kumite.engine.rows import Struck
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.dojo.frame_data import cpu_skills, roster
from kumite.games.dojo.game import Dojo

NAMES = [fighter.name for fighter in roster()]
JUMP_IN = [UP | RIGHT] * 5 + wait(24) + [HK]


@pytest.mark.medium
@pytest.mark.parametrize("level", range(2, 9))
def test_the_levels_rise_evenly(level):
    assert 0.64 <= win_rate(SeatSetup(cpu=level), SeatSetup(cpu=level - 1), count=400) <= 0.8


def test_pressing_at_random_beats_level_one():
    assert cpu_against_trick(1, random_trick()) <= 0.45


def test_level_three_beats_random():
    assert cpu_against_trick(3, random_trick()) >= 0.8


@pytest.mark.parametrize(("name", "rival"), list(combinations(NAMES, 2)))
@pytest.mark.slow
def test_no_pairing_is_one_sided(name, rival):
    assert 0.35 <= character_against(name, rival, 600) <= 0.65


@pytest.mark.medium
@pytest.mark.parametrize("kind", tricks())
@pytest.mark.parametrize(("level", "least"), [(3, 0.6), (8, 0.9)])
@pytest.mark.parametrize("count", [20, pytest.param(MATCHES, marks=pytest.mark.slow)])
def test_no_cheap_trick_works(kind, level, least, count):
    rates = {trick.name: cpu_against_trick(level, trick, count) for trick in tricks()[kind]}
    assert {name: rate for name, rate in rates.items() if rate < least} == {}


@pytest.mark.parametrize("loop", found_loops(), ids=lambda loop: loop.name)
def test_the_top_level_notices_a_loop(loop):
    assert cpu_against_trick(8, loop) >= 0.8


@pytest.mark.parametrize("level", [1, 5, 8])
def test_it_sees_nothing_sooner_than_its_reaction(level):
    reaction = cpu_skills()["reaction_frames"][level - 1]
    soonest = []
    for seed in range(25):
        for surprise in (JUMP_IN, special_pads(roster()[0].specials["tide_palm"])):
            calm, surprised = (
                play(fight(distance=240, cpu=(0, level), seed=seed), wait(5) + pads, frames=90)
                for pads in ([], surprise)
            )
            soonest += [*np.flatnonzero(calm["pad"][:, 1] != surprised["pad"][:, 1])[:1] - 5]
    assert reaction <= min(soonest) <= reaction + 6


@pytest.mark.parametrize("fighter", roster(), ids=NAMES)
def test_it_uses_all_of_a_characters_tools(fighter):
    game, used = Dojo(), set()
    for seed in range(60):
        game.reset(Setup(seed, (SeatSetup(cpu=7, characters=(fighter.name,)), SeatSetup(cpu=6))))
        used |= {MOVES[move] for move in np.unique(play_out(game, frames=999)["move"][:, 0])}
    assert used >= {*fighter.specials, "throw", "overhead", "crouch_hk", "jump_hk", "block_low"}


def answers(level, distance, pads, wanted, victim):
    """In how many of 80 fresh fights the first blow is of a `wanted` kind, on `victim`."""
    count = 0
    for seed in range(80):
        rows = play(fight(distance=distance, cpu=(0, level), seed=seed), pads, frames=70)
        blows = rows["struck"][rows["struck"].any(axis=1)]
        count += len(blows) > 0 and blows[0, victim] in wanted
    return count


@pytest.mark.parametrize(
    ("distance", "pads", "wanted", "victim"),
    [
        pytest.param(70, [MP | MK], (Struck.BLOCKED, Struck.NONE), 1, id="guard"),
        pytest.param(140, JUMP_IN, (Struck.HIT, Struck.COUNTER_HIT), 0, id="anti-air"),
        pytest.param(110, [RIGHT, DOWN, DOWN | RIGHT | HP], (Struck.HIT,), 0, id="punish"),
    ],
)
def test_it_answers_more_often_at_higher_levels(distance, pads, wanted, victim):
    low, middle, high = (answers(level, distance, pads, wanted, victim) for level in (1, 4, 8))
    assert low < middle < high


def test_it_adapts_to_a_repeated_move():
    """The first sweeps of a match land more often than later ones."""
    early, late = [], []
    for seed in range(60):
        game = fight(cpu=(0, 3), seed=seed)
        rows = play_out(game, lambda step: (DOWN | (HK if step % 2 else 0), 0))
        sweeping = rows["move"][:, 0] == MOVES.index("crouch_hk")
        attempt = np.cumsum(np.diff(sweeping.astype(int), prepend=0) == 1)
        landed = set(attempt[np.isin(rows["struck"][:, 1], (Struck.HIT, Struck.COUNTER_HIT))])
        early += [number in landed for number in (1, 2)]
        late += [number in landed for number in range(8, attempt[-1] + 1)]
    assert np.mean(late) < 0.7 * np.mean(early)


def test_a_seat_changes_hands_between_two_frames():
    game = fight(cpu=(0, 8))
    assert play(game, (), DOWN, frames=60)["pad"][:, 1].tolist() != [DOWN] * 60
    game.set_cpu(1, 0)
    assert play(game, (), DOWN, frames=60)["pad"][:, 1].tolist() == [DOWN] * 60
    game.set_cpu(0, 8)
    assert play_out(game)["winner"][-1] == 0
