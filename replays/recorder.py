"""Writes one match to the store while it is played."""

import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np

from kumite.engine.game import Game
from kumite.engine.rows import Rows, as_table
from kumite.engine.spec import Capability, Mode
from kumite.errors import StoreError
from kumite.replays.frames import Checksum, ConsoleLine, Report, Stretch
from kumite.replays.record import Clock, Ending, MatchHeader, MatchRecord, MatchResult
from kumite.replays.scope import conditions_of
from kumite.replays.storage import codec, writing
from kumite.replays.storage.database import explain
from kumite.replays.storage.writing import CHUNK_FRAMES, PackedChunk
from kumite.replays.store import Store

if TYPE_CHECKING:
    from kumite.replays.storage.clips import ClipEncoder

SAVE_SECONDS = 2.0  # the most that a crash costs
SNAPSHOT_FRAMES = 30  # between snapshots, at least; large ones are taken less often
_LEAP = 600  # frames; short enough that even a slow game can be stopped


def _snapshot_gap(size: int) -> int:
    """Snapshots may take 1 KB a frame, or up to 4 KB to stay within two seconds of one another."""
    return max(SNAPSHOT_FRAMES, min(size // 1000, 120), size // 4000)


@dataclass
class _Chunk:
    number: int
    frames: int = 0
    stretches: list[Stretch] = field(default_factory=list)
    lines: list[ConsoleLine] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)

    def copy(self) -> "_Chunk":
        return _Chunk(self.number, self.frames, self.stretches[:], self.lines[:], self.reports[:])

    def packed(self) -> PackedChunk:
        rows = seats = np.empty((0, 0), np.int32)
        if self.stretches:
            rows = np.concatenate([as_table(stretch.rows) for stretch in self.stretches])
            statuses = [stretch.seats[0] + stretch.seats[1] for stretch in self.stretches]
            lengths = [len(stretch.rows) for stretch in self.stretches]
            seats = np.array(statuses, np.int32).repeat(lengths, axis=0)
        return writing.pack_chunk(self.number, rows, seats, self.lines, self.reports)


class Recorder:
    """Call `add` after every `advance`, then `finish`. With no store it only keeps the tally.

    Saving happens on another thread, so a slow disk never holds up a frame. What could not be
    saved stays in memory, and is tried again with the next save.
    """

    def __init__(
        self,
        store: Store | None,
        header: MatchHeader,
        rated: bool = True,
        limits: Mapping[str, float | str] | None = None,
    ) -> None:
        self.frames = 0
        self.trouble = ""  # why the newest save failed
        self._store = store
        self._header = header
        self._rated = rated and header.spec.rated
        self._checksum = Checksum()
        self._held = [False, False]
        self._open = _Chunk(0)  # written again at each save, until it is full
        self._next_snapshot = SNAPSHOT_FRAMES
        self._next_save = time.monotonic() + SAVE_SECONDS
        self._saving: Future[None] | None = None
        # Each of these is appended to by the match's thread, and emptied by the saving one.
        self._unsaved_chunks: list[_Chunk] = []
        self._unsaved_snapshots: list[tuple[int, bytes]] = []
        spec = header.spec
        needs_more = store is not None and not spec.can(Capability.DRAWS_ROWS)
        self._takes_snapshots = needs_more and spec.can(Capability.SNAPSHOTS)
        self._video: ClipEncoder | None = None
        if needs_more and not self._takes_snapshots:
            from kumite.replays.storage import clips  # loads the video library

            self._video = clips.ClipEncoder()
        conditions = conditions_of(spec, header.setup, limits)
        self.record = MatchRecord.of(header, uuid.uuid4().hex, datetime.now(UTC), conditions)
        if store is not None:
            self._begin(store)

    def add(self, stretch: Stretch, game: Game | None = None) -> None:
        """Given the game, which must stand just after `stretch`, it takes snapshots or video."""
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
            self._next_snapshot = self.frames + _snapshot_gap(len(snapshot))
        if self._video and game is not None and len(stretch.rows):
            sound = game.sound() if game.spec.can(Capability.SOUND) else None
            start = self.frames - len(stretch.rows)
            self._video.add(start, len(stretch.rows), game.picture(), sound)
        if time.monotonic() >= self._next_save:
            self.save_soon()

    def inherit(
        self, rows: Rows, snapshots: Mapping[int, bytes], clips: Mapping[int, bytes]
    ) -> None:
        """Begins a branch with the frames that it shares with its original."""
        for start in range(0, len(rows), CHUNK_FRAMES):
            self.add(Stretch(start, rows[start : start + CHUNK_FRAMES]))
        if self._takes_snapshots:
            self._unsaved_snapshots += [(at, codec.pack(data)) for at, data in snapshots.items()]
        if self._video:  # the branch's own first clip takes over from the last of these
            self._video.clips += [(at, clips[at]) for at in clips if at < len(rows)]

    def add_line(self, line: ConsoleLine) -> None:
        if self._store is not None:
            self._open.lines.append(line)

    def add_report(self, report: Report) -> None:
        if self._store is not None:
            self._open.reports.append(report)

    def set_versions(self, versions: Sequence[str]) -> None:
        """An agent's version is known only at the end, since it may open a file at any time."""
        first, second = (
            replace(player, version=version or player.version)
            for player, version in zip(self.record.players, versions, strict=True)
        )
        self.record = replace(self.record, players=(first, second))

    @property
    def frames_ahead(self) -> int:
        """The most frames that one `advance` should play, so that snapshots come on time."""
        if self._video:
            return 1
        return max(self._next_snapshot - self.frames, 1) if self._takes_snapshots else _LEAP

    def save_soon(self) -> None:
        if self._store is None or (self._saving is not None and not self._saving.done()):
            return
        self._next_save = time.monotonic() + SAVE_SECONDS
        self._saving = self._saver.submit(self._save, self._store, *self._unsaved(), None)
        self._saving.add_done_callback(self._note_trouble)

    def finish(
        self,
        ending: Ending,
        winner: int | None = None,
        detail: str = "",
        try_again: Callable[[StoreError], bool] = lambda _: False,
    ) -> MatchRecord:
        """Once it returns, the match survives a power cut.

        A save that fails is repeated for as long as `try_again` says so, and then raises
        `StoreError`. `record` has the result even then.
        """
        result = self._result(ending, winner, detail)
        self.record = replace(self.record, result=result)
        if self._store is None:
            return self.record
        try:
            self._saver.shutdown()
            if self._video:
                self._video.cut()
            while True:
                try:
                    self._save(self._store, *self._unsaved(), result)
                    return self.record
                except StoreError as error:
                    if not try_again(error):
                        message = f"Match {self.record.id} could not be saved. {error}"
                        raise StoreError(message) from error
        finally:
            self._claim.release()

    def _note_trouble(self, save: Future[None]) -> None:
        self.trouble = str(save.exception() or "")

    def _result(self, ending: Ending, winner: int | None, detail: str = "") -> MatchResult:
        real_time = any(self._held)
        first, second = (
            held and player.kind != "human"
            for held, player in zip(self._held, self._header.players, strict=True)
        )
        versus = self._header.setup.mode is Mode.VERSUS and self._header.branch is None
        return MatchResult(
            ending,
            winner,
            self.frames,
            str(self._checksum),
            Clock.REAL_TIME if real_time else Clock.LOCKSTEP,
            rated=self._rated and versus and ending.counts and not real_time,
            detail=detail,
            taken_over=(first, second),
        )

    def _unsaved(self) -> tuple[list[_Chunk], list[tuple[int, bytes]], MatchResult]:
        """Copies that the match's thread will not touch, and the result if it were cut off now."""
        chunks = [*self._unsaved_chunks, self._open.copy()]
        return chunks, self._unsaved_snapshots[:], self._result(Ending.ABORTED, None)

    def _begin(self, store: Store) -> None:
        self._claim = store.claim(self.record.uid)
        try:
            self._claim.take()
        except OSError as error:
            raise explain(store.path, error) from error
        try:
            with store.file.writing(sync=False) as database:
                match_id = writing.begin_match(database, self.record, self._header)
        except StoreError:
            self._claim.release()
            raise
        self.record = replace(self.record, id=match_id)
        self._saver = ThreadPoolExecutor(1, "recorder")

    def _save(
        self,
        store: Store,
        chunks: list[_Chunk],
        snapshots: list[tuple[int, bytes]],
        so_far: MatchResult,
        final: MatchResult | None,
    ) -> None:
        match_id = self.record.id
        assert match_id is not None
        packed = [chunk.packed() for chunk in chunks]
        filmed = self._video.clips if self._video else []
        clips = [(frame, codec.pack(data)) for frame, data in filmed[:] if frame < so_far.frames]
        with store.file.writing(sync=final is not None) as database:
            writing.put_blobs(database, "clips", match_id, clips)
            writing.put_chunks(database, match_id, packed)
            writing.put_blobs(database, "snapshots", match_id, snapshots)
            if self.record.players != self._header.players:
                writing.put_versions(database, match_id, self.record.players)
            writing.put_result(database, match_id, final or so_far, final is not None)
        del self._unsaved_chunks[: len(chunks) - 1]
        del filmed[: len(clips)]
        del self._unsaved_snapshots[: len(snapshots)]
