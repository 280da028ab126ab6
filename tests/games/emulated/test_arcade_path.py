"""Coin, start, character select, rounds, stages and continues, on a board that MAME runs."""

import numpy as np
import pytest
from support import arcade
from support.arcade import install_brawl

from kumite.engine.pad import LEFT, RIGHT
from kumite.engine.registry import open_game
from kumite.engine.rows import CORE_FIELDS, NOBODY, Finish, Flag, Phase
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Capability, Mode
from kumite.errors import EngineError, UsageError

PUNCH = 16
ENDED = Flag.ROUND_DONE | Flag.GAME_DONE | Flag.EPISODE_DONE


@pytest.fixture
def game(monkeypatch):
    install_brawl(monkeypatch)
    with open_game("brawl") as game:
        yield game


def ram(game, cell):
    return game.memory()[cell - arcade.RAM]


def play(game, attacker, until=lambda row: False, step=4):
    """The seat that `attacker` names for the state walks in and punches."""
    track, punching = [], 0
    while game.state()["phase"] != Phase.OVER and not until(game.state()):
        punching ^= PUNCH
        pads = {0: (RIGHT | punching, 0), 1: (0, LEFT | punching), None: (0, 0)}
        track.append(game.advance(pads[attacker(game.state())], step))
    return np.concatenate(track)


def flags(rows):
    return rows["flags"][rows["flags"] > 0].tolist()


def ladder(level=1, **settings):
    return Setup(seats=(SeatSetup(), SeatSetup(cpu=level)), mode=Mode.ARCADE, **settings)


@pytest.mark.medium
def test_two_players_get_their_characters_and_fight_three_rounds(game):
    game.reset(Setup(seats=(SeatSetup(characters=("cedar",)), SeatSetup(characters=("Birch",)))))
    assert game.state()["character"].tolist() == [2, 1]
    assert (ram(game, arcade.CREDITS), ram(game, arcade.HUMAN + 1)) == (0, 1)
    rows = play(game, lambda row: int(row["round"] != 1))
    assert flags(rows) == [Flag.ROUND_DONE, Flag.ROUND_DONE, ENDED]
    last = rows[-1]
    assert (last["wins"].tolist(), last["winner"], last["finish"]) == ([1, 2], 1, Finish.KNOCKOUT)
    assert rows["reward"].sum() == -40
    assert last["win_counter"].tolist() == [1, 2]


@pytest.mark.medium
def test_the_seed_draws_characters_and_a_swap_exchanges_them(game):
    def drawn(**settings):
        game.reset(Setup(**settings))
        return tuple(game.state()["character"].tolist())

    pairs = [drawn(seed=seed) for seed in range(4)]
    assert len(set(pairs)) > 1
    assert [drawn(seed=seed, swapped=True)[::-1] for seed in range(4)] == pairs


@pytest.mark.medium
def test_rounds_that_nobody_wins_end_in_a_draw(game):
    game.reset(Setup())
    last = play(game, lambda row: None, step=60)[-1]
    assert (last["winner"], last["finish"], last["round"]) == (NOBODY, Finish.DRAW, 2)


@pytest.mark.medium
def test_the_ladder_is_climbed_to_its_last_stage(game):
    game.reset(ladder())
    rows = play(game, lambda row: 0)
    won = Flag.ROUND_DONE | Flag.STAGE_DONE
    assert flags(rows) == [Flag.ROUND_DONE, won] * 2 + [Flag.ROUND_DONE, won | ENDED]
    assert (rows[-1]["stage"], ram(game, arcade.STAGE), rows[-1]["winner"]) == (3, 2, 0)
    assert list(dict.fromkeys(rows["character"][:, 1].tolist())) == [3, 2, 1]


@pytest.mark.medium
def test_a_continue_is_paid_for_and_survives_a_snapshot_in_its_midst(game):
    game.reset(ladder(level=3, continues=-1))
    assert ram(game, arcade.LEVEL) == 2
    before = play(game, lambda row: None, lambda row: row["flags"] & Flag.GAME_DONE)
    game.advance((0, 0), 36)
    snapshot = game.save()
    after = play(game, lambda row: None)
    assert flags(before) == [Flag.ROUND_DONE, Flag.ROUND_DONE | Flag.GAME_DONE]
    assert flags(after) == [Flag.ROUND_DONE, ENDED]
    assert (ram(game, arcade.CONTINUES), after[-1]["stage"], after[-1]["winner"]) == (1, 1, 1)
    game.load(snapshot)
    assert play(game, lambda row: None, step=7).tobytes() == after.tobytes()


@pytest.mark.medium
def test_a_setting_that_the_game_cannot_apply_is_an_error(game):
    cpu = SeatSetup(cpu=1, characters=("Ash",))
    with pytest.raises(UsageError, match=r"cannot set P2's character.*start.p1.*brawl.toml"):
        game.reset(Setup(seats=(SeatSetup(), cpu)))
    with pytest.raises(UsageError, match="has no CPU for P1"):
        game.reset(Setup(seats=(SeatSetup(cpu=1), SeatSetup())))


@pytest.mark.medium
def test_a_board_without_snapshots_repeats_from_power_on(monkeypatch):
    install_brawl(monkeypatch, lambda text: text.replace("[mame]", "[mame]\nsnapshots = false"))
    with open_game("brawl") as game:
        assert not game.spec.can(Capability.SNAPSHOTS)
        tracks = []
        for _ in range(2):
            game.reset(Setup(seed=5))
            tracks.append(play(game, lambda row: 0).tobytes())
    assert tracks[0] == tracks[1]


@pytest.mark.medium
def test_a_game_without_a_map_is_played_from_pixels_and_pads(monkeypatch):
    def unmapped(text):
        head = text[: text.index("[fields]")] + "[rules]\nlongest_round = 1\n"
        return head + text[text.index("[choices.level]") : text.index("next_stage")]

    install_brawl(monkeypatch, unmapped)
    with open_game("brawl") as game:
        assert (game.spec.fields, game.spec.rated) == (CORE_FIELDS, False)
        game.reset(Setup())
        rows = play(game, lambda row: 0)
        assert (len(rows), rows[-1]["finish"]) == (60, Finish.DRAW)
        assert ram(game, arcade.X) > 80


@pytest.mark.medium
def test_a_path_that_leads_nowhere_is_an_error_not_a_hang(monkeypatch):
    install_brawl(monkeypatch, lambda text: text.replace("times = 2", "times = 1"))
    with open_game("brawl") as game, pytest.raises(EngineError, match=r"no fight.*brawl.toml"):
        game.reset(Setup())


def test_a_button_that_the_board_lacks_is_named(monkeypatch):
    install_brawl(monkeypatch, lambda text: text.replace("buttons = [1]", "buttons = [4]"))
    with pytest.raises(EngineError, match=r"no input 'P1_BUTTON4'.*brawl.toml.*mame.buttons"):
        open_game("brawl")
