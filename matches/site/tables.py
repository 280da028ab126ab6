"""Leaderboards and standings as plain rows, which JSON, CSV and pages all show.

Other programs read these keys: add to them, but never change one.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from kumite.matches.ratings import arcade, leaderboard
from kumite.matches.ratings.agents import RatedAgent
from kumite.matches.ratings.pool import Board
from kumite.matches.ratings.ranking import LEAST_MATCHES, notes, ranks_json
from kumite.matches.ratings.rating import Rating
from kumite.matches.ratings.repository import RatingRepository
from kumite.matches.ratings.tally import Tally
from kumite.matches.tournaments.standings import Standings
from kumite.matches.tournaments.state import Entrant
from kumite.replays.scope import written
from kumite.replays.store import Store

Cells: TypeAlias = dict[str, Any]
Kind: TypeAlias = Literal["rating", "owners", "arcade"]


@dataclass(frozen=True)
class ResultsTable:
    title: str
    kind: Kind
    rows: list[Cells]  # best first
    board: Board | None  # None for one across games
    notes: list[str]

    def to_json(self) -> Cells:
        return {"title": self.title, "kind": self.kind, **self.scope, "rows": self.rows}

    @property
    def scope(self) -> Cells:
        if self.board is None:
            return dict.fromkeys((*Board._fields, "delay"))
        return self.board._asdict() | {"delay": self.board.delay}


def agent_id(kind: str, source: str) -> str:
    """Makes an id that is safe in a URL and a file name, and shows no path of this machine."""
    return "a" + hashlib.sha256(f"{kind}\n{source}".encode(errors="replace")).hexdigest()[:12]


def standings_table(standings: Standings) -> ResultsTable:
    tournament, rules = standings.tournament, standings.tournament.rules
    climbed = any(row.arcade for row in standings.rows)
    places = ranks_json([row.rank for row in standings.rows])
    rows = []
    for row, place in zip(standings.rows, places, strict=True):
        rated = _rated(row.rating, row.tally) | {"points": row.points}
        figures = _arcade(row.arcade) if climbed else rated
        rows.append(place | _who(row.name, row.entrant) | figures)
    board = Board(rules.game, tournament.rules_version, written(rules.limits))
    return ResultsTable(
        tournament.name, "arcade" if climbed else "rating", rows, board, standings.notes
    )


def leaderboard_tables(
    store: Store, game_titles: Mapping[str, str], least_matches: int = LEAST_MATCHES
) -> Iterator[ResultsTable]:
    boards = RatingRepository(store).boards()
    for board in boards:
        title = board.title(boards, game_titles.get(board.game, ""))
        yield from _tables(title, leaderboard.leaderboard(store, board, least_matches), board)
    if len({board.game for board in boards}) > 1:
        yield from _tables("All games", leaderboard.across_games(store, least_matches), None)
    boards = RatingRepository(store).arcade_boards()
    for board in boards:
        rows = arcade.arcade_leaderboard(store, board)
        ranks = [row.rank for row in rows]
        runs = [
            place | _who(row.name, row.agent) | _arcade(row.arcade) | {"difficulty": row.difficulty}
            for row, place in zip(rows, ranks_json(ranks), strict=True)
        ]
        title = board.title(boards, game_titles.get(board.game, ""))
        yield ResultsTable(title, "arcade", runs, board, notes(ranks))


def _tables(
    title: str, found: leaderboard.Leaderboard, board: Board | None
) -> Iterator[ResultsTable]:
    def table(title: str, kind: Kind, rows: Sequence[leaderboard.LeaderboardRow]) -> ResultsTable:
        ranks = [row.rank for row in rows]
        cells = [
            place
            | _who(row.parts[0].name if kind == "owners" else row.name, row.agent)
            | _rated(row.rating, row.tally)
            | {"version": row.version}
            for row, place in zip(rows, ranks_json(ranks), strict=True)
        ]
        return ResultsTable(title, kind, cells, board, notes(ranks, [row.rating for row in rows]))

    if found.agents:
        yield table(title, "rating", found.agents)
    if found.owners:
        yield table(f"{title}: by owner", "owners", found.owners)


def _who(name: str, agent: RatedAgent | Entrant) -> Cells:
    return {"agent": name, "agent_id": agent_id(agent.kind, agent.source), "owner": agent.owner}


def _rated(rating: Rating | None, tally: Tally) -> Cells:
    return {
        "rating": rating and round(rating.elo, 1),
        "margin": rating and round(rating.margin, 1),
        "low": rating and round(rating.interval[0], 1),
        "high": rating and round(rating.interval[1], 1),
        "anchored": rating and rating.anchored,
        "group": rating and rating.group,
        **tally._asdict(),
    }


def _arcade(summary: arcade.ArcadeSummary | None) -> Cells:
    return {
        "score": summary and round(summary.score, 1),
        "margin": summary and summary.margin and round(summary.margin, 1),
        "runs": summary.runs if summary else 0,
        "forfeits": summary.forfeits if summary else 0,
        "best_score": summary and round(summary.best.score, 1),
        "best_stages": summary and summary.best.stages,
    }
