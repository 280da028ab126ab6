"""The `Game` contract, held against every backend."""

import random
from contextlib import ExitStack
from functools import cache

import numpy as np
import pytest
from support.arcade import install_brawl
from support.boxing import install_boxing
from support.engines import engine_with_boxing

from kumite.engine.game import NATIVE, FrameShape
from kumite.engine.pad import NEUTRAL, RIGHT, UP
from kumite.engine.registry import find_game, open_game
from kumite.engine.remote.serving.client import RemoteGame
from kumite.engine.remote.transport.link import Link
from kumite.engine.rows import CORE_FIELDS, NOBODY, Finish, Flag, Phase, as_table
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Capability
from kumite.errors import UsageError

SETUP = Setup(seed=7)
BACKENDS = {
    "dojo": ("dojo", ""),
    "boxing on mame": ("boxing", "mame"),
    "boxing on libretro": ("boxing", "libretro"),
    "an arcade board on mame": ("brawl", "mame"),
}
# The same games behind a launcher. One engine of each kind serves all the tests.
LAUNCHED = {
    "dojo in a child process": ("dojo", "", "process"),
    "boxing on libretro in a child process": ("boxing", "libretro", "process"),
    "dojo in a container": ("dojo", "", "docker"),
    "boxing on mame in a container": ("boxing", "mame", "docker"),
}
_SLOW = {"boxing on mame in a container": [pytest.mark.slow]}


@pytest.fixture(scope="module")
def address_of(tmp_path_factory):
    with ExitStack() as engines:

        @cache
        def address_of(kind):
            engine = engine_with_boxing(kind, tmp_path_factory.mktemp(kind))
            return engines.enter_context(engine).address

        yield address_of


@pytest.fixture(
    params=[pytest.param(name, marks=_SLOW.get(name, ())) for name in BACKENDS | LAUNCHED]
)
def start(request, monkeypatch, address_of):
    """Opens another instance of the game under test, reset to `SETUP`."""
    game_id, emulator, *launcher = (BACKENDS | LAUNCHED)[request.param]
    if game_id == "boxing":
        install_boxing(monkeypatch, emulator)
    if game_id == "brawl":
        install_brawl(monkeypatch)
    opened = []

    def start():
        if launcher:
            opened.append(RemoteGame(Link(address_of(*launcher)), game_id, emulator))
        else:
            opened.append(open_game(game_id))
        opened[-1].reset(SETUP)
        return opened[-1]

    yield start
    for game in opened:
        game.close()


@pytest.fixture
def game(start):
    return start()


def scuffle(spec, steps, seed=1):
    choose = random.Random(seed).choice
    moves, attacks = range(9), range(len(spec.attacks))
    return [tuple(spec.pad_of(choose(moves), choose(attacks)) for _ in "12") for _ in range(steps)]


def play(game, script, frames=6, chunk=None):
    """Holds each pair of pads for exactly `frames` frames, asking for `chunk` at a time."""
    track = []
    for pads in script:
        left = frames
        while left and len(rows := game.advance(pads, min(left, chunk or left))):
            track.append(rows)
            left -= len(rows)
    return np.concatenate(track)


def to_the_fight(game):
    while game.state()["phase"] != Phase.FIGHT:
        game.advance(NEUTRAL, 600)


def same(first, second):
    return np.array_equal(as_table(first), as_table(second))


def test_the_spec_is_whole_and_is_the_listed_one(game):
    spec, listed = game.spec, find_game(game.spec.id).spec
    assert spec.fields[: len(CORE_FIELDS)] == CORE_FIELDS
    assert len({field.name for field in spec.fields}) == len(spec.fields)
    assert spec.attacks[: 1 + len(spec.buttons)] == ((), *((name,) for name in spec.buttons))
    for part in ("version", "fields", "capabilities", "height", "width", "sound_rate"):
        assert getattr(spec, part) == getattr(listed, part)


def test_advance_gives_a_row_per_frame_with_its_pads(game):
    assert game.state().dtype == game.spec.row_type
    assert (game.state()["winner"], game.state()["flags"]) == (NOBODY, 0)
    to_the_fight(game)
    pads = (RIGHT, UP | game.spec.attack_pads[1])
    rows = game.advance(pads, 5)
    assert rows.dtype == game.spec.row_type
    assert rows["pad"].tolist() == [list(pads)] * 5
    assert game.state() == rows[-1]
    assert len(game.advance(pads, 0)) == 0
    assert game.state() == rows[-1]


@pytest.mark.parametrize("seat", [0, 1])
def test_a_pad_moves_its_own_fighter_alone(game, seat):
    to_the_fight(game)
    before = game.state()["x"].copy()
    forward = game.spec.pad_of(1 if seat else 5, 0)
    after = game.advance((0, forward) if seat else (forward, 0), 10)[-1]["x"]
    assert (after[seat] - before[seat]) * (-1 if seat else 1) > 0
    assert after[1 - seat] == before[1 - seat]


def test_the_same_pads_give_the_same_match_however_they_are_sliced(start):
    first, second = start(), start()
    script = scuffle(first.spec, 70)
    rows = play(first, script)
    assert same(play(second, script, chunk=1), rows)
    assert np.array_equal(first.picture(), second.picture())
    first.reset(SETUP)
    assert same(play(first, script), rows)
    first.reset(SETUP)
    assert not np.array_equal(play(first, scuffle(first.spec, 70, seed=2))["x"], rows["x"])


def test_a_whole_match_keeps_to_its_ranges_phases_and_ending(game):
    level = game.spec.cpu_levels[-1]
    game.reset(Setup(seed=3, seats=(SeatSetup(), SeatSetup(cpu=level))))
    score = "health" if game.spec.has("health") else "points"
    track = [np.array([game.state()])]
    while len(rows := game.advance((RIGHT, 0), 200)):
        assert (rows["phase"][:-1] == track[-1][-1]["phase"]).all(), "ran past a change of phase"
        track.append(rows)
    rows = np.concatenate(track)
    for field in game.spec.fields:
        assert field.low <= rows[field.name].min() <= rows[field.name].max() <= field.high, field
    last = rows[-1]
    assert last["phase"] == Phase.OVER
    assert last == game.state()
    assert (last["winner"], last["finish"]) in ((1, Finish.KNOCKOUT), (1, Finish.TIME))
    assert last["wins"][1] == game.spec.rounds_to_win
    [ending] = rows["flags"][rows["flags"] & Flag.EPISODE_DONE > 0]
    assert ending == Flag.ROUND_DONE | Flag.GAME_DONE | Flag.EPISODE_DONE
    assert np.count_nonzero(rows["flags"] & Flag.ROUND_DONE) == last["round"]
    fought = rows["phase"][:-1] == Phase.FIGHT
    lead = np.diff(rows[score][:, 0] - rows[score][:, 1])
    assert np.array_equal(rows["reward"][1:][fought], lead[fought])
    assert rows["reward"].sum() < 0


def test_a_cpu_seat_ignores_its_pad(game):
    setup = Setup(seed=3, seats=(SeatSetup(), SeatSetup(cpu=game.spec.cpu_levels[0])))
    game.reset(setup)
    quiet = play(game, [NEUTRAL] * 40)
    game.reset(setup)
    assert same(play(game, [(0, pads[1]) for pads in scuffle(game.spec, 40)]), quiet)


def test_a_picture_has_the_shape_asked_for(game):
    play(game, scuffle(game.spec, 5))
    for shape in (NATIVE, FrameShape(0, 0, True), FrameShape(84, 84, True), FrameShape(96, 128)):
        picture = game.picture(shape)
        assert (picture.shape, picture.dtype) == (shape.array_shape(game.spec), np.uint8)
        assert picture.min() < picture.max()


def test_what_is_returned_is_the_callers_to_keep(game):
    to_the_fight(game)
    kept = [game.advance((RIGHT, 0), 3), game.state(), game.picture()]
    copies = [np.array(each).tobytes() for each in kept]
    game.picture().fill(0)
    assert game.picture().tobytes() == copies[2]
    play(game, scuffle(game.spec, 30))
    assert game.picture().tobytes() != copies[2]
    assert [np.array(each).tobytes() for each in kept] == copies


def test_a_setup_that_cannot_be_applied_is_refused(game):
    for setup in (
        Setup(seed=-1),
        Setup(options={"gravity": 1}),
        Setup(seats=(SeatSetup(characters=("Nobody",)), SeatSetup())),
        Setup(seats=(SeatSetup(), SeatSetup(cpu=99))),
    ):
        with pytest.raises(UsageError):
            game.reset(setup)


def test_a_snapshot_repeats_here_and_in_another_instance(start):
    game, other, unsaved = start(), start(), start()
    assert game.spec.can(Capability.SNAPSHOTS)
    before, after = scuffle(game.spec, 35), scuffle(game.spec, 25, seed=2)
    play(game, before)
    snapshot, state, picture = game.save(), game.state(), game.picture()
    rows = play(game, after)
    assert same(play(unsaved, before + after)[-len(rows) :], rows), "saving changed the match"
    other.reset(Setup(seed=1, seats=(SeatSetup(), SeatSetup(cpu=1))))
    for instance in (game, other):
        instance.load(snapshot)
        assert instance.state() == state
        assert np.array_equal(instance.picture(), picture)
        assert same(play(instance, after), rows)
        assert np.array_equal(instance.picture(), unsaved.picture())


def test_the_first_picture_after_a_load_is_right(game):
    to_the_fight(game)
    snapshot = game.save()
    game.advance((RIGHT, 0), 1)
    picture = game.picture()
    play(game, scuffle(game.spec, 20))
    game.load(snapshot)
    game.advance((RIGHT, 0), 1)
    assert np.array_equal(game.picture(), picture)


def test_a_damaged_snapshot_is_refused_and_the_match_goes_on(game):
    snapshot, state = game.save(), game.state()
    flipped = snapshot[:-9] + bytes([snapshot[-9] ^ 1]) + snapshot[-8:]
    for damaged in (b"", b"junk" * 50, snapshot[:-1], flipped):
        with pytest.raises(UsageError):
            game.load(damaged)
    assert game.state() == state
    assert len(game.advance(NEUTRAL, 1)) == 1


def test_each_capability_works_or_is_refused(game):
    rows = play(game, scuffle(game.spec, 40))
    spec, frames = game.spec, len(game.advance(NEUTRAL, 6))

    def has_sound():
        sound = game.sound()
        assert (sound.dtype, sound.shape[0], sound.shape[2]) == (
            np.int16,
            len(spec.sound_tracks),
            2,
        )
        return abs(sound.shape[1] - frames * spec.sound_rate / spec.frame_rate) <= 1

    checks = {
        Capability.SOUND: has_sound,
        Capability.MEMORY: lambda: any(game.memory()),
        Capability.DRAWS_ROWS: lambda: np.array_equal(game.draw(game.state()), game.picture()),
        Capability.HITBOXES: lambda: {box.seat for box in game.boxes(rows[0])} == {0, 1},
        Capability.CPU_HANDOVER: lambda: game.set_cpu(1, 0) is None,
    }
    for capability, check in checks.items():
        if spec.can(capability):
            assert check(), capability
        else:
            with pytest.raises(UsageError, match="does not offer"):
                check()


def test_a_game_closes_as_a_context_and_closes_twice(game):
    with game as entered:
        assert entered is game
    game.close()
