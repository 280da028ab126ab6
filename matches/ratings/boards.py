"""Finds the leaderboard that a user asks for."""

from kumite.engine.registry import find_game
from kumite.errors import unknown
from kumite.matches.ratings.pool import Board, usual_board
from kumite.replays.scope import parsed, written


def find_board(boards: list[Board], game: str, rules: str | None, wanted: dict[str, str]) -> Board:
    """Returns the plainest board with the `wanted` conditions, which may have no matches yet."""
    versions = dict.fromkeys(board.rules_version for board in boards if board.game == game)
    if not versions:
        find_game(game)  # a misspelt game is an error, not an empty list
    if rules and rules not in versions:
        raise unknown("rules version", rules, versions)
    empty = Board(game, rules or next(iter(versions), ""), written(wanted))
    own = [board for board in boards if board[:2] == empty[:2]]
    if not wanted:
        return usual_board(own) or empty
    fitting = [board for board in own if wanted.items() <= parsed(board.conditions).items()]
    if not fitting and wanted.keys() != {"delay"}:
        valid = [board.conditions for board in own if board.conditions]
        raise unknown("conditions", empty.conditions, valid)
    return min(fitting, key=lambda board: len(board.departures), default=empty)
