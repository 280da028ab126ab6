"""stable-retro's folders as games, measured against stable-retro itself."""

import gzip
import hashlib
import json
import random
import shutil
from contextlib import closing

import numpy as np
import pytest
from support import cartridges, require
from support.arcade import mame
from support.cartridges import PROGRAMS

import kumite
from kumite.engine.pad import DIRECTIONS
from kumite.engine.registry import find_game, games, open_game
from kumite.engine.rows import Phase
from kumite.engine.setup import SeatSetup, Setup
from kumite.errors import EngineError, UsageError
from kumite.games.emulated.gamefiles import catalog
from kumite.games.emulated.gamefiles.consoles import consoles, system_of
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.gamefiles.inputs import JOYPAD
from kumite.games.emulated.gamefiles.retro_folders import by_hash, installed_folders, package_folder
from kumite.games.emulated.gamefiles.spec import game_spec
from kumite.games.emulated.library import GameState, find_listing, scan_library
from kumite.games.emulated.libretro.cores import find_core
from kumite.games.emulated.libretro.launch import launch_core
from kumite.games.emulated.listing import MapStatus
from kumite.games.emulated.mapping.verify import verify_map
from kumite.games.emulated.reading import Reader
from kumite.games.emulated.retro.states import with_retro_states
from kumite.games.emulated.roms.discovery import FoundGame, game_file_for
from kumite.games.emulated.start_states import load_retro_state

AGAINST_CPU = (SeatSetup(), SeatSetup(cpu=1))
AIRSTRIKER = "Airstriker-Genesis-v0"
FIGHTERS = [
    path.stem for path in catalog.SHIPPED.glob("*.toml") if "stable_retro" in path.read_text()
]


@pytest.fixture
def stable():
    require(package_folder(), "stable-retro")
    return package_folder() / "data" / "stable"


def own_copy(home, folder, **files):
    copy = shutil.copytree(folder, home / "roms" / folder.name)
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content)
        (copy / f"{name}.json").write_text(text, encoding="utf-8-sig")
    return copy


def assert_same_course(game_id, folder, frames):
    """Plays the same random pads on both, and returns the rewards and whether the game ended."""
    import stable_retro as retro

    retro.data.Integrations.add_custom_path(str(folder.parent))
    env = retro.make(
        folder.name,
        inttype=retro.data.Integrations.CUSTOM_ONLY,
        use_restricted_actions=retro.Actions.ALL,
        render_mode=None,
    )
    retro.data.Integrations.clear_custom_paths()
    chance, earned = random.Random(1), []
    with closing(env), open_game(game_id) as game:
        buttons = find_listing(game_id).file.libretro.buttons
        places = [JOYPAD.index(name) for name in (*map(str.upper, DIRECTIONS), *buttons)]
        env.reset()
        game.reset(Setup(seats=AGAINST_CPU))
        for frame in range(frames):
            if frame % 5 == 0:
                pad = game.spec.pad_of(chance.randrange(9), chance.randrange(len(buttons) + 1))
            action = np.zeros(env.num_buttons, np.int8)
            action[[place for bit, place in enumerate(places) if pad >> bit & 1]] = 1
            _, reward, done, _, variables = env.step(action)
            [row] = game.advance((pad, 0), 1)
            assert {name: row[name] for name in variables} == variables, frame
            earned.append((row["reward"], reward))
            if row["phase"] == Phase.OVER or done:
                assert (row["phase"], done) == (Phase.OVER, True), frame
                break
    return np.array(earned), done


@pytest.mark.medium
def test_airstriker_gives_stable_retros_variables_and_rewards(home, stable):
    scenario = json.loads((stable / AIRSTRIKER / "scenario.json").read_text())
    folder = own_copy(home, stable / AIRSTRIKER, scenario={"reward": scenario["reward"]})
    earned, _ = assert_same_course("airstriker", folder, 3000)
    assert len(earned) == 3000 and earned[:, 0].sum() > 0
    assert earned[:, 0].tolist() == earned[:, 1].tolist()


@pytest.mark.slow
def test_the_installed_airstriker_ends_when_stable_retros_does(stable):
    earned, done = assert_same_course("airstriker", stable / AIRSTRIKER, 20_000)
    assert done and earned[:, 0].tolist() == earned[:, 1].tolist()


@pytest.mark.medium
def test_boxing_gives_stable_retros_variables(home, stable, monkeypatch, tmp_path):
    from ale_py import roms

    monkeypatch.setattr(catalog, "SHIPPED", tmp_path / "no game files")
    folder = own_copy(home, stable / "Boxing-Atari2600-v0")
    shutil.copy(roms.get_rom_path("boxing"), folder / "rom.a26")
    assert "boxing" in scan_library().found
    earned, _ = assert_same_course("boxing", folder, 3000)
    assert len(earned) == 3000 and not earned[:, 0].any()
    assert "Kumite runs no Lua, so the game has no reward" in find_listing("boxing").file.notes


def test_every_kind_of_term_in_a_scenario_counts_as_in_stable_retro(home, stable):
    data = json.loads((stable / AIRSTRIKER / "data.json").read_text())
    data["info"]["again"] = data["info"]["lives"]
    data["info"]["tens"] = data["info"]["score"] | {"mask": 0x30}
    terms = {
        "score": {"reward": 2},
        "lives": {"op": "sign", "reward": 5, "penalty": 70},
        "again": {"op": "negative-equal", "reference": -3, "measurement": "absolute", "reward": 2},
        "tens": {"measurement": "absolute", "reward": 1},
        "gameover": {"op": "less-than", "reward": 9},
    }
    lost = {
        "variables": {
            "again": {"op": "negative", "measurement": "delta"},
            "tens": {"op": "negative"},
        }
    }
    done = {"condition": "all", "variables": {"lives": {"op": "less-than", "reference": 2}}}
    scenario = {
        "reward": {"variables": terms, "time": {"reward": 3, "penalty": 1}},
        "done": done | {"nodes": {"lost": lost}},
        "crop": [8, 16, 0, 100],
    }
    folder = own_copy(home, stable / AIRSTRIKER, data=data, scenario=scenario)
    earned, done = assert_same_course("airstriker", folder, 20_000)
    assert done and earned[:, 0].tolist() == earned[:, 1].tolist()
    spec = find_game("airstriker").spec
    assert (spec.width, spec.height) == (312, 100)


@pytest.mark.medium
def test_every_installed_folder_becomes_a_valid_game_file(stable):
    systems = {console.stable_retro: console.name for console in consoles().values()}
    left, fighters = [], 0
    for folder in installed_folders():
        if not (system := systems.get(folder.name.removesuffix("-v0").split("-")[-1])):
            left.append(folder.name)  # no cartridge
            continue
        found = FoundGame("0" * 40, "A", system, [], "", str(folder), "a")
        file = with_retro_states(game_file_for(found, None), str(folder), "libretro")
        assert not file.needs_start and "not used" not in file.notes, folder.name
        assert game_spec(file, "libretro", rated=False).row_type
        assert str(stable.parent) not in json.dumps(file.as_table())
        fighters += file.score == "health"
    assert len(installed_folders()) > 1000 and fighters >= 26
    assert sorted(left) == ["MortalKombat2-Arcade-v0", "VirtuaFighter2-Saturn-v0"]


@pytest.mark.parametrize("system", ["Mega Drive", "SNES", "Game Boy"])
def test_each_shipped_fighter_reads_full_health_in_stable_retros_state(stable, system, tmp_path):
    """The state is loaded beside another cartridge, so no frame is played."""
    files = [file for file in map(catalog.game_file, FIGHTERS) if system_of(file) == system]
    folders, (data, suffix, _) = by_hash(installed_folders()), PROGRAMS[system]
    core = find_core(files[0].libretro.cores, [tmp_path])
    with closing(launch_core(core, files[0], f"rom{suffix}", data)) as machine:
        for shipped in files:
            file = with_retro_states(shipped, folders[shipped.rom.members[0].sha1], "libretro")
            reader, full = Reader(file), file.fields["health"].range[1]
            machine.set_probes(reader.probes)
            for path, states in file.retro_states.items():
                load_retro_state(machine, file, path, next(iter(states)))
                read = reader.unlimited(machine.peek())
                assert read["health"] == [full, 80 if file.id == "rise_of_the_robots" else full]
                assert read.get("win_counter", [0, 0]) == [0, 0], file.id
                assert read.get("timer", [99]) in ([60], [99]), file.id
                assert read.get("character", [0, 3]) == [0, 3]  # Ryu against Guile


def test_the_fighters_are_listed_before_their_roms_are_there():
    listed = {game.id: game for game in scan_library().summaries()}
    assert len(FIGHTERS) >= 12
    for game_id in FIGHTERS:
        assert (listed[game_id].state, listed[game_id].map) == (GameState.NO_ROM, MapStatus.UNTRIED)


def small_fighter(home, states=()):
    """Makes a folder for a cartridge that keeps 0x5A at one address, with these start states."""
    folder = home / "roms" / "SmallFighter-Genesis"
    folder.mkdir(parents=True)
    (folder / "rom.md").write_bytes(cartridges.MEGA_DRIVE)
    (folder / "rom.sha").write_text(hashlib.sha1(cartridges.MEGA_DRIVE).hexdigest().upper())
    addresses = {"Health": 0xFF0011, "enemyHealth": "0xFF0021", "round": 0xFF0030}
    info = {name: {"address": address, "type": "|u1"} for name, address in addresses.items()}
    (folder / "data.json").write_text(json.dumps({"info": info}))
    listing = find_listing("small_fighter")
    require(listing.emulator == "libretro" and not listing.problem, "the Mega Drive core")
    if states:
        with open_game("small_fighter") as game:
            game.reset(Setup())
            for health, name in enumerate(states, 10):
                game.machine.write(0xFF0021, 1, bytes([health]))
                (folder / f"{name}.state").write_bytes(gzip.compress(game.machine.save()))
    return folder


def test_each_kind_of_match_gets_its_state_and_the_others_are_an_option(home):
    folder = small_fighter(home, ["Easy", "Hard", "Duel.2P"])
    (folder / "metadata.json").write_text('{"default_state": "Hard.state"}')
    with open_game("small_fighter") as game:
        [option] = game.spec.options
        assert option.choices == ("Default", "Duel.2P", "Easy", "Hard", "Power-on")
        assert game.spec.has("ram_round")

        def health(**settings):
            game.reset(Setup(**settings))
            return game.state()["health"].tolist()

        assert health(seats=AGAINST_CPU) == [0x5A, 11]
        assert health(seats=AGAINST_CPU, options={"start": 2}) == [0x5A, 10]
        assert health() == [0x5A, 12]
        assert health(options={"start": 4}) == [0x5A, 0]
        with pytest.raises(UsageError, match=r"Easy .* another number of players. Put the CPU"):
            health(options={"start": 2})


def test_an_environment_chooses_its_start_by_name(home):
    small_fighter(home, ["Easy", "Hard"])
    settings = kumite.EnvironmentSettings(start="Hard", role="P1")
    with closing(kumite.make("small_fighter", settings)) as env:
        assert env.reset()[0]["P2"]["health"] == 11
        assert env.reset(options={"start": "Easy"})[0]["P2"]["health"] == 10
        with pytest.raises(UsageError, match="Did you mean 'Hard'"):
            env.reset(options={"start": "Hart"})


def test_a_fighter_without_states_plays_from_power_on_and_says_what_to_do(home):
    small_fighter(home)
    assert "Start matches from here" in find_listing("small_fighter").file.notes
    with open_game("small_fighter") as game:
        game.reset(Setup())
        rows = game.advance((0, 0), 50)  # P2 has no health, and yet no round ends
    assert (len(rows), rows["reward"].any(), game.spec.rated) == (50, False, False)
    [check] = verify_map(find_listing("small_fighter")).checks
    assert check.verdict == "fail" and "no start yet" in check.detail


def test_on_mame_a_folders_game_runs_from_power_on(stable):
    mame()
    assert "run it on a core" in find_listing("airstriker", "mame").file.notes
    with open_game("airstriker", "mame") as game:
        game.reset(Setup())
        assert len(game.advance((game.spec.bit("Z"), 0), 10)) == 10


def test_a_shipped_fighter_takes_the_states_of_its_roms_folder(home):
    folder = small_fighter(home, ["Easy"])
    member = {"name": "mk2.md", "sha1": hashlib.sha1(cartridges.MEGA_DRIVE).hexdigest()}
    change_game(catalog.game_file("mortal_kombat_2"), {"rom": {"members": [member]}})
    assert find_game("mortal_kombat_2").spec.cpu_seats == (1,)
    (folder / "Easy.state").unlink()
    with open_game("mortal_kombat_2") as game:
        game.reset(Setup())
        assert len(game.advance((game.spec.bit("Block"), 0), 10)) == 10


def test_a_fighter_without_a_two_player_state_says_how_to_get_one(home):
    small_fighter(home, ["Easy"])
    with open_game("small_fighter") as game:
        with pytest.raises(UsageError, match=r"no two-player start yet.*Power-on"):
            game.reset(Setup())
        game.reset(Setup(options={"start": 2}))
        assert len(game.advance((0, 0), 5)) == 5


def test_a_version_follows_the_states_and_not_where_they_lie(home):
    folder = small_fighter(home, ["Easy", "Hard"])
    version = find_game("small_fighter").spec.version
    assert version in [entry.spec.version for entry in games()]
    (home / "roms" / "elsewhere").mkdir()
    folder = folder.rename(home / "roms" / "elsewhere" / folder.name)
    assert find_game("small_fighter").spec.version == version
    written = change_game(find_listing("small_fighter").file, {"title": "Mine"})
    assert str(home) not in written.path.read_text()
    assert find_game("small_fighter").spec.version == version
    shutil.copy(folder / "Easy.state", folder / "Hard.state")
    assert find_game("small_fighter").spec.version != version


def test_a_state_that_cannot_be_loaded_is_named(home):
    folder = small_fighter(home)
    for data, words in (
        (b"text", "cannot be unpacked"),
        (gzip.compress(b"x" * 99), "another core"),
    ):
        (folder / "Bad.state").write_bytes(data)
        with open_game("small_fighter") as game, pytest.raises(EngineError, match=f"Bad.*{words}"):
            game.reset(Setup(seats=AGAINST_CPU))


@pytest.mark.medium
@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("data", '{"info": {},}', "data.json is not valid JSON: Expecting property name"),
        ("data", "[]", "data.json must hold one object"),
        ("data", '{"score": {}}', "data.json: info: it is missing."),
        ("data", '{"info": {"a": {"address": 1, "type": "u8"}}}', "info.a.type: 'u8' is no type"),
        ("scenario", '{"reward": {"variables": {"helth": {}}}}', "Did you mean 'Health'?"),
        (
            "scenario",
            '{"done": {"variables": {"round": {"op": "equals"}}}}',
            "round.op: it must be",
        ),
        ("scenario", '{"crop": [400, 0, 0, 0]}', "crop: it starts outside the screen"),
        ("metadata", '{"default_state": "Eesy"}', "Unknown state 'Eesy'. Did you mean 'Easy'?"),
    ],
)
def test_a_bad_folder_is_explained_and_hides_no_rom(home, name, text, words):
    folder = small_fighter(home)
    (folder / "Easy.state").touch()
    (folder / f"{name}.json").write_text(text)
    library = scan_library()
    listing = library.listing("small_fighter")
    assert not listing.problem and "small_fighter" in [spec.id for spec, _ in library.specs()]
    assert words in listing.file.notes and str(home) not in listing.file.notes
    assert [words in problem for problem in library.folder_problems] == [True]


def test_mapping_a_score_replaces_the_scenarios_reward(stable):
    points = {"address": [0xFF0000, 0xFF0001], "range": [0, 9]}
    file = change_game(find_listing("airstriker").file, {"fields": {"points": points}})
    assert (file.score, file.rules.rewards, file.rules.game_over) == ("points", (), ())
