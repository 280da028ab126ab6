"""Results per agent. An edited script stays one agent; two files of one name are two.

Results of two games, or of two versions of a game's rules, are never pooled.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import PurePath
from typing import Any, NamedTuple

from sqlite_utils import Database

from kumite.replays.record import Outcome
from kumite.replays.storage.query import Behind, Query
from kumite.replays.storage.tallies import Facet

FOUGHT = (Outcome.WIN, Outcome.LOSS, Outcome.DRAW)

_COUNTS = ("wins", "losses", "draws", "forfeit_wins", "forfeit_losses", "taken_over")
Z_95 = 1.959964
_SUBJECTS = {
    Facet.ALL: "{}",
    Facet.VERSION: "{}, version {}",
    Facet.OPPONENT: "{} against {}",
    Facet.CHARACTER: "{} as {}",
    Facet.SIDE: "{} as {}",
    Facet.DATE: "{}, {}",
}


class Scope(NamedTuple):
    game: str
    rules_version: str


class Agent(NamedTuple):
    id: int  # in this store
    name: str  # with its folder or kind, where another agent has the same name
    kind: str


@dataclass(frozen=True)
class AgentStats:
    """One agent's results, or the part of them in which `facet` has one value.

    Wins, losses and draws are of fought matches in which no person stood in for an agent.
    """

    scope: Scope
    agent: Agent
    facet: Facet
    value: str | int
    label: str  # the value, for people
    wins: int
    losses: int
    draws: int
    forfeit_wins: int
    forfeit_losses: int
    taken_over: int
    until: str | None = field(default=None, kw_only=True)  # the last of several pooled days

    @property
    def name(self) -> str:
        return self.agent.name

    @property
    def kind(self) -> str:
        return self.agent.kind

    @property
    def fought(self) -> int:
        return self.wins + self.losses + self.draws

    @property
    def win_rate(self) -> float | None:
        return self.wins / self.fought if self.fought else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson_interval(self.wins, self.fought) if self.fought else None

    @property
    def title(self) -> str:
        """What tells this row from the others of its table."""
        return self.name if self.facet is Facet.ALL else self.label or "(none)"

    @property
    def subject(self) -> str:
        return _SUBJECTS[self.facet].format(self.name, self.title)

    @property
    def forfeits_text(self) -> str:
        return f"{self.forfeit_wins:,} / {self.forfeit_losses:,}"

    @property
    def rate_text(self) -> str:
        return "" if self.win_rate is None else f"{self.win_rate:.0%}"

    @property
    def interval_text(self) -> str:
        if self.interval is None:
            return ""
        return f"{100 * self.interval[0]:.0f} to {self.interval[1]:.0%}"

    def to_json(self) -> dict[str, object]:
        low, high = self.interval or (None, None)
        return {
            **self.scope._asdict(),
            "agent": self.name,
            "kind": self.kind,
            **({} if self.facet is Facet.ALL else {self.facet.value: self.label}),
            **{name: getattr(self, name) for name in (*_COUNTS, "win_rate")},
            "win_rate_low": low,
            "win_rate_high": high,
        }

    def matches(self, outcomes: Iterable[Outcome] = Outcome) -> Query:
        """The matches behind these figures, or behind some of them."""
        behind = Behind(self.agent.id, self.facet, self.value, tuple(outcomes), self.until)
        return Query(game=self.scope.game, rules_version=self.scope.rules_version, behind=behind)


def wilson_interval(wins: int, matches: int) -> tuple[float, float]:
    """Wilson's 95% interval, which keeps a width after a clean sweep."""
    square = Z_95**2
    middle = (wins + square / 2) / (matches + square)
    half = Z_95 * math.sqrt(wins * (matches - wins) / matches + square / 4) / (matches + square)
    return 0.0 if wins == 0 else middle - half, 1.0 if wins == matches else middle + half


def by_period(days: Iterable[AgentStats], most: int) -> dict[float, AgentStats]:
    """Pools one agent's days into at most `most` equal periods, keyed by their middle day."""
    dated = {date.fromisoformat(each.label).toordinal(): each for each in days}
    first = min(dated, default=0)
    length = (max(dated, default=0) - first) // most + 1 if len(dated) > most else 1
    periods = defaultdict(list)
    for day in sorted(dated):
        periods[day - (day - first) % length + (length - 1) / 2].append(dated[day])
    return {middle: _pooled(parts) for middle, parts in periods.items()}


def _pooled(days: list[AgentStats]) -> AgentStats:
    sums: dict[str, Any] = {name: sum(getattr(day, name) for day in days) for name in _COUNTS}
    label = " to ".join(dict.fromkeys((days[0].label, days[-1].label)))
    return replace(days[0], label=label, until=days[-1].label, **sums)


def scopes(database: Database) -> list[Scope]:
    """Those that have results, the one played last first."""
    found = database.execute(
        "SELECT DISTINCT game, rules_version FROM tallies WHERE facet = ?", [Facet.ALL]
    )
    newest = database.execute(
        "SELECT game, rules_version FROM matches WHERE deleted IS NULL ORDER BY id DESC LIMIT 1"
    ).fetchone()
    return sorted(map(Scope._make, found), key=lambda scope: (scope != newest, scope))


def agent_stats(
    database: Database, game: str | None = None, facet: Facet = Facet.ALL
) -> list[AgentStats]:
    return [
        stats
        for scope in sorted(scopes(database))
        if game in (None, scope.game)
        for stats in results(database, scope, facet)
    ]


def results(
    database: Database, scope: Scope, facet: Facet = Facet.ALL, agent: Agent | None = None
) -> list[AgentStats]:
    """Best first; but dates, sides and versions are in their own order, by agent."""
    agents = _agents(database, scope)
    counts: dict[tuple[int, str | int], Counter[str]] = defaultdict(Counter)
    for player, value, outcome, count in database.execute(
        "SELECT player, value, outcome, count FROM tallies "
        f"WHERE facet = ? AND game = ? AND rules_version = ? {'AND player = ?' if agent else ''}",
        [facet, *scope, *([agent.id] if agent else [])],
    ):
        counts[player, value][outcome] = count
    found = [
        AgentStats(
            *(scope, agents[player], facet, value, _label(facet, value, agents)),
            *(counted[outcome] for outcome in Outcome),
        )
        for (player, value), counted in counts.items()
    ]
    if facet is Facet.VERSION:
        firsts = {player: _first_matches(database, player) for player, _ in counts}
        return sorted(found, key=lambda each: (each.name, firsts[each.agent.id][each.value]))
    if facet in (Facet.DATE, Facet.SIDE):
        return sorted(found, key=lambda each: (each.name, each.value))
    found.sort(key=lambda each: (-(each.win_rate or 0), -each.fought, each.name, each.label))
    return found if facet is Facet.ALL else sorted(found, key=lambda each: each.name)


def _first_matches(database: Database, player: int) -> dict[str | int, int]:
    return dict(
        database.execute(
            "SELECT version, min(match_id) FROM seats WHERE player = ? GROUP BY version", [player]
        ).fetchall()
    )


def _label(facet: Facet, value: str | int, agents: dict[int, Agent]) -> str:
    if facet is Facet.OPPONENT:
        return agents[int(value)].name
    return f"P{int(value) + 1}" if facet is Facet.SIDE else str(value)


def _agents(database: Database, scope: Scope) -> dict[int, Agent]:
    """Each goes by the shortest name that is its alone."""
    players = database.execute(
        "SELECT id, name, kind, source FROM players WHERE id IN "
        "(SELECT player FROM tallies WHERE facet = ? AND game = ? AND rules_version = ?)",
        [Facet.ALL, *scope],
    ).fetchall()
    forms = {
        player: (
            name,
            *(f"{name} ({hint})" for hint in (kind, PurePath(source).parent.name, source) if hint),
            f"{name} ({player})",
        )
        for player, name, kind, source in players
    }
    uses = Counter(form for its_forms in forms.values() for form in set(its_forms))
    return {
        player: Agent(player, min(forms[player], key=lambda form: uses[form] > 1), kind)
        for player, _, kind, _ in players
    }
