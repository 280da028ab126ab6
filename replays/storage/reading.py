"""Makes records and replays from the tables."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from kumite.engine.rows import Row, Rows, row_type
from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError, StoreError
from kumite.replays.frames import ConsoleLine, Report, SeatStatus
from kumite.replays.names import distinct_names
from kumite.replays.record import (
    Branch,
    Clock,
    Ending,
    MatchHeader,
    MatchRecord,
    MatchResult,
    Player,
)
from kumite.replays.replay import Replay
from kumite.replays.storage import codec
from kumite.replays.storage.database import DatabaseFile
from kumite.replays.storage.query import CHOSEN, LARGEST_ID
from kumite.replays.storage.writing import PackedChunk
from kumite.system.parsing import parse_json


class NoSuchReplay(KumiteError):
    def __init__(self, match_id: int) -> None:
        super().__init__(
            f"There is no replay {match_id}. Choose one from the list (`kumite replay list`)."
        )


class DamagedReplay(StoreError):
    def __init__(self, match_id: int, cause: object) -> None:
        super().__init__(f"Replay {match_id} is damaged: {cause}. Other replays are not affected.")


class EmptiedReplay(KumiteError):
    def __init__(self, match_id: int) -> None:
        super().__init__(
            f"A clean-up kept only the result of match {match_id}. If you exported it as a "
            ".kumite file, importing that brings its frames back."
        )


@contextmanager
def damage_named(match_id: int) -> Iterator[None]:
    try:
        yield
    except (codec.Damaged, ValueError, TypeError) as error:
        raise DamagedReplay(match_id, error) from error


def record(database: Database, match_id: int) -> MatchRecord:
    found = records(database, [match_id]) if abs(match_id) <= LARGEST_ID else []
    if not found:
        raise NoSuchReplay(match_id)
    return found[0]


def records(database: Database, match_ids: Sequence[int]) -> list[MatchRecord]:
    chosen = [json.dumps(list(match_ids))]
    seats, tags, labels = defaultdict(list), defaultdict(list), player_labels(database)
    for seat in database.query(
        "SELECT * FROM seats JOIN players ON players.id = player "
        f"WHERE match_id {CHOSEN} ORDER BY match_id, seat",
        chosen,
    ):
        seats[seat["match_id"]].append(seat | {"label": labels.get(seat["player"], seat["name"])})
    for match_id, tag in database.execute(f"SELECT * FROM tags WHERE match_id {CHOSEN}", chosen):
        tags[match_id].append(tag)
    matches = database.query(f"SELECT * FROM matches WHERE id {CHOSEN}", chosen)
    by_id = {match["id"]: match for match in matches}
    return [_record(by_id[each], seats[each], tags[each]) for each in match_ids if each in by_id]


def player_labels(database: Database) -> dict[int, str]:
    """Returns the names of the players who have a namesake in the store, told apart."""
    rows = database.execute(
        "SELECT id, name, kind, source FROM players WHERE name COLLATE NOCASE IN "
        "(SELECT name FROM players GROUP BY name COLLATE NOCASE HAVING count(*) > 1) ORDER BY id"
    ).fetchall()
    names = distinct_names([Player(*row[1:]) for row in rows])
    return {row[0]: name for row, name in zip(rows, names, strict=True)}


def replay(file: DatabaseFile, match_id: int) -> Replay:
    with file.reading() as database:
        match, header, chunks = packed(database, match_id)
        snapshots = _blobs(file, database, "snapshots", match_id)
        clips = _blobs(file, database, "clips", match_id)
    with damage_named(match_id):
        return unpacked(match, header, chunks, snapshots, clips)


def packed(database: Database, match_id: int) -> tuple[MatchRecord, MatchHeader, list[PackedChunk]]:
    match = record(database, match_id)
    opening = database.execute(
        "SELECT json, setup, first_row FROM openings JOIN matches ON id = match_id "
        "LEFT JOIN specs ON spec = hash WHERE id = ?",
        [match_id],
    ).fetchone()
    if opening is None:
        raise EmptiedReplay(match_id)
    found = database.execute(
        f"SELECT {', '.join(PackedChunk._fields)} FROM chunks WHERE match_id = ? ORDER BY number",
        [match_id],
    )
    chunks = list(map(PackedChunk._make, found))
    with damage_named(match_id):
        spec, setup = _spec_of(opening[0]), codec.from_json(Setup, opening[1])
        first = single_row(spec, opening[2])
    return match, MatchHeader(spec, setup, match.players, first, match.branch), chunks


@lru_cache(maxsize=16)
def _spec_of(text: str) -> GameSpec:
    return codec.from_json(GameSpec, text)


def some_fields(spec: GameSpec, chunks: Sequence[PackedChunk], names: Collection[str]) -> Rows:
    """Unpacks only these fields of a match's rows, which is several times quicker than all."""
    fields = [field for field in spec.fields if field.name in names]
    columns = spec.row_type.itemsize // 4
    numbers = np.arange(columns, dtype=np.int32).view(spec.row_type)
    chosen = [number for field in fields for number in numbers[field.name].ravel().tolist()]
    parts = [codec.unpack_table(chunk.rows, chunk.frames, columns, chosen) for chunk in chunks]
    table = np.concatenate([np.empty((0, len(chosen)), np.int32), *parts])
    return table.view(row_type(fields))[:, 0]


def single_row(spec: GameSpec, blob: bytes) -> Row:
    row: Row = codec.unpack_table(blob, 1, spec.row_type.itemsize // 4).view(spec.row_type)[0, 0]
    return row


def unpacked(
    match: MatchRecord,
    header: MatchHeader,
    chunks: Sequence[PackedChunk],
    snapshots: Mapping[int, bytes],
    clips: Mapping[int, bytes],
) -> Replay:
    kind, status_columns = header.spec.row_type, len(SeatStatus._fields)
    rows = _joined([(chunk.rows, chunk.frames) for chunk in chunks], kind.itemsize // 4)
    seats = _joined([(chunk.seats, chunk.frames) for chunk in chunks], 2 * status_columns)
    return Replay(
        match,
        header,
        rows.view(kind)[:, 0],
        seats.reshape(-1, 2, status_columns),
        [line for chunk in chunks for line in codec.unpack_lines(ConsoleLine, chunk.console)],
        [report for chunk in chunks for report in codec.unpack_lines(Report, chunk.reports)],
        snapshots,
        clips,
    )


def _blobs(
    file: DatabaseFile, database: Database, table: Literal["snapshots", "clips"], match_id: int
) -> codec.LazyBlobs:
    of_match = f"FROM {table} WHERE match_id = ?"

    def load(frame: int) -> bytes:
        if not (found := file.query(f"SELECT data {of_match} AND frame = ?", [match_id, frame])):
            raise NoSuchReplay(match_id)
        with damage_named(match_id):
            return codec.unpack(found[0][0])

    frames = database.execute(f"SELECT frame {of_match} ORDER BY frame", [match_id])
    return codec.LazyBlobs([frame for (frame,) in frames], load)


def _joined(tables: list[tuple[bytes, int]], columns: int) -> NDArray[np.int32]:
    parts = [codec.unpack_table(blob, frames, columns) for blob, frames in tables]
    return np.concatenate([np.empty((0, columns), np.int32), *parts])


def _player(seat: dict[str, Any]) -> Player:
    view, character = parse_json(seat["view"]), seat["character"]
    return Player(seat["name"], seat["kind"], seat["source"], seat["version"], view, character)


def _record(match: dict[str, Any], seats: list[dict[str, Any]], tags: list[str]) -> MatchRecord:
    with damage_named(match["id"]):
        first, second = map(_player, seats)
        if match["winner"] not in (0, 1, None):
            raise ValueError("its winner is not a seat")
        result = None
        if match["ending"] is not None:
            result = MatchResult(
                Ending(match["ending"]),
                match["winner"],
                match["frames"],
                match["checksum"],
                Clock(match["clock"]),
                bool(match["rated"]),
                match["detail"],
                (bool(seats[0]["taken_over"]), bool(seats[1]["taken_over"])),
            )
        branch = None if match["parent"] is None else Branch(match["parent"], match["parent_frame"])
        return MatchRecord(
            id=match["id"],
            started=datetime.fromisoformat(match["started"]),
            game=match["game"],
            rules_version=match["rules_version"],
            seed=match["seed"],
            players=(first, second),
            result=result,
            uid=match["uid"],
            branch=branch,
            imported=bool(match["imported"]),
            starred=bool(match["starred"]),
            tags=tuple(tags),
            size=match["size"],
            conditions=match["conditions"],
            labels=(seats[0]["label"], seats[1]["label"]),
        )
