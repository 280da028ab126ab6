"""The coach against bots with a planted weakness. No test pins a number of the frame data."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from support import dojo
from support import weak_bots as bots
from support.boxing import install_boxing
from support.dojo import HK, fight, wait
from support.playing import play, start_kumite, write_script

from kumite.engine.pad import DOWN, RIGHT
from kumite.engine.registry import open_game
from kumite.engine.rows import CORE_FIELDS, Struck
from kumite.games.dojo.spec import dojo_spec
from kumite.matches.coaching import RemedyTester, coach, coach_agent, drill_of
from kumite.replays.analysis.advice import advice_from, advise, evidence_in
from kumite.replays.analysis.fight import FightAnalysis
from kumite.replays.analysis.losses import Fault, evidence_of
from kumite.replays.analysis.remedies import Remedy, Wording
from kumite.replays.store import Store

# These bots never block either. Where that costs more, the advice goes on to name their one move.
OWN_MOVE = {Fault.UNSAFE, Fault.WHIFF, Fault.INTERRUPTED, Fault.NO_BLOCK}
# The bot, an opponent who can use its weakness, and the kinds and words that name it.
PLANTED = {
    "sweeps only": (bots.sweeps_only, 6, OWN_MOVE, "Your sweep"),
    "smashes only": (bots.smashes, 6, OWN_MOVE, "Your smash"),
    "projectiles only": (bots.throws_fireballs, 6, OWN_MOVE, "Your Tide Palm"),
    "always jumps in": (bots.jumps_in, 6, {Fault.JUMP}, "jumping in"),
    "never blocks": (bots.never_blocks, 6, {Fault.NO_BLOCK}, "never blocked"),
    "never blocks low": (partial(bots.sound, lows=False), 6, {Fault.LOW}, "block low"),
    "never blocks high": (partial(bots.sound, highs=False), 6, {Fault.OVERHEAD}, "overheads"),
    "never breaks throws": (partial(bots.sound, breaks=False), 6, {Fault.THROW}, "no throws"),
    "never punishes": (
        partial(bots.sound, punishes=False),
        bots.mixes_up,
        {Fault.MISSED_PUNISH},
        "missed the punish",
    ),
    "attacks on waking": (
        bots.uppercuts_on_waking,
        bots.baits_wake_ups,
        {Fault.WAKE_UP},
        "wake-up",
    ),
}
SWEEPER = """
    def act(observation):
        return "down", "HK"
"""


@pytest.fixture
def store():
    with Store() as store:
        yield store


def advice_of(analysis, seat):
    return advice_from(evidence_of(analysis, seat))


@pytest.mark.parametrize("seeds", [3, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize("weakness", PLANTED)
def test_the_first_advice_names_a_planted_weakness(weakness, seeds):
    bot, opponent, kinds, words = PLANTED[weakness]
    named = 0
    for seed in range(seeds):
        # Gorm's grab beats every guard, so against him it is rightly what costs most.
        against = ("Ren", "Suzu", "Vesna")[seed % 3]
        analysis, seat = bots.fight_between(bot, opponent, seed, "Ren", against)
        advice = advice_of(analysis, seat)
        damages = [each.damage for each in advice]
        assert damages == sorted(damages, reverse=True)
        assert sum(damages) == analysis.dealt[:, 1 - seat].sum()
        named += any(first.kind in kinds and words in first.text for first in advice[:1])
    print(f"{weakness}: {named} of {seeds}")
    assert named >= 0.9 * seeds


def test_a_flawless_win_gets_no_advice(store):
    replay = store.replay(play("brawler", "idle", store).id)
    assert coach(replay, 0) == [] and coach(replay, 1)


def test_every_fault_has_its_words():
    assert all(callable(getattr(Wording, fault.name.lower())) for fault in Fault)


@pytest.mark.parametrize("character", dojo_spec().characters, ids=lambda each: each.name)
def test_the_frame_data_is_what_happens_when_it_is_played(character):
    for data in character.frame_data:
        if data.special or data.role == "jump" or data.guard == "grab":
            continue
        guard = RIGHT | (0 if data.guard == "high" else DOWN)
        game = fight(character.name, character.name, distance=36, middle=300)
        rows = dojo.play(game, list(data.pads), guard)
        blocks = np.flatnonzero(rows["struck"][:, 1] == Struck.BLOCKED)
        if not len(blocks):  # it goes over a crouching fighter
            rows = dojo.play(fight(*[character.name] * 2, 36, 300), list(data.pads), RIGHT)
            blocks = np.flatnonzero(rows["struck"][:, 1] == Struck.BLOCKED)
        busy = rows["busy"][blocks[-1]]
        assert dojo.MOVES[rows["struck_by"][blocks[0], 1]] == data.move
        assert (blocks[0], busy[1] - busy[0]) == (data.startup, data.on_block), data.move


def blocked_sweep():
    rows = dojo.play(fight(distance=40), [DOWN | HK], DOWN | RIGHT, frames=60)
    free = int(np.flatnonzero(rows["stance"][:, 1])[-1])
    game = fight(distance=40)
    first_row = game.state()
    rows = dojo.play(game, [DOWN | HK], [*[DOWN | RIGHT] * free, DOWN | dojo.MK, *wait(1)])
    return FightAnalysis(game.spec, first_row, rows)


def test_a_punished_sweep_gets_its_frames_and_a_safe_move():
    analysis = blocked_sweep()
    (advice,) = advice_of(analysis, 0)
    by_move = {each.move: each for each in dojo_spec().characters[0].frame_data}
    assert advice.text == (
        "Your sweep (crouching HK) was blocked and punished once, "
        f"for {analysis.dealt[:, 1].sum()} damage."
    )
    assert advice.frames == [analysis.openings[0].blows[0].frame]
    lead, _, safe = advice.remedy.partition("; ")
    assert lead == f"It leaves you open for {-by_move['crouch_hk'].on_block} frames"
    named = next(each for each in by_move.values() if safe == f"{each.title} is safe.")
    assert -named.on_block <= min(each.startup for each in by_move.values())


def test_an_attack_counts_once_however_soon_it_is_interrupted():
    counted = []
    for late in range(1, 16):
        game = fight(distance=40)
        first_row = game.state()
        rows = dojo.play(game, [*wait(late), HK], [DOWN | dojo.MK])
        if Struck.COUNTER_HIT in rows["struck"][:, 0]:
            analysis = FightAnalysis(game.spec, first_row, rows)
            counted.append(evidence_of(analysis, 0).counts["attacks"])
    assert set(counted) == {1}


def test_without_frame_data_the_frames_are_measured():
    known = blocked_sweep()
    bare = tuple(replace(each, frame_data=()) for each in known.spec.characters)
    analysis = FightAnalysis(replace(known.spec, characters=bare), known.rows[0], known.rows)
    (advice,), (full,) = advice_of(analysis, 0), advice_of(known, 0)
    assert advice.text.startswith("Your Crouch HK was blocked and punished once")
    assert advice.remedy.startswith(full.remedy.partition(";")[0]) and "safe" not in advice.remedy


def test_a_game_of_unknown_state_gets_no_advice():
    spec = replace(dojo_spec(), fields=CORE_FIELDS)
    rows = np.zeros(400, spec.row_type)
    rows["phase"] = 1
    assert advice_of(FightAnalysis(spec, rows[0], rows), 0) == []


@pytest.mark.medium
def test_boxing_gets_advice_in_points_and_its_cpu_none_about_pads(store):
    install_boxing()
    with open_game("boxing") as game:
        replay = store.replay(play("idle", "cpu:1", store, game, max_frames=1500).id)
        fought = store.replay(play("random", "cpu:1", store, game, max_frames=1500).id)
    (first,) = coach(replay, 0)
    assert first.kind is Fault.STANDS_STILL and f"{first.damage} points" in first.text
    assert first.damage == replay.rows[-1]["points"][1] and first.check.worked
    assert {each.kind for each in advise(fought, 1)} <= {Fault.FLURRY, Fault.HIT}
    assert all(each.check is None for each in coach(fought, 1))


def test_a_right_remedy_works_when_it_is_played_and_a_wrong_one_does_not(store):
    replay = store.replay(play("idle", "cpu:3", store).id)
    advice = coach(replay, 0)[0]
    assert advice.kind is Fault.NO_BLOCK and advice.check.worked > advice.check.tried / 2
    with RemedyTester(replay) as tester:
        nothing = [Remedy("Do nothing.", (), 0)]
        assert not any(tester.try_remedies(moment, nothing)[0] for moment in advice.moments)
    assert sorted(drill_of(replay, advice).frames) == advice.frames


def test_a_match_of_other_rules_keeps_its_advice_unchecked(store):
    replay = store.replay(play("idle", "cpu:3", store).id)
    older = replace(replay.header, spec=replace(replay.header.spec, version="0"))
    assert coach(replace(replay, header=older), 0) == advise(replay, 0)


@pytest.mark.medium
def test_many_matches_are_summed_in_the_commands(store, tmp_path):
    bot = write_script(tmp_path, SWEEPER, "sweeper.py")
    seats = {play(bot, "cpu:6", store).id: 0, play("cpu:6", bot, store, seed=2).id: 1}
    stats = next(each for each in store.stats() if each.name.startswith("sweeper"))
    advice, matches = coach_agent(store, stats)
    alone = [each for match, seat in seats.items() for each in advise(store.replay(match), seat)]
    assert matches == 2 and sum(e.damage for e in advice) == sum(e.damage for e in alone)
    assert advice[0].move == "crouch_hk" and {m.match for m in advice[0].moments} == set(seats)

    (summed,) = json.loads(start_kumite("coach", stats.name, "--json").communicate()[0])
    assert summed["advice"] == [each.to_json() for each in advice]
    shown = json.loads(start_kumite("replay", "show", 1, "--json").communicate()[0])
    assert shown["seats"][0]["advice"] == [each.to_json() for each in coach(store.replay(1), 0)]
    assert stats.name in start_kumite("coach", "sweper").communicate()[1]


def test_a_throw_that_beats_an_attack_is_never_answered_with_a_block(store):
    played = (play("random", "rival-gorm", store, seed=seed) for seed in range(4))
    losses = [loss for each in played for loss in evidence_in(store.replay(each.id), 0).losses]
    thrown = [loss for loss in losses if loss.causes.keys() & {Fault.THROW, Fault.GRAB}]
    assert thrown and not any(Fault.INTERRUPTED in loss.causes for loss in thrown)
