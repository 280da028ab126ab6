"""Keeping the stored matches in order: stars, tags, deleting, and giving disk space back."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlite_utils import Database

from kumite.errors import UsageError
from kumite.replays.record import Bookmark, MatchRecord
from kumite.replays.replay import Replay
from kumite.replays.storage import codec, reading, tallies, writing
from kumite.replays.storage.query import CHOSEN, Query
from kumite.replays.store import Store
from kumite.system.progress import Progress, as_stage, no_progress

KEPT_DELETED = timedelta(days=30)
LONGEST_TAG = 40
MOST_TAGS = 32

_BATCH = 500  # matches in one transaction, so that a match being recorded never waits long
_PAGES = 2000  # given back in one transaction
_BULKY = ("chunks", "snapshots", "clips", "openings")
_BY_UID = "SELECT id, checksum, id IN (SELECT match_id FROM openings) FROM matches WHERE uid = ?"


class Amount(NamedTuple):
    matches: int
    size: int  # bytes


@dataclass(frozen=True)
class CleanUp:
    """Takes all deleted matches, and others that are not starred and fit all of these."""

    before: datetime | None = None
    game: str | None = None
    keep_results: bool = True  # take only their frames, so that they still count in statistics
    keep_marked: bool = True  # spare those with a tag or a bookmark too


def clean_tags(tags: Iterable[str]) -> list[str]:
    """Puts each tag in lower case on one line, and drops repeats. A comma separates tags."""
    words = (" ".join(part.split()).lower() for tag in tags for part in tag.split(","))
    return list(dict.fromkeys(filter(None, words)))


def size_text(size: float) -> str:
    for unit in ("KB", "MB", "GB"):
        size /= 1000
        if size < 999.5 or unit == "GB":
            break
    return f"{size:.{1 if size < 9.95 else 0}f} {unit}"


class ReplayLibrary:
    """Any thread may use it. The ids of matches that are gone are skipped."""

    def __init__(self, store: Store) -> None:
        self._file = store.file

    def games(self) -> dict[str, str]:
        """Returns the title of each game that has been played, by its id."""
        found = self._file.query(
            "SELECT json_extract(json, '$.id'), json_extract(json, '$.title') FROM specs "
            "WHERE json_valid(json) ORDER BY 2"
        )
        return dict(found)

    def tags(self) -> list[str]:
        return [tag for (tag,) in self._file.query("SELECT DISTINCT tag FROM tags ORDER BY 1")]

    def star(self, match_ids: Sequence[int], starred: bool = True) -> None:
        statement = f"UPDATE matches SET starred = ? WHERE id {CHOSEN}"
        self._file.change(statement, [starred, json.dumps(match_ids)])

    def tag(
        self, match_ids: Sequence[int], add: Iterable[str] = (), remove: Iterable[str] = ()
    ) -> None:
        added, ids = clean_tags(add), json.dumps(match_ids)
        if any(len(tag) > LONGEST_TAG for tag in added):
            raise UsageError(f"A tag can have {LONGEST_TAG} characters. Choose a shorter one.")
        with self._file.writing() as database:
            database.execute(
                f"DELETE FROM tags WHERE match_id {CHOSEN} AND tag {CHOSEN}",
                [ids, json.dumps(clean_tags(remove))],
            )
            _put_tags(database, match_ids, added)
            if database.execute(
                f"SELECT 1 FROM tags WHERE match_id {CHOSEN} GROUP BY match_id HAVING count(*) > ?",
                [ids, MOST_TAGS],
            ).fetchone():
                raise UsageError(f"A match can have {MOST_TAGS} tags. Take some away first.")

    def delete(self, match_ids: Sequence[int]) -> list[int]:
        """Returns those that it took, which `restore` brings back. A running match stays."""
        now = datetime.now(UTC)
        with self._file.writing() as database:
            database.execute(
                "DELETE FROM matches WHERE deleted < ?", [(now - KEPT_DELETED).isoformat()]
            )
            chosen = _among(database, match_ids, "deleted IS NULL AND ending IS NOT NULL")
            tallies.count(database, chosen, -1)
            database.execute(
                f"UPDATE matches SET deleted = ? WHERE id {CHOSEN}",
                [now.isoformat(), json.dumps(chosen)],
            )
        return chosen

    def restore(self, match_ids: Sequence[int]) -> None:
        with self._file.writing() as database:
            _undelete(database, match_ids)

    def add(
        self, replay: Replay, bookmarks: Sequence[Bookmark], progress: Progress
    ) -> tuple[MatchRecord, bool]:
        """Stores a match from elsewhere, and tells whether it is new.

        One that is here already gains only what it lacks: bookmarks, or cleaned-up frames.
        """
        record, result = replay.record, replay.record.result
        assert result is not None
        # It is packed first, so that other writers wait only for the writing.
        chunks = writing.chunks_of(replay)
        snapshots = [(frame, codec.pack(data)) for frame, data in replay.snapshots.items()]
        clips = [(frame, codec.pack(data)) for frame, data in replay.clips.items()]
        progress("Saving", 1)
        with self._file.writing() as database:
            known = database.execute(_BY_UID, [record.uid]).fetchone()
            if known is None:
                match_id, has_frames = writing.begin_match(database, record, replay.header), False
                writing.put_result(database, match_id, result, final=True)
                _put_tags(database, [match_id], record.tags)
            else:
                match_id, checksum, has_frames = known
                if checksum != result.checksum:
                    raise codec.Damaged(f"it claims to be match {match_id}, but has other frames")
                _undelete(database, [match_id])
                if not has_frames:
                    writing.put_opening(database, match_id, replay.header)
            if not has_frames:
                writing.put_chunks(database, match_id, chunks)
                writing.put_blobs(database, "snapshots", match_id, snapshots)
                writing.put_blobs(database, "clips", match_id, clips)
                writing.put_size(database, match_id)
            database.conn.executemany(
                "INSERT OR IGNORE INTO bookmarks VALUES (?, ?, ?)",
                [(match_id, *bookmark) for bookmark in bookmarks],
            )
            return reading.record(database, match_id), known is None

    def disk_use(self) -> int:
        """Returns the bytes of the store's file, once its log is folded in."""
        statement = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(self._file.query(statement)[0][0])

    def preview(self, plan: CleanUp) -> tuple[Amount, Amount]:
        """Returns what `clean_up` would remove by the plan, and of the deleted matches."""
        return self._amount(*_taken_by(plan)), self._amount(*Query(deleted=True).where())

    def clean_up(self, plan: CleanUp, progress: Progress = no_progress) -> int:
        """Returns the bytes that it freed, and cannot be undone. `progress` may raise to stop."""
        before = self.disk_use()
        total, done = max(sum(amount.matches for amount in self.preview(plan)), 1), 0
        for (where, given), whole in (
            (Query(deleted=True).where(), True),
            (_taken_by(plan), not plan.keep_results),
        ):
            last = 0
            while taken := self._take_some(f"id > {last} AND {where}", given, whole):
                last, done = taken[-1], done + len(taken)
                progress("Cleaning up", 0.8 * min(done / total, 1))
        self._file.shrink(_PAGES, as_stage(progress, "Cleaning up", 0.8, 1))
        return max(before - self.disk_use(), 0)

    def _amount(self, where: str, given: list[object]) -> Amount:
        statement = f"SELECT count(*), coalesce(sum(size), 0) FROM matches WHERE {where}"
        return Amount._make(self._file.query(statement, given)[0])

    def _take_some(self, where: str, given: list[object], whole: bool) -> list[int]:
        """Chooses and takes in one transaction, so a match starred meanwhile is spared."""
        with self._file.writing() as database:
            found = database.execute(
                f"SELECT id FROM matches WHERE {where} ORDER BY id LIMIT {_BATCH}", given
            )
            taken = [match_id for (match_id,) in found]
            ids = [json.dumps(taken)]
            if whole:
                tallies.count(database, _among(database, taken, "deleted IS NULL"), -1)
                database.execute(f"DELETE FROM matches WHERE id {CHOSEN}", ids)
            else:
                for table in _BULKY:
                    database.execute(f"DELETE FROM {table} WHERE match_id {CHOSEN}", ids)
                database.execute(f"UPDATE matches SET size = 0 WHERE id {CHOSEN}", ids)
        return taken


def _put_tags(database: Database, match_ids: Sequence[int], tags: Iterable[str]) -> None:
    statement = f"INSERT OR IGNORE INTO tags SELECT id, ? FROM matches WHERE id {CHOSEN}"
    for tag in tags:
        database.execute(statement, [tag, json.dumps(match_ids)])


def _undelete(database: Database, match_ids: Sequence[int]) -> None:
    chosen = _among(database, match_ids, "deleted IS NOT NULL")
    database.execute(f"UPDATE matches SET deleted = NULL WHERE id {CHOSEN}", [json.dumps(chosen)])
    tallies.count(database, chosen, +1)


def _taken_by(plan: CleanUp) -> tuple[str, list[object]]:
    where, given = Query(game=plan.game, before=plan.before).where()
    where += " AND NOT starred AND ending IS NOT NULL"
    if plan.keep_results:
        where += " AND size > 0"
    if plan.keep_marked:
        where += " AND id NOT IN (SELECT match_id FROM tags UNION SELECT match_id FROM bookmarks)"
    return where, given


def _among(database: Database, match_ids: Sequence[int], condition: str) -> list[int]:
    found = database.execute(
        f"SELECT id FROM matches WHERE id {CHOSEN} AND {condition}", [json.dumps(match_ids)]
    )
    return [match_id for (match_id,) in found]
