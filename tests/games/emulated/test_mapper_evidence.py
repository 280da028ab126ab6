"""What the mapper makes of made-up RAM, and of cheat files."""

import tracemalloc
import zipfile

import numpy as np
import py7zr
import pytest

from kumite.errors import UsageError
from kumite.games.emulated.gamefiles.tables import Ram
from kumite.games.emulated.mapping.candidates import FieldCandidate, shortlist
from kumite.games.emulated.mapping.cheats import favour_hinted, read_hints
from kumite.games.emulated.mapping.clocks import find_clocks
from kumite.games.emulated.mapping.marks import HITS, Mark
from kumite.games.emulated.mapping.scores import as_damage, scores_from_marks, with_type_and_range
from kumite.games.emulated.mapping.trace import Trace

PERIOD = 24
HITS_AT = ([8, 21, 40, 52, 66, 78], [14, 30, 46, 60, 72])  # the samples, for P1 and for P2
MARKS = [Mark(at * PERIOD / 60 + 0.6, HITS[seat]) for seat in (0, 1) for at in HITS_AT[seat]]
CHEATS = """<mamecheat version="1">
  <cheat desc="Infinite Credits"><script><action>maincpu.pb@80000010=09</action></script></cheat>
  <cheat desc="Infinite Time"><script><action>maincpu.pw@80000020=0E10</action></script></cheat>
  <cheat desc="Infinite Energy PL1"><script><action>maincpu.pb@80000300=D0</action></script></cheat>
  <cheat desc="P2 Drain All Energy Now!">
    <script><action condition="maincpu.pb@40==01">maincpu.pb@80000380=00</action></script>
  </cheat>
</mamecheat>"""


def traced(ram, numbers, samples=85, noisy=0):
    """`numbers` gives each sample's raw values, by offset and size.

    Beside them, a board has bytes that change on every frame, and others that change now and then.
    """
    chance = np.random.default_rng(0)
    memory = chance.integers(0, 256, ram.size, np.uint8)
    trace = None
    for sample in range(samples):
        if noisy:
            memory[ram.size // 2 :][:noisy] = chance.integers(0, 256, noisy, np.uint8)
            memory[chance.integers(0, ram.size // 8, 20_000)] -= 3
        for (offset, size), value in numbers(sample).items():
            data = (value % 256**size).to_bytes(size, ram.byte_order)
            memory[offset : offset + size] = list(data)
        if trace is None:
            trace = Trace(ram, 60, memory.tobytes())
        else:
            trace.add(PERIOD, memory.tobytes(), (0, 0, 0, 0))
    return trace


def hits(seat, sample):
    return sum(at <= sample for at in HITS_AT[seat])


def best_score(trace):
    return with_type_and_range(shortlist(scores_from_marks(trace, MARKS, ()), 0)[0], [trace])


@pytest.mark.medium
@pytest.mark.parametrize("megabytes", [4, pytest.param(16, marks=pytest.mark.slow)])
def test_health_and_a_clock_of_frames_are_found_in_megabytes_of_busy_ram(megabytes):
    def numbers(sample):
        health = {(0x96340 + 0x60 * seat, 2): 1000 - 171 * hits(seat, sample) for seat in (0, 1)}
        return health | {(0x3F0010, 4): 2400 - PERIOD * sample}

    tracemalloc.start()
    trace = traced(Ram(start=0, size=megabytes << 20), numbers, noisy=400_000)
    health = best_score(trace)
    clock = find_clocks(trace, np.ones(len(trace), bool), ())[0]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (health.field, health.offsets, health.type) == ("health", (0x96340, 0x963A0), "s16")
    assert health.high == 1000
    assert (clock.offsets, clock.divide, clock.high) == ((0x3F0010,), 60, 40)
    assert not trace.is_full and peak < (150 + 20 * megabytes) << 20


@pytest.mark.parametrize(
    ("size", "value", "field", "number_type"),
    [
        (1, lambda taken: int(str(99 - 13 * taken), 16), "health", "bcd8"),
        (1, lambda taken: 96 - 16 * taken, "health", "u8"),
        (2, lambda taken: 300 - 9 * taken, "health", "s16"),
        (4, lambda taken: 400_000 - 61_001 * taken, "health", "s32"),
        (2, lambda taken: int(str(55 * taken), 16), "points", "bcd16"),
    ],
)
def test_each_type_of_number_is_told_apart(size, value, field, number_type):
    def numbers(sample):
        seats = (1, 0) if field == "points" else (0, 1)
        return {(0x100 + 8 * at, size): value(hits(seat, sample)) for at, seat in enumerate(seats)}

    score = best_score(traced(Ram(start=0, size=2**16, byte_order="big"), numbers))
    assert (score.field, score.offsets, score.type) == (field, (0x100, 0x108), number_type)


def test_points_that_start_over_at_one_number_are_damage():
    def numbers(sample):
        loser = sample // 20 % 2
        return {(8 + loser, 1): sample % 20 // 4 * 12, (9 - loser, 1): 0}

    trace = traced(Ram(start=0, size=128), numbers)
    points = FieldCandidate("points", (9, 8), "u8", 0.5)
    [damage] = as_damage(points, [trace])
    assert damage.merit > points.merit and damage.series(trace)[:, 19].tolist() == [0, 48]
    assert damage.table(trace.ram) == {
        "address": ["0x8", "0x9"],
        "type": "u8",
        "counts_up": True,
        "range": [0, 48],
    }


@pytest.mark.parametrize("form", ["xml", "zip", "7z"])
def test_a_cheat_file_decides_between_a_health_and_its_copy(tmp_path, form):
    path, ram = tmp_path / f"cheat.{form}", Ram(start=0, size=1024)
    if form == "xml":
        path.write_text(CHEATS)
    else:
        with (zipfile.ZipFile if form == "zip" else py7zr.SevenZipFile)(path, "w") as archive:
            for name, text in (("nes/doapp.xml", "<mamecheat/>"), ("doapp.xml", CHEATS)):
                archive.writestr(*((name, text) if form == "zip" else (text, name)))
        with pytest.raises(UsageError, match=r"holds no umk3\.xml"):
            read_hints(path, ["umk3"], ram)
    hints = read_hints(path, ["doappk", "doapp"], ram)
    assert hints == [("timer", None, 0x20, 2), ("health", 0, 0x300, 1), ("health", 1, 0x380, 1)]

    def numbers(sample):
        places = {0x100: 0, 0x101: 1, 0x300: 0, 0x380: 1}
        return {(offset, 1): 208 - 31 * hits(seat, sample) for offset, seat in places.items()}

    found = scores_from_marks(traced(ram, numbers), MARKS, ())
    assert shortlist(found, 0)[0].offsets == (0x100, 0x101)
    assert shortlist(favour_hinted(found, hints), 0)[0].offsets == (0x300, 0x380)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b":doapp:00000000:096341:FF", "is no MAME cheat file"),
        (b"<softwarelist/>", "is no MAME cheat file"),
        (b"<mamecheat/>", "has no cheat for health"),
        (b"7z\xbc\xaf\x27\x1c\x00", "is cut off"),
    ],
)
def test_a_bad_cheat_file_is_refused(tmp_path, content, words):
    (tmp_path / "cheat").write_bytes(content)
    with pytest.raises(UsageError, match=words):
        read_hints(tmp_path / "cheat", ["doapp"], Ram(start=0, size=1024))
