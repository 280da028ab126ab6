"""Checks a replay by playing its pads again."""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from kumite.engine.game import Game
from kumite.engine.registry import reopen_game
from kumite.engine.rows import Phase, as_table
from kumite.errors import KumiteError
from kumite.replays.frames import checksum_of
from kumite.replays.record import RECORDED_ELSEWHERE, verdict_of
from kumite.replays.replay import Replay
from kumite.replays.simulation import Simulation
from kumite.replays.store import DamagedReplay, Store


class Verification(NamedTuple):
    ok: bool
    message: str


def verify(store: Store, match_id: int, game: Game | None = None) -> Verification:
    try:
        replay = store.replay(match_id)
    except DamagedReplay as error:
        return Verification(False, str(error))
    if fault := fault_in_record(replay):
        return Verification(False, f"Replay {match_id} fails: {fault}.")
    if replay.header.spec.version == RECORDED_ELSEWHERE:
        return Verification(
            True, f"Replay {match_id} fits its checksum. As a recording, it cannot be played again."
        )
    try:
        with nullcontext(game) if game else reopen_game(replay.header.spec) as running:
            fault = _fault_in_play(replay, running)
    except KumiteError as error:
        return Verification(
            False, f"Replay {match_id} fits its checksum, but could not be played again. {error}"
        )
    if fault:
        return Verification(False, f"Replay {match_id} fails: {fault}.")
    return Verification(
        True, f"Replay {match_id} is sound: its pads give the same {len(replay)} frames again."
    )


def fault_in_record(replay: Replay) -> str:
    record, header, result = replay.record, replay.header, replay.record.result
    if result is None:
        return "it is still being played"
    if result.frames != len(replay):
        return f"it should have {result.frames} frames, and has {len(replay)}"
    if checksum_of(replay.rows) != result.checksum:
        return "its frames do not fit its checksum"
    listed = record.game, record.rules_version, record.seed
    if listed != (header.spec.id, header.spec.version, header.setup.seed):
        return "it is listed under another game, version or seed than it was played with"
    over = len(replay) > 0 and replay.rows[-1]["phase"] == Phase.OVER
    shown = verdict_of(replay.rows[-1]) if over else None
    claimed = (result.ending, result.winner) if result.ending.fought else None
    if result.ending.counts and shown != claimed:
        return "its ending or winner is not what its last frame shows"
    return ""


def _fault_in_play(replay: Replay, game: Game) -> str:
    simulation = Simulation(replay, game)
    if game.spec.row_type != replay.rows.dtype:
        return "its rows do not have the fields of its game"
    simulation.restart()
    stored, start = as_table(replay.rows), 0
    for rows in simulation.play_to(len(replay)):
        expected = stored[start : start + len(rows)]
        differing = np.flatnonzero((as_table(rows) != expected).any(axis=1))
        if len(differing):
            again, kept = rows[differing[0]], replay.rows[start + differing[0]]
            names = [f.name for f in game.spec.fields if np.any(again[f.name] != kept[f.name])]
            return f"played again, frame {start + differing[0]} differs in {', '.join(names[:5])}"
        start += len(rows)
    return "" if start == len(replay) else f"played again, it ends after {start} frames"
