"""Reads the tallies. Results of two scopes, or of two versions of an agent, are never pooled."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlite_utils import Database

from kumite.replays.names import distinct_names
from kumite.replays.record import Outcome, Player
from kumite.replays.scope import Scope
from kumite.replays.statistics.results import FOUGHT, AgentIdentity, AgentStats
from kumite.replays.storage.database import DatabaseFile
from kumite.replays.storage.query import CHOSEN, Query
from kumite.replays.storage.tallies import BOTH_SEATS, COUNTED, Facet

_IN_SCOPE = "game = ? AND rules_version = ? AND conditions = ?"
_OF_SOURCE = "player IN (SELECT id FROM players WHERE source = ?)"
_PLAYED_BY_SOURCE = f"""FROM seats own JOIN matches ON matches.id = match_id
    WHERE {_OF_SOURCE} AND {COUNTED} AND deleted IS NULL"""


class StatisticsRepository:
    def __init__(self, file: DatabaseFile) -> None:
        self._file = file

    def scopes(self) -> list[Scope]:
        """Lists the scopes with results. Ordinary matches of the rules played last come first."""
        found = self._file.query(
            "SELECT DISTINCT game, rules_version, conditions FROM tallies WHERE facet = 'all'"
        )
        newest = self._file.query(
            "SELECT game, rules_version FROM matches WHERE deleted IS NULL ORDER BY id DESC LIMIT 1"
        )
        scopes = map(Scope._make, found)
        return sorted(scopes, key=lambda s: (s[:2] not in newest, bool(s.departures), s))

    def results(
        self, scope: Scope, facet: Facet = Facet.ALL, agent: AgentIdentity | None = None
    ) -> list[AgentStats]:
        """The best come first, but dates, sides and versions keep their own order, by agent.

        Unless they are split by version, an agent's results are those of the one that played last.
        """
        with self._file.reading() as database:
            found = _results(database, scope, facet, agent)
            if facet is Facet.VERSION:
                players = {each.agent.id for each in found}
                firsts = {player: _first_matches(database, player) for player in players}
                return sorted(
                    found, key=lambda each: (each.name, firsts[each.agent.id][each.value])
                )
        if facet in (Facet.DATE, Facet.SIDE):
            return sorted(found, key=lambda each: (each.name, each.value))
        found.sort(key=lambda each: (-(each.win_rate or 0), -each.fought, each.name, each.label))
        return found if facet is Facet.ALL else sorted(found, key=lambda each: each.name)

    def latest_outcomes(self, source: str) -> tuple[str, dict[Scope, Counter[str]]]:
        """Returns an agent's latest version, and its outcomes under every name that it has had.

        Of one game's scopes, the one played last comes first.
        """
        counts: dict[Scope, Counter[str]] = defaultdict(Counter)
        with self._file.reading() as database:
            newest = f"SELECT version {_PLAYED_BY_SOURCE} ORDER BY match_id DESC LIMIT 1"
            (version,) = database.execute(newest, [source]).fetchone() or ("",)
            for *scope, outcome, count in database.execute(
                "SELECT game, rules_version, conditions, outcome, count FROM tallies "
                f"WHERE facet = 'all' AND {_OF_SOURCE} AND version = ?",
                [source, version],
            ):
                counts[Scope(*scope)][outcome] += count
            if len(counts) == len({scope.game for scope in counts}):
                return version, counts
            last_first = database.execute(
                f"SELECT game, rules_version, conditions {_PLAYED_BY_SOURCE} AND version = ? "
                "GROUP BY 1, 2, 3 ORDER BY max(match_id) DESC",
                [source, version],
            )
            return version, {scope: counts[scope] for scope in map(Scope._make, last_first)}

    def last_outcomes(self, source: str, limit: int) -> list[Outcome]:
        """Returns an agent's newest results, of any version and game, the oldest first."""
        found = self._file.query(
            f"SELECT outcome {_PLAYED_BY_SOURCE} AND outcome != ? ORDER BY match_id DESC LIMIT ?",
            [source, Outcome.TAKEN_OVER.value, limit],
        )
        return [Outcome(outcome) for (outcome,) in reversed(found)]

    def outcomes_by_opponent(self, players: Sequence[int]) -> list[tuple[int, Scope, Outcome, int]]:
        """Each opponent's id, with a scope, an outcome and how often these players had it."""
        found = self._file.query(
            "SELECT value, outcome, count, game, rules_version, conditions FROM tallies "
            f"WHERE facet = 'opponent' AND player {CHOSEN}",
            [json.dumps(players)],
        )
        return [(other, Scope(*scope), Outcome(name), n) for other, name, n, *scope in found]

    def outcomes_of_people(self, game: str) -> list[tuple[str, str, str, Outcome, int]]:
        """Counts people's own matches against agents, by the agent's name and kind, the conditions
        and the person's outcome."""
        found = self._file.query(
            f"SELECT name, kind, conditions, own.outcome, count(*) FROM {BOTH_SEATS} "
            "JOIN matches ON matches.id = own.match_id JOIN players ON players.id = other.player "
            "WHERE own.player IN (SELECT id FROM players WHERE kind = 'human') "
            f"AND kind != 'human' AND game = ? AND {COUNTED} AND deleted IS NULL AND NOT imported "
            "GROUP BY 1, 2, 3, 4",
            [game],
        )
        return [(name, kind, how, Outcome(outcome), n) for name, kind, how, outcome, n in found]

    def seats_of(self, agent: AgentStats, matches: Query, limit: int) -> list[tuple[int, int]]:
        """Lists the match and seat of each time that this version of the agent played."""
        statement = "SELECT match_id, seat FROM seats WHERE (match_id, player, version) = (?, ?, ?)"
        with self._file.reading() as database:
            return [
                seat
                for match_id in matches.ids(database, limit)
                for seat in database.execute(statement, [match_id, agent.agent.id, agent.version])
            ]


def _results(
    database: Database, scope: Scope, facet: Facet, agent: AgentIdentity | None
) -> list[AgentStats]:
    agents, by_version = _agents(database, scope), facet is Facet.VERSION
    counts: dict[tuple[int, str, str | int, str], Counter[str]] = defaultdict(Counter)
    for player, version, value, opponent_version, outcome, count, repeats in database.execute(
        "SELECT player, version, value, opponent_version, outcome, count, repeats FROM tallies "
        f"WHERE facet = ? AND {_IN_SCOPE} {'AND player = ?' if agent else ''}",
        [Facet.ALL if by_version else facet, *scope, *([agent.id] if agent else [])],
    ):
        if by_version or version == agents[player].version:
            counted = counts[player, version, version if by_version else value, opponent_version]
            counted[outcome] = count
            counted["repeats"] += repeats if outcome in FOUGHT else 0
    return [
        AgentStats(
            scope=scope,
            agent=agents[player],
            facet=facet,
            value=value,
            label=_label(facet, value, opponent_version, agents),
            wins=counted[Outcome.WIN],
            losses=counted[Outcome.LOSS],
            draws=counted[Outcome.DRAW],
            forfeit_wins=counted[Outcome.FORFEIT_WIN],
            forfeit_losses=counted[Outcome.FORFEIT_LOSS],
            taken_over=counted[Outcome.TAKEN_OVER],
            repeats=counted["repeats"],
            version=version,
            opponent_version=opponent_version if facet is Facet.OPPONENT else None,
        )
        for (player, version, value, opponent_version), counted in counts.items()
    ]


def _first_matches(database: Database, player: int) -> dict[str | int, int]:
    return dict(
        database.execute(
            "SELECT version, min(match_id) FROM seats WHERE player = ? GROUP BY version", [player]
        ).fetchall()
    )


def _label(
    facet: Facet, value: str | int, opponent_version: str, agents: dict[int, AgentIdentity]
) -> str:
    if facet is Facet.OPPONENT:
        opponent = agents[int(value)]
        if opponent_version == opponent.version:
            return opponent.name
        return f"{opponent.name}, version {opponent_version[:8] or 'unknown'}"
    return f"P{int(value) + 1}" if facet is Facet.SIDE else str(value)


def _agents(database: Database, scope: Scope) -> dict[int, AgentIdentity]:
    rows = database.execute(
        "SELECT id, name, kind, source, min(version), max(version) FROM tallies "
        f"JOIN players ON id = player WHERE facet = ? AND {_IN_SCOPE} GROUP BY id",
        [Facet.ALL, *scope],
    ).fetchall()
    names = distinct_names([Player(*row[1:4]) for row in rows])
    agents = {}
    for name, (player, _, kind, _, one, another) in zip(names, rows, strict=True):
        version = one if one == another else _last_version(database, scope, player)
        agents[player] = AgentIdentity(player, name, kind, version)
    return agents


def _last_version(database: Database, scope: Scope, player: int) -> str:
    found = database.execute(
        "SELECT version FROM seats own CROSS JOIN matches ON id = match_id "
        f"WHERE player = ? AND {_IN_SCOPE} AND {COUNTED} AND deleted IS NULL "
        "ORDER BY match_id DESC LIMIT 1",
        [player, *scope],
    )
    return str(found.fetchone()[0])
