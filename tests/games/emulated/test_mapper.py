"""`roms map` on games whose files are hidden: by experiment, and from a person's marks."""

import json
import random
from contextlib import closing

import numpy as np
import pytest
import tomlkit
from support import arcade
from support.mapping import (
    chosen,
    install_unmapped_brawl,
    install_unmapped_cartridge,
)
from support.playing import write_script

from kumite.cli.main import main
from kumite.engine import pad
from kumite.engine.registry import find_game, open_game
from kumite.engine.setup import Setup
from kumite.games.emulated.library import find_listing
from kumite.games.emulated.listing import MapStatus
from kumite.games.emulated.mame.listxml import describe
from kumite.games.emulated.mapping.candidates import FieldCandidate
from kumite.games.emulated.mapping.mapper import Mapper
from kumite.games.emulated.mapping.marks import HITS, Mark, MarkKind
from kumite.games.emulated.mapping.players import STEP, one_sided_fight
from kumite.games.emulated.mapping.scores import best_of_both_kinds
from kumite.games.emulated.mapping.session import MappingSession, Step
from kumite.games.emulated.mapping.starts import both_pads_work, fights
from kumite.games.emulated.mapping.verify import verify_map
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.store import Store

BRAWL = {
    "health": [0x8010, 0x8011],
    "timer": [0x8002],
    "x": [0x8012, 0x8013],
    "win_counter": [0x8016, 0x8017],
}


def roms_map(capsys, *words):
    with pytest.raises(SystemExit) as ended:
        main(["roms", "map", *map(str, words)])
    return ended.value.code, capsys.readouterr()


def addresses(file):
    return {name: list(field.address) for name, field in file.mapped.items()}


def check_boxing(file):
    points, timer = file.fields["points"], file.fields["timer"]
    assert (points.address, points.type) == ((0x92, 0x93), "bcd8")
    assert (timer.address, timer.type, timer.range) == ((0x91,), "bcd8", (0, 120))
    assert [(each.address, each.mask, each.times) for each in timer.plus] == [((0x90,), 0xF0, 60)]


@pytest.mark.slow
def test_boxing_is_mapped_by_experiment(monkeypatch, capsys, home):
    install_unmapped_cartridge(monkeypatch, "boxing")
    code, output = roms_map(capsys, "boxing", "--json")
    report = json.loads(output.out)
    assert (code, report["ok"]) == (0, True)
    file = find_listing("boxing").file
    check_boxing(file)
    assert (addresses(file)["x"], addresses(file)["y"]) == ([0xA0, 0xA1], [0xA2, 0xA3])
    assert file.rules.knockout == ("points >= 100",) and find_game("boxing").spec.cpu_seats == (1,)
    assert str(file.path) == report["file"] and str(home) not in file.path.read_text()
    assert not file.start.states


@pytest.mark.slow
def test_space_war_is_mapped_by_its_points_and_not_by_its_ammunition(monkeypatch, capsys):
    install_unmapped_cartridge(monkeypatch, "space_war")
    code, output = roms_map(capsys, "space_war", "--json")
    assert code == 0 and addresses(find_listing("space_war").file) == {"points": [0xA7, 0xA8]}
    guesses = json.loads(output.out)["candidates"]
    healths = {address for c in guesses if c["field"] == "health" for address in c["address"]}
    assert not healths & {"0x99", "0x9A"}


def space_war_with_health(session, offsets):
    """Returns a mapper that proposes these two bytes, each of which draws a gauge."""
    mapper = Mapper(session)
    session.follow([Step(60, "reset")])
    mapper.start_here()
    mapper.proposal.offer("score", [FieldCandidate("health", offsets, "u8", 1, high=255)])
    return mapper


@pytest.mark.medium
@pytest.mark.parametrize(
    "offsets",
    [
        pytest.param((0x1A, 0x19), id="ammunition"),
        pytest.param((0x1C, 0x1B), id="fuel", marks=pytest.mark.slow),
    ],
)
def test_what_the_attacker_spends_fails_as_the_victims_health(monkeypatch, offsets):
    install_unmapped_cartridge(monkeypatch, "space_war")
    with closing(MappingSession(find_listing("space_war"))) as session:
        space_war_with_health(session, offsets).write(is_verified=True)
    assert find_listing("space_war").map_status is MapStatus.VERIFIED
    verdict = verify_map(find_listing("space_war"))
    assert not find_game("space_war").spec.rated, "whatever the file claims"
    [health] = [check for check in verdict.checks if check.name == "health"]
    assert not verdict.passed and "P1's ammunition, fuel or stamina" in health.detail


@pytest.mark.slow
def test_a_game_with_no_second_round_is_told_to_have_one_round(monkeypatch):
    install_unmapped_cartridge(monkeypatch, "space_war")
    with closing(MappingSession(find_listing("space_war"))) as session:
        mapper = space_war_with_health(session, (0x1A, 0x19))
        mapper.proposal.rounds_to_win = 2
        start, health = mapper.verify().checks
    assert "set the rounds to win to 1" in start.detail and ".toml" not in start.detail
    assert health.verdict == "fail"


def test_a_fight_is_found_behind_an_opening_tune(monkeypatch):
    install_unmapped_cartridge(monkeypatch, "wizard_of_wor")
    with closing(MappingSession(find_listing("wizard_of_wor"))) as session:
        session.go_to(next(fights(session)))
        assert both_pads_work(session)


@pytest.mark.slow
def test_two_numbers_that_both_follow_one_player_fail_as_points(monkeypatch):
    install_unmapped_cartridge(monkeypatch, "wizard_of_wor")
    with closing(MappingSession(find_listing("wizard_of_wor"))) as session:
        mapper = Mapper(session)
        session.go_to(next(fights(session)))
        mapper.start_here()
        mapper.proposal.longest_round = 180
        for offsets, passes in (((3, 6), False), ((6, 5), True)):
            mapper.proposal.offer("score", [FieldCandidate("points", offsets, "u8", 1, high=255)])
            verdict = mapper.verify()
            assert verdict.passed == passes, verdict.checks


def test_points_are_offered_behind_any_number_of_better_healths():
    healths = [FieldCandidate("health", (n, n + 1), "u8", 1 - n / 100) for n in range(0, 20, 2)]
    points = FieldCandidate("points", (30, 31), "u8", 0.1)
    assert best_of_both_kinds([points, *healths], 5) == [*healths[:5], points]


@pytest.mark.medium
def test_boxing_is_mapped_from_marks_on_a_replay(monkeypatch):
    install_unmapped_cartridge(monkeypatch, "boxing")
    late = random.Random(1)
    pads, marks = [], []
    with closing(MappingSession(find_listing("boxing"))) as session:
        session.go_to(session.file_start)
        # The marks come from the score on the screen. They are late, and one in five is missing.
        script = [(0, 0)] * 5 + [(pad.SWITCHES["select"], 0), (0, 0), (pad.SWITCHES["start"], 0)]
        turns = [one_sided_fight(seat, 1, dict) for seat in (0, 1)]
        script += [next(turns[step // 90 % 2]) for step in range(720)]
        shown = None
        for step, held in enumerate(script):
            session.run(session.inputs_of(held), STEP)
            pads += [held] * STEP
            picture = session.picture()
            now = [picture[4:13, 80 - 64 * hit : 144 - 64 * hit].tobytes() for hit in (0, 1)]
            for seat in (0, 1) if step > 10 else ():
                if now[seat] != shown[seat] and late.random() < 0.8:
                    marks.append(Mark(len(pads) / 59.92 + late.uniform(0.2, 1), HITS[seat]))
            shown = now
        mapper = Mapper(session)
        mapper.repeat_match(Setup(), pads, [Mark(1, MarkKind.BEGAN), *marks])
        mapper.correlate()
        check_boxing(mapper.write(is_verified=False))
    with open_game("boxing") as game:
        game.reset(Setup())
        assert game.state()["timer"] in (119, 120), "matches begin where the round was marked"


@pytest.mark.medium
@pytest.mark.parametrize("snapshots", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_the_board_is_mapped_by_experiment(monkeypatch, capsys, home, snapshots):
    path = install_unmapped_brawl(monkeypatch, snapshots)
    code, output = roms_map(capsys, "brawl")
    assert code == 0 and f"The map is verified. Wrote {path}" in output.out
    file = find_listing("brawl").file
    assert addresses(file).items() >= BRAWL.items()
    assert (file.fields["health"].range, file.fields["timer"].range) == ((0, 40), (0, 9))
    assert file.rules.rounds_to_win == 2 and not file.start.states
    (home / "verified-maps.json").unlink()  # as on the machine of someone who was sent the file
    assert find_listing("brawl").map_status is MapStatus.VERIFIED
    code, output = roms_map(capsys, "brawl")
    assert code and "has a verified map" in output.err


def win_a_round(mapper, winner):
    """The loser lands two blows first. The marks follow the palette, which the screen shows."""
    forward, punch = (pad.LEFT if winner else pad.RIGHT), pad.button(0)

    def play(seat, held, frames):
        for _ in range(frames // 4):
            mapper.play((0, held) if seat else (held, 0), 4)

    mapper.mark(MarkKind.BEGAN)
    play(winner, forward, 32)
    play(winner, forward ^ (pad.LEFT | pad.RIGHT), 24)
    play(winner, forward, 32)
    for seat in [1 - winner] * 2 + [winner] * 4:
        play(seat, 0, 28)
        play(seat, punch, 4)
        play(seat, 0, 20)
        mapper.mark(HITS[1 - seat])
    mapper.mark(MarkKind.ENDED)
    play(winner, 0, 36)


@pytest.mark.medium
def test_a_board_without_snapshots_is_mapped_from_marks(monkeypatch):
    install_unmapped_brawl(monkeypatch, snapshots=False)
    with closing(MappingSession(find_listing("brawl"))) as session:
        mapper = Mapper(session)
        session.follow([Step(10, "coin1 coin1 start2 p1.punch+p2.punch"), Step(24)])
        for winner in (0, 1):
            win_a_round(mapper, winner)
        mapper.play(pad.NEUTRAL, 30)
        assert mapper.correlate().rounds_to_win == 2
        assert chosen(mapper).items() >= BRAWL.items()
        mapper.swap_seats()
        assert not mapper.verify().passed
        mapper.swap_seats()
        assert mapper.verify().passed
        mapper.write(is_verified=True)
    assert find_game("brawl").spec.rated


@pytest.mark.slow
def test_the_command_takes_marks_on_a_stored_match(monkeypatch, capsys, tmp_path):
    path = install_unmapped_brawl(monkeypatch, snapshots=False)
    way = '[{ wait = 10, press = "coin1 coin1 start2 p1.punch+p2.punch" }, { wait = 24 }]'
    path.write_text(path.read_text().replace("versus = []", f"versus = {way}"))
    text = path.read_text().replace("start = ", "rules = { longest_round = 8 }\nstart = ")
    path.write_text(text)

    fighter = """
        from itertools import count

        steps = count()

        def act(observation):
            step = next(steps)
            return "{}" if step < 4 else "none", "Punch" if step in {} else "none"
    """
    write_script(tmp_path, fighter.format("right", (15, 55)), "one.py")
    write_script(tmp_path, fighter.format("left", (35, 75)), "two.py")
    with Store() as store:
        players = (str(tmp_path / "one.py"), str(tmp_path / "two.py"))
        replay = Runner(MatchRequest(players, game="brawl"), [], store).run()
        pads = store.replay(replay.id).rows["pad"]
    p2_hit, p1_hit = (
        ",".join(f"{frame / 60 + 0.3:.1f}" for frame in np.flatnonzero(np.diff(punches) > 0))
        for punches in (pads & pad.button(0)).T
    )
    marks = ("--replay", replay.id, "--p1-hit", p1_hit, "--p2-hit", p2_hit, "--round", "0-8")
    code, output = roms_map(capsys, "brawl", *marks, "--pick", "timer=0", "--dry-run", "--json")
    used = {c["field"]: c["address"] for c in json.loads(output.out)["candidates"] if c["chosen"]}
    assert used["health"] == ["0x8010", "0x8011"] and "timer" not in used
    assert path.read_text() == text
    for words, problem in (
        (("--p1-hit", "3"), "--p1-hit has no effect without --replay"),
        (("--replay", replay.id, "--p1-hit", "3"), "No hit on P2 is marked"),
        (("--replay", replay.id, "--p1-hit", "3", "--p2-hit", "99"), "the replay ends at 8.0 s"),
        (("--replay", replay.id, "--p1-hit", "soon"), "'soon' in 'soon' is no time"),
        (("--pick", "timr=1"), "timer"),
        (("--cheats", path), "is no MAME cheat file"),
    ):
        code, output = roms_map(capsys, "brawl", *words)
        assert code and problem in " ".join(output.err.split())


@pytest.mark.slow
@pytest.mark.parametrize("game_id", ["doapp"])
def test_health_is_found_in_the_megabytes_of_a_real_board(game_id, home, monkeypatch):
    """The chips are blank, so the test writes the healths that a game would."""
    monkeypatch.setenv("KUMITE_CACHE", str(home / "cache"))
    members = describe(arcade.mame(), game_id).members
    chips = {m["name"]: bytes([n]).rjust(m["size"], b"\0") for n, m in enumerate(members)}
    rom = {"members": [arcade.member_table(*chip) for chip in chips.items()], "revisions": {}}
    arcade.write_zip(home / "roms" / "blank.zip", chips, compression=0)
    (home / "games").mkdir(exist_ok=True)
    (home / "games" / f"{game_id}.toml").write_text(tomlkit.dumps({"extends": game_id, "rom": rom}))
    offsets, healths = (0x96350, 0x963B0), [300, 300]
    with closing(MappingSession(find_listing(game_id))) as session:
        mapper = Mapper(session)
        for offset in offsets:
            session.write(offset, "u16", 300)
        mapper.mark(MarkKind.BEGAN)
        for seat in (0, 1, 1, 0):
            healths[seat] -= 37
            session.write(offsets[seat], "u16", healths[seat])
            mapper.play(pad.NEUTRAL, 24)
            mapper.mark(HITS[seat])
            for _ in range(6):
                mapper.play(pad.NEUTRAL, 24)
        health = mapper.correlate().chosen["score"]
    assert (health.offsets, health.high) == (offsets, 300)
