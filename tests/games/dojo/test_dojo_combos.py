"""A search over inputs for the longest combo. An endless one would never let it finish."""

import pytest
from support.dojo import HK, fight, normal_pads, set_fighter, special_pads, wait

from kumite.engine.pad import RIGHT, UP
from kumite.engine.rows import Stance
from kumite.games.dojo import names
from kumite.games.dojo.frame_data import roster

WIDTH = 12  # situations kept at each length of combo
ENDLESS = 25  # actions


def actions(fighter):
    """Every attack, now and after every wait, walk or dash that could still connect."""
    attacks = [normal_pads(name) for name in fighter.normals if not name.startswith("jump")]
    for special in fighter.specials.values():
        attacks += [special_pads(special, 0), special_pads(special, 2)]
    lead_ins = [[], *(wait(frames) for frames in range(6, 48, 6))]
    lead_ins += [[RIGHT] * frames for frames in range(10, 40, 2)]
    lead_ins += [[*wait(frames), RIGHT, 0, RIGHT, *wait(10)] for frames in (12, 20, 28)]
    jump_in = [UP | RIGHT] * 5 + wait(24) + [HK]
    return [jump_in, *(lead_in + attack for lead_in in lead_ins for attack in attacks)]


def extends_combo(game, pads):
    """Plays `pads` and waits for the next hit; false once the victim could have acted."""
    combo = game.state()["combo"][0]
    for frame in range(len(pads) + 45):
        row = game.advance((pads[frame] if frame < len(pads) else 0, 0), 1)[0]
        if combo and not row["combo"][0]:
            return False
        if row["combo"][0] > combo:
            if frame >= len(pads) - 1:
                return True
            combo = row["combo"][0]
    return False


def longest_combo(game, fighter):
    """In actions. The victim is kept alive and clear-headed, so only the rules can end it."""
    frontier, length, choices = [game.save()], 0, actions(fighter)
    while frontier and length < ENDLESS:
        found = {}
        for snapshot in frontier:
            for pads in choices:
                game.load(snapshot)
                set_fighter(game, 1, health=names.FULL_HEALTH, stun=0)
                if extends_combo(game, pads):
                    row = game.state()
                    down = row["stance"][1] == Stance.DOWN
                    advantage = row["busy"][1] - row["busy"][0]
                    distance = abs(row["x"][0] - row["x"][1])
                    # The best of each move, so that the search does not narrow to one.
                    promise = (not down, 3 * advantage - distance)
                    key = row["move"][0]
                    found[key] = max(found.get(key, ()), (promise, game.save()))
        frontier = [snapshot for _, snapshot in sorted(found.values(), reverse=True)[:WIDTH]]
        length += bool(frontier)
    return length


@pytest.mark.slow
@pytest.mark.parametrize("middle", [0, 285], ids=["mid-stage", "corner"])
@pytest.mark.parametrize("fighter", roster(), ids=lambda fighter: fighter.name)
def test_no_combo_is_endless(fighter, middle):
    game = fight(fighter.name, "Gorm", 48, middle, meter=2 * names.SUPER_BAR)
    assert 3 <= longest_combo(game, fighter) <= 12
