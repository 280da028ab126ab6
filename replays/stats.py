"""Results per agent. An edited script stays one agent; two files of one name are two."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from sqlite_utils import Database

from kumite.replays.record import Outcome

_COUNTED = "outcome IS NOT NULL AND game = coalesce(?, game)"


class _Agent(NamedTuple):
    name: str
    kind: str
    source: str


@dataclass(frozen=True)
class AgentStats:
    """Wins, losses and draws are of fought matches that the agent played by itself."""

    name: str  # with its folder, where another agent has the same name
    kind: str
    wins: int
    losses: int
    draws: int
    forfeit_wins: int
    forfeit_losses: int
    taken_over: int

    @property
    def fought(self) -> int:
        return self.wins + self.losses + self.draws

    @property
    def win_rate(self) -> float | None:
        return self.wins / self.fought if self.fought else None


def agent_stats(database: Database, game: str | None) -> list[AgentStats]:
    counts = _counts(database, game)
    stats = [
        AgentStats(label, agent.kind, *(counts[agent][outcome] for outcome in Outcome))
        for agent, label in _labels(counts).items()
    ]
    return sorted(stats, key=lambda agent: (-(agent.win_rate or 0), -agent.fought, agent.name))


def agent_history(
    database: Database, label: str, kind: str, game: str | None
) -> list[tuple[int, Outcome]]:
    agents = database.execute(
        f"SELECT DISTINCT name, kind, source FROM seats WHERE {_COUNTED}", [game]
    )
    for agent, its_label in _labels([*map(_Agent._make, agents)]).items():
        if (its_label, agent.kind) == (label, kind):
            found = database.execute(
                "SELECT match_id, outcome FROM seats WHERE name = ? AND kind = ? AND source = ? "
                f"AND {_COUNTED} ORDER BY match_id, seat",
                [*agent, game],
            )
            return [(match_id, Outcome(outcome)) for match_id, outcome in found]
    return []


def _counts(database: Database, game: str | None) -> dict[_Agent, Counter[str]]:
    counts: dict[_Agent, Counter[str]] = defaultdict(Counter)
    for *agent, outcome, count in database.execute(
        f"SELECT name, kind, source, outcome, count(*) FROM seats WHERE {_COUNTED} "
        "GROUP BY name, kind, source, outcome",
        [game],
    ):
        counts[_Agent(*agent)][outcome] = count
    return counts


def _labels(agents: Collection[_Agent]) -> dict[_Agent, str]:
    """The shortest of its name, its name and folder, or its name and path, that is its alone."""
    forms = {
        agent: (
            agent.name,
            f"{agent.name} ({PurePath(agent.source).parent.name})",
            f"{agent.name} ({agent.source})",
        )
        for agent in agents
    }
    uses = Counter((form, agent.kind) for agent in agents for form in set(forms[agent]))
    return {
        agent: next((form for form in forms[agent] if uses[form, agent.kind] == 1), agent.name)
        for agent in agents
    }
