"""What a game file can say beyond health and a timer, each on a real emulator."""

import random
from contextlib import closing

import numpy as np
import pytest
import tomlkit
from support import arcade, cartridges, require
from support.arcade import install_brawl

from kumite.engine.pad import LEFT, RIGHT, button
from kumite.engine.registry import find_game, open_game
from kumite.engine.rows import Finish, Flag, Phase
from kumite.engine.setup import Setup
from kumite.errors import EngineError
from kumite.games.emulated.gamefiles.catalog import GameFileError
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.gamefiles.number_types import retro_type
from kumite.games.emulated.library import find_listing, scan_library

HEALTH = {"address": [0x8010, 0x8011], "range": [0, 40]}
MODE = {"address": 0x8000, "hidden": True}
# The rounds that a seat has lost are those that the other has won.
LOSSES = {"address": [0x8017, 0x8016], "range": [0, 2], "counts_up": True}


def brawl(monkeypatch, fields, rules, **tables):
    def edit(text):
        table = tomlkit.parse(text).unwrap()
        table["start"] = {key: table["start"][key] for key in ("boot", "versus")}
        for name, keys in tables.items():
            table[name] = table[name] | keys if isinstance(keys, dict) else keys
        return tomlkit.dumps(table | {"fields": {"mode": MODE, **fields}, "rules": rules})

    install_brawl(monkeypatch, edit)
    return open_game("brawl")


def beat_up(game, seat, step=4):
    game.reset(Setup())
    track = []
    while game.state()["phase"] != Phase.OVER:
        pad = (LEFT if seat else RIGHT) | (button(0) if len(track) % 2 else 0)
        track.append(game.advance((0, pad) if seat else (pad, 0), step))
    return np.concatenate(track)


@pytest.mark.medium
def test_damage_that_counts_up_reads_as_health(monkeypatch):
    rules = {"fighting": "mode == 3", "knockout": "health <= 0"}
    with brawl(monkeypatch, {"health": LOSSES}, rules) as game:
        rows = beat_up(game, 1)
    assert (rows[0]["health"].tolist(), rows[-1]["health"].tolist()) == ([2, 2], [0, 2])
    assert (rows[-1]["winner"], rows["reward"].sum()) == (1, -2)


@pytest.mark.medium
@pytest.mark.parametrize(("fields", "earned"), [({}, 2), ({"health": HEALTH}, 40 + 2 * 40)])
def test_a_seat_with_no_lives_left_has_lost(monkeypatch, fields, earned):
    rules = {"fighting": "mode == 3", "lives": "stock"}
    with brawl(monkeypatch, {"stock": LOSSES, **fields}, rules) as game:
        rows = beat_up(game, 0)
    last = rows[-1]
    assert (last["stock"].tolist(), last["winner"], last["finish"]) == ([2, 0], 0, Finish.KNOCKOUT)
    assert (last["round"], rows["reward"].sum()) == (1, earned)


@pytest.mark.medium
def test_the_winners_address_decides_each_round(monkeypatch):
    fields = {"health": HEALTH, "victor": {"address": int(arcade.VICTOR), "hidden": True}}
    # The seats are crossed, so that the address is seen to outrank the healths.
    rules = {"fighting": "mode == 3", "winner": ["victor == 2", "victor == 1"], "rounds_to_win": 2}
    with brawl(monkeypatch, fields, rules) as game:
        last = beat_up(game, 0)[-1]
    assert (last["winner"], last["wins"].tolist(), last["round"]) == (1, [0, 2], 2)


@pytest.mark.medium
def test_without_an_in_fight_flag_a_round_that_timed_out_waits_for_full_health(monkeypatch):
    fields = {"health": HEALTH, "win_counter": {"address": [0x8016, 0x8017], "hidden": True}}
    rules = {"knockout": "health <= 0", "refill": True, "rounds_to_win": 2}
    with brawl(monkeypatch, fields, rules) as game:
        game.reset(Setup())
        for pad in (RIGHT, button(0)):
            game.advance((pad, 0), 55)
        while game.state()["phase"] == Phase.FIGHT:
            ended = game.advance((0, 0), 600)[-1]
        assert (ended["health"].tolist(), ended["flags"]) == ([40, 30], Flag.ROUND_DONE)
        begun = game.advance((0, 0), 600)[-1]
    assert (begun["phase"], begun["round"], begun["health"].tolist()) == (Phase.FIGHT, 2, [40, 40])


@pytest.mark.medium
def test_rewards_and_an_ending_of_one_player_do_not_depend_on_the_step(monkeypatch):
    fields = {"timer": {"address": 0x8002, "range": [0, 9]}}
    rewards = [
        {"field": "timer", "fall": 50_000},
        {"when": "timer == 8", "each_frame": 0.5},
        {"field": "timer", "rise": 1, "absolute": True},
    ]
    over = "timer == 6 and delta(timer) == 0"
    rules = {"fighting": "mode == 3", "game_over": over, "rewards": rewards}
    with brawl(monkeypatch, fields, rules) as game:
        tracks = []
        for step in (1, 50):
            game.reset(Setup())
            track = []
            while game.state()["phase"] != Phase.OVER:
                track.append(game.advance((0, 0), step))
            tracks.append(np.concatenate(track))
    rows = tracks[0]
    assert rows.tobytes() == tracks[1].tobytes()
    assert rows["timer"][-3:].tolist() == [7, 6, 6]
    assert rows["reward"].sum() == -3 * 50_000 + 30 + rows["timer"].sum()


@pytest.mark.medium
def test_a_step_writes_to_ram_and_each_type_reads_it(monkeypatch):
    written = [
        {"address": 0x8040, "type": ">u4", "value": 0x12345678},
        {"address": 0x8044, "type": "s16", "value": -2},
        {"address": int(arcade.CREDITS), "value": 2},
    ]
    expected = {
        ">d4": 12345678,
        "<d3": 563412,
        "><d4": 34127856,
        "<>u4": 0x56781234,
        ">n4": 2468,
        "<u3": 0x563412,
        ">u8": 2**31 - 1,
    }
    fields = {
        f"n{n}": {"address": 0x8040, "type": text, "hidden": True}
        for n, text in enumerate(expected)
    }
    fields["signed"] = {"address": 0x8044, "type": "<i2", "hidden": True}
    fields["masked"] = {"address": 0x8041, "type": "|u1", "and_mask": 0xF0, "hidden": True}
    presses = [{"wait": 4, "press": "start2 p1.Punch p2.Punch"}]
    start = {"versus": [{"write": written}, *presses]}
    with brawl(monkeypatch, fields, {"fighting": "mode == 3"}, start=start) as game:
        game.reset(Setup())  # no coin went in, so the written credits paid for this fight
        row = game.state()
    assert [row[name] for name in fields] == [*expected.values(), -2, 0x30]


def test_every_type_decodes_as_stable_retro_does():
    env = pytest.importorskip("stable_retro").make("Airstriker-Genesis-v0", render_mode=None)
    with closing(env):
        memory, chance = env.data.memory, random.Random(0)
        types = [
            f"{order}{form}{size}" for order in "<>" for form in "uidn" for size in range(1, 8)
        ]
        types += [f"{order}{form}4" for order in ("=", "><", "<>", ">=", "<=") for form in "uidn"]
        for text in types * 5:
            raw = chance.randbytes(8)
            for place, byte in enumerate(raw):
                memory.assign(0xFF0000 + place, "|u1", byte)
            value = retro_type(text).decode(raw)
            assert value == memory.extract(0xFF0000, text), text
            assert retro_type(text).decode(retro_type(text).encode(value)) == value


@pytest.mark.medium
def test_start_can_be_an_attack_button_on_mame(monkeypatch):
    tables = {"buttons": ["Punch", "Block"], "mame": {"buttons": [1, "Start"]}}
    fields = {"held": {"address": 0x8022, "hidden": True}}
    with brawl(monkeypatch, fields, {"fighting": "mode == 3"}, **tables) as game:
        game.reset(Setup())
        held = [game.advance(pads, 3)[-1]["held"] for pads in ((button(1), 0), (0, button(1)))]
    assert [value & 15 for value in held] == list(arcade.STARTS)


def mega_drive(home, data, **libretro):
    (home / "roms").mkdir(parents=True, exist_ok=True)
    (home / "roms" / "small drive.md").write_bytes(data)
    scan_library()
    listing = find_listing("small_drive")
    require(listing.emulator == "libretro" and not listing.problem, "the Mega Drive core")
    field = {"seen": {"address": 0xFF0011, "hidden": True}}
    change_game(listing.file, {"fields": field, "libretro": libretro})
    return open_game("small_drive")


def test_start_can_be_an_attack_button_on_a_core(home):
    buttons = ["Y", "B", "A", "START", "X", "R"]
    with mega_drive(home, cartridges.MEGA_DRIVE_PAD, buttons=buttons) as game:
        game.reset(Setup())
        seen = [game.advance((pad, 0), 3)[-1]["seen"] for pad in (0, button(3))]
    assert seen[0] - seen[1] == 0x20


def test_a_cores_option_reaches_the_machine(home):
    seen = []
    for region in ("ntsc-u", "pal"):
        options = {"genesis_plus_gx_region_detect": region}
        with mega_drive(home, cartridges.MEGA_DRIVE_REGION, options=options) as game:
            game.reset(Setup())
            seen.append(game.state()["seen"] & 0x40)
    assert seen == [0, 0x40]
    options = {"genesis_plus_gx_region_detect": "mars"}
    with pytest.raises(EngineError, match=r"region_detect cannot be 'mars'. Valid: auto"):
        mega_drive(home, cartridges.MEGA_DRIVE_REGION, options=options)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[rules]\nlives = "timer"', "rules.lives: Unknown per-seat field 'timer'"),
        ('[rules]\nwinner = ["who == 1", "who == 2"]', "rules.winner: Unknown mapped field 'who'"),
        ("[rules]\nrefill = true", "rules.refill: it needs the field `health`"),
        ('[rules]\ngame_over = "timer == 0 and x"', "rules.game_over: 'x' is not a condition"),
        ('[rules]\nrewards = { field = "timer" }', "give a field with its rise or fall"),
        ('[rules]\nrewards = { field = "x", rise = 1 }', "Unknown field with one address 'x'"),
        ("[fields]\nhurt = { address = 0x80, counts_up = true }", "counts_up needs `range"),
        ('[fields]\nn = { address = 0x80, type = "|u1", mask = 3 }', "use and_mask"),
        ("[start]\np1 = [{ write = { address = 0x80, value = 256 } }]", "from 0 to 255"),
        ("[start]\np1 = [{ write = { address = 1, value = 1 } }]", "write: 0x1 is outside [ram]"),
        ('[mame]\nbuttons = ["coin"]', 'a number from 1 to 16, or "start"'),
    ],
)
def test_a_wrong_key_is_named_with_the_fix(home, text, words):
    (home / "games").mkdir(parents=True)
    (home / "games" / "mine.toml").write_text(f'extends = "boxing"\n{text}')
    with pytest.raises(GameFileError) as raised:
        find_game("mine")
    assert words in str(raised.value)
