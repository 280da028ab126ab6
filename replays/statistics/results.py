"""Results per agent. An edited script stays one agent, and two files of one name are two."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

from kumite.replays.record import Outcome
from kumite.replays.scope import Scope
from kumite.replays.storage.query import Query, StatsFilter
from kumite.replays.storage.tallies import Facet

FOUGHT = (Outcome.WIN, Outcome.LOSS, Outcome.DRAW)
DECIDED = (*FOUGHT, Outcome.FORFEIT_WIN, Outcome.FORFEIT_LOSS)

_COUNTS = ("wins", "losses", "draws", "forfeit_wins", "forfeit_losses", "taken_over", "repeats")
Z_95 = 1.959964
_SUBJECTS = {
    Facet.ALL: "{}",
    Facet.VERSION: "{}, version {}",
    Facet.OPPONENT: "{} against {}",
    Facet.CHARACTER: "{} as {}",
    Facet.SIDE: "{} as {}",
    Facet.DATE: "{}, {}",
}


class AgentIdentity(NamedTuple):
    id: int  # in this store
    name: str  # with its folder or kind, where another agent has the same name
    kind: str
    version: str  # the one that played last


@dataclass(frozen=True)
class AgentStats:
    """The results of one version of an agent, or the part of them in which `facet` has one value.

    Wins, losses and draws are of fought matches in which no person stood in for an agent.
    """

    scope: Scope
    agent: AgentIdentity
    facet: Facet
    value: str | int
    label: str  # the value, for people
    wins: int
    losses: int
    draws: int
    forfeit_wins: int
    forfeit_losses: int
    taken_over: int
    repeats: int  # those of the matches above that repeat an earlier fight frame for frame
    version: str = field(default="", kw_only=True)
    opponent_version: str | None = field(default=None, kw_only=True)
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
    def decided(self) -> int:
        return self.fought + self.forfeit_wins + self.forfeit_losses

    @property
    def win_rate(self) -> float | None:
        return (self.wins + self.forfeit_wins) / self.decided if self.decided else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """A repeat is no further evidence, so it does not narrow the interval."""
        if self.win_rate is None:
            return None
        distinct = max(self.decided - self.repeats, 1)
        return wilson_interval(self.win_rate * distinct, distinct)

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
            "version": self.version,
            **({} if self.facet is Facet.ALL else {self.facet.value: self.label}),
            **{name: getattr(self, name) for name in (*_COUNTS, "win_rate")},
            "win_rate_low": low,
            "win_rate_high": high,
        }

    def matches(self, outcomes: Iterable[Outcome] = Outcome) -> Query:
        """Returns a query for the matches that these figures count, or for some of them."""
        stats_filter = StatsFilter(
            player=self.agent.id,
            facet=self.facet,
            value=self.value,
            outcomes=tuple(outcomes),
            until=self.until,
            version=self.version,
            opponent_version=self.opponent_version,
        )
        game, rules_version, conditions = self.scope
        return Query(
            game=game, rules_version=rules_version, conditions=conditions, stats_filter=stats_filter
        )


def wilson_interval(wins: float, matches: int) -> tuple[float, float]:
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
