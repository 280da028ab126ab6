"""Staged fights. The expected numbers are worked out from Ren's and Gorm's frame data."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from support import dojo
from support.boxing import install_boxing
from support.dojo import HK, HP, LK, LP, MK, MP, fight, set_fighter, wait
from support.playing import Witness, play, start_kumite

from kumite.engine.pad import DOWN, LEFT, RIGHT
from kumite.engine.registry import open_game
from kumite.engine.rows import CORE_FIELDS, Stance
from kumite.replays.analysis.events import Event, EventKind, analyse_fight, events_of, fight_events
from kumite.replays.analysis.fight import FightAnalysis
from kumite.replays.analysis.meter import MeterSegment, Timing, meter_of
from kumite.replays.analysis.report import Figure, Habit, MoveUse, report_of, seat_report
from kumite.replays.store import Store


def staged(game, first=(), second=(), frames=None):
    first_row = game.state()
    return FightAnalysis(game.spec, first_row, dojo.play(game, first, second, frames))


def events(analysis):
    return [event for event in fight_events(analysis) if event.kind is not EventKind.ROUND_START]


def figures(analysis, seat):
    return {name: each.value for name, each in seat_report(analysis, seat).figures.items()}


def flags(analysis, seat):
    return seat_report(analysis, seat).flags


@pytest.fixture
def store():
    with Store() as store:
        yield store


def test_a_chain_is_one_opening_with_every_figure():
    # Two jabs: 4, and 90% of 4. The second is pressed in the first's hit stop, frames 4 to 9.
    staged_fight = staged(fight(distance=40), [LP, *wait(8), LP], frames=100)
    assert fight_events(staged_fight) == [
        Event(0, EventKind.ROUND_START, None, 100, number=1),
        Event(3, EventKind.HIT, 0, 1, "stand_lp", 4),
        Event(3, EventKind.COMBO, 0, 11, "stand_lp", 7, 2),
        Event(13, EventKind.HIT, 0, 1, "stand_lp", 3),
    ]
    assert figures(staged_fight, 0) == {
        "Damage": 7,
        "Openings": 1,
        "Damage per opening": 7,
        "Punishes": 0,
        "Longest combo": 2,
        "Attacks": 2,
        "Whiff rate": 0,
        "Block rate": None,
        "Different attacks": 1,
        "Time in the corner": 0,
        "Variety of inputs": pytest.approx(1 / (0.02**0.02 * 0.98**0.98)),
    }
    assert seat_report(staged_fight, 0).moves == [MoveUse("stand_lp", 2, 2, 7)]
    assert seat_report(staged_fight, 1).figures["Block rate"] == Figure(0, 1, "%")


def test_a_blocked_sweep_is_punished():
    sweep, answer = [DOWN | HK], [*[DOWN | RIGHT] * 37, DOWN | HK]
    staged_fight = staged(fight(distance=40), sweep, answer, frames=140)
    *blows, fall = events(staged_fight)
    assert blows == [
        Event(9, EventKind.BLOCK, 1, 1, "crouch_hk", 0),
        Event(46, EventKind.HIT, 1, 1, "crouch_hk", 12),  # 9 frames after its press
        Event(46, EventKind.PUNISH, 1, 1, "crouch_hk", 12, 1),
    ]
    down_for = int((staged_fight.rows["stance"][:, 0] == Stance.DOWN).sum())
    assert fall == Event(46, EventKind.KNOCKDOWN, 1, down_for)
    assert [figures(staged_fight, 1)[name] for name in ("Punishes", "Block rate")] == [1, 100]
    assert seat_report(staged_fight, 0).moves == [MoveUse("crouch_hk", 1, 0, 0)]


@pytest.mark.parametrize(("pressed_at", "punishes"), [(24, 1), (25, 0)])
def test_a_hit_on_the_first_free_frame_is_no_punish(pressed_at, punishes):
    # The uppercut falls short, and takes frames 0 to 33. The sweep needs 9.
    answer = [*[DOWN] * pressed_at, DOWN | HK]
    staged_fight = staged(fight(distance=70), [DOWN | HP], answer)
    assert figures(staged_fight, 1)["Openings"] == 1
    assert figures(staged_fight, 1)["Punishes"] == punishes


def test_whiffs_counters_and_trades():
    far = staged(fight(distance=200), [HP, *wait(40), LK])
    assert events(far) == [
        Event(0, EventKind.WHIFF, 0, move="stand_hp"),
        Event(41, EventKind.WHIFF, 0, move="stand_lk"),
    ]
    assert figures(far, 0)["Whiff rate"] == 100 and figures(far, 0)["Different attacks"] == 2

    stopped = staged(fight(distance=40), [HK], [LP])
    assert events(stopped) == [Event(3, EventKind.COUNTER_HIT, 1, 1, "stand_lp", 5)]
    assert figures(stopped, 0)["Attacks"] == 1 and figures(stopped, 0)["Whiff rate"] is None

    traded = staged(fight(distance=40), [MP], [MP])
    assert events(traded) == [Event(5, EventKind.COUNTER_HIT, s, 1, "stand_mp", 10) for s in (0, 1)]
    assert seat_report(traded, 1).moves == [MoveUse("stand_mp", 1, 1, 10)]


def test_throws_land_break_and_punish():
    thrown = staged(fight(distance=36), [LP, LP | LK])  # the jab turns into the throw
    assert [event[:3] for event in events(thrown)] == [
        (33, EventKind.THROW, 0),
        (33, EventKind.KNOCKDOWN, 0),
    ]
    assert seat_report(thrown, 0).moves == [MoveUse("throw", 1, 1, 18)]
    assert figures(thrown, 1)["Block rate"] is None

    broken = staged(fight(distance=36), [LP | LK], [*wait(8), LP | LK])
    assert events(broken) == [Event(8, EventKind.THROW_BREAK, 1, 1, "throw")]
    assert figures(broken, 0)["Whiff rate"] == 0 and figures(broken, 0)["Openings"] == 0

    caught = staged(fight(distance=64), [DOWN | HP], [*wait(12), *[LEFT] * 10, LP | LK])
    assert [e.kind for e in events(caught)] == ["whiff", "throw", "punish", "knockdown"]


def test_a_projectile_counts_for_the_move_that_threw_it():
    shot = [DOWN, DOWN | RIGHT, RIGHT | LP]
    staged_fight = staged(fight(distance=280), [*shot, *wait(54), LK], frames=160)
    assert [(e.kind, e.move, e.damage) for e in events(staged_fight)] == [
        (EventKind.WHIFF, "stand_lk", 0),
        (EventKind.HIT, "tide_palm", 10),
    ]
    chipped = staged(fight(distance=100), shot, DOWN | RIGHT, frames=100)
    assert seat_report(chipped, 0).moves == [MoveUse("tide_palm", 1, 0, 1)]
    assert [figures(chipped, 0)[name] for name in ("Damage", "Openings")] == [1, 0]


def test_armour_takes_damage_but_gives_no_opening():
    staged_fight = staged(fight("Ren", "Gorm", distance=50), [*wait(5), LP], [HP | HK], frames=12)
    assert events(staged_fight) == [Event(8, EventKind.HIT, 0, 1, "stand_lp", 4)]
    assert figures(staged_fight, 0)["Openings"] == 0


def test_a_knockout_counts_only_the_health_that_was_left_and_a_dizzy_is_marked():
    game = fight(distance=40)
    set_fighter(game, 1, health=6)
    game.advance((0, 0), 1)
    knocked_out = staged(game, [HP], frames=400)
    assert events(knocked_out) == [
        Event(9, EventKind.HIT, 0, 1, "stand_hp", 6),
        Event(9, EventKind.KNOCKOUT, 0, number=1),
    ]
    assert [each.frames.start for each in knocked_out.rounds] == [0, 9 + 170 + 100 + 1]

    game = fight(distance=40)
    set_fighter(game, 1, stun=70)
    dizzy = events(staged(game, [HP], frames=250))[-1]
    assert (dizzy.kind, dizzy.seat, dizzy.length) == (EventKind.DIZZY, 0, 100)


def test_only_the_fighter_with_its_back_to_the_wall_is_in_the_corner():
    # The corner begins at 268.8. At 1.7 pixels a frame, the 18th step back from 239 is past it.
    staged_fight = staged(fight(distance=60, middle=209), (), RIGHT, frames=100)
    assert figures(staged_fight, 1)["Time in the corner"] == 83
    both_deep = staged(fight(distance=36, middle=-290), frames=10)
    assert [figures(both_deep, seat)["Time in the corner"] for seat in (0, 1)] == [100, 0]


def test_leaning_on_one_move_is_weighed_by_its_damage():
    def flags_after(*attacks):
        """Each hit is walked up to. The seat jabs at the air from too far away before them."""
        jabs = [LP, *wait(19)] * 20
        hits = [pad for each in attacks for pad in (*[RIGHT] * 50, 0, each, *wait(45))]
        return [each.text for each in flags(staged(fight(distance=130), jabs + hits), 0)]

    assert flags_after(MP, MK, LK, HP, MK, MP) == []
    (leaning,) = flags_after(MK, MK, LP, MK, MK, MK)
    assert leaning.startswith("Leans on one move: Stand MK deals ")


def test_one_move_spammed_is_flagged_and_a_mix_is_not():
    def pressing(*buttons):
        return [pad for button in buttons for pad in (button, *wait(39))]

    spam = staged(fight(distance=200), pressing(MK, *[LP] * 14, HP), pressing(*[LP, MP, LK] * 5))
    assert flags(spam, 0) == [Habit("spam", "Spams one move: Stand LP is 14 of 16 attacks", 40)]
    assert flags(spam, 1) == []
    stuck = staged(fight(), DOWN | LEFT, 0, frames=600)
    assert [flags(stuck, seat)[0].text for seat in (0, 1)] == [
        "Holds one input for 100% of the fight",
        "Presses nothing for 100% of the fight",
    ]


@pytest.mark.parametrize(("late_attacks", "flagged"), [(2, True), (3, False)])
def test_sitting_on_a_lead_is_flagged(late_attacks, flagged):
    dance = [DOWN] * 50 + [0] * 50
    pads = [HP, *wait(99), *dance * 30, *[LP, *wait(39)] * late_attacks]
    staged_fight = staged(fight(distance=50), pads, frames=3610)
    assert events(staged_fight)[-1] == Event(3599, EventKind.TIME_UP, 0, number=1)
    text = "Runs out the clock in round 1: 2 attacks in its last 15 s"
    assert flags(staged_fight, 0) == [Habit("stalling", text, 2700)] * flagged
    assert "stalling" not in [flag.kind for flag in flags(staged_fight, 1)]


def test_the_meter_counts_frame_data_and_rests_after_the_exchange():
    game = fight(distance=40)
    rows = dojo.play(game, [*wait(5), MP], RIGHT | DOWN, frames=200)
    meter = meter_of(game.spec, rows)
    startup, active, recovery = Stance.STARTUP, Stance.ACTIVE, Stance.RECOVERY
    assert meter.runs == (
        [MeterSegment(startup, 5), MeterSegment(active, 3), MeterSegment(recovery, 12)],
        [
            MeterSegment(Stance.FREE, 5),
            MeterSegment(Stance.BLOCK_STUN, 14),  # the blow's frame, and 13 more
            MeterSegment(Stance.FREE, 1),
        ],
    )
    assert meter.timings == (Timing(5, 3, 12), None)
    assert meter.advantage == 13 - (2 + 12) == meter_of(game.spec, rows[:11]).advantage
    assert meter_of(game.spec, rows[:8]) == (
        ([MeterSegment(startup, 3)], [MeterSegment(Stance.FREE, 3)]),
        (Timing(3, 0, 0), None),
        None,
    )
    assert meter_of(game.spec, rows[:5]).runs == ([], [])
    later = dojo.joined([rows, dojo.play(game, (), [DOWN | HK], frames=100)])
    assert meter_of(game.spec, later).timings == (None, Timing(9, 3, 26))


@pytest.mark.parametrize(
    ("attack", "guard", "advantage"), [(LP, 0, 13 - 9), (DOWN | HK, DOWN | RIGHT, 13 - 28)]
)
def test_advantage_is_who_is_really_free_first(attack, guard, advantage):
    game = fight(distance=40)
    rows = dojo.play(game, [attack], guard, frames=90)
    first, second = (np.flatnonzero(rows["stance"][:, seat])[-1] for seat in (0, 1))
    assert meter_of(game.spec, rows).advantage == second - first == advantage


@pytest.mark.parametrize("seed", range(6))
def test_the_figures_of_a_whole_match_agree_with_the_games_own_reward(store, seed):
    replay = store.replay(play("brawler", f"cpu:{seed + 3}", store, seed=seed).id)
    reports, found = report_of(replay), events_of(replay)
    damage = [report.figures["Damage"].value for report in reports]
    assert damage[0] - damage[1] == replay.rows["reward"].sum()
    for seat, report in enumerate(reports):
        assert sum(move.damage for move in report.moves) == damage[seat]
        combos = [e.number for e in found if e.kind is EventKind.COMBO and e.seat == seat]
        assert max(combos, default=1) == report.figures["Longest combo"].value
    winners = [e.seat for e in found if e.kind in (EventKind.KNOCKOUT, EventKind.TIME_UP)]
    assert winners.count(replay.record.result.winner) == 2


def test_takeovers_are_events(store):
    hands = {110: lambda r: r.take_seat(1, lambda: 0), 120: lambda r: r.give_back(1)}
    replay = store.replay(play("idle", "idle", store, witness=Witness(at=hands), max_frames=130).id)
    assert events_of(replay)[1:] == [Event(111, EventKind.TAKEOVER, 1, 10)]


@pytest.mark.medium
def test_boxing_has_points_and_no_figures_that_it_cannot_tell(store):
    install_boxing()
    with open_game("boxing") as game:
        replay = store.replay(play("random", "cpu:1", store, game, max_frames=1500).id)
    agent, cpu = report_of(replay)
    points = replay.rows[-1]["points"].tolist()
    assert [each.figures["Points"].value for each in (agent, cpu)] == points and all(points)
    assert list(cpu.figures) == ["Points", "Openings", "Points per opening", "Time in the corner"]
    assert agent.figures.keys() - cpu.figures.keys() == {"Button presses", "Variety of inputs"}
    assert {event.kind for event in events_of(replay)} == {EventKind.ROUND_START, EventKind.HIT}

    rows = replay.rows[:400].copy()
    rows["points"] = 0
    for frame, seat, scored in ((10, 0, 2), (50, 0, 1), (60, 1, 1), (70, 0, 2), (200, 0, 2)):
        rows["points"][frame:, seat] += scored
    openings = analyse_fight(replace(replay, rows=rows)).openings
    assert [(each.seat, each.damage) for each in openings] == [(0, 3), (1, 1), (0, 2), (0, 2)]


def test_a_game_of_unknown_state_reports_its_pads_alone():
    spec = replace(fight().spec, fields=CORE_FIELDS)
    rows = np.zeros(40, spec.row_type)
    rows["phase"] = 1
    rows["pad"][1::2, 0] = LP
    report = seat_report(FightAnalysis(spec, rows[0], rows), 0)
    assert report.figures == {"Button presses": Figure(20), "Variety of inputs": Figure(80, 40)}
    assert report.flags == [Habit("spam", "Spams one move: LP is 20 of 20 attacks", 1)]
    assert (
        seat_report(FightAnalysis(spec, rows[0], rows[:0]), 0).figures["Button presses"].value == 0
    )


def test_figures_add_up_over_matches():
    assert (Figure(1, 4, "%") + Figure(2, 2, "%")).text == "50%"
    assert math.isclose((Figure(3) + Figure(4)).value, 3.5) and Figure(0, 0).value is None


@pytest.mark.medium
def test_the_command_shows_the_report(store):
    replay = store.replay(play("brawler", "idle", store).id)
    text = start_kumite("replay", "show", 1).communicate()[0]
    assert ["Damage", "320", "0"] in [line.split() for line in text.splitlines()]
    assert (
        "P1's moves" in text
        and "Advice for P2 idle\n  1. You " in text
        and "never attacked" in text
    )
    shown = json.loads(start_kumite("replay", "show", 1, "--json").communicate()[0])
    assert shown["seats"][0]["report"]["figures"]["damage"] == 320
    assert [Event(**event) for event in shown["events"]] == events_of(replay)
