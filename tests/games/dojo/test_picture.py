from concurrent.futures import ThreadPoolExecutor
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.dojo_art import SMALL_GREY, cpu_rows, posed

from kumite.engine.game import FrameShape
from kumite.engine.rows import Finish, Phase
from kumite.errors import EngineError, UsageError
from kumite.games.dojo import names
from kumite.games.dojo.frame_data import roster
from kumite.games.dojo.names import Move, Spark
from kumite.games.dojo.picture import _painter, art_for, draw
from kumite.games.dojo.picture import sheets as sheet_files
from kumite.games.dojo.sim.fighter import GRAVITY
from kumite.games.dojo.sim.tables import PIXEL
from kumite.games.dojo.spec import dojo_spec

SHAPES = st.builds(FrameShape, st.integers(1, 160), st.integers(1, 160), st.booleans())


def changed(first, second):
    return (draw(first) != draw(second)).any(axis=2)


@pytest.mark.parametrize(
    "shape",
    [
        SMALL_GREY,
        FrameShape(84, 84, True),
        FrameShape(96, 160),
        FrameShape(512, 512),
        FrameShape(grey=True),
    ],
)
def test_every_shape_looks_like_the_native_picture_resized(shape):
    for row in cpu_rows(0)[::400]:
        picture = draw(row, shape)
        assert picture.shape == shape.array_shape(dojo_spec())
        native = cv2.cvtColor(draw(row), cv2.COLOR_RGB2GRAY) if shape.grey else draw(row)
        resized = cv2.resize(native, picture.shape[1::-1], interpolation=cv2.INTER_AREA)
        assert np.abs(picture.squeeze() - resized.astype(int)).mean() < 9


@given(SHAPES, st.integers(0, 2**32), st.booleans())
def test_any_row_fills_exactly_its_picture(shape, seed, in_range):
    random, spec = np.random.default_rng(seed), dojo_spec()
    row = posed()
    for field in spec.fields:
        low, high = (field.low, field.high) if in_range else (-(2**31), 2**31 - 1)
        row[field.name] = random.integers(low, high, field.shape, endpoint=True)
    painter, art = _painter(shape, row.dtype, b"")
    for filler in (0, 171):
        frames = np.full((3, *art[:3]), filler, np.uint8)
        painter(art, np.asarray(row), frames[1])
        assert (frames[1] == draw(row, shape)).all()
        assert (frames[::2] == filler).all()


def test_threads_can_share_art_that_is_not_scaled_yet():
    rows, shape = list(cpu_rows(0)[::20]), FrameShape(101, 131)
    with ThreadPoolExecutor(4) as pool:
        raced = list(pool.map(lambda _: [draw(row, shape) for row in rows], range(4)))
    art_for.cache_clear()
    _painter.cache_clear()
    assert (np.array(raced) == np.array([draw(row, shape) for row in rows])).all()


def test_a_read_only_row_draws_the_same():
    stored = np.frombuffer(posed().tobytes(), dojo_spec().row_type)
    assert (draw(stored[0]) == draw(posed())).all()


@pytest.mark.parametrize("shape", [FrameShape(513, 100), FrameShape(100, -1)])
def test_an_impossible_size_is_refused(shape):
    with pytest.raises(UsageError, match="from 1 to 512"):
        draw(posed(), shape)


def test_damaged_art_is_reported(tmp_path, monkeypatch):
    (tmp_path / "index.json").write_bytes((sheet_files.SHEETS / "index.json").read_bytes())
    (tmp_path / "effects.png").write_bytes(b"cut off")
    monkeypatch.setattr(sheet_files, "SHEETS", tmp_path)
    with pytest.raises(EngineError, match="Install Kumite again"):
        sheet_files.sheets.__wrapped__()


@pytest.mark.parametrize("scene", range(names.SCENES))
@pytest.mark.parametrize("camera", [-names.CAMERA_REACH, 0, names.CAMERA_REACH])
def test_the_stage_covers_the_screen_even_when_it_shakes(scene, camera):
    for clock in (1000, 1002):
        row = posed(scene=scene, camera=camera, clock=clock, spark=Spark.KNOCKOUT, spark_at=clock)
        assert draw(row).max(axis=2).min() > 0


@pytest.mark.parametrize("facing", [-1, 1])
def test_a_fighter_stands_where_the_row_says_and_faces_that_way(facing):
    place = {"camera": 40, "facing": facing, "y": (30, 0), "move": Move.STAND_MK, "cel": 3}
    shown = changed(posed(x=(10, 999), **place), posed(x=(999, 999), **place))[
        : names.FLOOR_LINE - 10
    ]
    lines, columns = np.nonzero(shown)
    assert lines.max() == pytest.approx(names.FLOOR_LINE - 30, abs=2)
    assert ((columns - (10 - 40 + 192)) * facing).max() == pytest.approx(68, abs=6)


def pixels_in_view(character, move, cel, **place):
    """The share of a fighter's solid pixels that the picture shows, wherever they are drawn."""
    sheets, group = sheet_files.sheets(), sheet_files.Group.FIGHTER + character * names.OUTFITS
    indices, _, top = sheets.sprite(group, move * names.ATTACK_CELS + cel)
    sprite = sheets.palettes[sheets.sprites[sheets.groups[group]]["palette"]][indices]
    row = posed(character=character, move=(move, Move.IDLE), cel=cel, **place)
    sprite = sprite[:, :: row["facing"][0]]
    top += names.FLOOR_LINE - int(row["y"][0])
    assert top >= 0
    lines, columns = np.nonzero(sprite[..., 3] == 255)
    colours, picture = sprite[lines, columns, :3], draw(row)
    room = names.SCREEN_WIDTH - sprite.shape[1]
    lefts = range(30) if row["x"][0] < row["camera"] else range(room - 30, room + 1)
    lefts = lefts if abs(row["x"][0]) > 300 else range(40, 130)
    return max((picture[lines + top, columns + x] == colours).all(axis=1).mean() for x in lefts)


@pytest.mark.parametrize("character", range(4))
@pytest.mark.parametrize(("side", "facing"), [(-1, 1), (1, -1), (1, 1)])
def test_a_fighter_who_is_hurt_in_a_corner_stays_wholly_in_view(character, side, facing):
    # The first release let feet come within 26 pixels of the edge, and its replays still do.
    x, camera = side * (names.STAGE_HALF_WIDTH - 26), side * names.CAMERA_REACH
    for move in (Move.HIT_STANDING, Move.FALLING, Move.DOWN, Move.WAKE_UP, Move.THROWN):
        for cel in range(names.CELS[move]):
            place = {"x": (x, 0), "camera": camera, "facing": facing}
            assert pixels_in_view(character, move, cel, **place) == 1, (move, cel)


@pytest.mark.parametrize("character", range(4))
def test_the_hud_does_not_hide_the_top_of_a_jump(character):
    top = roster()[character].jump[1] ** 2 * PIXEL // (2 * GRAVITY)
    for move, cel in ((Move.JUMP_UP, 2), (Move.JUMP_FORWARD, 2), (Move.JUMP_BACK, 3)):
        assert pixels_in_view(character, move, cel, x=(-60, 150), y=(top, 0)) == 1


def test_health_bars_are_as_long_as_health():
    empty = posed(health=0)
    for health in (1, 50, 100, 160):
        bar = changed(posed(health=(health, 0)), empty)
        assert not bar[:, 192:].any()
        assert bar.any(axis=0).sum() == pytest.approx(135 * health / 160, abs=1.1)


@pytest.mark.parametrize(
    "change",
    [
        {"health": 80},
        {"timer": 7},
        {"wins": (1, 0)},
        {"stun_bar": 30},
        {"super_bar": 60},
        {"super_count": 1},
        {"combo": (0, 2)},
        {"stage": 2},
        {"practice": 1},
        {"outfit": (0, 3)},
        {"scene": 2},
        {"clock": 1024},
        {"flash": (20, 0)},
        {"shot_heading": 1, "shot": names.FIRST_SPECIAL, "shot_y": 56},
        *({"spark": spark, "spark_at": 998, "spark_y": 60} for spark in Spark if spark),
    ],
    ids=str,
)
def test_each_part_of_the_state_shows_even_in_a_small_grey_frame(change):
    assert (draw(posed(**change), SMALL_GREY) != draw(posed(), SMALL_GREY)).any()


def test_each_banner_is_different():
    ended = {"phase": Phase.ROUND_END, "health": 9, "round_finish": Finish.KNOCKOUT}
    rows = [
        posed(),
        *(posed(phase=Phase.INTRO, phase_at=980, round=number) for number in (1, 2, 3)),
        posed(phase=Phase.INTRO, phase_at=920),
        posed(**ended, phase_at=980),
        posed(**ended | {"round_finish": Finish.TIME}, phase_at=980),
        *(posed(**ended, phase_at=880, round_winner=seat) for seat in (-1, 0, 1)),
        posed(**ended | {"health": (160, 0)}, phase_at=880, round_winner=0),
    ]
    assert len({draw(row)[45:125].tobytes() for row in rows}) == len(rows)


@cache
def grey_body(character, outfit, scene, camera):
    """The fighter's pixels, and the stage's behind them."""
    place = {"character": character, "outfit": outfit, "scene": scene, "camera": camera}
    frames = (draw(posed(x=(x, 999), **place), SMALL_GREY) for x in (camera - 50, 999))
    return tuple(frame[62:110, 43:52].astype(int) for frame in frames)


@pytest.mark.parametrize("character", range(4))
def test_fighters_stand_out_from_every_stage_and_their_double_in_grey(character):
    for scene in range(names.SCENES):
        for camera in (-144, 0, 144):
            bodies = [
                grey_body(character, outfit, scene, camera) for outfit in range(names.OUTFITS)
            ]
            for body, stage in bodies:
                assert np.abs(body - stage).mean() > 30
            assert np.abs(bodies[0][0] - bodies[1][0]).mean() > 30
