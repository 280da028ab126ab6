"""The search of RAM by hand, and the check of a map."""

import json
from contextlib import nullcontext
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import require
from support.arcade import install_brawl
from support.boxing import install_boxing
from support.cartridges import NES

from kumite.cli.main import main
from kumite.engine.registry import find_game, open_game
from kumite.engine.setup import Setup
from kumite.errors import EngineError, UsageError
from kumite.games.emulated.gamefiles import catalog
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.gamefiles.number_types import type_size
from kumite.games.emulated.gamefiles.tables import Ram
from kumite.games.emulated.library import find_listing
from kumite.games.emulated.listing import MapStatus
from kumite.games.emulated.mapping.finder import Finder
from kumite.games.emulated.mapping.search import Change, RamSearch
from kumite.games.emulated.mapping.session import MappingSession
from kumite.games.emulated.mapping.verify import verify_map
from kumite.games.emulated.reading import decode_number


def failures(game_id):
    verdict = verify_map(find_listing(game_id))
    failed = [check.name for check in verdict.checks if check.verdict == "fail"]
    assert find_game(game_id).spec.rated == verdict.passed == (not failed)
    return failed


def score_on_screen(finder, seat):
    return finder.session.picture()[4:13, 16 + 64 * seat : 80 + 64 * seat].tobytes()


def find_score(finder, seat):
    """Does as a person would: punches, and tells the finder whether the screen's score went up."""
    finder.back_to_start()
    finder.new_search("bcd8")
    finder.narrow(0)
    own, (ahead, across) = f"p{seat + 1}.", (("left", "up") if seat else ("right", "down"))
    finder.session.run([own + ahead, own + across], 50)
    for _ in range(20):
        before = score_on_screen(finder, seat)
        finder.session.run([own + ahead, own + across], 3)
        finder.session.run([own + ahead, own + "fire"], 16)
        finder.session.run([], 16)
        finder.narrow(Change.STAYED if score_on_screen(finder, seat) == before else Change.UP)
    return [candidate.address for candidate in finder.search.candidates(10) if candidate.value]


def test_boxings_score_is_found_without_its_game_file(tmp_path, monkeypatch):
    install_boxing(monkeypatch)
    monkeypatch.setattr(catalog, "SHIPPED", tmp_path / "no games")
    file = find_listing("boxing").file
    assert not file.path.exists() and find_listing(file.id).map_status is MapStatus.UNMAPPED
    finder = Finder(MappingSession(find_listing(file.id)))
    for switches, frames in (([], 60), (["select"], 4), ([], 4), (["reset"], 4), ([], 2)):
        finder.session.run(switches, frames)
    finder.save_start("versus")
    assert find_score(finder, 0) == [0x92]
    finder.assign("points", 0, 0x92, 100)
    with pytest.raises(UsageError, match="Find P2's points too"):
        finder.write()
    assert find_score(finder, 1) == [0x93]
    assert finder.session.watch([(0x93, "bcd8")]) == [finder.search.candidates(1)[0].value]
    finder.assign("points", 1, 0x93, 100)
    finder.write()
    finder.session.close()
    assert find_listing(file.id).map_status is MapStatus.UNTRIED
    with open_game(file.id) as game:
        game.reset(Setup())
        assert game.state()["points"].tolist() == [0, 0]
        assert game.memory()[0x11] == 0x59, "the fight's clock is at its start"
    before = find_listing(file.id)
    assert before.spec.has_rules(before.file.version), "as its replays were once stored"
    version = before.spec.version
    finder = Finder(MappingSession(before))
    finder.session.run([], 30)
    finder.save_start("versus")
    finder.write()
    finder.session.close()
    after = find_listing(file.id)
    assert not after.spec.has_rules(version)


@pytest.mark.medium
def test_presses_stand_in_for_a_start_state_on_a_board_without_snapshots(monkeypatch):
    path = install_brawl(monkeypatch, lambda s: s.replace("[mame]", "[mame]\nsnapshots = false"))
    original = path.read_text()
    finder = Finder(MappingSession(find_listing("brawl")))
    for pressed in ("coin1", "coin1", "start2", "p1.right", "p1.right", "p1.punch", "p2.punch"):
        finder.session.run([], 10)
        finder.session.run([pressed], 3)
    finder.save_start("versus")
    finder.write()
    finder.session.close()
    assert path.with_suffix(".toml.bak").read_text() == original
    with open_game("brawl") as game:
        game.reset(Setup())
        assert game.state()["character"].tolist() == [2, 3]


@pytest.mark.medium
def test_mame_says_where_a_boards_ram_is(monkeypatch):
    install_brawl(monkeypatch)
    with open_game("brawl") as game:
        assert game.machine.largest_ram() == {
            "ram": {"start": "0x8000", "size": 4096, "step": 1, "byte_order": "little"}
        }


@given(
    st.binary(min_size=8, max_size=8),
    st.sampled_from(["u8", "s8", "u16", "s16", "u32", "s32", "bcd8", "bcd16"]),
    st.sampled_from(["little", "big"]),
)
def test_a_search_reads_numbers_as_a_game_file_does(memory, kind, order):
    search = RamSearch(Ram(start=0x100, size=8, byte_order=order, step=8), kind, memory)
    for offset, (address, value) in enumerate(search.candidates(8)):
        raw = int.from_bytes(memory[offset : offset + type_size(kind)], order)
        assert (address, value) == (0x100 + 8 * offset, decode_number(raw, kind))


def test_a_narrowing_can_be_undone():
    search = RamSearch(Ram(start=0, size=3), "u8", bytes([5, 5, 5]))
    search.narrow(np.array([4, 5, 6], np.uint8).tobytes(), Change.DOWN)
    assert search.candidates(9) == [(0, 4)]
    search.undo()
    assert len(search) == 3


@pytest.mark.medium
def test_verify_passes_boxing_and_fails_a_wrong_address(home, capsys):
    install_boxing()
    with pytest.raises(SystemExit) as ended:
        main(["roms", "verify", "boxing", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (ended.value.code, report["ok"]) == (0, True)
    assert {check["name"]: check["verdict"] for check in report["checks"]} == dict.fromkeys(
        ("start", "timer", "points", "x", "y", "round"), "pass"
    )
    (home / "games").mkdir(exist_ok=True)
    (home / "games" / "boxing.toml").write_text(
        'extends = "boxing"\n[fields]\n'
        'points = { address = [0x92, 0xB5], type = "bcd8", range = [0, 100] }'
    )
    assert "points" in failures("boxing")


@pytest.mark.medium
@pytest.mark.parametrize(
    ("old", "new", "failed"),
    [
        ("", "", []),
        ("0x8010, 0x8011", "0x8011, 0x8010", ["health"]),
        ("0x8002", "0x8001", ["start"]),
        ("0x8012, 0x8013", "0x8012, 0x8030", ["x"]),
        ("0x8014, 0x8015", "0x8014, 0x8030", ["character"]),
        ("0x8016, 0x8017", "0x8030, 0x8031", ["win_counter"]),
    ],
)
def test_verify_names_the_field_that_is_wrong(monkeypatch, old, new, failed):
    install_brawl(monkeypatch, lambda text: text.replace(old, new))
    assert not find_game("brawl").spec.rated
    assert failures("brawl") == failed


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fceumm_region": "PAL", "nestopia_palette": "raw"}, ""),
        ({"fceumm_regoin": "PAL"}, "the core has no 'fceumm_regoin'. Valid: .*fceumm_region"),
        ({"fceumm_region": "Mars"}, "fceumm_region cannot be 'Mars'. Valid: .*PAL"),
    ],
)
def test_an_option_or_a_value_that_the_core_lacks_is_refused(home, options, words):
    (home / "roms").mkdir(parents=True)
    (home / "roms" / "a.nes").write_bytes(NES)
    file = find_listing("a").file
    listing = find_listing(change_game(file, {"libretro": {"options": options}}).id)
    require(not listing.emulator_problem and find_spec("stable_retro"), "stable-retro's FCEUmm")
    with pytest.raises(EngineError, match=words) if words else nullcontext():
        MappingSession(listing).close()
