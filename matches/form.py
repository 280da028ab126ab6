"""The ratings and last results of agents and games, for their cards."""

from typing import NamedTuple

from kumite.matches.ratings.leaderboard import LeaderboardRow, leaderboard
from kumite.matches.ratings.pool import usual_board
from kumite.matches.ratings.repository import RatingRepository
from kumite.replays.library import ReplayLibrary
from kumite.replays.record import MatchRecord
from kumite.replays.store import Query, Store

_LAST_MATCHES = 3


class GameForm(NamedTuple):
    matches: int
    last_results: tuple[str, ...]  # the newest first
    leader: LeaderboardRow | None


def usual_leaderboards(store: Store) -> dict[str, list[LeaderboardRow]]:
    """Returns each game's rated agents, in the order of its board of ordinary matches."""
    found = RatingRepository(store).boards()
    usual = {
        game: usual_board([board for board in found if board.game == game])
        for game in sorted({board.game for board in found})
    }
    return {game: leaderboard(store, board).agents for game, board in usual.items() if board}


def game_forms(store: Store) -> dict[str, GameForm]:
    """Has an entry for each game that has been played."""
    boards, forms = usual_leaderboards(store), {}
    for game in ReplayLibrary(store).games():
        last = store.matches(_LAST_MATCHES, search=Query(game=game))
        leader = next(iter(boards.get(game, ())), None)
        results = tuple(map(_result_text, last))
        forms[game] = GameForm(store.count(Query(game=game)), results, leader)
    return forms


def _result_text(record: MatchRecord) -> str:
    if record.result is None or (winner := record.result.winner) is None:
        return record.summary
    return f"{record.names[winner]} beat {record.names[1 - winner]}"
