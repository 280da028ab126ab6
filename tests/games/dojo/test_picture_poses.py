"""The baked sprites agree with the frame data. If not, bake again: see docs/dojo-art.md."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.dojo_art import cpu_rows

from kumite.games.dojo import names
from kumite.games.dojo.frame_data import move_names, roster
from kumite.games.dojo.names import ATTACK_CELS, CONTACT_CEL, FIRST_SPECIAL, Move
from kumite.games.dojo.picture.sheets import SHOT_CELS, STRIKING, Group, sheets
from kumite.games.dojo.spec import dojo_spec
from kumite.resources import RESOURCES

ROOT = Path(__file__).parents[3]
ATTACKS = [
    pytest.param(character, move, attack, id=f"{fighter.name}-{move_names()[move]}")
    for character, fighter in enumerate(roster())
    for move, attack in fighter.attacks.items()
]
ENOUGH = 20  # pixels
SHORTFALL = 8  # how far a box may reach past what is drawn


def cel_of(character, move, cel):
    return sheets().sprite(Group.FIGHTER + character * names.OUTFITS, move * ATTACK_CELS + cel)


def points(sprite, lowest_index=1):
    indices, left, top = sprite
    lines, columns = np.nonzero(indices >= lowest_index)
    return columns + left + 0.5, -(lines + top + 0.5)


def limb(character, move, cel):
    """The striking limb alone, without smears or the rest of the body."""
    return points(cel_of(character, move, cel), STRIKING)


def fills(drawn, box):
    (x, y), (near, far, bottom, top) = drawn, box
    inside = (near < x) & (x < far) & (bottom < y) & (y < top)
    if inside.sum() < ENOUGH:
        return False
    if top - bottom > 1.2 * (far - near):  # a rising blow
        return y[inside].max() > top - 1.5 * SHORTFALL and x[inside].max() > (near + far) / 2
    return x[inside].max() > far - SHORTFALL


@pytest.mark.parametrize(("character", "move", "attack"), ATTACKS)
def test_what_is_drawn_reaches_through_the_hit_box(character, move, attack):
    if attack.shot:
        box, first = attack.shot.box, (move - FIRST_SPECIAL) * SHOT_CELS
        cels = [points(sheets().sprite(Group.SHOT, first + cel)) for cel in range(SHOT_CELS)]
    else:
        box, cels = attack.box, [limb(character, move, CONTACT_CEL + cel) for cel in range(2)]
    for x, y in cels:
        assert fills((x, y), box)
        assert not fills((x - 30, y), box), "the check passes a limb that falls short"


def test_active_frames_of_real_matches_show_the_limb_in_the_box():
    checked = 0
    for rows in map(cpu_rows, range(4)):
        for field in ("hit_box", "throw_box"):
            for at, seat in np.argwhere(rows[field].any(axis=2)):
                drawn = limb(*(rows[name][at, seat] for name in ("character", "move", "cel")))
                assert fills(drawn, rows[field][at, seat])
                checked += 1
    assert checked > 300


@pytest.mark.parametrize("character", range(len(roster())))
def test_every_cel_is_drawn_and_differs_from_the_others_of_its_move(character):
    counts = names.CELS | dict.fromkeys(roster()[character].attacks, ATTACK_CELS)
    for move, count in counts.items():
        cels = [cel_of(character, move, cel)[0] for cel in range(count)]
        assert min(np.count_nonzero(cel) for cel in cels) > 1000
        assert len({cel.tobytes() for cel in cels}) == count, move_names()[move]


@pytest.mark.parametrize("character", range(len(roster())))
def test_bodies_fit_their_boxes(character):
    fighter = roster()[character]
    for move, height in ((Move.IDLE, fighter.height), (Move.CROUCH, fighter.crouch_height)):
        for cel in range(names.CELS[move]):
            x, y = points(cel_of(character, move, cel))
            assert y.max() == pytest.approx(height, abs=8)
            assert y.min() == pytest.approx(0, abs=3)
            assert (np.abs(x) < fighter.half_width).mean() > 0.65


def toes(character, move, cel):
    """The front end of each stretch of floor that the fighter touches."""
    x, y = points(cel_of(character, move, cel))
    touched = np.unique(x[y < 0])
    return touched[np.diff(touched, append=np.inf) > 1]


@pytest.mark.parametrize("character", range(len(roster())))
def test_a_walking_fighters_planted_foot_does_not_slide(character):
    forward, back = roster()[character].walk
    for move, speed in ((Move.WALK_FORWARD, forward), (Move.WALK_BACK, -back)):
        cels = [toes(character, move, cel) for cel in range(6)]
        # A cel lasts six frames. Between some cels the weight passes to the other foot.
        held = [(abs(cels[at][:, None] + 6 * speed - cels[at - 1]) < 2).any() for at in range(6)]
        assert sum(held) >= 2


def test_every_outfit_has_its_own_portrait():
    paths = [path for character in dojo_spec().characters for path in character.portraits]
    portraits = {Image.open(RESOURCES / path).convert("RGB").tobytes() for path in paths}
    assert len(portraits) == len(roster()) * names.OUTFITS


def test_the_character_page_is_up_to_date():
    command = [sys.executable, "-m", "tools.art.character_page", "--check"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
