"""Tournaments in the store. A result and its replay are written together, or not at all."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from kumite.errors import StoreError, UsageError
from kumite.matches.achievements.repository import put_unlocks
from kumite.matches.achievements.rules import Unlock, rules_hash
from kumite.matches.tournaments.rules import TournamentRules
from kumite.matches.tournaments.state import Entrant, Fixture, FixtureResult, Results, Tournament
from kumite.replays.record import Ending, MatchHeader, MatchRecord
from kumite.replays.scope import parsed, written
from kumite.replays.storage import tallies, writing
from kumite.replays.storage.claims import WriterLock
from kumite.replays.storage.query import LARGEST_ID
from kumite.replays.store import Store

_ENTRANTS = """SELECT tournament, name, owner, kind, source, frozen, challenger FROM entrants
    WHERE tournament BETWEEN ? AND ? ORDER BY tournament, number"""
_ENTRANT = "WHERE tournament = ? AND number = ?"
_SEATS_WITHOUT_VERSION = """SELECT match_id, seat FROM results JOIN seats USING (match_id)
    WHERE tournament = ?1 AND ?2 IN (first, second) AND seat = (p1 != ?2) AND version = ''"""


class PackedMatch(NamedTuple):
    """A whole match on its way from a worker to the store."""

    record: MatchRecord
    header: MatchHeader
    chunks: list[writing.PackedChunk]
    snapshots: list[tuple[int, bytes]]
    unlocks: list[Unlock]


class PlayedFixture(NamedTuple):
    result: FixtureResult
    match: PackedMatch | None  # None stores the result alone
    absent: bool = False  # an entrant forfeited before its first action


class TournamentRepository:
    def __init__(self, store: Store) -> None:
        self._store, self._file = store, store.file

    def folder_of(self, uid: str) -> Path:
        """Holds the frozen entrants, and while it runs, the matches in progress."""
        return self._store.path.with_name("tournaments") / uid

    def claim_of(self, tournament: Tournament) -> WriterLock:
        """Returns the lock that is held by whoever runs or changes it."""
        return self._store.claim(tournament.uid)

    def tournaments(self) -> list[Tournament]:
        """Lists the tournaments, newest first."""
        return self._read(0, LARGEST_ID)

    def tournament(self, tournament_id: int) -> Tournament:
        if 0 < tournament_id <= LARGEST_ID and (found := self._read(tournament_id, tournament_id)):
            return found[0]
        raise UsageError(
            f"There is no tournament {tournament_id}. Choose one from the list "
            "(`kumite tournament list`)."
        )

    def results(self, tournament_id: int) -> Results:
        found = self._file.query(
            "SELECT first, second, pair, leg, results.ending, results.winner, results.checksum, "
            "results.detail, score, stages, matches.id, p1 FROM results LEFT JOIN matches "
            "ON matches.id = match_id AND deleted IS NULL WHERE tournament = ?",
            [max(0, min(tournament_id, LARGEST_ID))],
        )
        return {Fixture(*row[:4]): FixtureResult(Ending(row[4]), *row[5:]) for row in found}

    def begin(
        self, uid: str, rules: TournamentRules, version: str, entrants: Sequence[Entrant]
    ) -> int:
        with self._file.writing() as database:
            added = database.execute(
                "INSERT INTO tournaments (uid, created, rules, rules_version) VALUES (?, ?, ?, ?)",
                [uid, datetime.now(UTC).isoformat(), rules.model_dump_json(), version],
            )
            assert added.lastrowid is not None
            _enter(database, added.lastrowid, entrants, 0)
            return int(added.lastrowid)

    def enter(self, tournament: Tournament, entrants: Sequence[Entrant]) -> None:
        with self._file.writing() as database:
            _enter(database, tournament.id, entrants, len(tournament.entrants))
            database.execute("UPDATE tournaments SET finished = NULL WHERE id = ?", [tournament.id])

    def commit(
        self, tournament_id: int, played: Iterable[tuple[Fixture, PlayedFixture]]
    ) -> Results:
        """A second result for one fixture breaks the table's key, and nothing is written."""
        stored, definitions = {}, rules_hash()
        with self._file.writing() as database:
            for fixture, (result, match, _) in played:
                stored[fixture] = result
                if match:
                    seats = result.seats(fixture)
                    record = _with_versions(database, tournament_id, seats, match.record)
                    match_id = _put(database, match._replace(record=record), definitions)
                    stored[fixture] = result._replace(match_id=match_id)
                row = [tournament_id, *fixture, *stored[fixture]]
                columns = ", ".join(("tournament", *Fixture._fields, *FixtureResult._fields))
                database.execute(
                    f"INSERT INTO results ({columns}) VALUES (?{', ?' * len(row[1:])})", row
                )
        return stored

    def restate(
        self, tournament_id: int, uid: str, rules: TournamentRules, limits: dict[str, float | str]
    ) -> None:
        """Puts on record the limits under which its matches were really played."""
        with self._file.writing() as database:
            database.execute(
                "UPDATE tournaments SET uid = ?, rules = ? WHERE id = ?",
                [uid, rules.model_dump_json(), tournament_id],
            )
            played = database.execute(
                "SELECT id, conditions FROM results JOIN matches ON id = match_id "
                "WHERE tournament = ?",
                [tournament_id],
            ).fetchall()
            with tallies.recounting(database, [match_id for match_id, _ in played]):
                database.conn.executemany(
                    "UPDATE matches SET conditions = ? WHERE id = ?",
                    [(written(parsed(old) | limits), match_id) for match_id, old in played],
                )

    def finish(self, tournament_id: int) -> None:
        self._file.change(
            "UPDATE tournaments SET finished = ? WHERE id = ? AND finished IS NULL",
            [datetime.now(UTC).isoformat(), tournament_id],
        )

    def counts_by_meeting(self, tournament_id: int) -> dict[tuple[int, int], int]:
        """Counts the results of each pair of entrants."""
        statement = "SELECT first, second, count(*) FROM results WHERE tournament = ? GROUP BY 1, 2"
        found = self._file.query(statement, [tournament_id])
        return {(first, second): count for first, second, count in found}

    def take_out_match(self) -> tuple[list[writing.PackedChunk], list[tuple[int, bytes]]]:
        """Empties a worker's own store, and returns the chunks and snapshots of its one match."""
        columns = ", ".join(writing.PackedChunk._fields)
        with self._file.writing() as database:
            chunks = database.execute(f"SELECT {columns} FROM chunks").fetchall()
            snapshots = database.execute("SELECT frame, data FROM snapshots").fetchall()
            database.execute("DELETE FROM matches")
        return list(map(writing.PackedChunk._make, chunks)), snapshots

    def _read(self, low: int, high: int) -> list[Tournament]:
        entrants = defaultdict(list)
        with self._file.reading() as database:
            for number, *texts, challenger in database.execute(_ENTRANTS, [low, high]):
                entrants[number].append(Entrant._make([*texts, bool(challenger)]))
            found = database.execute(
                "SELECT * FROM tournaments WHERE id BETWEEN ? AND ? ORDER BY id DESC", [low, high]
            ).fetchall()
        try:
            return [
                Tournament(
                    id=number,
                    uid=uid,
                    created=datetime.fromisoformat(created),
                    rules=_rules_of(rules),
                    rules_version=version,
                    finished=finished and datetime.fromisoformat(finished),
                    entrants=tuple(entrants[number]),
                )
                for number, uid, created, rules, version, finished in found
            ]
        except (ValueError, TypeError) as error:
            raise StoreError(f"A tournament in {self._store.path} is damaged: {error}") from error


def _with_versions(
    database: Database, tournament_id: int, entrants: Sequence[int], record: MatchRecord
) -> MatchRecord:
    """An agent that fails to load cannot tell its version, but its frozen copy does not change.

    So such a forfeit goes to the version that the entrant has in its other matches.
    """
    players = list(record.players)
    for seat, entrant in enumerate(entrants):
        key = [tournament_id, entrant]
        found = database.execute(f"SELECT version FROM entrants {_ENTRANT}", key).fetchone()
        known, own = found[0] if found else "", players[seat].version
        if known and not own:
            players[seat] = replace(players[seat], version=known)
        elif own and found and not known:
            database.execute(f"UPDATE entrants SET version = ? {_ENTRANT}", [own, *key])
            if earlier := database.execute(_SEATS_WITHOUT_VERSION, key).fetchall():
                with tallies.recounting(database, [match_id for match_id, _ in earlier]):
                    database.conn.executemany(
                        "UPDATE seats SET version = ? WHERE match_id = ? AND seat = ?",
                        [(own, *each) for each in earlier],
                    )
    return replace(record, players=(players[0], players[1]))


def _put(database: Database, match: PackedMatch, definitions: str) -> int:
    assert match.record.result is not None
    match_id = writing.begin_match(database, match.record, match.header)
    writing.put_chunks(database, match_id, match.chunks)
    writing.put_blobs(database, "snapshots", match_id, match.snapshots)
    writing.put_result(database, match_id, match.record.result, final=True)
    put_unlocks(database, match_id, match.unlocks, definitions)
    return match_id


def _enter(database: Database, tournament_id: int, entrants: Sequence[Entrant], first: int) -> None:
    database.conn.executemany(
        "INSERT INTO entrants VALUES (?, ?, ?, ?, ?, ?, ?, ?, '')",
        ((tournament_id, number, *entrant) for number, entrant in enumerate(entrants, first)),
    )


def _rules_of(stored: str) -> TournamentRules:
    """A comparison that was begun without the early stop keeps all of its pairs."""
    return TournamentRules(**{"early_stop": False} | json.loads(stored))
