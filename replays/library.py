"""Keeping the stored matches in order: stars, tags, deleting, and giving disk space back."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlite_utils import Database

from kumite.errors import UsageError
from kumite.replays.storage import tallies
from kumite.replays.storage.query import CHOSEN, Query
from kumite.replays.store import Store
from kumite.system.progress import Progress, as_stage, no_progress

KEPT_DELETED = timedelta(days=30)
LONGEST_TAG = 40
MOST_TAGS = 32

_BATCH = 500  # matches in one transaction, so that a match being recorded never waits long
_PAGES = 2000  # given back in one transaction
_BULKY = ("chunks", "snapshots", "clips", "openings")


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
    """In lower case and on one line, each once. A comma parts two tags."""
    words = (" ".join(part.split()).lower() for tag in tags for part in tag.split(","))
    return list(dict.fromkeys(filter(None, words)))


def put_tags(database: Database, match_ids: Sequence[int], tags: Iterable[str]) -> None:
    for tag in tags:
        database.execute(
            f"INSERT OR IGNORE INTO tags SELECT id, ? FROM matches WHERE id {CHOSEN}",
            [tag, json.dumps(match_ids)],
        )


def undelete(database: Database, match_ids: Sequence[int]) -> None:
    chosen = _among(database, match_ids, "deleted IS NOT NULL")
    database.execute(f"UPDATE matches SET deleted = NULL WHERE id {CHOSEN}", [json.dumps(chosen)])
    tallies.count(database, chosen, +1)


def size_text(size: float) -> str:
    for unit in ("KB", "MB", "GB"):
        size /= 1000
        if size < 999.5 or unit == "GB":
            break
    return f"{size:.{1 if size < 9.95 else 0}f} {unit}"


class ReplayLibrary:
    """For any thread. Ids of matches that are gone are passed over."""

    def __init__(self, store: Store) -> None:
        self._file = store.file

    def games(self) -> dict[str, str]:
        """The title of each game that has been played, by its id."""
        with self._file.reading() as database:
            found = database.execute(
                "SELECT json_extract(json, '$.id'), json_extract(json, '$.title') FROM specs "
                "WHERE json_valid(json) ORDER BY 2"
            )
            return dict(found.fetchall())

    def tags(self) -> list[str]:
        with self._file.reading() as database:
            return [tag for (tag,) in database.execute("SELECT DISTINCT tag FROM tags ORDER BY 1")]

    def star(self, match_ids: Sequence[int], starred: bool = True) -> None:
        with self._file.writing() as database:
            database.execute(
                f"UPDATE matches SET starred = ? WHERE id {CHOSEN}",
                [starred, json.dumps(match_ids)],
            )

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
            put_tags(database, match_ids, added)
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
            undelete(database, match_ids)

    def disk_use(self) -> int:
        """The bytes of the store's file, once its log is folded in."""
        with self._file.reading() as database:
            found = database.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            )
            return int(found.fetchone()[0])

    def preview(self, plan: CleanUp) -> tuple[Amount, Amount]:
        """What `clean_up` would take: by the plan, and of the deleted matches."""
        with self._file.reading() as database:
            by_plan, deleted = (
                Amount._make(
                    database.execute(
                        f"SELECT count(*), coalesce(sum(size), 0) FROM matches WHERE {where}", given
                    ).fetchone()
                )
                for where, given in (_taken_by(plan), Query(deleted=True).where())
            )
        return by_plan, deleted

    def clean_up(self, plan: CleanUp, progress: Progress = no_progress) -> int:
        """Cannot be undone. Returns the bytes given back. `progress` may stop it by raising."""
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
