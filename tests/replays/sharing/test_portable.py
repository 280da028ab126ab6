import json
import random
import struct
from dataclasses import replace

import numpy as np
import pytest
import zstandard
from support.beeper import Beeper
from support.boxing import install_boxing
from support.playing import Witness, play
from support.stored import dump
from support.tally_game import Tally

from kumite.engine.registry import open_game
from kumite.engine.setup import Setup
from kumite.errors import KumiteError, StoreError, UsageError
from kumite.replays.analysis.report import report_of
from kumite.replays.frames import ConsoleLine, Report, Stretch
from kumite.replays.library import CleanUp, ReplayLibrary
from kumite.replays.playback import Playback
from kumite.replays.record import Branch, MatchHeader, Player, verdict_of
from kumite.replays.recorder import Recorder
from kumite.replays.sharing import files, portable
from kumite.replays.sharing.exporting import Export, export
from kumite.replays.sharing.importing import import_file
from kumite.replays.storage import codec, writing
from kumite.replays.verify import verify


def exported(store, path, match_id=1):
    export(store, store.replay(match_id), Export(path))
    return path


@pytest.fixture
def path(store, tmp_path):
    """A small match with video, sound, a console, reports and all kinds of marks."""
    game, players = Beeper(70), (Player("Zoë <b>", "script", view={"a": 1}), Player("b", "cpu"))
    game.reset(Setup())
    header = MatchHeader(game.spec, Setup(), players, game.state(), Branch("ab" * 16, 3))
    recorder = Recorder(store, header)
    for frame in range(70):
        recorder.add(Stretch(frame, game.advance((16, 0), 1)), game)
        recorder.add_report(Report(frame, 0, ((0.25, 0.75), (1.0,)), -1.5, "thinking"))
    recorder.add_line(ConsoleLine(4, 1, "stderr", "=careful"))
    recorder.finish(*verdict_of(game.state()))
    store.set_bookmark(1, 69, "the end")
    ReplayLibrary(store).star([1])
    ReplayLibrary(store).tag([1], ["für dich"])
    return exported(store, tmp_path / "a match é.KUMITE")


def refusal(store, path, data):
    path.write_bytes(data)
    before = dump(store)
    with pytest.raises(KumiteError, match="Nothing was imported") as refused:
        import_file(store, path)
    assert dump(store) == before
    return str(refused.value)


def edited(data, change):
    """As a forger would do it: with the right hash."""
    parts = portable.parts_of(data)
    manifest = json.loads(codec.unpack(parts[0]))
    change(manifest, parts)
    return portable.sealed([codec.pack(json.dumps(manifest).encode()), *parts[1:]])


@pytest.mark.parametrize("game_id", ["dojo", "boxing"])
def test_an_imported_match_has_identical_frames(store, empty, tmp_path, monkeypatch, game_id):
    monkeypatch.setattr(writing, "CHUNK_FRAMES", 150)
    install_boxing(monkeypatch)
    live = Witness(pictures=True)
    live.wants_sound = True
    with open_game(game_id) as game:
        play("random", "cpu:1", store, game, live, max_frames=400)
    imported = import_file(empty, exported(store, tmp_path / "match.kumite"))
    assert imported.new and replace(imported.record, imported=False) == store.record(1)
    assert list(empty.replay(1).snapshots) == list(store.replay(1).snapshots)
    with Playback(empty.replay(1)) as playback:
        for shown in (*live.frames, *live.frames[::-131]):
            again = playback.frame(shown.index, sound=True)
            assert (again.row, again.seats) == (shown.row, shown.seats)
            assert np.array_equal(again.picture, shown.picture)
            # An emulator's snapshot does not hold the phase of its sound.
            assert game_id == "boxing" or np.array_equal(again.sound, shown.sound)
        assert verify(empty, 1, playback.game).ok


def test_everything_travels(store, empty, path):
    import_file(empty, path)
    here, there = store.replay(1), empty.replay(1)
    assert there.record == replace(here.record, imported=True)
    assert there.record.starred and there.record.tags and there.header.branch == ("ab" * 16, 3)
    assert (there.lines, there.reports) == (here.lines, here.reports) and len(here.reports) == 70
    assert dict(there.clips) == dict(here.clips) and len(here.clips) == 2
    assert empty.bookmarks(1) == [(69, "the end")]
    assert exported(empty, path.with_name("again.kumite")).read_bytes() == path.read_bytes()


def test_importing_twice_makes_no_duplicate(store, empty, tmp_path):
    play("idle", "cpu:1", store, Tally(130))
    path, library = exported(store, tmp_path / "m.kumite"), ReplayLibrary(empty)
    assert import_file(empty, path).new
    once = dump(empty)
    assert not import_file(empty, path).new and not import_file(store, path).new
    assert dump(empty) == once and store.count() == 1
    for lose_it in (lambda: library.delete([1]), lambda: library.clean_up(CleanUp())):
        lose_it()
        assert not import_file(empty, path).new
        assert dump(empty) == once


def test_only_whole_finished_matches_are_exported(store, tmp_path):
    def too_early(runner):
        with pytest.raises(KumiteError, match="still being played"):
            exported(store, tmp_path / "m.kumite")

    play("idle", "cpu:1", store, Tally(9), Witness(at={3: too_early}))
    with pytest.raises(UsageError, match="whole match"):
        export(store, store.replay(1), Export(tmp_path / "m.kumite", range(3)))
    assert not list(tmp_path.glob("*kumite*"))


def test_any_cut_and_any_changed_byte_is_refused(empty, path):
    data = path.read_bytes()
    for place in (*range(1, 60), *range(60, len(data), 97), len(data) - 1):
        assert "cut off" in refusal(empty, path, data[:place])
        refusal(empty, path, data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    assert "altered" in refusal(empty, path, data + b"\0")
    assert "altered" in refusal(empty, path, data[:-1] + bytes([data[-1] ^ 1]))
    assert "upgrade" in refusal(empty, path, data[:8] + struct.pack("<I", 2) + data[12:])
    assert "empty" in refusal(empty, path, b"")
    assert "neither" in refusal(empty, path, b"PK\x03\x04 and so on")


def test_a_missing_or_oversized_file_is_not_read(empty, path):
    for wrong, words in ((path.parent, "not a file"), (path.with_name("x"), "no such file")):
        with pytest.raises(KumiteError, match=words):
            import_file(empty, wrong)
    with path.open("r+b") as file:
        file.truncate(files.LARGEST_FILE + 1)
    with pytest.raises(KumiteError, match="larger than 1 GB"):
        import_file(empty, path)
    path.unlink()


def claiming(size):
    """The start of a blob that says it unpacks to `size` bytes."""
    return b"\x01" + zstandard.FRAME_HEADER + b"\xe0" + struct.pack("<Q", size) + bytes(8)


def put(*keys):
    def change(manifest, parts):
        holder = manifest
        for key in keys[:-2]:
            holder = holder[key]
        holder[keys[-2]] = keys[-1]

    return change


def put_part(place, blob):
    return lambda manifest, parts: parts.__setitem__(place, blob)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (put("result", "winner", 1), "ending or winner"),
        (put("result", "winner", 7), "not a seat"),
        (put("result", "checksum", "0"), "checksum"),
        (put("result", "ending", "glory"), "result.ending"),
        (put("chunks", [10**9]), "longer than the limit"),
        (put("chunks", [71]), "wrong number of frames"),
        (put("clips", [60, 0]), "out of order"),
        (put("snapshots", [1]), "parts that it lists"),
        (put("spec", "height", 10**6), "impossible screen"),
        (put("spec", "height", 50), "video"),
        (put("spec", "frame_rate", 0), "impossible screen"),
        (put("spec", "id", "../../x"), "valid id"),
        (put("spec", "fields", -1, "width", 10**9), "fields"),
        (put("setup", "seed", 2**70), "seed"),
        (put("uid", "x"), "identity"),
        (put("started", "0001-01-01T00:00:00Z"), "date"),
        (put("bookmarks", [[70, ""]]), "frame that it does not have"),
        (put_part(2, claiming(2**40)), "impossible size"),
        (put_part(2, claiming(2**27)), "wrong number of frames"),
        (put_part(4, claiming(2**28)), "more than any real match"),
        (put_part(-1, codec.pack(b"not a clip")), "video"),
    ],
)
def test_a_forged_file_is_refused_with_the_reason(empty, path, change, words):
    assert words in refusal(empty, path, edited(path.read_bytes(), change))


def test_a_file_cannot_replace_another_match(store, path, tmp_path):
    play("idle", "idle", store, Tally(5))
    forged = edited(path.read_bytes(), put("uid", store.record(2).uid))
    assert "claims to be match 2" in refusal(store, path, forged)


def test_a_failure_while_writing_leaves_nothing(empty, path):
    with empty.file.writing() as database:
        database.execute(
            "CREATE TRIGGER full BEFORE INSERT ON bookmarks BEGIN SELECT RAISE(FAIL, 'no'); END"
        )
    before = dump(empty)
    with pytest.raises(StoreError):
        import_file(empty, path)
    assert dump(empty) == before


ODD_VALUES = (
    None,
    -1,
    0,
    1,
    3,
    2**31,
    2**64,
    1e300,
    "",
    "pad",
    "\0",
    "x" * 5000,
    [],
    [[]],
    {},
    True,
)


def leaves(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from leaves(holder[key])


@pytest.mark.medium
@pytest.mark.parametrize("rounds", [400, pytest.param(4_000, marks=pytest.mark.slow)])
def test_fuzz_a_file_is_refused_whole_or_else_it_plays(empty, path, rounds):
    data, draw, taken = path.read_bytes(), random.Random(rounds), 0

    def spoil(manifest, parts):
        manifest["uid"] = f"{draw.getrandbits(128):032x}"
        if draw.random() < 0.6:
            holder, key = draw.choice(list(leaves(manifest)))
            holder[key] = draw.choice(ODD_VALUES)
            return
        place = draw.randrange(1, len(parts))
        inner = bytearray(codec.unpack(parts[place]))
        at = draw.randrange(len(inner))
        inner[at : at + draw.choice((1, 1, 1, 4, 99))] = draw.randbytes(
            draw.choice((1, 1, 1, 4, 0))
        )
        parts[place] = codec.pack(inner)

    for _ in range(rounds):
        path.write_bytes(edited(data, spoil))
        try:
            match_id = import_file(empty, path).record.id
        except KumiteError as error:
            assert "Nothing was imported" in str(error) and empty.count() == taken
            continue
        taken, replay = taken + 1, empty.replay(match_id)
        assert Playback(replay).frame(69, sound=True).row == replay.rows[69]
        report_of(replay)
    assert rounds / 20 < taken < rounds * 0.8
    empty.stats()
