"""Flags, keys of files and DIAMBRA's options are never ignored. A new one needs a row here."""

import ast
import inspect
import re
import textwrap
from pathlib import Path

import pytest
import tomlkit
import typer
from support.playing import play
from support.tally_game import Tally

from kumite.agents.sandbox.limits import SandboxLimits, chosen_limits
from kumite.cli.main import app, main
from kumite.engine.registry import find_game
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.service import EpisodeSettings, PlayerSettings
from kumite.engine.remote.diambra.translator import DiambraTranslator
from kumite.errors import KumiteError, UsageError
from kumite.games.dojo.frame_data import RulesData
from kumite.games.dojo.variants import VariantFile
from kumite.games.emulated.gamefiles import tables
from kumite.games.emulated.gamefiles.catalog import SHIPPED, from_table, read_table
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.roms.settings import EmulatorSettings, load_settings
from kumite.hub.competition import Competition
from kumite.matches.tournaments.file import read_tournament
from kumite.matches.tournaments.rules import TournamentEntry, TournamentRules
from kumite.replays.store import Store
from kumite.system.files import write_whole

ROOT = Path(__file__).parents[1]

# Of each command: the flags that always have their effect. The others are in `IDLE_FLAGS`.
# `--json`, and a command with no other flag, need no row.
FLAGS = {
    "": "--version",
    "agent add": "--name --owner --config --python --stand-in --mirror --yes",
    "agent build": "--tag --platform",
    "agent fetch": "--yes",
    "agent init": "--template",
    "agent submit": "--name",
    "agent test": "--game",
    "achievements": "--list",
    "arcade": "--game --difficulty --count --seed --timeout --delay --jobs --ray",
    "broadcast agents": "--to --game --count --quality --title",
    "broadcast hub": "--to --count --quality --title",
    "broadcast key": "--forget",
    "broadcast replays": "--to --quality --title",
    "broadcast tournament": "--to --quality --title",
    "colosseum": "--jobs",
    "compare": "--game --margin --error --max-pairs --seed --timeout --delay --jobs --ray",
    "doctor": "--report",
    "engine build": "--base --wheels",
    "engine login": "--forget",
    "engine serve": "--game --port --host --stand-in --real-time",
    "hub serve": "--port --host --certificate --key --jobs",
    "leaderboard": "--game",
    "match": "--game --seed --count --engine --timeout --delay --max-frames --watch",
    "replay dataset": "--player --game --pixels",
    "replay list": "--limit --search",
    "roms map": "--cheats --replay --pick --swap --rounds-to-win --points-to-win --dry-run",
    "run": "-r -s -l -n --engine",
    "stats": "--game --by --csv",
    "style": "--game --steps --strength --seed",
    "tournament resume": "--add --jobs --ray",
    "tournament run": "--jobs --ray",
    "train": "--list",
    "coach": "--game",
    "benchmark": "--track --matches --no-exploits --jobs",
    "exploit": "--game --attacks --character --delay --steps --matches --seed --jobs --save "
    "--save-all",
}
# A command, one of its flags, and arguments among which that could have no effect.
IDLE_FLAGS = [
    ("benchmark", "--table latex", "idle --json"),
    ("achievements", "--game dojo", "--list"),
    ("hub login", "--certificate README.md", "http://127.0.0.1:1"),
    ("hub token", "--revoke", ""),
    ("leaderboard", "--expand", "--history"),
    ("leaderboard", "--owners", "--arcade"),
    ("leaderboard", "--arcade", "--game all"),
    ("leaderboard", "--history", "--game all"),
    ("leaderboard", "--rules 1", "--game all"),
    ("leaderboard", "--conditions timeout=1", "--game all"),
    ("leaderboard", "--delay 3", "--game all"),
    ("match", "--p1-character Ren", "idle idle --p1-character Gorm"),
    ("match", "--p2-character Ryu", "idle idle"),
    ("replay dataset", "--takeovers", "mine --player brawler"),
    ("replay dataset", "--view stack_frames=4", "mine"),
    ("replay export", "--frames 1-2", "1 a.png"),
    ("replay export", "--no-overlays", "1 a.kumite"),
    ("replay export", "--boxes", "1 a.png"),
    ("replay export", "--scale 2", "1 a.kumite"),
    *(("roms map", flag, "boxing") for flag in ("--p1-hit 1", "--p2-hit 1", "--round 1-2")),
    ("roms map", "--force", "boxing --dry-run"),
    ("run", "--stand-in", "--engine diambra python"),
    ("run", "-g", "--engine diambra python"),
    *(("run", flag, "python") for flag in ("--engine.sound", "-x=false", "--env.mount a:b", "-d")),
    ("tournament export", "--table matches", "all a.json"),
    ("tournament export", "--videos 0", "all a.csv"),
    ("tournament export", "--title Cup", "all a.csv"),
    *(("train", flag, "--list") for flag in ("--name a", "--minutes 1", "--resume a")),
    *(("train", flag, "--resume a") for flag in ("--seed 0", "--game dojo")),
]
_REFUSALS = (
    "no effect|Choose one|need one game|give only|honoured|Drop one|takes 1|takes no|Valid|"
    "one frame|Name the"
)


def commands(command=None, *words):
    command = command or typer.main.get_command(app)
    yield " ".join(words), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, *words, name)


def test_every_flag_has_a_row_and_is_read():
    for name, command in commands():
        listed = {"--json", *FLAGS.get(name, "").split()}
        listed |= {flag.split()[0] for owner, flag, _ in IDLE_FLAGS if owner == name}
        options = [each for each in command.params if each.param_type_name == "option"]
        assert [each.opts for each in options if not listed & {*each.opts}] == [], name
        if options:
            source = ast.parse(textwrap.dedent(inspect.getsource(command.callback)))
            read = {node.id for node in ast.walk(source) if isinstance(node, ast.Name)}
            assert {each.name for each in command.params} - read <= {"_no_pull"}, name


@pytest.mark.parametrize(("command", "flag", "others"), IDLE_FLAGS)
def test_a_flag_that_could_have_no_effect_is_refused(command, flag, others, monkeypatch, capsys):
    if command == "replay export":
        with Store() as store:
            play("idle", "idle", store, Tally(10))
    monkeypatch.chdir(ROOT)
    with pytest.raises(SystemExit) as raised:
        main(f"{command} {flag} {others}".split())
    assert raised.value.code == 2 and re.search(_REFUSALS, capsys.readouterr().err)


# Of each table: the keys that always have their effect, and those with a row in `IDLE_KEYS`.
KEYS = {
    TournamentRules: (
        "name format game seed timeout start_timeout delay",
        "pairs difficulty margin error early_stop",
    ),
    TournamentEntry: ("agent", "name owner challenger"),
    Competition: (  # tests/hub/test_hub_rules.py has the refusals
        "format name games deadline cpu_levels timeout start_timeout thinking_time delay "
        "ranked_after most_matches entries entries_per_day upload_mb unpacked_mb "
        "requests_per_minute videos_mb",
        "",
    ),
    SandboxLimits: ("memory_mb cpus processes disk_mb", "format"),
    EmulatorSettings: ("format rom_folders core_folders mame", "emulator"),
    GameFile: (
        "format id path title notes verified buttons combinations characters_per_seat characters "
        "screen ram mame libretro fields rules start choices diambra rom",
        "retro_states kept_states",
    ),
    # tests/games/dojo/test_dojo_variants.py has the refusals of a variant's frame data
    VariantFile: ("format extends title roster rules weights normals characters", ""),
    RulesData: (
        "round_seconds rounds_to_win health stun_bar dizzy_frames super_stocks starting_stocks "
        "meter_percent chip_percent",
        "",
    ),
    tables.ScreenTable: ("width height frame_rate aspect", ""),
    tables.Member: ("name size crc sha1 bios parent", ""),
    tables.Revision: ("title unusable without members", ""),
    tables.Rom: ("name title members revisions diambra_sha256", ""),
    tables.Ram: ("start size byte_order", "step"),
    tables.Backend: ("inputs crop", ""),
    tables.Mame: ("inputs crop buttons system cpu snapshots", ""),
    tables.Libretro: (  # tests/games/emulated/test_map_tools.py has the refusals of options
        "inputs crop cores buttons swapped_bytes options",
        "",
    ),
    tables.Number: ("address pointer type mask and_mask times", ""),
    tables.RamField: (
        "sum hidden",
        "address pointer type mask times plus divide add true_between codes range kind "
        "and_mask counts_up",
    ),
    tables.MenuStep: ("wait press until random_wait write", "hold times choose seat slot"),
    tables.Write: ("address value type", ""),
    tables.Reward: ("field", "rise fall absolute when each_frame"),
    tables.Start: ("boot versus p1 p2 next_round next_stage continue_ states", "stable_retro"),
    tables.RulesTable: (
        "fighting knockout time_up rounds_to_win stages drawn_round longest_round longest_wait "
        "winner lives game_over rewards",
        "refill",
    ),
    tables.MenuChoice: ("moves labels per_seat stages", "default"),
    tables.CharacterTable: ("name code moves selectable", ""),
    tables.Diambra: ("frame difficulties easy_medium_hard outfits most_wins", "twins"),
}
_FIELD = {"address": [0x92, 0x93]}
_SUMMED = {"type": "s8", "mask": 1, "times": 2, "divide": 2, "add": 1, "true_between": [0, 1]}
_SUMMED |= {"codes": [1], "pointer": 0x90, "plus": {"address": 0x90}, "address": 0x90}
_SUMMED |= {"and_mask": 1, "counts_up": True}
_DIAMBRA = {"frame": [1, 1], "difficulties": 1, "easy_medium_hard": [1, 1, 1], "outfits": 1}
IDLE_KEYS = [
    (TournamentRules, "pairs", {"format": "arcade", "pairs": 1}),
    (TournamentRules, "difficulty", {"difficulty": "hard"}),
    (TournamentRules, "margin", {"margin": 9}),
    (TournamentRules, "error", {"error": 0.1}),
    (TournamentRules, "early_stop", {"early_stop": False}),
    (TournamentEntry, "name", {"entrants": [{"agent": "idle", "name": "Ann's"}]}),
    (TournamentEntry, "owner", {"entrants": [{"agent": "idle", "owner": "Ann"}]}),
    (TournamentEntry, "challenger", {"entrants": [{"agent": "idle", "challenger": True}]}),
    (SandboxLimits, "format", {"format": 0}),
    (EmulatorSettings, "emulator", {"emulator": {"boxng": "mame"}}),
    (EmulatorSettings, "emulator", {"emulator": {"umk3": "libretro"}}),
    (tables.Ram, "step", {"mame": None, "ram": {"start": 0, "size": 256, "step": 8}}),
    *((tables.RamField, key, {"sum": ["points"], key: value}) for key, value in _SUMMED.items()),
    (tables.RamField, "range", _FIELD | {"codes": [1, 2], "range": [0, 9]}),
    (tables.RamField, "kind", _FIELD | {"codes": [1, 2], "kind": "switch"}),
    (tables.MenuStep, "hold", {"wait": 3, "hold": 9}),
    (tables.MenuStep, "times", {"until": "timer > 0", "times": 2}),
    (tables.MenuStep, "choose", {"choose": "character character"}),
    (tables.MenuStep, "seat", {"wait": 3, "seat": "p2"}),
    (tables.MenuStep, "slot", {"press": "left", "slot": 2}),
    (GameFile, "retro_states", {"retro_states": {}}),
    (GameFile, "kept_states", {"kept_states": {}}),
    (tables.Start, "stable_retro", {"libretro": None, "start": {"stable_retro": True}}),
    (tables.RulesTable, "refill", {"rules": {"refill": True}}),
    *(
        (tables.Reward, key, {"rules": {"rewards": {"each_frame": 1, key: 1}}})
        for key in ("rise", "fall", "absolute")
    ),
    *(
        (tables.Reward, key, {"rules": {"rewards": {"field": "timer", "rise": 1, key: value}}})
        for key, value in (("when", "timer == 0"), ("each_frame", 1))
    ),
    (tables.MenuChoice, "default", {"choices": {"outfit": {"moves": ["", "up"], "default": 1}}}),
    (tables.Diambra, "twins", {"diambra": _DIAMBRA | {"most_wins": 1, "twins": [["A", "B"]]}}),
]


def test_every_key_has_a_row():
    classes = {each for each in vars(tables).values() if inspect.isclass(each)}
    assert {each for each in classes if issubclass(each, tables.GameFileTable)} - {*KEYS} == {
        tables.GameFileTable
    }
    for model, (always, at_times) in KEYS.items():
        assert {*always.split(), *at_times.split()} == set(model.model_fields), model
        assert set(at_times.split()) == {key for owner, key, _ in IDLE_KEYS if owner is model}


@pytest.mark.parametrize(("model", "key", "table"), IDLE_KEYS)
def test_a_key_that_could_have_no_effect_is_refused(model, key, table, home):
    def written(name, table):
        write_whole(home / name, tomlkit.dumps(table), make_folder=True)
        return home / name

    game = read_table(SHIPPED / "boxing.toml")
    with pytest.raises(KumiteError, match=key):
        if model in (TournamentRules, TournamentEntry):
            read_tournament(written("cup.toml", {"entrants": ["idle", "random"]} | table))
        elif model is SandboxLimits:
            written("sandbox.toml", table), chosen_limits()
        elif model is EmulatorSettings:
            written("emulators.toml", table), load_settings()
        elif model is tables.RamField:
            from_table(Path("mine.toml"), game | {"fields": game["fields"] | {"extra": table}})
        elif model is tables.MenuStep:
            from_table(Path("mine.toml"), game | {"start": game["start"] | {"boot": [table]}})
        else:
            from_table(Path("mine.toml"), game | table)


def test_each_option_of_diambras_client_is_read_or_listed_as_describing_nothing():
    always_read = {"game_id", "frame_shape", "step_ratio", "n_players", "episode_settings"}
    always_read |= {"random_seed", "player_settings", "role"}
    messages = (wire.EnvSettings, EpisodeSettings, PlayerSettings)
    names = {field.name for message in messages for field in message.DESCRIPTOR.fields}
    page = (ROOT / "docs" / "moving-from-diambra.md").read_text(encoding="utf-8")
    table = page.partition("| Option | Describes nothing |")[2].partition("\n\n")[0]
    listed = {name for row in table.splitlines()[2:] for name in row.split("|")[1].split("`")[1::2]}
    assert names - always_read == listed


def test_diambras_dialect_refuses_what_its_own_client_never_sends_and_names_twins():
    translator = DiambraTranslator(find_game("dojo").spec, "tektagt")
    for keys, words in (
        ({"characters": ["Kuma", "Jin", "Lei"]}, "2 characters, not 3"),
        ({"outfits": 6}, "from 1 to 5"),
    ):
        episode = EpisodeSettings(player_settings=[PlayerSettings(role=wire.P1, **keys)])
        with pytest.raises(UsageError, match=words):
            translator.read_players(episode, 1)
    shape = translator.read_settings(wire.EnvSettings(step_ratio=6, n_players=1))
    assert translator.init_response(shape).characters_info.char_homonymy_map["Panda"] == "Kuma"
