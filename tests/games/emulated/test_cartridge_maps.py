"""The maps that ship for ale-py's other two-player cartridges."""

import pytest
from support.mapping import install_cartridge

from kumite.engine.registry import find_game, open_game
from kumite.engine.setup import Setup
from kumite.games.emulated.library import find_listing
from kumite.games.emulated.mapping.verify import verify_map

NAMES = ["ice_hockey", "fishing_derby", "freeway"]


@pytest.mark.parametrize("name", NAMES)
def test_a_point_goes_to_the_seat_whose_side_of_the_screen_shows_it(name):
    """All three show P1's score at the top left, and P2's at the top right."""
    install_cartridge(name)
    assert find_game(name).spec.rated
    with open_game(name) as game:
        for seat in (0, 1):
            game.reset(Setup())
            game.advance((0, 0), 8)
            before = game.picture()[:22].copy()
            game.machine.write(find_listing(name).file.fields["points"].address[seat], 1, b"\x12")
            rows = game.advance((0, 0), 4)
            assert rows["reward"].sum() == (-12 if seat else 12)
            changed = (game.picture()[:22] != before).any(axis=(0, 2))
            assert [changed[:60].any(), changed[100:].any()] == [seat == 0, seat == 1]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_it_passes_the_check_of_its_map(name):
    install_cartridge(name)
    verdict = verify_map(find_listing(name))
    assert verdict.passed and {"points", "y", "round"} <= {check.name for check in verdict.checks}
