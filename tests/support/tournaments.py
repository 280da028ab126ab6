"""Runs tournaments for tests, and makes up results for those that need no match."""

import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from kumite.matches.executors import Done, Executor
from kumite.matches.executors.contract import attempt
from kumite.matches.tournaments import playing
from kumite.matches.tournaments.director import Director
from kumite.matches.tournaments.registration import create
from kumite.matches.tournaments.rules import TournamentEntry, TournamentRules
from kumite.matches.tournaments.standings import standings_of
from kumite.matches.tournaments.state import Entrant, Tournament

PUNCHER = "def act(observation):\n    return 0, 1\n"


class InProcess(Executor):
    """Saves starting a worker. `fault` may give a failure in place of making a call."""

    slots = 2

    def __init__(self, fault=lambda key: ""):
        self.calls, self._waiting, self._fault = [], [], fault

    def share(self, folder):
        return partial(Path, folder)

    def submit(self, key, function, *arguments):
        self._waiting.append((key, function, arguments))

    def collect(self, seconds):
        key, function, arguments = self._waiting.pop(0)
        self.calls.append(key)
        if failure := self._fault(key):
            return [Done(key, failure=failure)]
        return [Done(key, *attempt(function, *arguments))]

    def close(self):
        self._waiting.clear()
        # A real worker's game and store end with its process.
        playing._CACHE._held.close()
        playing._CACHE._key = None


def enter(store, *agents, **rules):
    entries = [
        each if isinstance(each, TournamentEntry) else TournamentEntry(agent=str(each))
        for each in agents
    ]
    return create(store, TournamentRules.checked(**{"pairs": 1, "seed": 1} | rules), entries)


def finish(store, tournament_id, executor=None):
    assert Director(store, tournament_id, lambda: executor or InProcess()).run()
    return standings_of(store, tournament_id)


def run(store, *agents, **rules):
    return finish(store, enter(store, *agents, **rules))


def outcome(standings):
    """All of its results but the ids, which go by the order of arrival."""
    return {fixture: result._replace(match_id=0) for fixture, result in standings.results.items()}


def committed(home):
    try:
        with closing(sqlite3.connect(f"{(home / 'kumite.db').as_uri()}?mode=ro", uri=True)) as file:
            return file.execute("SELECT count(*) FROM results").fetchone()[0]
    except sqlite3.Error:  # it is not made yet
        return 0


def imagined(count, **rules):
    entrants = tuple(Entrant(f"e{n}", "", "script", f"e{n}", "", n == 0) for n in range(count))
    return Tournament(
        1, "", datetime.now(UTC), TournamentRules.checked(**rules), "1", None, entrants
    )


def store_result(store, first, second, winner, seed=None, **columns):
    """A match without frames. A player is a name, or a name, a source and a version."""
    match = {
        "uid": uuid.uuid4().hex,
        "started": datetime.now(UTC).isoformat(),
        "day": "",
        "game": "dojo",
        "rules_version": "1",
        "spec": "",
        "frames": 1,
        "checksum": uuid.uuid4().hex,
        "clock": "lockstep",
        "ending": "knockout",
        "rated": 1,
        "seed": uuid.uuid4().int % 2**40 if seed is None else seed,
        "winner": winner,
    } | columns
    with store.file.writing() as database:
        database.execute("INSERT OR IGNORE INTO specs VALUES ('', '')")
        insert = f"INSERT INTO matches ({', '.join(match)}) VALUES (:{', :'.join(match)})"
        match_id = database.execute(insert, match).lastrowid
        for seat, player in enumerate((first, second)):
            name, source, version = (player, player, "") if isinstance(player, str) else player
            who = [name, "cpu" if name.startswith("cpu:") else "script", source]
            database.execute("INSERT OR IGNORE INTO players VALUES (NULL, ?, ?, ?)", who)
            database.execute(
                "INSERT INTO seats (match_id, seat, player, version, character, view) "
                "SELECT ?, ?, id, ?, '', '{}' FROM players WHERE (name, kind, source) = (?, ?, ?)",
                [match_id, seat, version, *who],
            )
