"""Leaderboards from every rated match in the store: per game and across games, with history."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import fmean
from typing import NamedTuple

import numpy as np

from kumite.matches.ratings.agents import Agent, distinct_names
from kumite.matches.ratings.fit import Rating
from kumite.matches.ratings.pool import Board, boards_in, read_pool, start_times
from kumite.matches.ratings.tally import Tally, total
from kumite.replays.store import Store

__all__ = ["Board", "Moment", "Row", "across_games", "boards", "by_owner", "history", "leaderboard"]

_MOMENTS = 24


@dataclass(frozen=True)
class Row:
    name: str  # no other row of its list has it
    agent: Agent
    rating: Rating
    tally: Tally
    version: str = ""
    parts: tuple["Row", ...] = ()  # what it opens to: versions, games, or an owner's agents


class Moment(NamedTuple):
    time: datetime
    matches: int  # rated on the board by then
    ratings: dict[Agent, Rating]  # of each agent's version of that time


def boards(store: Store) -> list[Board]:
    """Those that have rated matches, the one played on last first."""
    with store.file.reading() as database:
        return boards_in(database)


def leaderboard(store: Store, board: Board) -> list[Row]:
    """Best first. An agent stands on the version that played last, and opens to all of them."""
    with store.file.reading() as database:
        pool = read_pool(database, board)
    ratings, tallies = pool.ratings(), pool.tallies()
    rows = []
    for agent, numbers in pool.versions().items():
        versions = ((number, pool.contestants[number].version) for number in numbers)
        parts = tuple(Row(name, agent, ratings[n], tallies[n], name) for n, name in versions)
        rows.append(replace(parts[0], parts=parts))
    return _ranked(rows)


def across_games(store: Store) -> list[Row]:
    """The mean of an agent's ratings in the games that it has played, each under its newest rules.

    The CPU is another program in each game, so it is left out.
    """
    newest = {board.game: board for board in reversed(boards(store)) if not board.delay}
    games: dict[Agent, list[Row]] = defaultdict(list)
    for game, board in sorted(newest.items()):
        for row in leaderboard(store, board):
            if row.agent.kind != "cpu":
                games[row.agent].append(replace(row, name=game, parts=()))
    return _ranked(
        Row("", agent, _mean(parts), total(part.tally for part in parts), parts=tuple(parts))
        for agent, parts in games.items()
    )


def by_owner(rows: Iterable[Row]) -> list[Row]:
    """Each owner stands on their best agent, so a weak one that they try out costs nothing."""
    owned: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row.agent.owner:
            owned[row.agent.owner].append(row)
    return [replace(parts[0], name=owner, parts=tuple(parts)) for owner, parts in owned.items()]


def history(store: Store, board: Board) -> list[Moment]:
    """The board as it stood at evenly spaced counts of matches, up to now."""
    with store.file.reading() as database:
        pool = read_pool(database, board)
        steps = np.linspace(0, len(pool.match_ids), _MOMENTS + 1).round().astype(int).tolist()
        newest = {count: int(pool.match_ids[count - 1]) for count in steps if count}
        times = start_times(database, list(newest.values()))
    moments = []
    for count, match_id in newest.items():
        ratings = pool.ratings(count)
        then = {agent: ratings[numbers[0]] for agent, numbers in pool.versions(count).items()}
        moments.append(Moment(datetime.fromisoformat(times[match_id]), count, then))
    return moments


def _mean(parts: list[Row]) -> Rating:
    elos, margins, anchored = zip(*(part.rating for part in parts), strict=True)
    return Rating(fmean(elos), math.hypot(*margins) / len(parts), all(anchored))


def _ranked(rows: Iterable[Row]) -> list[Row]:
    ordered = sorted(rows, key=lambda row: row.agent.players)
    agents = [row.agent for row in ordered]
    names = distinct_names([agent.name for agent in agents], [agent.source for agent in agents])
    named = (replace(row, name=name) for row, name in zip(ordered, names, strict=True))
    return sorted(named, key=lambda row: (-row.rating.elo, row.name))
