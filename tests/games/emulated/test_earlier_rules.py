"""A replay plays and verifies whatever has become of its game's file."""

import shutil
from dataclasses import asdict, replace

import pytest
import tomlkit
from support import arcade, require
from support.arcade import install_brawl
from support.boxing import install_boxing

from kumite.engine.registry import find_game, open_game, reopen_game
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.emulated.gamefiles import catalog
from kumite.games.emulated.gamefiles.catalog import former_game_file, game_file
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.gamefiles.retro_folders import package_folder
from kumite.games.emulated.library import find_listing, remove_game
from kumite.games.emulated.mapping.verify import verify_map
from kumite.games.emulated.snapshot import MachineSnapshot
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.playback import Playback
from kumite.replays.store import Store
from kumite.replays.verify import verify

FIRST_VERSIONS = {
    "boxing": "820aeebca808",
    "doapp": "1bc1cfb9587d",
    "kof98umh": "abab3220f229",
    "mvsc": "57d5f9c1b19a",
    "samsh5sp": "1e4260618254",
    "sfiii3n": "72ebb0253da8",
    "soulclbr": "76b38574b03e",
    "tektagt": "6aedad771f07",
    "umk3": "f1df813d6954",
    "xmvsf": "cabd6aa62fca",
}


def played(game_id):
    request = MatchRequest(("random", "random"), game=game_id, max_frames=90)
    with Store() as store:
        return Runner(request, store=store).run().id


def assert_sound(*match_ids):
    with Store() as store:
        for match_id in match_ids:
            assert "is sound" in verify(store, match_id).message
        with Playback(store.replay(match_ids[0])) as playback:
            assert playback.frame(80).picture is not None, playback.problem


def save_start(game_id, frames):
    file = find_listing(game_id).file
    with open_game(game_id) as game:
        game.reset(Setup())
        game.advance((0, 0), frames)
        state = MachineSnapshot(
            {"emulation": asdict(game.spec.emulation)}, b"", game.machine.save()
        )
    (file.path.parent / "mine.state").write_bytes(state.packed())
    change_game(file, {"start": {"states": {"versus": "mine.state"}}})


def test_replays_outlive_a_map_new_starts_an_edit_and_their_folder(home):
    require(package_folder(), "stable-retro")
    folder = home / "roms" / "Airstriker-Genesis-v0"
    shutil.copytree(package_folder() / "data" / "stable" / folder.name, folder)
    matches = [played("airstriker")]
    points = {"address": [0xFF024F, 0xFF0251], "range": [0, 255]}
    change_game(find_listing("airstriker").file, {"screen": {"width": 256}})
    for frames in (10, 20):
        save_start("airstriker", frames)
        matches.append(played("airstriker"))
    file = change_game(find_listing("airstriker").file, {"fields": {"points": points}})
    matches.append(played("airstriker"))
    with Store() as store:
        assert len({store.replay(each).header.spec.version for each in matches}) == 4
    (folder / "Level1.state").unlink()
    file.path.write_text("a slip of the pen")
    assert_sound(*matches)
    remove_game("airstriker")
    assert_sound(matches[-1])


def test_an_open_game_keeps_the_start_that_its_version_names(home, monkeypatch):
    install_boxing(monkeypatch, "libretro")
    (home / "games").mkdir(exist_ok=True)
    (home / "games" / "boxing.toml").write_text('extends = "boxing"')
    save_start("boxing", 200)
    with open_game("boxing") as game:
        game.reset(Setup())
        timer = game.state()["timer"]
        save_start("boxing", 200)
        game.reset(Setup())
        assert game.state()["timer"] == timer
        assert game.spec.version != find_game("boxing").spec.version


@pytest.mark.parametrize("game_id", FIRST_VERSIONS)
def test_the_rules_of_the_first_release_are_still_known(game_id):
    assert (former_game_file(game_id) or game_file(game_id)).version == FIRST_VERSIONS[game_id]


@pytest.mark.medium
@pytest.mark.parametrize("own", ["", 'extends = "brawl"\n[rules]\nlongest_round = 99'])
def test_a_replay_from_before_a_shipped_file_changed_still_plays(home, monkeypatch, tmp_path, own):
    shipped = tmp_path / "shipped"
    (shipped / "former").mkdir(parents=True)
    path = install_brawl(monkeypatch).rename(shipped / "brawl.toml")
    monkeypatch.setattr(catalog, "SHIPPED", shipped)
    if own:
        (home / "games" / "brawl.toml").write_text(own)
    match_id, version = played("brawl"), find_game("brawl").spec.version
    shutil.rmtree(home / "games" / "versions")  # the first release kept none
    table = tomlkit.parse(path.read_text())
    table["fields"]["credits"] = {"address": int(arcade.CREDITS), "hidden": True}
    table["start"]["boot"] = [{"wait": 30}]
    path.write_text(tomlkit.dumps(table))
    former = 'without = ["fields.credits"]\nstart = { boot = [{ wait = 10 }] }'
    (shipped / "former" / "brawl.toml").write_text(former)
    catalog._parse_cached.cache_clear()
    assert find_game("brawl").spec.version != version
    assert_sound(match_id)


def test_a_file_that_suits_only_the_former_shipped_one_still_opens(home):
    (home / "games").mkdir(parents=True)
    (home / "games" / "umk3.toml").write_text('extends = "umk3"\ncharacters = [{ name = "Jax" }]')
    assert "character" not in game_file("umk3").mapped


def test_rules_that_were_never_here_give_todays_game(monkeypatch):
    install_boxing(monkeypatch, "libretro")
    with open_game("boxing") as game:
        stored = replace(game.spec, version="somebody else's")
    with reopen_game(stored) as game:
        assert not game.spec.has_rules(stored.version)


@pytest.mark.medium
@pytest.mark.parametrize(("frames", "is_even"), [(1, True), (1500, False)])
def test_only_an_even_start_can_be_rated(frames, is_even):
    install_boxing()
    entry = find_game("boxing")
    with entry.open() as game:
        game.reset(Setup(seats=(SeatSetup(), SeatSetup(cpu=1))))
        for _ in range(frames):
            game.advance((0, 0), 1)
        entry.save_start(game)
    verdict = verify_map(find_listing("boxing"))
    assert verdict.passed == find_game("boxing").spec.rated == is_even
    assert ("A saved start has points of 0 against" in verdict.checks[0].detail) != is_even
