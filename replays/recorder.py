"""Writes one match to the store while it is played."""

import hashlib
import json
import sqlite3
import time
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime

import numpy as np

from kumite.engine.game import Game
from kumite.engine.rows import as_table
from kumite.engine.spec import Capability, Mode
from kumite.errors import StoreError
from kumite.replays.frames import Checksum, ConsoleLine, Stretch
from kumite.replays.record import Clock, Ending, MatchHeader, MatchRecord, MatchResult
from kumite.replays.storage import codec
from kumite.replays.storage.database import explain
from kumite.replays.store import Store

SAVE_SECONDS = 2.0  # the most that a crash costs
CHUNK_FRAMES = 3600  # the open chunk is written again at each save until it is this long
SNAPSHOT_FRAMES = 120  # between snapshots, at least; large ones are taken less often
_SNAPSHOT_BYTES_PER_FRAME = 4000
_LEAP = 600  # frames; short enough that even a slow game can be stopped


@dataclass
class _Chunk:
    number: int
    frames: int = 0
    stretches: list[Stretch] = field(default_factory=list)
    lines: list[ConsoleLine] = field(default_factory=list)

    def packed(self) -> tuple[int, int, bytes, bytes, bytes]:
        rows = seats = np.empty((0, 0), np.int32)
        if self.stretches:
            rows = np.concatenate([as_table(stretch.rows) for stretch in self.stretches])
            statuses = [stretch.seats[0] + stretch.seats[1] for stretch in self.stretches]
            lengths = [len(stretch.rows) for stretch in self.stretches]
            seats = np.array(statuses, np.int32).repeat(lengths, axis=0)
        tables = codec.pack_table(rows), codec.pack_table(seats)
        return self.number, self.frames, *tables, codec.pack_lines(self.lines)


class Recorder:
    """Call `add` after every `advance`, then `finish`. With no store it only keeps the tally.

    Saving happens on another thread, so a slow disk never holds up a frame. What could not be
    saved stays in memory, and is tried again with the next save.
    """

    def __init__(self, store: Store | None, header: MatchHeader) -> None:
        self.frames = 0
        self.trouble = ""  # why the newest save failed
        self._store = store
        self._header = header
        self._checksum = Checksum()
        self._held = [False, False]
        self._open = _Chunk(0)
        self._next_snapshot = SNAPSHOT_FRAMES
        self._next_save = time.monotonic() + SAVE_SECONDS
        self._saving: Future[None] | None = None
        # Each of these is appended to by the match's thread, and emptied by the saving one.
        self._unsaved_chunks: list[_Chunk] = []
        self._unsaved_snapshots: list[tuple[int, bytes]] = []
        spec = header.spec
        self._takes_snapshots = (
            store is not None
            and spec.can(Capability.SNAPSHOTS)
            and not spec.can(Capability.DRAWS_ROWS)
        )
        self.record = MatchRecord(
            None, datetime.now(UTC), spec.id, spec.version, header.setup.seed, header.players, None
        )
        if store is not None:
            self._begin(store)

    def add(self, stretch: Stretch, game: Game | None = None) -> None:
        """Given the game, which must stand just after `stretch`, it takes snapshots for seeking."""
        self._checksum.add(stretch.rows)
        self.frames += len(stretch.rows)
        for seat, status in enumerate(stretch.seats):
            self._held[seat] |= status.person
        if self._store is None:
            return
        self._open.stretches.append(stretch)
        self._open.frames += len(stretch.rows)
        if self._open.frames >= CHUNK_FRAMES:
            self._unsaved_chunks.append(self._open)
            self._open = _Chunk(self._open.number + 1)
        if self._takes_snapshots and game is not None and self.frames >= self._next_snapshot:
            snapshot = codec.pack(game.save())
            self._unsaved_snapshots.append((self.frames, snapshot))
            gap = max(SNAPSHOT_FRAMES, len(snapshot) // _SNAPSHOT_BYTES_PER_FRAME)
            self._next_snapshot = self.frames + gap
        if time.monotonic() >= self._next_save:
            self.save_soon()

    def add_line(self, line: ConsoleLine) -> None:
        if self._store is not None:
            self._open.lines.append(line)

    @property
    def frames_ahead(self) -> int:
        """The most frames that one `advance` should play, so that snapshots come on time."""
        return max(self._next_snapshot - self.frames, 1) if self._takes_snapshots else _LEAP

    def save_soon(self) -> None:
        if self._store is None or (self._saving is not None and not self._saving.done()):
            return
        self._next_save = time.monotonic() + SAVE_SECONDS
        self._saving = self._saver.submit(self._save, self._store, *self._unsaved(), None)
        self._saving.add_done_callback(self._note_trouble)

    def finish(self, ending: Ending, winner: int | None = None, detail: str = "") -> MatchRecord:
        """Raises `StoreError` if the match cannot be saved; `record` has the result even then."""
        result = self._result(ending, winner, detail)
        self.record = replace(self.record, result=result)
        if self._store is not None:
            try:
                self._saver.shutdown()
                self._save(self._store, *self._unsaved(), result)
            except StoreError as error:
                raise StoreError(f"Match {self.record.id} could not be saved. {error}") from error
            finally:
                self._claim.release()
        return self.record

    def _note_trouble(self, save: Future[None]) -> None:
        self.trouble = str(save.exception() or "")

    def _result(self, ending: Ending, winner: int | None, detail: str = "") -> MatchResult:
        real_time = any(self._held)
        first, second = (
            held and player.kind != "human"
            for held, player in zip(self._held, self._header.players, strict=True)
        )
        versus = self._header.setup.mode is Mode.VERSUS
        return MatchResult(
            ending,
            winner,
            self.frames,
            str(self._checksum),
            Clock.REAL_TIME if real_time else Clock.LOCKSTEP,
            rated=self._header.spec.rated and versus and ending.counts and not real_time,
            detail=detail,
            taken_over=(first, second),
        )

    def _unsaved(self) -> tuple[list[_Chunk], list[tuple[int, bytes]], MatchResult]:
        """Copies that the match's thread will not touch, and the result if it were cut off now."""
        newest = replace(self._open, stretches=self._open.stretches[:], lines=self._open.lines[:])
        chunks = [*self._unsaved_chunks, newest]
        return chunks, self._unsaved_snapshots[:], self._result(Ending.ABORTED, None)

    def _begin(self, store: Store) -> None:
        header, record, uid = self._header, self.record, uuid.uuid4().hex
        spec_json = codec.to_json(header.spec)
        spec_hash = hashlib.sha256(spec_json.encode()).hexdigest()[:32]
        match = {
            "uid": uid,
            "started": record.started.isoformat(),
            "game": record.game,
            "rules_version": record.rules_version,
            "seed": record.seed,
            "spec": spec_hash,
            "setup": codec.to_json(header.setup),
            "first_row": codec.pack_table(as_table(np.array([header.first_row]))),
            "frames": 0,
            "checksum": str(self._checksum),
            "clock": Clock.LOCKSTEP.value,
        }
        self._claim = store.claim(uid)
        try:
            self._claim.take()
        except (sqlite3.Error, OSError) as error:
            raise explain(store.path, error) from error
        try:
            with store.file.writing() as database:
                database.execute(
                    "INSERT OR IGNORE INTO specs VALUES (?, ?)", [spec_hash, spec_json]
                )
                match_id = database.table("matches").insert(match).last_rowid
                database.table("seats").insert_all(
                    asdict(player)
                    | {"match_id": match_id, "seat": seat, "game": record.game}
                    | {"view": json.dumps(player.view)}
                    for seat, player in enumerate(header.players)
                )
        except StoreError:
            self._claim.release()
            raise
        self.record = replace(record, id=match_id)
        self._saver = ThreadPoolExecutor(1, "recorder")

    def _save(
        self,
        store: Store,
        chunks: list[_Chunk],
        snapshots: list[tuple[int, bytes]],
        so_far: MatchResult,
        final: MatchResult | None,
    ) -> None:
        match_id, result = self.record.id, final or so_far
        packed = [(match_id, *chunk.packed()) for chunk in chunks]
        with store.file.writing() as database:
            database.conn.executemany("REPLACE INTO chunks VALUES (?, ?, ?, ?, ?, ?)", packed)
            database.conn.executemany(
                "REPLACE INTO snapshots VALUES (?, ?, ?)",
                [(match_id, frame, data) for frame, data in snapshots],
            )
            database.execute(
                "UPDATE matches SET frames = :frames, checksum = :checksum, clock = :clock, "
                "ending = :ending, winner = :winner, rated = :rated, detail = :detail "
                "WHERE id = :id",
                asdict(result) | {"id": match_id, "ending": final and final.ending},
            )
            database.conn.executemany(
                "UPDATE seats SET taken_over = ?, outcome = ? WHERE match_id = ? AND seat = ?",
                [(result.taken_over[s], result.outcome(s), match_id, s) for s in (0, 1)],
            )
        del self._unsaved_chunks[: len(chunks) - 1]
        del self._unsaved_snapshots[: len(snapshots)]
