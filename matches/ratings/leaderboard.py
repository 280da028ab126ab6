"""Leaderboards from every rated match in the store: per game and across games, with history."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import fmean
from typing import NamedTuple

import numpy as np

from kumite.engine.cpu import CPU
from kumite.matches.ratings.agents import RatedAgent
from kumite.matches.ratings.pool import Board, read_pool, usual_board
from kumite.matches.ratings.ranking import LEAST_MATCHES, Rank, RankingEvidence, listing_order
from kumite.matches.ratings.rating import UNKNOWN, Rating
from kumite.matches.ratings.repository import RatingRepository
from kumite.matches.ratings.tally import Tally, total
from kumite.replays.names import distinct_names
from kumite.replays.store import Store

_MOMENTS = 24


@dataclass(frozen=True)
class LeaderboardRow:
    name: str  # no other row of its list has it
    agent: RatedAgent
    rating: Rating
    tally: Tally
    version: str = ""
    parts: tuple["LeaderboardRow", ...] = ()  # its versions, its games, or an owner's agents
    rank: Rank | None = None  # None if it is provisional, and for a version


class Leaderboard(NamedTuple):
    """Each list has the ranked rows first, from the best, and then the provisional ones."""

    agents: list[LeaderboardRow]
    owners: list[LeaderboardRow]  # each is rated by their best agent, so a weak one costs nothing


class HistoryPoint(NamedTuple):
    time: datetime
    matches: int  # rated on the board by then
    ratings: dict[RatedAgent, Rating]  # of each agent's version of that time


def leaderboard(store: Store, board: Board, least_matches: int = LEAST_MATCHES) -> Leaderboard:
    """Ranks each agent by the version that played last. Its row's parts are all its versions."""
    pool = read_pool(store, board)
    fit, tallies, rows, newest = pool.fit(), pool.tallies(), [], []
    for agent, numbers in sorted(pool.versions().items(), key=lambda each: each[0].players):
        versions = ((number, pool.contestants[number].version) for number in numbers)
        parts = tuple(
            LeaderboardRow(name, agent, fit.ratings.get(number, UNKNOWN), tallies[number], name)
            for number, name in versions
        )
        rows.append(replace(parts[0], parts=parts))
        newest.append(numbers[0])
    return _ranked(rows, fit.evidence(newest, least_matches))


def across_games(store: Store, least_matches: int = LEAST_MATCHES) -> Leaderboard:
    """Averages each agent's ratings, taking one from each game's usual board.

    Each game has a scale of its own, so only an agent that is ranked in all of them is ranked
    here. The CPU is another program in each game, so it is left out.
    """
    found = RatingRepository(store).boards()
    games: dict[RatedAgent, list[LeaderboardRow]] = defaultdict(list)
    for game in sorted({board.game for board in found}):
        own = [board for board in found if board.game == game]
        for row in leaderboard(store, usual_board(own) or own[0], least_matches).agents:
            if row.agent.kind != CPU:
                games[row.agent].append(replace(row, name=game, parts=()))
    rows = [
        LeaderboardRow(
            "", agent, _mean(parts), total(part.tally for part in parts), parts=tuple(parts)
        )
        for agent, parts in sorted(games.items(), key=lambda each: each[0].players)
    ]
    count = len({part.name for row in rows for part in row.parts})
    ready = [sum(part.rank is not None for part in row.parts) == count for row in rows]
    return _ranked(rows, RankingEvidence.of_intervals([row.rating.interval for row in rows], ready))


def history(store: Store, board: Board) -> list[HistoryPoint]:
    """Returns the board as it stood at evenly spaced counts of matches, up to now."""
    pool = read_pool(store, board)
    steps = np.linspace(0, len(pool.match_ids), _MOMENTS + 1).round().astype(int).tolist()
    newest = {count: int(pool.match_ids[count - 1]) for count in steps if count}
    times = RatingRepository(store).start_times(list(newest.values()))
    moments = []
    for count, match_id in newest.items():
        ratings, versions = pool.fit(count).ratings, pool.versions(count)
        then = {agent: ratings.get(numbers[0], UNKNOWN) for agent, numbers in versions.items()}
        moments.append(HistoryPoint(datetime.fromisoformat(times[match_id]), count, then))
    return moments


def _mean(parts: list[LeaderboardRow]) -> Rating:
    ratings = [part.rating for part in parts]
    elo = fmean(each.elo for each in ratings)
    below = math.hypot(*(each.elo - each.low for each in ratings)) / len(parts)
    above = math.hypot(*(each.high - each.elo for each in ratings)) / len(parts)
    return Rating(elo, elo - below, elo + above, max(each.group for each in ratings))


def _ranked(rows: Sequence[LeaderboardRow], evidence: RankingEvidence) -> Leaderboard:
    names = distinct_names([row.agent for row in rows])
    ranks = evidence.ranks()
    agents = [
        replace(row, name=name, rank=rank)
        for row, name, rank in zip(rows, names, ranks, strict=True)
    ]
    order = sorted(range(len(rows)), key=lambda n: listing_order(ranks[n], rows[n].rating))
    owned: dict[str, list[int]] = defaultdict(list)
    for number in order:
        if owner := rows[number].agent.owner:
            owned[owner].append(number)
    best = [numbers[0] for numbers in owned.values()]
    owners = [
        replace(agents[numbers[0]], name=owner, parts=tuple(agents[n] for n in numbers), rank=rank)
        for (owner, numbers), rank in zip(owned.items(), evidence.among(best).ranks(), strict=True)
    ]
    return Leaderboard([agents[number] for number in order], owners)
