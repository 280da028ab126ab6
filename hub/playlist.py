"""A broadcast's playlist that follows a hub."""

import threading
from collections.abc import Iterator, Sequence

from kumite.engine.cpu import CPU
from kumite.matches.broadcast.playlist import Playlist, ScheduledMatch, StandingsLine
from kumite.matches.ratings import leaderboard
from kumite.matches.ratings.repository import RatingRepository
from kumite.replays.record import MatchRecord
from kumite.replays.store import Store

_POLL_SECONDS = 1.0
_LOOKED_AT = 50  # of the newest matches


class HubPlaylist(Playlist):
    """A hub plays faster than anyone watches, so each match on air is the newest not yet shown."""

    def __init__(self, store: Store, title: str, count: int | None = None) -> None:
        self.title = title
        self._store, self._count = store, count
        self._tables: dict[str, list[StandingsLine]] = {}

    def matches(self, stopped: threading.Event) -> Iterator[ScheduledMatch]:
        shown: set[int] = set()
        while len(shown) != self._count:
            newest = (m for m in self._store.matches(_LOOKED_AT) if m.id not in shown)
            match = next((m for m in newest if m.result and m.result.ending.fought), None)
            if match and match.id:
                shown.add(match.id)
                self._tables[match.game] = self._table(match.game)  # while another is on air
                yield ScheduledMatch(match.id, f"Match {match.id}")
            elif stopped.wait(_POLL_SECONDS):
                return

    def standings(self, shown: Sequence[MatchRecord]) -> list[StandingsLine]:
        return self._tables[shown[-1].game] if shown else []

    def _table(self, game: str) -> list[StandingsLine]:
        boards = [board for board in RatingRepository(self._store).boards() if board.game == game]
        rows = leaderboard.leaderboard(self._store, boards[0]).agents if boards else []
        return [
            StandingsLine(row.name, row.tally, row.rank, row.rating.summary)
            for row in rows
            if row.agent.kind != CPU
        ]
