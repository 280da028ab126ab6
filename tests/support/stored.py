"""Fills a store with results, without playing a game."""

import uuid
from datetime import UTC, datetime, timedelta

import numpy as np

from kumite.engine.setup import Setup
from kumite.replays.record import Ending, MatchHeader, MatchRecord, MatchResult, Player
from kumite.replays.storage import writing
from support.tally_game import Tally


def add_match(store, p1, p2, winner=0, ending=Ending.TIME, days_ago=0, rules="1", **result):
    """A player is a name or a `Player`. The match holds `noise` frames that do not compress."""
    game = Tally(version=rules)
    game.reset(Setup())
    players = tuple(Player(p, "builtin", p) if isinstance(p, str) else p for p in (p1, p2))
    started = datetime.now(UTC) - timedelta(days_ago)
    branch, frames = result.pop("branch", None), result.pop("noise", 1)
    uid = uuid.uuid4().hex
    record = MatchRecord(None, started, "tally", rules, 0, players, None, uid, branch)
    header = MatchHeader(game.spec, Setup(), players, game.state())
    columns = game.spec.row_type.itemsize // 4
    rows = np.random.default_rng(0).integers(0, 2**31, (frames, columns), np.int32)
    with store.file.writing() as database:
        match_id = writing.begin_match(database, record, header)
        chunk = writing.pack_chunk(0, rows, np.zeros((frames, 8), np.int32))
        writing.put_chunks(database, match_id, [chunk])
        outcome = MatchResult(ending, winner, frames, uid, **result)
        writing.put_result(database, match_id, outcome, final=True)
    return match_id


def dump(store):
    """All that the store holds, to compare with later."""
    with store.file.reading() as database:
        return list(database.conn.iterdump())
