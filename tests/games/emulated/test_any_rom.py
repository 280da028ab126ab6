"""A ROM with no game file is listed and plays, and a file that is no ROM is left out."""

import json
import random
import re
import shutil
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import arcade, cartridges, require
from support.arcade import write_zip
from support.boxing import boxing_rom
from typer.testing import CliRunner

import kumite
from kumite.cli.main import app
from kumite.engine.pad import SWITCHES
from kumite.engine.registry import find_game, games, open_game
from kumite.engine.setup import Setup
from kumite.errors import EngineError, UsageError
from kumite.games.emulated.gamefiles import retro_folders
from kumite.games.emulated.gamefiles.consoles import consoles
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.library import GameState, find_listing, scan_library
from kumite.games.emulated.mame import listxml
from kumite.games.emulated.mame.software_lists import SoftwareLists
from kumite.games.emulated.roms.cartridges import identify

ALE = sorted(boxing_rom().parent.glob("*.bin"))
NO_ROMS = {
    "notes.txt": b"Tennis is good.\n" * 256,
    "README.md": b"# My ROMs\n" * 4096,
    "pointer.nes": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 4\n",
    "noise.bin": random.Random(1).randbytes(4096),
    "noise.a26": random.Random(2).randbytes(8192),
    "noise.sfc": random.Random(3).randbytes(2**17),
    "zeros.bin": bytes(2048),
    "empty.gb": b"",
    "boxing.png": b"\x89PNG" + bytes(2044),
}


def command(*words, code=0):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return json.loads(result.stdout) if "--json" in words else result.stdout


@pytest.fixture
def roms(home, monkeypatch):
    """The ROM folder. stable-retro's package would add Airstriker to every library."""
    monkeypatch.setattr(retro_folders, "roms_in", lambda folder: [])
    (home / "roms").mkdir(parents=True)
    return home / "roms"


def listed():
    return {game.id: game for game in scan_library().summaries() if game.rom != "missing"}


def ale_rom(name):
    return boxing_rom().with_name(f"{name}.bin")


@pytest.fixture
def collection(roms):
    """Gives the path of each ROM of ale-py and of Airstriker: plain, zipped or renamed."""
    require(retro_folders.package_folder(), "stable-retro")
    [airstriker] = retro_folders.package_folder().glob("data/stable/Airstriker*/rom.md")
    paths = [shutil.copy(airstriker, roms / "shooter.bin")]
    for number, rom in enumerate(ALE):
        if number % 3 == 0:
            files = {rom.name: rom.read_bytes(), "readme.txt": b"Have fun."}
            paths.append(write_zip(roms / "zipped" / f"{rom.stem}.zip", files))
        else:
            paths.append(
                shutil.copy(rom, roms / (rom.name if number % 3 == 1 else f"{number}.dat"))
            )
    for name, data in NO_ROMS.items():
        (roms / name).write_bytes(data)
    return paths


@pytest.mark.medium
def test_every_rom_of_a_collection_is_listed_and_nothing_else(collection, roms):
    ready = {game["id"] for game in command("games", "--json") if game["ready"]} - {"dojo"}
    assert ready == set(listed()) and len(ready) == len(collection)
    assert {"airstriker", "boxing", "pitfall", "pong"} <= ready
    checked = [command("roms", "check", path, "--json")["game"] for path in collection[::9]]
    assert len(set(checked)) == len(checked) and set(checked) <= ready
    for name in NO_ROMS:
        assert command("roms", "check", roms / name, "--json", code=1)["game"] is None
    assert f"Left out as no ROM: {len(NO_ROMS)} files." in command("roms", "list")


@pytest.mark.slow
def test_every_rom_of_a_collection_runs_under_the_id_that_check_gives(collection):
    for path in collection:
        with open_game(command("roms", "check", path, "--json")["game"]) as game:
            game.reset(Setup())
            frames = 0
            while frames < 600:
                rows = game.advance((0, 0), 600 - frames)
                assert len(rows), path
                frames += len(rows)
            assert game.picture().shape[2] == 3


def test_without_mames_lists_a_cartridge_is_known_by_its_program():
    for rom in ALE:
        cartridge, _ = identify(rom.read_bytes(), "unnamed", SoftwareLists(None))
        assert cartridge.console == "Atari 2600", rom.name


@given(st.integers(0, 2**32), st.sampled_from([2048, 4096, 8192, 32768, 65536, 66048]))
def test_noise_is_no_cartridge(seed, size):
    assert identify(random.Random(seed).randbytes(size), "x.bin", SoftwareLists(None)) is None


@pytest.mark.medium
@pytest.mark.parametrize("console", cartridges.PROGRAMS)
def test_a_cartridge_is_known_by_its_header_and_runs(roms, console):
    data, suffix, address = cartridges.PROGRAMS[console]
    (roms / f"unnamed{suffix if console == 'PC Engine' else ''}").write_bytes(data)
    [game] = listed().values()
    assert game.system == console
    require(not game.problem, f"A core for the {console}")
    with open_game(game.id) as opened:
        opened.reset(Setup())
        opened.advance((0, 0), 10)
        assert opened.memory()[address - find_listing(game.id).file.ram.start] == 0x5A


@pytest.mark.parametrize("console", ["NES", "Mega Drive"])
def test_a_console_that_needs_no_bios_runs_on_mame_too(roms, console):
    data, suffix, _ = cartridges.PROGRAMS[console]
    (roms / f"small{suffix}").write_bytes(data)
    arcade.mame()
    with open_game(next(iter(listed())), "mame") as game:
        game.reset(Setup())
        game.advance((0, 0), 10)
        assert game.memory()[0x11] == 0x5A


@pytest.mark.qt
def test_every_console_gives_a_valid_game_file(roms):
    from kumite.games.emulated.roms.discovery import FoundGame, game_file_for
    from kumite.gui.window import PAGES

    [page] = (page for page in PAGES if page.title == "Games")
    for name, console in consoles().items():
        assert game_file_for(FoundGame("0" * 40, "A", name, [], "", id="a"), None).libretro
        assert set(console.suffixes) <= set(page.suffixes)


def test_an_id_stays_with_its_rom_and_namesakes_are_told_apart(roms):
    first = roms / "Zoë's Game (Europe).md"
    first.write_bytes(cartridges.MEGA_DRIVE)
    assert listed()["zoes_game"].title == "Zoë's Game (Europe)"
    first.rename(roms / "z.bin")
    (roms / "Zoë's Game (Japan).md").write_bytes(cartridges.MEGA_DRIVE[:-1] + b"\1")
    (roms / "Zoë's Game (USA).md").write_bytes(cartridges.MEGA_DRIVE[:-1] + b"\2")
    write_zip(roms / "copies.zip", {"a.md": bytes(512) + cartridges.MEGA_DRIVE})
    found = listed()
    assert set(found) == {"zoes_game", "zoes_game_md", "zoes_game_md_2"}
    assert found["zoes_game"].title == "Small Drive"
    (roms / "Zoë's Game (USA).md").unlink()
    with pytest.raises(EngineError, match="no longer in a ROM folder"):
        open_game("zoes_game_md_2")


def test_a_new_rom_is_an_environment_at_once_and_its_replay_opens_under_another_id(
    roms, home, tmp_path, monkeypatch
):
    shutil.copy(ale_rom("seaquest"), roms)
    require(not find_game("seaquest").problem, "An Atari emulator")
    with kumite.make("seaquest", kumite.EnvironmentSettings(frame_shape=(84, 84, 1))) as env:
        first = env.reset(seed=0)[0]["frame"]
        assert any((env.step([3, 1])[0]["frame"] != first).any() for _ in range(30))
    listing = find_listing("seaquest")
    change_game(listing.file, {"rules": {"longest_round": 2}})
    assert command("match", "random", "idle", "--game", "seaquest", "--json")["frames"] == 120
    command("replay", "export", 1, tmp_path / "a.kumite")
    (home / "games" / "seaquest.toml").rename(home / "games" / "submarine.toml")
    (home / "games" / "rom-ids.json").unlink()
    assert "is sound" in command("replay", "verify", 1)


def test_a_cut_off_cartridge_and_a_missing_core_are_named(roms):
    (roms / "half.nes").write_bytes(cartridges.NES[:9000])
    (roms / "pro.a78").write_bytes(b"\1ATARI7800".ljust(128 + 16384, b"\0"))
    found = listed()
    assert found["half"].state is GameState.BROKEN
    assert "half.nes is cut off: it has 9,000 of 24,592 bytes" in find_game("half").problem
    assert found["pro"].state is GameState.NEEDS_CORE and "prosystem" in found["pro"].problem


def test_a_game_of_the_users_is_removed_and_its_rom_stays_listed(roms, home):
    shutil.copy(ale_rom("pitfall"), roms)
    require(not find_game("pitfall").problem, "An Atari emulator")
    change_game(find_listing("pitfall").file, {"rules": {"longest_round": 2}})
    (home / "games" / "notes.toml").write_text("title = ")
    for game_id in ("Pitfall", "notes"):
        copy = command("roms", "remove", game_id).strip().removesuffix(".").partition(" is at ")[2]
        assert Path(copy).read_text()
    assert find_listing("pitfall").file.rules.longest_round == 600
    assert not scan_library().broken
    with pytest.raises(UsageError, match="pitfall has no game file to remove"):
        command("roms", "remove", "pitfall")
    assert re.search(r"^pitfall .* Plays, unrated", command("games"), re.MULTILINE)


def with_crc(data, crc):
    """Changes the last four bytes so that the whole has this CRC, which is linear in them."""
    stem = data[:-4]
    base = zlib.crc32(stem + bytes(4))
    rows = [(zlib.crc32(stem + (1 << bit).to_bytes(4)) ^ base, 1 << bit) for bit in range(32)]
    wanted, tail = crc ^ base, 0
    for bit in range(32):
        effect, cause = rows.pop(next(n for n, row in enumerate(rows) if row[0] >> bit & 1))
        rows = [(e ^ effect, c ^ cause) if e >> bit & 1 else (e, c) for e, c in rows]
        if wanted >> bit & 1:
            wanted, tail = wanted ^ effect, tail ^ cause
    return stem + tail.to_bytes(4)


def test_a_set_of_mames_is_listed_and_plays_even_with_changed_chips(roms):
    write_zip(roms / "bombjack.zip", arcade.chips())
    write_zip(roms / "pacman.zip", {"pacman.bin": ale_rom("pacman").read_bytes()})
    write_zip(roms / "galaga.zip", {"manual.txt": b"Shoot."})
    found = listed()
    assert {game.system for game in found.values()} == {"Arcade", "Atari 2600"} and len(found) == 2
    assert found["bombjack"].state is GameState.NEEDS_MAP
    assert command("roms", "check", roms / "bombjack.zip", "--json")["game"] == "bombjack"
    with open_game("bombjack") as game:
        game.reset(Setup())
        assert game.spec.switches == ("start", "coin")
        game.advance((0, 0), 30)
        game.advance((SWITCHES["coin"], 0), 4)
        assert game.machine.memory(arcade.CREDITS, 1, 1) == b"\1"
        game.machine.write(arcade.CREDITS, 1, b"\7")
        assert game.machine.memory(arcade.CREDITS, 2, 1)[0] == 7


def test_a_renamed_set_is_known_by_its_chips_and_a_missing_one_is_named(roms, monkeypatch):
    monkeypatch.setattr(listxml, "_INITIALS", ["bomb"])
    members = listxml.describe(arcade.mame(), "bombjack").members
    chips = {
        f"chip{place}": with_crc(bytes(member["size"]), int(member["crc"], 16))
        for place, member in enumerate(members)
    }
    write_zip(roms / "Old Game.zip", chips)
    assert listed()["bombjack"].state is GameState.NEEDS_MAP
    del chips["chip0"]
    write_zip(roms / "Old Game.zip", chips)
    assert listed()["bombjack"].problem == (
        f"Old Game.zip lacks 1 member(s) of bombjack: {members[0]['name']}."
    )


def test_without_mame_a_set_says_that_it_needs_it(roms, monkeypatch):
    write_zip(roms / "bombjack.zip", arcade.chips())
    monkeypatch.setenv("KUMITE_MAME", str(roms / "absent"))
    assert listed()["bombjack"].state is GameState.NEEDS_CORE
    assert "MAME" in next(game for game in games() if game.spec.id == "bombjack").problem
