from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QSize

from kumite.engine.game import Box
from kumite.engine.rows import CORE_FIELDS, Field
from kumite.engine.spec import GameSpec
from kumite.games.dojo.spec import dojo_spec
from kumite.games.dojo.variants import with_other_rules
from kumite.gui.viewer.overlays import picture_area, render_scene
from kumite.gui.viewer.scene import (
    HISTORY_FRAMES,
    Overlay,
    RecentRows,
    Scene,
    SeatLabel,
    offered_overlays,
)
from kumite.replays.analysis.report import move_title

pytestmark = pytest.mark.usefixtures("app")

SIZE = QSize(1200, 680)
EVERY = frozenset(Overlay)
UNMAPPED = GameSpec(
    id="rom",
    title="ROM",
    version="1",
    buttons=tuple("ABCD"),
    attacks=((),),
    height=224,
    width=320,
    aspect=4 / 3,
)
POINTS = replace(
    UNMAPPED,
    buttons=("Punch",),
    fields=(*CORE_FIELDS, Field("points", 0, 100, per_seat=True), Field("timer", 0, 120)),
)


def scene_of(spec, frames=3, **tracks):
    rows = np.zeros(frames, spec.row_type)
    for name, track in tracks.items():
        rows[name] = track
    picture = np.full((spec.height, spec.width, 3), (200, 30, 90), np.uint8)
    seats = (SeatLabel("<b>a</b>\n" * 40, 0.002, tuple("WSADRTYFGHVB"), "hint"), SeatLabel("Zoë"))
    return Scene(spec, frames - 1, rows, picture, seats, (Box(0, "hit", -5, 9, 40, 50),))


def pixels(scene, overlays, size=SIZE):
    image = render_scene(scene, size, overlays)
    return np.array(image.constBits()).reshape(size.height(), size.width(), 4)


@pytest.mark.parametrize("size", [SIZE, QSize(480, 300), QSize(1920, 1030)])
@pytest.mark.parametrize("spec", [dojo_spec(), POINTS, UNMAPPED], ids=["dojo", "points", "bare"])
def test_overlays_never_cover_the_picture_which_keeps_its_shape(spec, size):
    shown = EVERY - {Overlay.BOXES}
    area = picture_area(size, spec, shown)
    drawn = pixels(scene_of(spec, pad=0x3F5), shown, size)
    inside = drawn[area.top() : area.bottom() + 1, area.left() : area.right() + 1, :3]
    assert (inside == (90, 30, 200)).all()
    assert area.width() / area.height() == pytest.approx(spec.aspect, abs=0.01)
    bare = picture_area(size, spec, frozenset())
    assert bare.width() == size.width() or bare.height() == size.height()


@pytest.mark.parametrize("overlay", Overlay)
def test_each_switch_changes_what_is_drawn(overlay):
    scene = scene_of(replace(dojo_spec(), id="no_hud"), combo=3, health=50)
    assert (pixels(scene, EVERY) != pixels(scene, EVERY - {overlay})).any()


@pytest.mark.parametrize("spec", [dojo_spec(), with_other_rules(dojo_spec(), {"health": 99})])
def test_what_dojo_draws_itself_is_not_drawn_again(spec):
    tracks = {"health": 50, "wins": 1, "timer": 30, "round": 2, "character": 2, "combo": 3}
    assert (pixels(scene_of(spec, **tracks), EVERY) == pixels(scene_of(spec), EVERY)).all()


def test_a_game_is_offered_only_what_it_has_the_state_for():
    assert EVERY - offered_overlays(POINTS) == {
        Overlay.MOVE,
        Overlay.COMBO,
        Overlay.BOXES,
        Overlay.METER,
    }
    assert offered_overlays(POINTS) - offered_overlays(UNMAPPED) == {Overlay.HEALTH, Overlay.ROUNDS}
    assert (pixels(scene_of(POINTS, points=4), EVERY) != pixels(scene_of(POINTS), EVERY)).any()


@given(st.integers(0, 2**32 - 1))
def test_any_row_can_be_drawn(seed):
    """A wrong RAM map gives values outside every range."""
    scene = scene_of(dojo_spec())
    numbers = scene.rows.view(np.int32)
    numbers[:] = np.random.default_rng(seed).integers(-300, 300, numbers.shape)
    assert not render_scene(scene, QSize(480, 300), EVERY).isNull()


def test_input_history_counts_frames_from_the_newest():
    scene = scene_of(UNMAPPED, 6, pad=[[held, 0] for held in (1, 1, 1, 8, 2, 2)])
    assert scene.input_history(0, 9) == [(2, 2), (8, 1), (1, 3)]
    assert scene.input_history(0, 2) == [(2, 2), (8, 1)]
    assert scene.input_history(1, 9) == [(0, 6)]


@pytest.mark.parametrize(
    ("runs", "trail"),
    [
        ([(160, 5)], 160),
        ([(160, 5), (150, 10), (120, 10)], 160),
        ([(160, 5), (150, 100), (120, 10)], 150),
        ([(160, 5), (120, 51)], 140),
        ([(160, 5), (120, 70)], 120),
        ([(30, 5), (0, 5), (160, 5)], 160),
    ],
)
def test_the_damage_trail_spans_a_run_of_blows_and_then_drains(runs, trail):
    health = [[amount, 0] for amount, frames in runs for _ in range(frames)]
    assert scene_of(dojo_spec(), len(health), health=health).trail(0) == trail


def test_recent_rows_keep_the_tail_and_never_change_what_they_gave():
    recent, given_out = RecentRows(POINTS), []
    rows = np.zeros(5 * HISTORY_FRAMES, POINTS.row_type)
    rows["timer"] = np.arange(len(rows))
    for end in range(100, len(rows), 100):
        given_out.append((end, recent.add(rows[end - 100 : end])))
    for end, tail in given_out:
        assert tail["timer"].tolist() == list(range(max(0, end - HISTORY_FRAMES), end))


def test_moves_get_readable_titles():
    labels = ("stand_lp", "jump_up", "ren_tide_palm", "")
    assert [move_title(each, "Ren") for each in labels] == ["Stand LP", "Jump up", "Tide palm", ""]
