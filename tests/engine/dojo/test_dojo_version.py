"""Notices a change to the rules, the frame data or the CPU that left the version as it was."""

import hashlib

import numpy as np
from support.dojo import play_out

from kumite.engine.dojo.frame_data import cpu_skills, roster, rules_version
from kumite.engine.dojo.game import Dojo
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Mode

# Add a line for each new version. Never change the line of a released one.
CHECKSUMS = {
    "1": "32aa29a6b262ba6f",
}


def checksum():
    digest = hashlib.sha256(repr(cpu_skills()).encode())
    for fighter in roster():
        prose = {"style": True, "specials": {"__all__": {"title", "note"}}}
        digest.update(fighter.model_dump_json(exclude=prose).encode())
    game = Dojo()
    for seed in range(64):
        seats = (SeatSetup(cpu=seed % 9 * (seed % 2)), SeatSetup(cpu=seed // 8 + 1))
        game.reset(Setup(seed, seats, Mode.ARCADE if seed % 8 == 0 else Mode.VERSUS, -1.0))
        rows = play_out(game, lambda step: (step * step * 2654435761 >> 7 & 0x29F, 0))
        digest.update(np.ascontiguousarray(rows).tobytes())
    return digest.hexdigest()[:16]


def test_the_rules_version_names_these_rules():
    assert checksum() == CHECKSUMS.get(rules_version()), (
        "Dojo plays differently: raise the version in resources/dojo/rules.toml, "
        "and add its checksum to CHECKSUMS."
    )
