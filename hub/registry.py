"""A hub's private side: entrants, their tokens' hashes, entries and logs, and where files lie."""

import hashlib
import json
import secrets
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from sqlite_utils import Database

from kumite.agents.builtin import BUILT_IN
from kumite.agents.files.manifest import LONGEST_NAME
from kumite.agents.library.package import SUFFIX
from kumite.agents.text import printable
from kumite.errors import UsageError, unknown
from kumite.hub.competition import Competition
from kumite.hub.messages import EntryState, HubEntry, Refusal
from kumite.matches.site.tables import agent_id
from kumite.replays.storage.database import DatabaseFile, Schema, explain
from kumite.replays.storage.query import LARGEST_ID
from kumite.system.home import home

KIND = "image"  # as which every entry plays

_TABLES = (
    "CREATE TABLE hub (uid TEXT NOT NULL, name TEXT NOT NULL)",
    "INSERT INTO hub VALUES (lower(hex(randomblob(6))), 'Kumite hub')",
    "CREATE TABLE entrants (name TEXT PRIMARY KEY, token_hash TEXT UNIQUE)",
    """CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        owner TEXT NOT NULL REFERENCES entrants,
        kind TEXT NOT NULL,
        version TEXT NOT NULL,
        submitted TEXT NOT NULL,
        state TEXT NOT NULL,
        reason TEXT NOT NULL DEFAULT '',
        games TEXT NOT NULL,
        matches INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX entries_by_owner ON entries (owner)",
    """CREATE TABLE logs (
        id INTEGER PRIMARY KEY,
        entry INTEGER NOT NULL REFERENCES entries,
        text TEXT NOT NULL
    )""",
    "CREATE INDEX logs_by_entry ON logs (entry)",
)
_SCHEMA = Schema(migrations=[_TABLES])  # a released migration never changes: append a new one
_LOGGED_MATCHES = 10  # the newest, beside the log of the check


class Participant(NamedTuple):
    name: str
    has_token: bool
    entries: int


class Submission(NamedTuple):
    """An upload that has been looked into."""

    name: str
    kind: str
    version: str
    games: list[str]


def source_of(entry_id: int) -> str:
    """Returns what its matches are stored under. It is no agent spec, so nothing can run it."""
    return f"hub:{entry_id}"


class HubFiles(NamedTuple):
    """The paths of a hub's files. Its workers get these, and no database."""

    folder: Path
    uid: str

    @property
    def store_path(self) -> Path:
        return self.folder / "matches.db"

    @property
    def uploads(self) -> Path:
        return self.folder / "uploads"

    def package_of(self, entry_id: int) -> Path:
        return self.uploads / f"{entry_id}{SUFFIX}"

    def folder_of(self, entry_id: int) -> Path:
        return self.folder / "entries" / str(entry_id)

    def image_of(self, entry_id: int) -> str:
        return f"kumite-hub-{self.uid}:{entry_id}"


class Registry:
    """Any thread may use it, and several processes at once."""

    def __init__(self) -> None:
        path = home() / "hub" / "hub.db"
        try:
            path.parent.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise explain(path, error) from error
        self._file = DatabaseFile(path, _SCHEMA)
        ((uid, self.name),) = self._file.query("SELECT uid, name FROM hub")
        self.files = HubFiles(path.parent, uid)

    def close(self) -> None:
        self._file.close()

    def rename(self, name: str) -> None:
        self._file.change("UPDATE hub SET name = ?", [name])
        self.name = name

    def entrants(self) -> list[Participant]:
        found = self._file.query(
            "SELECT name, token_hash IS NOT NULL, "
            "(SELECT count(*) FROM entries WHERE owner = entrants.name) FROM entrants"
        )
        entrants = [Participant(name, bool(held), count) for name, held, count in found]
        return sorted(entrants, key=lambda entrant: entrant.name.casefold())

    def new_token(self, name: str) -> str:
        """The entrant's earlier token, if any, stops working."""
        name = self._known(name) or name.strip()
        if not 0 < len(name) <= LONGEST_NAME or printable(name) != name:
            raise UsageError(f"An entrant's name is one line of 1 to {LONGEST_NAME} characters.")
        token = f"kumite_{secrets.token_hex(24)}"
        self._file.change("REPLACE INTO entrants VALUES (?, ?)", [name, _hashed(token)])
        return token

    def revoke(self, name: str) -> None:
        if not (known := self._known(name)):
            raise unknown("entrant", name, (entrant.name for entrant in self.entrants()))
        self._file.change("UPDATE entrants SET token_hash = NULL WHERE name = ?", [known])

    def holder_of(self, token: str) -> str | None:
        found = self._file.query("SELECT name FROM entrants WHERE token_hash = ?", [_hashed(token)])
        return found[0][0] if found else None

    def entries(self, owner: str | None = None) -> list[HubEntry]:
        """Lists the entries, oldest first."""
        with self._file.reading() as database:
            return _entries(database, "owner = coalesce(?, owner)", owner)

    def entry(self, entry_id: int, owner: str) -> HubEntry:
        with self._file.reading() as database:
            found = _entries(database, "id = ? AND owner = ?", _bounded(entry_id), owner)
        if not found:  # the same whether it is another's or nobody's
            raise Refusal(404, f"You have no entry {entry_id}.")
        return found[0]

    def check_quota(self, owner: str, competition: Competition) -> None:
        _check_quota(self.entries(owner), competition)

    def accept(
        self, owner: str, candidate: Submission, upload: Path, competition: Competition
    ) -> tuple[HubEntry, bool]:
        """Takes the file, and tells whether the entry is new. Once this returns, it is on disk."""
        with self._file.writing() as database:
            own = _entries(database, "owner = ?", owner)
            for entry in own:
                if entry.version == candidate.version and entry.state != EntryState.REJECTED:
                    return entry, False
            _check_quota(own, competition)
            added = database.execute(
                "INSERT INTO entries (name, owner, kind, version, submitted, state, games) "
                "VALUES (:name, :owner, :kind, :version, :submitted, :state, :games)",
                candidate._asdict()
                | {
                    "name": _free_name(database, candidate.name),
                    "owner": owner,
                    "submitted": datetime.now(UTC).isoformat(timespec="seconds"),
                    "state": EntryState.QUEUED,
                    "games": json.dumps(candidate.games),
                },
            )
            (entry,) = _entries(database, "id = ?", added.lastrowid)
            upload.replace(self.files.package_of(entry.id))
        return entry, True

    def judge(self, entry_id: int, games: list[str], reason: str, log: str) -> None:
        """Stores the result of an entry's check. One that can play no game is rejected."""
        state = EntryState.CHECKED if games else EntryState.REJECTED
        with self._file.writing() as database:
            database.execute(
                "UPDATE entries SET state = ?, games = ?, reason = ? WHERE id = ?",
                [state, json.dumps(games), reason, entry_id],
            )
            database.execute("INSERT INTO logs (entry, text) VALUES (?, ?)", [entry_id, log])

    def advance(self, entry_id: int, state: EntryState, matches: int) -> None:
        statement = "UPDATE entries SET state = ?, matches = ? WHERE id = ?"
        self._file.change(statement, [state, matches, entry_id])

    def add_to_log(self, entry_id: int, text: str) -> None:
        with self._file.writing() as database:
            database.execute("INSERT INTO logs (entry, text) VALUES (?, ?)", [entry_id, text])
            found = database.execute("SELECT id FROM logs WHERE entry = ? ORDER BY id", [entry_id])
            stale = found.fetchall()[1:-_LOGGED_MATCHES]
            database.conn.executemany("DELETE FROM logs WHERE id = ?", stale)

    def log(self, entry_id: int) -> str:
        found = self._file.query("SELECT text FROM logs WHERE entry = ? ORDER BY id", [entry_id])
        return "\n\n".join(text for (text,) in found)

    def _known(self, name: str) -> str:
        names = (entrant.name for entrant in self.entrants())
        return next((each for each in names if each.casefold() == name.strip().casefold()), "")


def _hashed(token: str) -> str:
    """A token is random and long, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _bounded(number: int) -> int:
    return max(0, min(number, LARGEST_ID))


def _entries(database: Database, where: str, *values: Any) -> list[HubEntry]:
    return [
        HubEntry.model_validate(
            row
            | {"games": json.loads(row["games"]), "agent_id": agent_id(KIND, source_of(row["id"]))}
        )
        for row in database.query(f"SELECT * FROM entries WHERE {where} ORDER BY id", values)
    ]


def _check_quota(own: list[HubEntry], competition: Competition) -> None:
    if competition.closed:
        raise Refusal(403, f"The deadline has passed: it was {competition.deadline_text}.")
    if sum(entry.state != EntryState.REJECTED for entry in own) >= competition.entries:
        raise Refusal(403, f"You have {competition.entries} entries, the most that this hub takes.")
    if len(own) >= competition.entries_per_day:
        free = own[-competition.entries_per_day].submitted + timedelta(days=1)
        if (wait := (free - datetime.now(UTC)).total_seconds()) > 0:
            raise Refusal(
                429,
                f"This hub takes {competition.entries_per_day} uploads from you in 24 hours. "
                f"Try again after {free:%Y-%m-%d %H:%M} UTC.",
                int(wait) + 1,
            )


def _free_name(database: Database, preferred: str) -> str:
    """No entry passes for another, for a built-in agent or for the CPU."""
    stem = " ".join(printable(preferred).split())[: LONGEST_NAME - 16] or "agent"
    if stem.casefold().startswith("cpu"):
        stem = f"agent {stem}"
    names = database.execute("SELECT name FROM entries WHERE state != ?", [EntryState.REJECTED])
    taken = {*BUILT_IN, "human", *(name.casefold() for (name,) in names)}
    choices = (stem, *(f"{stem} {number}" for number in range(2, len(taken) + 2)))
    return next(name for name in choices if name.casefold() not in taken)
