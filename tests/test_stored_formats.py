"""The files in samples/ are as released versions take them. Fix the reader, never the files.

A format that gets a new version gets a new folder. The store's are in replays/formats/.
"""

import re
import shutil
import zipfile
from pathlib import Path

import pytest
from support.playing import play

from kumite.agents.catalog import find_source
from kumite.agents.library import adding, library
from kumite.agents.sandbox.limits import chosen_limits
from kumite.engine.spec import Emulation
from kumite.errors import KumiteError
from kumite.games.emulated.gamefiles.catalog import game_file
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.listing import GameListing, MapStatus, mark_verified
from kumite.games.emulated.roms.diagnosis import RomStatus
from kumite.games.emulated.roms.settings import change_settings, load_settings
from kumite.games.emulated.start_states import read_start_state
from kumite.matches.tournaments.file import read_tournament
from kumite.system.home import home as home_folder

SAMPLES = Path(__file__).with_name("samples") / "1"


@pytest.fixture(autouse=True)
def samples(home):
    shutil.copytree(SAMPLES, home, ignore=shutil.ignore_patterns("__pycache__"))


def brawl():
    file = game_file("brawl")
    rom = RomStatus("ready", "", "brawl", dict.fromkeys(file.rom.members))
    return GameListing(file, rom, "mame", None, "")


@pytest.mark.parametrize("agent", ["Zoë's rush", "Linked", "Imported"])
def test_a_script_plays_as_the_same_version(agent, home):
    """A version that changed would start every user's agents on a new record."""
    adding.add(str(home / "rush.kumite-agent"), {"name": "Imported"})
    player = play(agent, "idle", max_frames=150).players[0]
    assert (player.name, player.character, player.version) == (agent, "Ren", "3b21b0e49dee341e")
    assert (player.view["step_ratio"], player.view["delay"]) == (3, 6)


def test_an_image_and_a_language_model_load():
    boxed, model = find_source("boxed").manifest, find_source("talker").manifest.llm
    assert (boxed.image, boxed.command) == ("me/fighter:1", ["python3", "agent.py"])
    assert boxed.stand_in and boxed.mirror and list(boxed.sources) == ["model.zip"]
    assert (model.spec, model.calls) == ("llm:small@http://localhost:8080/v1", 50)


def test_a_game_keeps_its_version_its_proof_and_its_start():
    """A version that changed would keep its replays from playing."""
    listing = brawl()
    assert (listing.file.version, listing.map_status) == ("968579510d5b", MapStatus.VERIFIED)
    made_on = Emulation("mame", "MAME 0.251", "0badf00d")
    start = read_start_state(listing.file, "brawl-versus.state", made_on)
    assert start.machine == b"the emulator's own"
    extended = game_file("long_boxing")
    assert (extended.rules.longest_round, extended.score) == (900, "points")


def test_a_tournament_file_reads(home):
    rules, (cpu, rush) = read_tournament(home / "tournament.toml")
    assert (rules.name, rules.format, rules.pairs, rules.seed) == ("Coupe d'été", "gauntlet", 3, 7)
    assert (rules.timeout, rules.start_timeout, rules.delay) == (2.5, 30, 6)
    assert (cpu.agent, Path(rush.agent)) == ("cpu:3", home / "agents" / "rush")
    assert (rush.name, rush.owner, rush.challenger) == ("Rush", "Ana", True)


def test_this_machines_settings_read():
    settings, limits = load_settings(), chosen_limits()
    assert Path.home() / "roms" in settings.all_rom_folders()
    assert Path.home() / "cores" in settings.all_core_folders()
    assert (settings.mame, settings.emulator) == ("~/mame/mame", {"boxing": "mame"})
    assert (limits.memory_mb, limits.cpus, limits.processes, limits.disk_mb) == (512, 0.5, 64, 32)


def test_a_games_emulator_is_chosen_in_any_letter_case(home):
    (home / "emulators.toml").write_text('[Emulator]\nBoxing = "MAME"')
    assert load_settings().emulator == {"boxing": "mame"}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "change", "sign"),
    [
        ("agents/boxed/agent.toml", lambda: library.rename(library.named("boxed"), "Zoë"), "Zoë"),
        ("games/brawl.toml", lambda: change_game(brawl().file, {"rules": {"stages": 77}}), "77"),
        ("emulators.toml", lambda: change_settings(mame="/my/mame"), "/my/mame"),
    ],
)
def test_a_change_keeps_the_users_comments(name, change, sign, line_end, home):
    path = home / name
    text = f"# First\n{path.read_text(encoding='utf-8')}\n# Last\n"
    path.write_text(text, encoding="utf-8-sig", newline=line_end)
    change()
    after = path.read_text(encoding="utf-8")
    assert sign in after and sign not in text
    assert re.findall("(?m)^#.*", after) == re.findall("(?m)^#.*", text)


def newer(text):
    return re.sub(r'(?m)(^format = |^version = |"format": )1', r"\g<1>2", text)


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("agents/boxed/agent.toml", lambda _: library.rename(library.named("boxed"), "other")),
        ("games/brawl.toml", lambda listing: change_game(listing.file, {"rules": {"stages": 2}})),
        ("tournament.toml", lambda _: read_tournament(home_folder() / "tournament.toml")),
        ("emulators.toml", lambda _: change_settings(mame="")),
        ("sandbox.toml", lambda _: chosen_limits()),
        ("verified-maps.json", lambda listing: mark_verified(listing, False)),
    ],
)
def test_a_newer_file_is_refused_and_left_as_it_is(name, use, home):
    listing, path = brawl(), home / name
    path.write_bytes(content := newer(path.read_text(encoding="utf-8")).encode())
    with pytest.raises(KumiteError, match="newer Kumite"):
        use(listing)
    assert path.read_bytes() == content


def test_a_newer_export_is_refused_and_nothing_is_added(home):
    manifest = (home / "agents/rush/agent.toml").read_text(encoding="utf-8")
    with zipfile.ZipFile(path := home / "newer.kumite-agent", "w") as archive:
        archive.writestr("agent.toml", newer(manifest))
    before = sorted((home / "agents").iterdir())
    with pytest.raises(KumiteError, match="newer Kumite"):
        adding.add(str(path), {})
    assert sorted((home / "agents").iterdir()) == before
