"""A file that extends Dojo is a game of its own."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from support.dojo import MP, normal_pads, play, play_out, special_pads
from support.dojo_art import posed
from support.playing import play as play_match

import kumite
from kumite.cli.main import main
from kumite.engine.pad import NEUTRAL, RIGHT
from kumite.engine.registry import find_game, games, open_game, plugin_problems, reopen_game
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Mode
from kumite.errors import UsageError
from kumite.games.dojo import step, variants
from kumite.games.dojo.frame_data import RulesData, roster
from kumite.games.dojo.sim.tables import PIXEL
from kumite.games.emulated.gamefiles.catalog import catalog
from kumite.replays.playback import Playback
from kumite.replays.store import Store
from kumite.replays.verify import verify

ROOT = Path(__file__).parents[3]
CPUS = (SeatSetup(cpu=8), SeatSetup(cpu=6))
KAI = "roster = ['gorm', 'kai']\n[characters.kai]\nextends = 'ren'\n"
REN = "[characters.ren]\n"


def command(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(arguments))
    assert not ended.value.code


@pytest.fixture
def variant(home):
    def write(text, name="mine"):
        (home / "games").mkdir(parents=True, exist_ok=True)
        (home / "games" / f"{name}.toml").write_text(f'extends = "dojo"\n{text}', encoding="utf-8")
        return name

    return write


def cpu_match(game_id, seed=0):
    game = open_game(game_id)
    game.reset(Setup(seed, CPUS))
    return play_out(game, frames=4096)


def face_to_face(game_id, first="Ren"):
    game = open_game(game_id)
    game.reset(Setup(seats=(SeatSetup(characters=(first,)), SeatSetup(characters=("Gorm",)))))
    game.advance(NEUTRAL, 1000)
    game._match["fighters"]["x"] = np.array([-25, 25]) * PIXEL
    return game


def damage_of(game_id, pads, first="Ren", other_pad=0):
    health = play(face_to_face(game_id, first), pads, other_pad)["health"][:, 1]
    return health[0] - health[-1]


def test_a_variant_without_changes_plays_and_draws_as_dojo(variant):
    rows = cpu_match(variant(""))
    assert rows.tobytes() == cpu_match("dojo").tobytes()
    assert (open_game("mine").draw(rows[900]) == open_game("dojo").draw(rows[900])).all()


def test_rules_take_effect_with_no_new_machine_code(variant):
    open_game("dojo")
    compiled = len(step.advance_one.signatures)
    rules = "round_seconds = 5\nrounds_to_win = 4\nhealth = 900\nsuper_stocks = 3\n"
    rows = cpu_match(variant(f"[rules]\n{rules}starting_stocks = 3"))
    highest = [rows[name].max() for name in ("timer", "wins", "health", "super_count")]
    assert highest == [5, 4, 900, 3]
    assert len(step.advance_one.signatures) == compiled


def test_meter_stun_and_chip(variant):
    assert not cpu_match(variant("[rules]\nmeter_percent = 0"))["super_bar"].any()
    rows = play(face_to_face(variant("[rules]\nstun_bar = 1\ndizzy_frames = 33")), [MP], frames=300)
    assert rows["stunned"][:, 1].sum() == 33
    palm = special_pads(roster()[0].specials["tide_palm"])
    chips = [
        damage_of(variant(f"[rules]\nchip_percent = {percent}"), palm, other_pad=RIGHT)
        for percent in (0, 100, 300)
    ]
    assert chips == [0, chips[1], 3 * chips[1]]
    assert chips[1] > 0


def test_a_characters_own_change_goes_before_one_for_everybody(variant):
    variant(
        "[normals.stand_mp]\ndamage = 30\n[characters.ren.normals.stand_mp]\ndamage = 41\n"
        "[characters.kai]\nextends = 'ren'\nnormals.stand_lp.damage = 17"
    )
    assert [damage_of("mine", [MP], name) for name in ("Ren", "Suzu", "Kai")] == [41, 30, 30]
    assert damage_of("mine", normal_pads("stand_lp"), "Kai") == 17
    variant("[weights.medium]\nstun = 29")
    assert play(face_to_face("mine"), [MP])["stun_bar"].max() == 29


def test_the_version_follows_the_values_and_dojos_own(variant, monkeypatch):
    def version(text):
        variants._spec.cache_clear()
        return find_game(variant(text)).spec.version

    first = version("[rules]\nhealth = 90\nround_seconds = 9")
    assert version("title = 'T'\n[Rules] # short\nround-seconds = 9\nhealth = 90") == first
    assert version("[rules]\nhealth = 91\nround_seconds = 9") != first
    monkeypatch.setattr(variants, "rules_version", lambda: "99")
    assert version("[rules]\nhealth = 90\nround_seconds = 9") != first
    variants._spec.cache_clear()


def test_the_hud_is_to_the_variants_scale(variant):
    double = open_game(variant("[rules]\nhealth = 320\nstun_bar = 720"))
    half = open_game("dojo").draw(posed(health=80, stun_bar=36))
    assert (double.draw(posed(health=160, stun_bar=360)) == half).all()


def test_a_new_character_has_the_borrowed_art_under_its_own_name(variant):
    picture = open_game(variant(KAI)).draw(posed(character=(0, 1)))
    lines, columns = np.nonzero((picture != open_game("dojo").draw(posed(character=(2, 0)))).any(2))
    assert len(lines)
    assert lines.max() < 40
    assert columns.min() > 300


def test_the_ladder_follows_the_roster(variant):
    game = open_game(variant("roster = ['vesna', 'ren']\n[rules]\nhealth = 1\nrounds_to_win = 1"))
    game.reset(Setup(0, (SeatSetup(), SeatSetup(cpu=1, characters=("Ren",))), Mode.ARCADE, 1.0))
    rows = play_out(game, lambda step: (step * step * 2654435761 >> 7 & 0x29F, 0))
    assert set(zip(rows["stage"] % 2, rows["character"][:, 1], strict=True)) == {(1, 1), (0, 0)}


def test_rows_stay_in_range_at_the_limits(variant):
    variant(
        "[rules]\nhealth = 10000\nround_seconds = 30\nmeter_percent = 1000\nchip_percent = 1000\n"
        "[weights.heavy]\npushback = 100\nhit_stop = 60\n"
        "[normals.jump_hk]\nbox = [-150, 150, 0, 150]\nframes = [1, 12, 1]\nhits = 12\n"
        "[normals.stand_hp]\ndamage = 999\n"
        "[characters.ren]\njump = [8, 12]\nwalk = [8, 0.5]\ndash = [200, 6]\nheight = 140\n"
        "specials.rising_crane = { leap_height = 120, speed = [16, -16, 16] }\n"
        "specials.tide_palm.shot = { start = [150, 150], speed = [0.5, 16, 16] }"
    )
    for seed in range(24):
        rows = cpu_match("mine", seed)
        for field in find_game("mine").spec.fields:
            assert field.low <= rows[field.name].min() <= rows[field.name].max() <= field.high


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[rules]\nround_second = 9", "rules.round_second: .*Did you mean 'round_seconds'"),
        ("[rules]\nround_seconds = 100", "rules.round_seconds: .*from 5 to 99, not 100"),
        ("[rules]\nhealth = true", "rules.health: it must be a whole number"),
        ("[rules]\nhealth = '90'", "rules.health: it must be a whole number"),
        ("[rules]\nstarting_stocks = 3", "rules.starting_stocks: lower it to 2"),
        ("[rules]\nroster = ['ren']", r"roster: move it above \[rules\]"),
        ("health = 9", r"health: move it under \[rules\]"),
        ("rules = 3", "rules: it must be"),
        ("format = 2", "newer Kumite"),
        ("[rules", "not valid TOML"),
        ("roster = []", "roster: it must name 1 to 8"),
        ("roster = ['ren', 'Ren']", "roster: it names ren twice"),
        ("roster = ['ryu']", "roster: Unknown character 'ryu'"),
        ("roster = ['gorm']\n" + REN, "characters.ren: it is not in the roster"),
        ("[characters.rem]", "characters.rem: .*Did you mean 'ren'.*extends"),
        ("[characters.kai]\nextends = 'ryu'", "characters.kai.extends: Unknown character"),
        ("[characters.kai_2]\nextends = 'ren'", "characters.kai_2: name it with"),
        ("[weights.light]\nhit_stun = 0", "weights.light.hit_stun: .*from 1 to 120"),
        ("[weights.light]\ndamage = 3", "weights.light.damage: Unknown key"),
        ("[normals.stand_mp]\ndamage = 1979-05-27", "no key takes a date"),
        ("[normals.stand_mp]\nframes = [1, 2]", r"normals.stand_mp.frames\[2\]: it is missing"),
        ("[normals.stand_mp]\nchain = ['jab']", "stand_mp.chain: Unknown normal 'jab'"),
        ("[normals.stand_mp]\nspeed = [1, 1, 1]", "stand_mp.speed: it has no effect without"),
        ("[normals.stand_mp]\nshot.life = 9", "stand_mp.shot: this move has no art"),
        ("[normals.jump_hk]\nguard = 'grab'", "jump_hk.guard: a strike cannot become a grab"),
        (REN + "walk = [nan, 1]", r"characters.ren.walk\[0\]: .*from 0.5 to 8"),
        (REN + "normals = 1", "characters.ren.normals: it must be a table"),
        (REN + "specials.tide_palm.id = 79", "tide_palm.id: it cannot change"),
        (REN + "specials.tide_palm.shot.rise = 9", "tide_palm.shot.rise: it must stay"),
        (REN + "specials.tide_palm.motion = 'dp'", "rising_crane has the same motion"),
        (REN + "specials.rising_crane.frames = [9, 9, 9]", "rising_crane.leap: it must end"),
        (REN + "specials.fireball.damage = 1", "Unknown special 'fireball'"),
    ],
)
def test_a_wrong_value_is_refused_by_name(variant, text, message):
    with pytest.raises(UsageError, match=f"mine.toml.*{message}"):
        find_game(variant(text))


def test_faulty_files_are_listed_and_harm_no_other_game(variant, capsys):
    variant("", "good")
    for name, text in {"torn": "[rules", "bad name": "", "dojo": ""}.items():
        variant(text, name)
    command("games", "--json")
    problems = {game["id"]: game["problem"] for game in json.loads(capsys.readouterr().out)}
    assert problems["dojo"] is problems["good"] is None
    assert "not valid TOML" in problems["torn"]
    assert all("Rename it" in problems[name] for name in ("bad name", "dojo.toml"))
    assert not catalog().broken
    assert not plugin_problems()


def test_the_examples_play_and_the_docs_have_every_rule(home):
    shutil.copytree(ROOT / "examples" / "variants", home / "games")
    found = [entry.spec.id for entry in games() if entry.spec.variant]
    assert found == ["blitz", "rivals"]
    assert all(cpu_match(game_id)["finish"][-1] for game_id in found)
    page = (ROOT / "docs" / "variants.md").read_text(encoding="utf-8")
    assert all(f"| `{key}` | {value} |" in page for key, value in RulesData())


@pytest.mark.parametrize("later", ["", "[rules", None])
def test_a_replay_needs_no_file(variant, home, later):
    variant(KAI + "[rules]\nhealth = 40\nrounds_to_win = 1")
    with Store() as store:
        play_match("cpu:8", "cpu:5", store, open_game("mine"))
        replay, as_played = store.replay(1), open_game("mine")
        (home / "games" / "mine.toml").unlink() if later is None else variant(later)
        with Playback(replay) as playback:
            frame = playback.frame(200, sound=True)
        assert (frame.picture == as_played.draw(replay.rows[200])).all()
        assert frame.sound.any()
        assert verify(store, 1).ok


def test_a_replay_draws_even_if_its_changes_no_longer_fit_dojo(variant):
    spec, row = find_game(variant(KAI + "[rules]\nhealth = 400")).spec, posed()
    game = reopen_game(replace(spec, variant=replace(spec.variant, changes='{"gone": 1}')))
    assert not game.spec.has_rules(spec.version)
    assert (game.draw(row) == open_game("mine").draw(row)).all()


def test_dojos_agents_play_the_same_roster_and_are_refused_another(variant, tmp_path):
    quick = variant("[rules]\nround_seconds = 5\nhealth = 99")
    result = kumite.evaluate("sensei", "random", matches=2, game=quick)
    assert result.wins + result.losses + result.draws == 2
    turned = variant("roster = ['suzu', 'ren', 'gorm', 'vesna']", "turned")
    model, network = tmp_path / "bare.onnx", onnx.load(ROOT / "resources/agents/sensei/policy.onnx")
    metadata = {each.key: each.value for each in network.metadata_props}
    onnx.helper.set_model_props(network, metadata | {"kumite.game": "dojo"})
    onnx.save(network, model)
    for agent in ("sensei", str(model)):
        with pytest.raises(kumite.errors.KumiteError, match="`character` stands for Suzu, Ren"):
            kumite.load_agent(agent, turned)


@pytest.mark.medium
def test_a_child_process_engine_plays_it(variant):
    variant(KAI + "[rules]\nround_seconds = 5")
    for engine in ([], ["--engine", "process"]):
        command("match", "cpu:3", "cpu:4", "--game", "mine", "--seed", "1", *engine)
    with Store() as store:
        assert store.replay(1).rows.tobytes() == store.replay(2).rows.tobytes()


@pytest.mark.parametrize("rounds", [1, 2])
def test_the_compiled_batch_equals_single_environments(variant, rounds):
    """With one point of health, the idle steps at the start lose rounds and whole episodes."""
    variant(
        f"{KAI}walk = [8, 8]\n[rules]\nhealth = 1\nrounds_to_win = {rounds}\n"
        "[normals.crouch_lk]\nbox = [0, 150, 0, 20]"
    )
    settings = kumite.EnvironmentSettings(frame_shape=(64, 64, 1), difficulty=8)
    arguments = settings, kumite.WrappersSettings(no_op_max=12, flatten=True)
    batch, single = kumite.make_vec("mine", 26, *arguments), kumite.make("mine", *arguments)
    together, _ = batch.reset(seed=0)
    for seed in range(26):
        for key, value in single.reset(seed=seed)[0].items():
            assert np.array_equal(together[key][seed], value), key
        single.step(single.action_space.sample())
    batch.close()
    single.close()


@pytest.mark.medium
def test_it_has_a_gymnasium_id(variant):
    variant("[rules]\nround_seconds = 7")
    code = "import gymnasium, kumite; print(gymnasium.make('kumite/Mine-v0').reset()[0]['timer'])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[7]"
