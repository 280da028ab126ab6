"""Notices a change to the rules, the frame data or the CPU that left the version as it was."""

import hashlib
import shutil

import numpy as np
import pytest
from support.dojo import play_out

from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Mode
from kumite.games.dojo import frame_data
from kumite.games.dojo.frame_data import cpu_skills, roster, rules_version
from kumite.games.dojo.game import Dojo

# Add a line for each new version. Never change the line of a released one.
CHECKSUMS = {
    "1": "32aa29a6b262ba6f",
    "2": "6c27db6eae25df1d",
}


def checksum():
    digest = hashlib.sha256(repr(cpu_skills()).encode())
    for fighter in roster():
        prose = {"style": True, "specials": {"__all__": {"title", "note"}}}
        digest.update(fighter.model_dump_json(exclude=prose).encode())
    game = Dojo()
    for seed in range(64):
        seats = (SeatSetup(cpu=seed % 9 * (seed % 2)), SeatSetup(cpu=seed // 8 + 1))
        game.reset(Setup(seed, seats, Mode.ARCADE, -1.0) if seed % 8 == 0 else Setup(seed, seats))
        rows = play_out(game, lambda step: (step * step * 2654435761 >> 7 & 0x29F, 0))
        digest.update(np.ascontiguousarray(rows).tobytes())
    return digest.hexdigest()[:16]


def test_the_rules_version_names_these_rules():
    assert checksum() == CHECKSUMS.get(rules_version()), (
        "Dojo plays differently: raise the version in resources/dojo/rules.toml, "
        "and add its checksum to CHECKSUMS and its digest to frame_data.py."
    )


@pytest.mark.parametrize(
    ("name", "old", "new", "same"),
    [
        ("characters/ren.toml", "damage = ", "damage = 1", False),
        ("rules.toml", "hit_stun = 13", "hit_stun = 14", False),
        ("cpu.toml", "[30,", "[29,", False),
        ("characters/ren.toml", 'title = "', 'title = "Great ', True),
        ("rules.toml", "\n", "  # a remark\r\n", True),
    ],
)
def test_an_edit_that_changes_play_makes_another_version(
    tmp_path, monkeypatch, name, old, new, same
):
    released = rules_version()
    data = shutil.copytree(
        frame_data.DATA, tmp_path / "dojo", ignore=shutil.ignore_patterns("*.png")
    )
    text = (data / name).read_text(encoding="utf-8")
    assert old in text
    (data / name).write_bytes(text.replace(old, new, 1).encode())
    monkeypatch.setattr(frame_data, "DATA", data)
    monkeypatch.setattr(frame_data, "_read", frame_data._read.__wrapped__)
    assert (rules_version() == released) is same
