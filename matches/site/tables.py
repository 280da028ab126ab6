"""Leaderboards and standings as plain rows, which JSON, CSV and pages all show.

Other programs read these keys: add to them, but never change one.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from kumite.matches.ratings import arcade, leaderboard
from kumite.matches.ratings.fit import Rating
from kumite.matches.ratings.pool import Board
from kumite.matches.ratings.tally import Tally
from kumite.matches.tournaments.standings import Standings
from kumite.replays.store import Store

Cells: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Table:
    title: str
    kind: Literal["rating", "owners", "arcade"]
    rows: list[Cells]  # best first
    board: Board | None = None  # None for one across games

    def to_json(self) -> Cells:
        return {"title": self.title, "kind": self.kind, **self.scope, "rows": self.rows}

    @property
    def scope(self) -> Cells:
        return self.board._asdict() if self.board else dict.fromkeys(Board._fields)


def agent_id(kind: str, source: str) -> str:
    """Safe in an address and as a file's name, and shows no path of this machine."""
    return "a" + hashlib.sha256(f"{kind}\n{source}".encode(errors="replace")).hexdigest()[:12]


def standings_table(standings: Standings) -> Table:
    tournament, rules = standings.tournament, standings.tournament.rules
    climbed = any(row.arcade for row in standings.rows)
    rows = [
        _who(rank, row.name, row.entrant.owner, row.entrant.kind, row.entrant.source)
        | (_arcade(row.arcade) if climbed else _rated(row.rating, row.tally))
        for rank, row in enumerate(standings.rows, 1)
    ]
    board = Board(rules.game, tournament.rules_version, rules.delay)
    return Table(tournament.name, "arcade" if climbed else "rating", rows, board)


def leaderboard_tables(store: Store, game_titles: Mapping[str, str]) -> Iterator[Table]:
    boards = leaderboard.boards(store)
    for board in boards:
        rows = leaderboard.leaderboard(store, board)
        yield from _with_owners(_title(board, boards, game_titles), rows, board)
    if len({board.game for board in boards}) > 1:
        yield from _with_owners("All games", leaderboard.across_games(store), None)
    boards = arcade.arcade_boards(store)
    for board in boards:
        runs = [
            _who(rank, row.name, row.agent.owner, row.agent.kind, row.agent.source)
            | _arcade(row.arcade)
            | {"difficulty": row.difficulty}
            for rank, row in enumerate(arcade.arcade_leaderboard(store, board), 1)
        ]
        yield Table(f"{_title(board, boards, game_titles)}: arcade", "arcade", runs, board)


def _with_owners(
    title: str, rows: Sequence[leaderboard.Row], board: Board | None
) -> Iterator[Table]:
    def cells(rank: int, row: leaderboard.Row, name: str) -> Cells:
        who = _who(rank, name, row.agent.owner, row.agent.kind, row.agent.source)
        return who | _rated(row.rating, row.tally) | {"version": row.version}

    if rows:
        yield Table(title, "rating", [cells(n, r, r.name) for n, r in enumerate(rows, 1)], board)
    if owners := leaderboard.by_owner(rows):
        best = [cells(rank, row, row.parts[0].name) for rank, row in enumerate(owners, 1)]
        yield Table(f"{title}: by owner", "owners", best, board)


def _title(board: Board, others: Sequence[Board], game_titles: Mapping[str, str]) -> str:
    parts = [game_titles.get(board.game, board.game)]
    if any(o.game == board.game and o.rules_version != board.rules_version for o in others):
        parts.append(f"rules {board.rules_version}")
    if board.delay:
        parts.append(f"{board.delay}-frame delay")
    return ", ".join(parts)


def _who(rank: int, name: str, owner: str, kind: str, source: str) -> Cells:
    return {"rank": rank, "agent": name, "agent_id": agent_id(kind, source), "owner": owner}


def _rated(rating: Rating | None, tally: Tally) -> Cells:
    return {
        "rating": rating and round(rating.elo, 1),
        "margin": rating and round(rating.margin, 1),
        "anchored": rating and rating.anchored,
        **tally._asdict(),
    }


def _arcade(summary: arcade.Summary | None) -> Cells:
    return {
        "score": summary and round(summary.score, 1),
        "margin": summary and summary.margin and round(summary.margin, 1),
        "runs": summary.runs if summary else 0,
        "forfeits": summary.forfeits if summary else 0,
        "best_score": summary and round(summary.best.score, 1),
        "best_stages": summary and summary.best.stages,
    }
