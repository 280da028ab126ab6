import tomllib

import pytest
import tomlkit
from support.arcade import mame, member_table, write_zip

from kumite.engine.registry import find_game, games
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.emulated.gamefiles.catalog import SHIPPED, GameFileError, catalog, game_file
from kumite.games.emulated.gamefiles.spec import paths
from kumite.games.emulated.library import find_listing
from kumite.games.emulated.listing import MapStatus
from kumite.games.emulated.mame.listxml import describe, name_in_mame
from kumite.games.emulated.mame.program import mame_version
from kumite.games.emulated.menus import MenuScript
from kumite.games.emulated.opening import launch
from kumite.games.emulated.reading import Reader, decode_number
from kumite.games.emulated.screen import fit_to_screen

BOXING = (SHIPPED / "boxing.toml").read_text()
# Attacks, those without combinations, characters, and the map's status.
ARCADE = {
    "doapp": (8, 4, 11, MapStatus.UNMAPPED),
    "sfiii3n": (10, 7, 20, MapStatus.UNTRIED),
    "tektagt": (13, 6, 39, MapStatus.UNTRIED),
    "umk3": (7, 7, 26, MapStatus.UNTRIED),
    "samsh5sp": (11, 5, 28, MapStatus.UNTRIED),
    "kof98umh": (9, 5, 45, MapStatus.UNMAPPED),
    "mvsc": (19, 7, 22, MapStatus.UNTRIED),
    "xmvsf": (18, 7, 19, MapStatus.UNTRIED),
    "soulclbr": (13, 5, 18, MapStatus.UNMAPPED),
}


def write(home, name, data):
    (home / "games").mkdir(parents=True, exist_ok=True)
    (home / "games" / name).write_bytes(data.encode() if isinstance(data, str) else data)


@pytest.mark.medium
@pytest.mark.parametrize("game_id", ARCADE)
def test_an_arcade_file_agrees_with_mame(game_id):
    file = game_file(game_id)
    driver = describe(mame(), name_in_mame(mame(), file, game_id))
    assert (file.screen.width, file.screen.height) == (
        driver.screen["width"],
        driver.screen["height"],
    )
    assert file.screen.frame_rate == pytest.approx(driver.screen["frame_rate"], abs=0.5)
    assert len(set(file.mame.buttons)) == len(file.buttons)
    # Namco's System 12 wires six buttons, of which its games use fewer.
    assert len(file.buttons) == driver.buttons or game_id in ("tektagt", "soulclbr")
    assert max(file.mame.buttons) <= driver.buttons
    assert driver.snapshots or not file.mame.snapshots
    listed = [member.model_dump(exclude_defaults=True) for member in file.rom.members]
    if mame_version(mame()) == "0.251":
        assert (file.rom.title, listed) == (driver.title, driver.members)
    else:  # later versions rename chips, and add newly dumped ones
        assert {m["sha1"] for m in listed} <= {m["sha1"] for m in driver.members}


def test_a_dump_is_launched_under_the_name_that_this_mame_gives_it(home):
    clone = describe(mame(), "umk3r10").members
    rom = {"members": [m | {"parent": ""} for m in clone], "revisions": {}}
    write(home, "umk3.toml", tomlkit.dumps({"extends": "umk3", "rom": rom}))
    assert name_in_mame(mame(), game_file("umk3"), "umk3") == "umk3r10"


@pytest.mark.parametrize("game_id", ARCADE)
def test_an_arcade_file_has_diambras_tables_and_an_honest_status(game_id):
    listing = find_listing(game_id)
    spec = listing.spec
    found = (len(spec.attacks), 1 + len(spec.buttons), len(spec.characters), listing.map_status)
    assert (found, spec.rated) == (ARCADE[game_id], False)
    for path in paths(listing.file):
        seats = (SeatSetup(cpu=int(path == "p2")), SeatSetup(cpu=int(path == "p1")))
        assert MenuScript(listing.file, Setup(seats=seats)).start


@pytest.mark.slow  # some boards spend many seconds on decrypting their chips
@pytest.mark.parametrize("game_id", ARCADE)
def test_an_arcade_board_starts_on_blank_chips(game_id, home, monkeypatch):
    """With no game to run, this still proves the set's layout, the inputs and the addresses."""
    monkeypatch.setenv("KUMITE_CACHE", str(home / "cache"))
    members = describe(mame(), game_id).members
    chips = {m["name"]: bytes([n]).rjust(m["size"], b"\0") for n, m in enumerate(members)}
    rom = {"members": [member_table(*chip) for chip in chips.items()], "revisions": {}}
    write(home, f"{game_id}.toml", tomlkit.dumps({"extends": game_id, "rom": rom}))
    write_zip(home / "roms" / "blank.zip", chips, compression=0)
    listing = find_listing(game_id)
    file, machine, reader = listing.file, launch(listing), Reader(listing.file)
    machine.set_probes(reader.probes)
    assert reader.unlimited(machine.run(machine.bits["coin1"], 2)[-1]).keys() == file.mapped.keys()
    assert len(machine.memory(file.ram.start, file.ram.size, file.ram.step)) == file.ram.size
    picture = fit_to_screen(machine.picture(), file.screen, None)
    assert picture.shape == (file.screen.height, file.screen.width, 3)
    machine.close()


def test_boxing_ships_verified_until_its_map_is_edited(home):
    assert find_game("boxing").spec.rated
    write(home, "boxing.toml", BOXING.replace('title = "Boxing"', 'title = "Pugilism"'))
    assert (find_game("boxing").spec.title, find_game("boxing").spec.rated) == ("Pugilism", True)
    write(home, "boxing.toml", BOXING.replace("0x92, 0x93", "0x93, 0x92"))
    assert not find_game("boxing").spec.rated


def test_a_file_reads_the_same_however_it_was_saved(home):
    text = BOXING.replace('"bcd8"', '"BCD8"').replace("0x91", '"0X91"').replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-8"):
        write(home, "Mine.TOML", text.encode(encoding))
        assert game_file("MINE").version == game_file("boxing").version


def test_a_file_extends_a_shipped_one(home):
    write(
        home,
        "doapp.toml",
        'extends = "doapp"\n[fields]\nhealth = { address = [16, 32], range = [0, 208] }',
    )
    listing = find_listing("doapp")
    assert listing.map_status is MapStatus.UNTRIED
    assert list(listing.file.mapped) == ["character", "costume", "health"]


@pytest.mark.medium
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("time_up", "timeup", "rules.timeup: Unknown key 'timeup'. Did you mean 'time_up'?"),
        ("mask =", "maks =", "fields.timer.plus[0].maks: Unknown key 'maks'. Did you mean 'mask'?"),
        ('title = "Boxing"\n', "", "title: it is missing. Add it."),
        ('"bcd8"', '"bcd"', "fields.timer.type: it must be 'u8', "),
        ("0x92, 0x93", "0x92", "fields.points.address: give one for each seat"),
        ("0x92, 0x93", "0x92, 0x193", "0x193 is outside [ram], which runs from 0x80 to 0xff"),
        (", range = [0, 92]", "", "fields.y.range: add `range = [lowest, highest]`."),
        ("timer == 0", "timer is 0", "rules.time_up: 'timer is 0' is not a condition."),
        ("timer == 0", "timre == 0", "rules.time_up: Unknown mapped field 'timre'. Did you mean"),
        ('press = "select"', 'press = "coin1"', "start.versus[0].press: Unknown libretro input"),
        ("buttons = [1]", "buttons = [1, 2]", "mame.buttons: give one for each of Punch."),
        ("format = 1", "format = 2", "format: this file is from a newer Kumite."),
        ("format = 1", "format = ", "is not valid TOML: Invalid value (at line 1"),
        (
            "format = 1",
            'extends = "boxin"',
            "extends: Unknown game 'boxin'. Did you mean 'boxing'?",
        ),
    ],
)
def test_an_error_names_the_file_the_key_and_the_fix(home, old, new, words):
    write(home, "mine.toml", BOXING.replace(old, new))
    with pytest.raises(GameFileError) as raised:
        find_game("mine")
    assert str(raised.value).startswith(f"{home / 'games' / 'mine.toml'}")
    assert words in str(raised.value)
    assert "boxing" in [entry.spec.id for entry in games()]


@pytest.mark.medium
def test_no_wrong_value_gets_past_as_another_kind_of_error(home):
    table = tomllib.loads(BOXING)
    for holder in (table, table["fields"]["timer"], table["start"], table["start"]["p1"][0]):
        for key, kept in list(holder.items()):
            for holder[key] in (-1, "", [], {}, [[]], 1.5):
                write(home, "mine.toml", tomlkit.dumps(table))
                assert "mine" in catalog().broken or find_game("mine").spec.row_type
            holder[key] = kept


def test_numbers_are_decoded():
    assert decode_number(0xFF, "s8") == -1
    assert decode_number(0x8000, "s16") == -32768
    assert decode_number(0x8000, "u16") == 32768
    assert decode_number(0x1259, "bcd16") == 1259
    assert decode_number(0x1B, "u8", mask=0xF0) == 1
