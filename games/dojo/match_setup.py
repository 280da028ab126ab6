"""Turns a `Setup` into the record that the simulation starts from."""

import numpy as np
from numpy.typing import NDArray

from kumite.engine.batch import CHOICE, NEXT_SEED, derive_seed
from kumite.engine.setup import Setup, check_setup
from kumite.engine.spec import GameSpec, Mode
from kumite.games.dojo.frame_data import cpu_skills
from kumite.games.dojo.names import Dummy
from kumite.games.dojo.sim.rounds import CERTAIN
from kumite.games.dojo.sim.state import DRAWN, MATCH
from kumite.games.dojo.spec import dojo_spec

_MOST_CONTINUES = 2**31 - 1


def blank_match(setup: Setup, spec: GameSpec | None = None) -> NDArray[np.void]:
    """An array of one `Match` that holds all of `setup` but the seed, ready for `step.start`."""
    spec = spec or dojo_spec()
    check_setup(spec, setup)
    match = np.zeros(1, MATCH)
    match["arcade"] = setup.mode == Mode.ARCADE
    match["practice"] = setup.mode == Mode.PRACTICE
    match["swapped"] = setup.swapped
    match["dummy"] = setup.options.get("dummy", Dummy.STAND)
    match["continues_left"] = min(max(-setup.continues, 0), _MOST_CONTINUES)
    match["continue_chance"] = max(setup.continues, 0) * CERTAIN
    for index, seat in enumerate(setup.seats):
        config = match["seats"][0, index]
        config["cpu"] = seat.cpu
        seat_cpu(match, index, seat.cpu)
        config["character"] = spec.character_index(seat.characters[0]) if seat.characters else DRAWN
        config["outfit"] = DRAWN if seat.outfit is None else seat.outfit
        config["outfits"] = seat.outfits
    return match


def reseed(match: NDArray[np.void], seed: int) -> None:
    """Gives a match and its CPUs other dice from here on."""
    match["dice"]["state"] = seed
    match["brains"]["dice"]["state"] = [derive_seed(seed, CHOICE), derive_seed(seed, NEXT_SEED)]


def seat_cpu(match: NDArray[np.void], seat: int, level: int) -> None:
    """Gives a seat to a CPU that has seen nothing yet, or with level 0 to its pad."""
    brain = match["brains"][0, seat]
    if brain["level"] == level:
        return
    brain["level"] = level
    brain["sightings_taken"] = brain["plan_length"] = 0
    for name, by_level in cpu_skills().items():
        brain["skill"][name] = by_level[level - 1] if level else 0
