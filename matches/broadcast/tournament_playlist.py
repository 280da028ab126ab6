"""A playlist that follows a tournament."""

import threading
from collections.abc import Iterator, Sequence

from kumite.matches.broadcast.playlist import Playlist, ScheduledMatch, StandingsLine
from kumite.matches.tournaments.standings import Standing, Standings, standings_of
from kumite.replays.record import MatchRecord
from kumite.replays.store import Store

_POLL_SECONDS = 1.0


class TournamentPlaylist(Playlist):
    """Its matches in their order, each once it has been played, whichever process plays them.

    The standings count only what has been on air, so they give no result away.
    """

    def __init__(self, store: Store, tournament_id: int) -> None:
        self._store = store
        self._latest = standings_of(store, tournament_id)
        self.title = self._latest.tournament.name

    def matches(self, stopped: threading.Event) -> Iterator[ScheduledMatch]:
        passed = set()
        while True:
            self._latest = latest = standings_of(self._store, self._latest.tournament.id)
            waiting = [each for each in latest.counted.items() if each[0] not in passed]
            numbers = {fixture: number for number, fixture in enumerate(latest.plan.fixtures, 1)}
            for fixture, result in waiting:
                passed.add(fixture)
                if result.match_id is not None:
                    caption = f"Match {numbers[fixture]} of {latest.plan.total}"
                    yield ScheduledMatch(result.match_id, caption)
            if not waiting and (latest.finished or stopped.wait(_POLL_SECONDS)):
                return

    def standings(self, shown: Sequence[MatchRecord]) -> list[StandingsLine]:
        latest, seen = self._latest, {record.id for record in shown}
        order = list(latest.results.items())
        aired = [number for number, (_, result) in enumerate(order) if result.match_id in seen]
        so_far = latest
        if len(aired) < sum(result.match_id is not None for result in latest.counted.values()):
            # A result that has no replay to show counts once a later one has been on air.
            known = {
                fixture: result
                for fixture, result in order[: max(aired, default=-1) + 1]
                if result.match_id in seen or not result.match_id or fixture not in latest.counted
            }
            so_far = Standings(latest.tournament, known)
        return [_line(row) for row in so_far.rows]


def _line(row: Standing) -> StandingsLine:
    note = ""
    if row.arcade:
        note = f"{row.arcade.score:.0f} points"
    elif row.rating:
        note = row.rating.summary
    return StandingsLine(row.name, row.tally, row.rank, note)
