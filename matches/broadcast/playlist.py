"""What a broadcast shows. Every match on air is a replay, so no stream can disturb one."""

import threading
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kumite.matches.ratings.ranking import Rank
from kumite.matches.ratings.tally import Tally
from kumite.replays.names import distinct_names
from kumite.replays.record import MatchRecord, Outcome
from kumite.replays.store import Store


class ScheduledMatch(NamedTuple):
    match_id: int
    caption: str = ""  # such as "Match 3 of 12"


class StandingsLine(NamedTuple):
    """One agent in the standings."""

    name: str
    tally: Tally
    rank: Rank | None  # None if it is provisional
    note: str = ""  # such as its rating


class _Agent(NamedTuple):
    name: str
    kind: str
    source: str
    version: str


class Playlist(ABC):
    title = "Kumite"

    @abstractmethod
    def matches(self, stopped: threading.Event) -> Iterator[ScheduledMatch]:
        """It may take any time over the next one, as long as it heeds `stopped`."""

    def interrupt(self) -> None:  # noqa: B027
        """Another thread calls it once `stopped` is set, to end work that cannot poll that."""

    def standings(self, shown: Sequence[MatchRecord]) -> list[StandingsLine]:
        """Ranks the agents by the matches that have been shown."""
        outcomes: dict[_Agent, Counter[Outcome]] = defaultdict(Counter)
        for record in shown:
            for seat, player in enumerate(record.players):
                counts = outcomes[_Agent(player.name, player.kind, player.source, player.version)]
                if outcome := record.result and record.result.outcome(seat):
                    counts[outcome] += 1
        tallies = dict(
            zip(distinct_names(list(outcomes)), map(Tally.of, outcomes.values()), strict=True)
        )
        points = sorted((tally.points for tally in tallies.values()), reverse=True)
        lines = [
            StandingsLine(name, each, Rank.exactly(1 + points.index(each.points)))
            for name, each in tallies.items()
        ]
        return sorted(lines, key=lambda line: (line.rank, line.tally.matches, line.name))


class ReplayPlaylist(Playlist):
    """Shows stored matches in the order given."""

    def __init__(self, store: Store, match_ids: Sequence[int]) -> None:
        self._match_ids = list(match_ids)
        for match_id in match_ids:  # a wrong id is refused before anything is on air
            store.record(match_id)

    def matches(self, stopped: threading.Event) -> Iterator[ScheduledMatch]:
        for number, match_id in enumerate(self._match_ids, 1):
            yield ScheduledMatch(match_id, f"Match {number} of {len(self._match_ids)}")
