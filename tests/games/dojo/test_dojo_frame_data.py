"""The data files say what the simulation does."""

import numpy as np
import pytest
from support.dojo import MOVES, damage_to, fight, moves_of, normal_pads, play, special_pads, wait

from kumite.engine import pad
from kumite.engine.rows import Stance, Struck
from kumite.games.dojo import names
from kumite.games.dojo.frame_data import SpecialData, roster

ATTACKS = [
    pytest.param(fighter, name, attack, id=f"{fighter.name}-{name}")
    for fighter in roster()
    for name, attack in (fighter.normals | fighter.specials).items()
]
SPECIALS = [each for each in ATTACKS if isinstance(each.values[2], SpecialData)]
STRIKES = [each for each in ATTACKS if each.values[2].guard != "grab"]


def pads_of(name, attack, strength=0):
    return special_pads(attack, strength) if isinstance(attack, SpecialData) else normal_pads(name)


def test_special_ids_follow_the_shared_moves_without_gaps():
    ids = sorted(each.values[2].id for each in SPECIALS)
    assert ids == list(range(names.FIRST_SPECIAL, len(MOVES)))
    assert len(set(MOVES)) == len(MOVES)


@pytest.mark.parametrize(("fighter", "name", "special"), SPECIALS)
def test_a_special_comes_out_at_any_pace_from_either_side(fighter, name, special):
    meter = names.SUPER_BAR if special.role == "super" else 0
    for frames, apart in ((1, False), (6, False), (1, True), (6, True)):
        for strength in range(3):
            pads = special_pads(special, strength, frames, apart)
            left = play(fight(fighter.name, distance=250, meter=meter), pads, frames=45)
            mirrored = [pad.mirrored(each) for each in pads]
            right = play(fight("Ren", fighter.name, 250, meter=meter), (), mirrored, frames=45)
            assert name in moves_of(left, 0), (frames, apart, strength)
            assert name in moves_of(right, 1), (frames, apart, strength)


@pytest.mark.parametrize(("fighter", "name", "attack"), ATTACKS)
def test_timing_and_box_of_a_miss(fighter, name, attack):
    for strength in (0, 2):
        meter = names.SUPER_BAR if getattr(attack, "role", "") == "super" else 0
        game = fight(fighter.name, distance=330, meter=meter)
        rows = play(game, pads_of(name, attack, strength), frames=130)
        # A super's flash stops the world, and is no part of its frames.
        running = np.diff(rows["flash"][:, 0], prepend=0) >= 0
        rows = rows[(rows["move"][:, 0] == MOVES.index(name)) & running]
        startup, active, recovery = attack.frames
        recovery += getattr(attack, "heavier_recovery", 0) * strength
        stances = (
            [Stance.STARTUP] * startup + [Stance.ACTIVE] * active + [Stance.RECOVERY] * recovery
        )
        assert rows["stance"][:, 0].tolist() == stances
        boxes = rows["throw_box" if attack.guard == "grab" else "hit_box"][:, 0].tolist()
        assert boxes == [[*attack.box] if each == Stance.ACTIVE else [0] * 4 for each in stances]
        if not name.startswith("jump"):
            assert rows["busy"][:, 0].tolist() == list(reversed(range(len(stances))))


def meet(fighter, name, attack, defence):
    """Plays an attack on a tall opponent from a distance at which it connects."""
    meter = names.SUPER_BAR if getattr(attack, "role", "") == "super" else 0
    pads = [pad.UP, *wait(28), normal_pads(name)[-1]] if "jump" in name else pads_of(name, attack)
    distance = 72 if attack.shot else fighter.half_width + 25
    # In the corner, where a guard cannot walk out of range.
    game = fight(fighter.name, "Gorm", distance, middle=310 - distance / 2, meter=meter)
    rows = play(game, pads, defence, frames=170)
    return rows[np.cumsum(rows["struck"][:, 1]) > 0]


@pytest.mark.parametrize(("fighter", "name", "attack"), STRIKES)
def test_damage_and_stun_of_a_hit(fighter, name, attack):
    rows = meet(fighter, name, attack, 0)
    assert damage_to(rows[:1], 1) == attack.damage
    assert rows["stun_bar"][0, 1] == attack.stun
    assert np.count_nonzero(rows["struck"][:, 1] == Struck.HIT) == attack.hits
    assert ("down" in moves_of(rows, 1)) == attack.knockdown
    if not attack.knockdown:
        stunned = np.count_nonzero(rows["stance"][1:, 1] == Stance.HIT_STUN)
        assert stunned == attack.hit_stop + attack.hit_stun == rows["busy"][0, 1]


@pytest.mark.parametrize(("fighter", "name", "attack"), STRIKES)
def test_stun_and_chip_of_a_block(fighter, name, attack):
    guard = pad.RIGHT | (pad.DOWN if attack.guard == "low" else 0)
    rows = meet(fighter, name, attack, guard)
    assert set(rows["struck"][:, 1]) == {Struck.NONE, Struck.BLOCKED}
    assert (damage_to(rows, 1) > 0) == isinstance(attack, SpecialData)
    assert rows["busy"][0, 1] == attack.hit_stop + attack.block_stun
    if attack.guard != "any":
        blows = meet(fighter, name, attack, guard ^ pad.DOWN)["struck"][:1, 1].tolist()
        # The highest jumping attacks pass over a crouch.
        assert blows == [Struck.HIT] or (not blows and "jump" in name and attack.box[2] > 40)
