"""The `Game` contract, held against every backend."""

from contextlib import ExitStack
from functools import cache

import numpy as np
import pytest
from support.arcade import install_brawl
from support.boxing import install_boxing
from support.engines import engine_with_boxing

from kumite import check_game
from kumite.engine.pad import RIGHT
from kumite.engine.registry import find_game, open_game
from kumite.engine.remote.serving.client import RemoteGame
from kumite.engine.remote.transport.link import Link
from kumite.engine.rows import Flag, Phase
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Capability

pytestmark = pytest.mark.shared_server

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
    """Opens another instance of the game under test."""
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
        return opened[-1]

    yield start
    for game in opened:
        game.close()


@pytest.mark.medium
def test_it_keeps_the_contract(start):
    check_game(start)


@pytest.mark.medium
def test_its_spec_is_the_listed_one_and_its_cpu_beats_a_walker(start):
    game = start()
    spec, listed = game.spec, find_game(game.spec.id).spec
    for part in ("version", "fields", "capabilities", "height", "width", "sound_rate"):
        assert getattr(spec, part) == getattr(listed, part)
    assert spec.can(Capability.SNAPSHOTS)
    game.reset(Setup(seed=3, seats=(SeatSetup(), SeatSetup(cpu=spec.cpu_levels[-1]))))
    track = [np.array([game.state()])]
    while len(rows := game.advance((RIGHT, 0), 200)):
        track.append(rows)
    rows = np.concatenate(track)
    last, score = rows[-1], "health" if spec.has("health") else "points"
    assert (last["winner"], last["wins"][1]) == (1, spec.rounds_to_win)
    assert np.count_nonzero(rows["flags"] & Flag.ROUND_DONE) == last["round"]
    fought = rows["phase"][:-1] == Phase.FIGHT
    lead = np.diff(rows[score][:, 0] - rows[score][:, 1])
    assert np.array_equal(rows["reward"][1:][fought], lead[fought])
