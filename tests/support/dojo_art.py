"""Rows for testing Dojo's picture and sound."""

from functools import cache

import numpy as np

from kumite.engine.game import FrameShape
from kumite.engine.pad import NEUTRAL
from kumite.engine.rows import Phase
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.dojo.game import Dojo
from kumite.games.dojo.spec import dojo_spec

SMALL_GREY = FrameShape(128, 128, grey=True)


def posed(**fields):
    """A quiet moment in a fight, with the given fields changed."""
    row = np.zeros(1, dojo_spec().row_type)[0]
    quiet = {
        "phase": Phase.FIGHT,
        "clock": 1000,
        "stage": 1,
        "round": 1,
        "timer": 42,
        "health": 160,
    }
    for name, value in (
        quiet | {"x": (-70, 70), "facing": (1, -1), "character": (0, 1)} | fields
    ).items():
        row[name] = value
    return row


@cache
def cpu_rows(seed):
    """A whole match between two CPUs."""
    game, parts = Dojo(), []
    game.reset(Setup(seed, (SeatSetup(cpu=7), SeatSetup(cpu=7))))
    while len(rows := game.advance(NEUTRAL, 4096)):
        parts.append(rows)
    return np.concatenate(parts)
