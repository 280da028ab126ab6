"""Puts the parts of a match into the tables, within the caller's transaction."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from kumite.engine.rows import as_table
from kumite.replays.frames import Checksum, ConsoleLine, Report
from kumite.replays.record import Clock, MatchHeader, MatchRecord, MatchResult, Player
from kumite.replays.replay import Replay
from kumite.replays.storage import codec, tallies

CHUNK_FRAMES = 3600

_Item = TypeVar("_Item")
_SIZE = """UPDATE matches SET size =
    (SELECT total(length(rows) + length(seats) + length(console) + length(reports))
     FROM chunks WHERE match_id = :id)
    + (SELECT total(length(data)) FROM snapshots WHERE match_id = :id)
    + (SELECT total(length(data)) FROM clips WHERE match_id = :id)
    WHERE id = :id"""
_MARK_IF_REPEAT = """UPDATE matches SET is_repeat = 1 WHERE id = :id AND EXISTS (
    SELECT 1 FROM matches twin
    WHERE twin.checksum = matches.checksum AND twin.id != :id AND twin.ending = matches.ending
    AND (twin.game, twin.rules_version) = (matches.game, matches.rules_version)
    AND twin.conditions = matches.conditions AND twin.deleted IS NULL AND twin.parent IS NULL
    AND 2 = (
        SELECT count(*) FROM seats own JOIN seats same USING (seat, player, version)
        WHERE own.match_id = :id AND same.match_id = twin.id
    )
)"""


class PackedChunk(NamedTuple):
    number: int
    frames: int
    rows: bytes
    seats: bytes
    console: bytes
    reports: bytes


def pack_chunk(
    number: int,
    rows: NDArray[np.int32],
    seats: NDArray[np.int32],
    lines: Sequence[ConsoleLine] = (),
    reports: Sequence[Report] = (),
) -> PackedChunk:
    tables = codec.pack_table(rows), codec.pack_table(seats)
    return PackedChunk(
        number, len(rows), *tables, codec.pack_lines(lines), codec.pack_lines(reports)
    )


def chunks_of(replay: Replay) -> list[PackedChunk]:
    rows = as_table(replay.rows)
    seats = replay.seat_track.reshape(len(rows), 2 * replay.seat_track.shape[2])
    starts = range(0, max(len(rows), 1), CHUNK_FRAMES)

    def share(items: list[_Item], number: int) -> list[_Item]:
        return items[len(items) * number // len(starts) : len(items) * (number + 1) // len(starts)]

    return [
        pack_chunk(
            number,
            rows[start : start + CHUNK_FRAMES],
            seats[start : start + CHUNK_FRAMES],
            share(replay.lines, number),
            share(replay.reports, number),
        )
        for number, start in enumerate(starts)
    ]


def begin_match(database: Database, record: MatchRecord, header: MatchHeader) -> int:
    """Adds a match with no frames and no ending, and returns its id."""
    spec_json = codec.to_json(header.spec)
    spec_hash = hashlib.sha256(spec_json.encode()).hexdigest()[:32]
    parent, parent_frame = record.branch or (None, None)
    match = {
        "uid": record.uid,
        "started": record.started.astimezone(UTC).isoformat(),
        "day": record.started.astimezone().date().isoformat(),
        "game": record.game,
        "rules_version": record.rules_version,
        "conditions": record.conditions,
        "seed": record.seed,
        "spec": spec_hash,
        "frames": 0,
        "checksum": str(Checksum()),
        "clock": Clock.LOCKSTEP.value,
        "parent": parent,
        "parent_frame": parent_frame,
        "imported": record.imported,
        "starred": record.starred,
    }
    database.execute("INSERT OR IGNORE INTO specs VALUES (?, ?)", [spec_hash, spec_json])
    insert = f"INSERT INTO matches ({', '.join(match)}) VALUES (:{', :'.join(match)})"
    match_id = database.execute(insert, match).lastrowid
    assert match_id is not None
    for seat, player in enumerate(record.players):
        identity = _player_id(database, player)
        database.execute(
            "INSERT INTO seats (match_id, seat, player, version, character, view) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            [match_id, seat, identity, player.version, player.character, json.dumps(player.view)],
        )
    put_opening(database, match_id, header)
    return match_id


def put_opening(database: Database, match_id: int, header: MatchHeader) -> None:
    first_row = codec.pack_table(as_table(np.array([header.first_row])))
    database.execute(
        "INSERT INTO openings VALUES (?, ?, ?)", [match_id, codec.to_json(header.setup), first_row]
    )


def put_chunks(database: Database, match_id: int, chunks: Iterable[PackedChunk]) -> None:
    database.conn.executemany(
        "REPLACE INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?)", ((match_id, *each) for each in chunks)
    )


def put_blobs(
    database: Database,
    table: Literal["snapshots", "clips"],
    match_id: int,
    blobs: Iterable[tuple[int, bytes]],
) -> None:
    database.conn.executemany(
        f"REPLACE INTO {table} VALUES (?, ?, ?)", ((match_id, *each) for each in blobs)
    )


def put_result(database: Database, match_id: int, result: MatchResult, final: bool) -> None:
    """Until it is `final`, which it is only once, the match has no ending and counts for nobody."""
    database.execute(
        "UPDATE matches SET frames = :frames, checksum = :checksum, clock = :clock, "
        "ending = :ending, winner = :winner, rated = :rated, detail = :detail WHERE id = :id",
        asdict(result) | {"id": match_id, "ending": result.ending if final else None},
    )
    database.conn.executemany(
        "UPDATE seats SET taken_over = ?, outcome = ? WHERE match_id = ? AND seat = ?",
        [(result.taken_over[seat], result.outcome(seat), match_id, seat) for seat in (0, 1)],
    )
    put_size(database, match_id)
    if final:
        if result.ending.fought:
            database.execute(_MARK_IF_REPEAT, {"id": match_id})
        tallies.count(database, [match_id], +1)


def put_versions(database: Database, match_id: int, players: Sequence[Player]) -> None:
    database.conn.executemany(
        "UPDATE seats SET version = ? WHERE match_id = ? AND seat = ?",
        [(player.version, match_id, seat) for seat, player in enumerate(players)],
    )


def put_size(database: Database, match_id: int) -> None:
    database.execute(_SIZE, {"id": match_id})


def _player_id(database: Database, player: Player) -> int:
    identity = [player.name, player.kind, player.source]
    database.execute(
        "INSERT OR IGNORE INTO players (name, kind, source) VALUES (?, ?, ?)", identity
    )
    found = database.execute(
        "SELECT id FROM players WHERE name = ? AND kind = ? AND source = ?", identity
    )
    return int(found.fetchone()[0])
