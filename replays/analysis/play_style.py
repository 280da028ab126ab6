"""How an agent fights: the match report's figures, summed over its recent matches."""

from dataclasses import dataclass, replace

from kumite.replays.analysis.report import Figure, profile_of
from kumite.replays.statistics.results import FOUGHT, AgentStats
from kumite.replays.storage.query import MatchKind, Query
from kumite.replays.storage.reading import DamagedReplay, EmptiedReplay, NoSuchReplay
from kumite.replays.store import Store
from kumite.system.progress import Progress, no_progress

RECENT_MATCHES = 30


@dataclass(frozen=True)
class PlayStyle:
    name: str
    figures: dict[str, Figure]
    match_ids: tuple[int, ...]

    def matches(self) -> Query:
        return Query(among=self.match_ids)

    def to_json(self) -> dict[str, object]:
        figures = {
            name.lower().replace(" ", "_"): None if each.value is None else round(each.value, 2)
            for name, each in self.figures.items()
        }
        return {"agent": self.name, "matches": len(self.match_ids), **figures}


def recent_seats(store: Store, agent: AgentStats) -> list[tuple[int, int]]:
    """Returns the match's id and the seat for each of the agent's newest fought matches."""
    recent = replace(agent.matches(FOUGHT), kind=MatchKind.WITH_FRAMES)
    return store.statistics.seats_of(agent, recent, RECENT_MATCHES)


class Profiler:
    """Reads each match once, however often it is asked."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], dict[str, Figure]] = {}

    def profile(
        self, store: Store, agent: AgentStats, progress: Progress = no_progress
    ) -> PlayStyle:
        seats = recent_seats(store, agent)
        sums: dict[str, Figure] = {}
        used: dict[int, None] = {}
        for number, (match_id, seat) in enumerate(seats):
            progress(f"Reading {agent.name}'s matches", number / len(seats))
            if (match_id, seat) not in self._known:
                try:
                    self._known[match_id, seat] = profile_of(store.replay(match_id), seat)
                except (DamagedReplay, EmptiedReplay, NoSuchReplay):
                    continue
            used[match_id] = None
            for name, figure in self._known[match_id, seat].items():
                sums[name] = sums[name] + figure if name in sums else figure
        return PlayStyle(agent.name, sums, tuple(used))
