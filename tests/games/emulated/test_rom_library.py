"""What people really have in their ROM folders, and what they are told."""

import hashlib
import io
import json
import os
import random
import struct
import sys
import zipfile

import py7zr
import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st
from support.arcade import member_table, write_zip
from support.boxing import boxing_rom

from kumite.cli.main import main
from kumite.engine.registry import games, open_game
from kumite.errors import EngineError
from kumite.games.emulated.library import find_listing, scan_library
from kumite.games.emulated.listing import MapStatus
from kumite.games.emulated.mame.software_lists import SoftwareLists
from kumite.games.emulated.roms import scan
from kumite.games.emulated.roms.check import check_files
from kumite.games.emulated.roms.inspection import inspect
from kumite.games.emulated.roms.unpacking import read_members

CHIPS = {
    name: random.Random(name).randbytes(size)
    for name, size in {"p.1": 900, "p.2": 900, "gfx.3": 3000, "boot.4": 500, "old.1": 900}.items()
}
OWN = {name: CHIPS[name] for name in ("p.1", "p.2")}
PARENT, BIOS = {"gfx.3": CHIPS["gfx.3"]}, {"boot.4": CHIPS["boot.4"]}
WHOLE = OWN | PARENT | BIOS


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return stream.getvalue()


@pytest.fixture
def roms(home, tmp_path):
    """A ROM folder, and the game file of `duel`: a clone with a parent, a BIOS and a revision."""
    origins = {"gfx.3": {"parent": "duelp"}, "boot.4": {"bios": "board"}}
    old = {"title": "Duel (old)", "without": ["p.1"]}
    table = {
        "title": "Duel",
        "buttons": ["A"],
        "screen": {"width": 64, "height": 64, "frame_rate": 60},
        "mame": {"buttons": [1]},
        "start": {"versus": []},
        "rom": {
            "name": "duel",
            "diambra_sha256": hashlib.sha256(zipped(WHOLE)).hexdigest(),
            "members": [member_table(n, d, **origins.get(n, {})) for n, d in WHOLE.items()],
            "revisions": {"duelo": old | {"members": [member_table("old.1", CHIPS["old.1"])]}},
        },
    }
    (home / "games").mkdir(parents=True)
    (home / "games" / "duel.toml").write_text(tomlkit.dumps(table))
    folder = tmp_path / "My ROMs é"
    folder.mkdir()
    return folder


def status_of(roms, game_id="duel"):
    def contents():
        return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in roms.rglob("*") if p.is_file()}

    before = contents()
    status = next(g for g in scan_library(adding=[roms]).games if g.file.id == game_id).rom
    if status.ready:
        for member, data in read_members(status).items():
            assert hashlib.sha1(data).hexdigest() == member.sha1
    assert contents() == before
    return status


def accepted(roms, game_id="duel"):
    status = status_of(roms, game_id)
    assert status.ready, status.message
    return status.message


def refused(roms, game_id="duel"):
    status = status_of(roms, game_id)
    assert status.state == "faulty", status.message
    return status.message


def kumite(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    output = capsys.readouterr()
    return ended.value.code, output.out + output.err


def test_a_missing_rom_says_what_to_add(roms):
    assert status_of(roms).state == "missing"
    with pytest.raises(EngineError, match=r"No ROM folder holds the set duel.zip.*roms add DIR"):
        open_game("duel")


def test_the_zip_that_diambra_expects(roms):
    (roms / "duel.zip").write_bytes(zipped(WHOLE))
    assert accepted(roms) == "Found in duel.zip. It is the very zip that DIAMBRA expects."


def test_a_set_zipped_again_under_other_names(roms):
    write_zip(roms / "sub" / "My Game.ZIP", {f"x/{n.upper()}.rom": d for n, d in WHOLE.items()})
    assert accepted(roms) == (
        "Found in My Game.ZIP. Its SHA256 is not the one that DIAMBRA lists, but every member "
        "is right."
    )


def test_an_unzipped_folder(roms):
    (roms / "Duel").mkdir()
    for name, data in WHOLE.items():
        (roms / "Duel" / name.upper()).write_bytes(data)
    assert accepted(roms) == "Found in the unzipped folder Duel."
    assert check_files(roms / "Duel")[1].ready


def test_a_zip_within_a_zip(roms):
    write_zip(roms / "download.zip", {"readme.txt": b"hi", "duel.zip": zipped(WHOLE)})
    assert accepted(roms).startswith("Found in duel.zip inside download.zip.")


def test_a_7z(roms):
    with py7zr.SevenZipFile(roms / "duel.7z", "w") as archive:
        for name, data in WHOLE.items():
            archive.writestr(data, name)
    assert accepted(roms).startswith("Found in duel.7z.")
    (roms / "duel.7z").write_bytes((roms / "duel.7z").read_bytes()[:2000])
    assert refused(roms) == "duel.7z is cut off or damaged. Copy or download it again."


def test_a_missing_bios_or_parent(roms):
    write_zip(roms / "duel.zip", OWN)
    assert refused(roms) == (
        "The parent set duelp.zip is missing or incomplete: it must give gfx.3. Put it in a ROM "
        "folder. The BIOS set board.zip is missing or incomplete: it must give boot.4. Put it in "
        "a ROM folder."
    )
    write_zip(roms / "duelp.zip", PARENT)
    assert "duelp" not in refused(roms)
    write_zip(roms / "board.zip", BIOS)
    assert accepted(roms).startswith("Found in duel.zip, duelp.zip, board.zip.")
    assert check_files(roms / "duel.zip")[1].ready
    assert (
        "is no game, but the BIOS set board for duel" in check_files(roms / "board.zip")[1].message
    )


def test_a_known_revision_runs_and_says_so(roms):
    write_zip(roms / "duel.zip", {n: d for n, d in CHIPS.items() if n != "p.1"})
    assert "It is another revision, Duel (old) (duelo)." in accepted(roms)
    assert find_listing("duel").rom.revision == "duelo"


def test_a_clone_renamed_to_its_parents_name(roms):
    write_zip(roms / "duel.zip", {"old.1": CHIPS["old.1"]} | PARENT | BIOS)
    assert refused(roms).startswith(
        "duel.zip holds another revision, Duel (old) (duelo). The parent set duel.zip is missing "
        "or incomplete: it must give p.2."
    )


def test_an_unknown_revision_names_the_wrong_member(roms):
    write_zip(roms / "duel.zip", WHOLE | {"p.2": bytes(900)})
    message = refused(roms)
    assert message.startswith("p.2 in duel.zip has CRC ")
    assert message.endswith("it is another revision or a bad dump.")


def test_a_missing_member(roms):
    write_zip(roms / "duel.zip", {n: d for n, d in WHOLE.items() if n != "p.2"})
    assert refused(roms) == "duel.zip lacks 1 member(s) of duel: p.2."


@pytest.mark.parametrize("name", ["duel.zip", "DUEL.zip.part", "unnamed.zip"])
def test_a_cut_off_download(roms, name):
    (roms / name).write_bytes(zipped(WHOLE)[:3000])
    assert refused(roms) == (
        f"{name} is cut off: the end of the zip is missing. Copy or download it again."
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty: the download failed"),
        (b"<html>Not found</html>", "is not an archive, whatever its name says"),
        (b"Rar!\x1a\x07\x01\x00 and so on", "is a RAR archive"),
    ],
)
def test_a_download_that_is_no_zip(roms, content, words):
    (roms / "duel.zip").write_bytes(content)
    assert words in refused(roms)


def test_a_zip_damaged_in_the_middle_is_caught_before_it_runs(roms):
    data = bytearray(zipped(WHOLE))
    data[500] ^= 1
    (roms / "duel.zip").write_bytes(data)
    assert "duel.zip is cut off or damaged" in check_files(roms / "duel.zip")[1].message
    assert "duel.zip is cut off or damaged" in refused(roms)


@pytest.mark.parametrize("in_zip", [False, True])
def test_a_copier_header(roms, in_zip):
    data = bytes(512) + boxing_rom().read_bytes()
    (roms / "fight").write_bytes(zipped({"B.A26": data}) if in_zip else data)
    assert accepted(roms, "boxing") == "Found in fight. Its copier header of 512 bytes is skipped."
    assert find_listing("boxing").map_status is MapStatus.VERIFIED


def test_a_cut_off_or_altered_cartridge(roms):
    (roms / "Boxing (USA).A26").write_bytes(boxing_rom().read_bytes()[:1000])
    assert refused(roms, "boxing").startswith("Boxing (USA).A26 is cut off: it has 1,000 of 2,048")
    (roms / "Boxing (USA).A26").write_bytes(bytes(2048))
    assert "not 9ece0021: it is another revision or a bad dump" in refused(roms, "boxing")


def with_declared_size(data, size):
    place = data.index(b"PK\x01\x02") + 24
    return data[:place] + struct.pack("<I", size) + data[place + 4 :]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: with_declared_size(zipped(WHOLE), 2**31), "past the limit of 1,024 MB"),
        (lambda: with_declared_size(zipped({"a.zip": b"x"}), 2**29), "past the limit of 256 MB"),
        (lambda: zipped({str(n): b"" for n in range(10_001)}), "the limit of 10,000 files"),
        (lambda: zipped({"a.zip": zipped({"b.zip": zipped(WHOLE)})}), "deeper than the limit of 2"),
    ],
)
def test_an_archive_past_a_limit_is_refused_from_its_list_alone(roms, make, words):
    (roms / "duel.zip").write_bytes(make())
    assert words in refused(roms)


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), max_size=6), st.booleans())
def test_no_damage_to_an_archive_raises(roms, damage, nested):
    data = bytearray(zipped({"duel.zip": zipped(OWN)} if nested else OWN))
    for place, value in damage:
        data[-(place % 300) - 1] = value
    (roms / "duel.zip").write_bytes(data)
    path = str(roms / "duel.zip")
    assert inspect(path, len(data), SoftwareLists(None)).path == path


def test_a_rescan_reads_only_what_changed(roms, monkeypatch):
    for number in range(50):
        (roms / f"{number}.bin").write_bytes(bytes(2048))
    if os.name != "nt":
        (roms / "loop").symlink_to(roms)
    scan_library(adding=[roms])
    read = []
    monkeypatch.setattr(scan, "inspect", lambda *given: read.append(given[0]) or inspect(*given))
    (roms / "7.bin").write_bytes(boxing_rom().read_bytes())
    assert next(game for game in scan_library().games if game.file.id == "boxing").rom.ready
    assert read == [str(roms / "7.bin")]
    (roms / "7.bin").unlink()
    assert next(entry for entry in games() if entry.spec.id == "boxing").problem


def test_a_damaged_index_is_made_again(roms, home):
    write_zip(roms / "duel.zip", WHOLE)
    accepted(roms)
    (home / "rom-index.json").write_text('{"format": 1, "wan')
    assert find_listing("duel").rom.ready


@pytest.mark.medium
@pytest.mark.skipif(sys.platform != "linux", reason="only there do the tests have an emulator")
def test_the_commands(roms, capsys):
    (roms / "[bold]b.bin").write_bytes(boxing_rom().read_bytes())
    (roms / "notes.txt").write_text("hello")
    code, output = kumite(capsys, "roms", "add", roms)
    assert (code, "boxing: Found in [bold]b.bin." in output) == (0, True)
    listed = {game["id"]: game for game in json.loads(kumite(capsys, "roms", "list", "--json")[1])}
    assert (listed["boxing"]["ready"], listed["boxing"]["map"]) == (True, "verified")
    assert (listed["umk3"]["ready"], listed["umk3"]["map"]) == (False, MapStatus.UNTRIED)
    for name, expected in (("[bold]b.bin", (0, "boxing", True)), ("notes.txt", (1, None, False))):
        code, output = kumite(capsys, "roms", "check", roms / name, "--json")
        assert (code, json.loads(output)["game"], json.loads(output)["ok"]) == expected
    assert kumite(capsys, "roms", "add", roms / "notes.txt")[0] == 2
    assert kumite(capsys, "roms", "check", roms / "nothing")[0] == 2

    code, output = kumite(capsys, "doctor", "--json")
    findings = {finding["name"]: finding for finding in json.loads(output)}
    assert (code, findings["boxing"]["status"]) == (0, "ok")
    write_zip(roms / "duel.zip", OWN)
    code, output = kumite(capsys, "doctor")
    assert (code, "The BIOS set board.zip is missing" in output) == (1, True)

    assert kumite(capsys, "roms", "remove", roms)[0] == 0
    assert not find_listing("boxing").rom.ready
