"""Each rule of the fight, on a staged situation."""

import numpy as np
import pytest
from support.dojo import (
    HK,
    HP,
    LK,
    LP,
    MK,
    MP,
    blows_on,
    damage_to,
    fight,
    moves_of,
    normal_pads,
    play,
    play_out,
    set_fighter,
    special_pads,
    wait,
)

from kumite.engine.pad import DOWN, LEFT, RIGHT, UP, mirrored
from kumite.engine.rows import NOBODY, Finish, Flag, Phase
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Mode
from kumite.errors import UsageError
from kumite.games.dojo import names
from kumite.games.dojo.frame_data import roster
from kumite.games.dojo.game import Dojo
from kumite.games.dojo.names import Dummy

REN, SUZU, GORM, VESNA = roster()
FIREBALL = special_pads(REN.specials["tide_palm"])
SUPER = special_pads(REN.specials["great_tide"])
THROW = LP | LK


def travelled(rows, start=-100):
    return rows["x"][-1, 0] - start


def test_walking_and_dashing_cover_the_stated_ground():
    assert travelled(play(fight(distance=200), RIGHT, frames=20)) == pytest.approx(44, abs=1)
    for pace in (1, 6):
        rows = play(fight(distance=200), [RIGHT] * pace + wait(pace) + [RIGHT] * pace)
        assert "dash_forward" in moves_of(rows, 0)
        assert travelled(rows) == pytest.approx(REN.dash[0] + pace * REN.walk[0], abs=1)
    assert "dash_back" in moves_of(play(fight(), [LEFT, 0, LEFT]), 0)
    assert "dash_forward" not in moves_of(play(fight(), [RIGHT] * 30 + [0, RIGHT]), 0)


def test_opposite_directions_are_neutral():
    assert moves_of(play(fight(), LEFT | RIGHT | UP | DOWN, frames=20), 0) == ["idle"]


def test_a_jump_is_an_arc_that_can_change_sides():
    rows = play(fight(distance=50), [UP | RIGHT] * 5)
    assert moves_of(rows, 0) == ["take_off", "jump_forward", "land", "idle"]
    heights = rows["y"][:, 0]
    assert (np.diff(heights[: heights.argmax()]) >= 0).all()
    assert (np.diff(heights[heights.argmax() :]) <= 0).all()
    assert rows["side"][-1].tolist() == [1, 0]
    assert rows["facing"][-1].tolist() == [-1, 1]


def test_fighters_push_each_other_to_the_corner_and_no_further():
    rows = play(fight(), RIGHT, frames=500)
    assert (rows["x"][:, 1] - rows["x"][:, 0]).min() >= 2 * REN.half_width - 1
    assert rows["x"][-1, 1] == rows["x"][-50, 1] == 288


def test_pushback_moves_the_attacker_when_the_victim_is_cornered():
    pushback = REN.normals["stand_mp"].pushback
    assert play(fight(distance=50), [MP])["x"][-1].tolist() == [-25, 25 + pushback]
    assert play(fight(distance=50, middle=263), [MP])["x"][-1].tolist() == [238 - pushback, 288]


def test_blows_on_the_same_frame_trade_as_counter_hits():
    rows = play(fight(distance=50), [MP], [MP])
    assert blows_on(rows, 0) == blows_on(rows, 1) == ["counter_hit"]
    assert rows["health"][-1].tolist() == [160 - REN.normals["stand_mp"].damage * 5 // 4] * 2


def test_a_throw_beats_a_block_and_can_go_backwards():
    rows = play(fight(distance=36), [THROW], RIGHT | DOWN)
    assert blows_on(rows, 1) == ["thrown"]
    assert damage_to(rows, 1) == REN.normals["throw"].damage
    assert play(fight(distance=36), [THROW] + [LEFT] * 8)["side"][-1].tolist() == [1, 0]


def test_a_pair_of_buttons_may_be_two_frames_apart():
    assert "throwing" in moves_of(play(fight(distance=36), [LP, LP, THROW]), 0)


@pytest.mark.parametrize(
    ("delay", "outcome"), [(0, "broke_throw"), (17, "broke_throw"), (22, "thrown")]
)
def test_a_throw_can_be_broken_in_time(delay, outcome):
    assert blows_on(play(fight(distance=36), [THROW], [*wait(delay), THROW]), 1) == [outcome]


def test_a_command_grab_cannot_be_broken_but_can_be_jumped():
    grab = special_pads(GORM.specials["anvil_drop"])
    assert blows_on(play(fight("Gorm"), grab, [*wait(12), THROW]), 1) == ["thrown"]
    assert blows_on(play(fight("Gorm"), grab, [*wait(5), UP]), 1) == []


def test_a_fallen_fighter_is_safe_until_standing_and_can_rise_with_a_super():
    game = fight(distance=40, middle=268, meter=names.SUPER_BAR)
    rows = play(game, [DOWN | HK], frames=22)
    busy = rows["busy"][-1, 1]
    reversal = [*wait(busy - 7), *map(mirrored, special_pads(REN.specials["great_tide"]))]
    rows = play(game, [DOWN | LK, DOWN] * 60, reversal, frames=busy + 1)
    assert blows_on(rows, 1) == []
    assert moves_of(rows, 1) == ["falling", "down", "wake_up", "great_tide"]


def test_blocked_blows_fill_the_stun_bar_until_one_crushes_the_guard():
    game = fight(distance=40, middle=268)
    rows = play(game, ([HP] + [RIGHT] * 59) * 13, DOWN | RIGHT)
    wear = REN.normals["stand_hp"].stun // 2
    assert blows_on(rows, 1)[: names.STUN_BAR // wear] == ["blocked"] * 11 + ["hit"]
    assert "dizzy" in moves_of(rows, 1)


def test_a_blocked_projectile_does_not_wear_the_guard():
    game = fight(distance=90, middle=243)
    set_fighter(game, 1, stun=names.STUN_BAR - 1)
    rows = play(game, special_pads(REN.specials["tide_palm"]), RIGHT)
    assert blows_on(rows, 1) == ["blocked"]


@pytest.mark.parametrize("fighter", roster(), ids=lambda fighter: fighter.name)
def test_no_ground_attack_is_quick_rewarding_and_safe(fighter):
    """Each is played against Ren's block, who must then be able to act well before its maker."""
    attacks = {name: (each, normal_pads(name)) for name, each in fighter.normals.items()}
    free = {name: each for name, each in fighter.specials.items() if each.role != "super"}
    attacks |= {name: (each, special_pads(each)) for name, each in free.items()}
    checked = []
    for name, (attack, pads) in attacks.items():
        is_rewarding = attack.knockdown or attack.damage * attack.hits >= 13
        is_quick = attack.frames[0] < 20  # a person can see a slower one coming
        if is_rewarding and is_quick and attack.guard != "grab" and not name.startswith("jump"):
            game = fight(fighter.name, distance=42, middle=267)
            rows = play(game, pads, RIGHT | (DOWN if attack.guard == "low" else 0), frames=150)
            busy = rows["busy"][np.flatnonzero(rows["struck"][:, 1])[-1]]
            checked.append((name, set(blows_on(rows, 1)), busy[0] - busy[1] >= 8))
    assert len(checked) >= 5
    assert [each for each in checked if each[1:] != ({"blocked"}, True)] == []


@pytest.mark.parametrize("answer", [[DOWN | HP], special_pads(REN.specials["rising_crane"])])
def test_an_anti_air_beats_a_jump_in(answer):
    jump_in = [UP | LEFT] * 5 + wait(22) + [HK]
    assert blows_on(play(fight(distance=120), (), jump_in), 0) == ["hit"]
    rows = play(fight(distance=120), wait(27) + answer, jump_in)
    assert blows_on(rows, 0) == []
    assert "falling" in moves_of(rows, 1)


@pytest.mark.parametrize("pace", [1, 6])
def test_a_normal_cancels_into_a_special_for_scaled_damage(pace):
    pads = [DOWN | MK] * 6 + [DOWN | RIGHT] * 6 + [RIGHT | HP] * pace
    rows = play(fight(distance=50), pads)
    assert rows["combo"][:, 0].max() == 2
    assert damage_to(rows, 1) == 8 + 10 * 90 // 100
    assert "tide_palm" not in moves_of(play(fight(distance=200), pads), 0)


def test_a_held_button_repeats():
    assert moves_of(play(fight(distance=200), LP, frames=60), 0).count("stand_lp") == 4


def test_projectiles_cancel_out_and_come_one_at_a_time():
    mirrored = [DOWN, DOWN | LEFT, LEFT | LP]
    rows = play(fight(distance=300), FIREBALL, mirrored, frames=150)
    assert rows["shot_heading"].max(axis=0).tolist() == [1, 0]
    assert rows["health"][-1].tolist() == [160, 160]
    assert not rows["shot_heading"][-1].any()
    twice = play(fight(distance=330), FIREBALL + wait(55) + FIREBALL)
    assert moves_of(twice, 0).count("tide_palm") == 1


def test_armour_takes_the_damage_without_flinching():
    rows = play(fight("Gorm", distance=60), [HP], [*wait(3), LP])
    assert blows_on(rows, 0) == ["absorbed"]
    assert blows_on(rows, 1) == ["hit"]
    assert rows["health"][-1, 0] == 160 - 4


def test_a_full_stun_bar_makes_a_fighter_dizzy_and_mashing_shortens_it():
    def dizzy_frames(pads):
        game = fight(distance=50)
        set_fighter(game, 1, stun=names.STUN_BAR - 1)
        rows = play(game, [LP], wait(70) + pads, frames=250)
        assert rows["stun_bar"][-1, 1] == 0
        return rows["stunned"][:, 1].sum()

    assert 0 < dizzy_frames([LP, 0] * 30) < dizzy_frames([]) == 100


def test_a_super_needs_and_spends_a_full_meter_and_stops_the_clock():
    assert "great_tide" not in moves_of(play(fight(meter=names.SUPER_BAR - 1), SUPER), 0)
    rows = play(fight(distance=100, meter=names.SUPER_BAR), SUPER, frames=150)
    assert rows["combo"][:, 0].max() == 5
    assert rows["super_count"][[0, -1], 0].tolist() == [1, 0]
    assert rows["super_bar"][-1, 1] > 0
    assert rows["timer"][-1] == names.ROUND_SECONDS - (150 - names.FLASH_FRAMES) // 60


def test_time_goes_to_the_healthier_and_two_idle_fighters_draw():
    game = fight()
    set_fighter(game, 0, health=159)
    last = play_out(game, frames=999)[-1]
    assert (last["winner"], last["finish"], last["wins"].tolist()) == (1, Finish.TIME, [1, 2])
    last = play_out(fight(), frames=999)[-1]
    assert (last["winner"], last["finish"]) == (NOBODY, Finish.DRAW)


def test_a_double_knockout_counts_for_both():
    game = fight(distance=50)
    for seat in range(2):
        set_fighter(game, seat, health=1)
    last = play(game, [LP], [LP])[-1]
    assert (last["round_finish"], last["wins"].tolist()) == (Finish.DRAW, [1, 1])


def ladder_flags(player_level, rival_level, continues, player=0):
    game = Dojo()
    seats = (SeatSetup(), SeatSetup(cpu=rival_level))
    game.reset(Setup(3, seats[:: 1 - 2 * player], Mode.ARCADE, continues))
    game.set_cpu(player, player_level)
    rows = play_out(game, frames=999)
    return rows, [Flag(int(flags)) for flags in rows["flags"] if flags > Flag.ROUND_DONE]


@pytest.mark.parametrize("player", [0, 1])
def test_the_ladder_is_climbed_against_every_character(player):
    rows, flags = ladder_flags(8, 1, 0.0, player)
    assert flags == [Flag.ROUND_DONE | Flag.STAGE_DONE] * 9 + [~Flag(0)]
    assert (rows["stage"][-1], rows["winner"][-1]) == (names.LADDER_STAGES, player)
    assert len(set(rows["character"][:, 1 - player])) == len(roster())
    assert len(set(rows["character"][:, player])) == 1


def test_continues_are_counted():
    rows, flags = ladder_flags(0, 8, -2.0)
    lost = Flag.ROUND_DONE | Flag.GAME_DONE
    assert flags == [lost, lost, lost | Flag.EPISODE_DONE]
    assert set(rows["stage"]) == {1}


def practice(dummy):
    return fight(distance=50, cpu=(0, 1), mode=Mode.PRACTICE, options={"dummy": dummy})


def test_practice_refills_health_and_meter_and_never_ends():
    game = practice(Dummy.STAND)
    rows = np.concatenate([play(game, RIGHT | HP, frames=4000), play(game, frames=300)])
    assert rows["health"][:, 1].min() < 160 == rows["health"][-1, 1]
    assert set(rows["phase"]) == {Phase.FIGHT}
    assert rows["super_count"][-1, 0] == names.SUPER_STOCKS


def test_the_dummy_does_as_it_is_told():
    assert moves_of(play(practice(Dummy.CROUCH), frames=30), 1) == ["crouch"]
    assert "jump_up" in moves_of(play(practice(Dummy.JUMP), frames=30), 1)
    for attack in (DOWN | MK, MP | MK):
        assert blows_on(play(practice(Dummy.BLOCK), [attack]), 1) == ["blocked"]


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        (Setup(seats=(SeatSetup(cpu=9), SeatSetup())), "Valid: 1, 2, 3, 4, 5, 6, 7, 8"),
        (Setup(seats=(SeatSetup(characters=("Susu",)), SeatSetup())), "Did you mean 'Suzu'"),
        (Setup(seats=(SeatSetup(outfit=4), SeatSetup())), "Valid: 0, 1, 2, 3"),
        (Setup(mode=Mode.ARCADE), "exactly one seat must be the CPU"),
        (Setup(options={"dummy": 9}), r"0 \(stand\)"),
        (Setup(seed=-1), "seed must be from 0"),
        (Setup(continues=-1.5), "Continues must be"),
    ],
)
def test_a_setup_that_cannot_be_applied_is_refused(setup, message):
    with pytest.raises(UsageError, match=message):
        Dojo().reset(setup)
