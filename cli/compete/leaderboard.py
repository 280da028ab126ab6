"""`kumite leaderboard`."""

from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.options import JsonFlag, refuse_ignored
from kumite.errors import UsageError

if TYPE_CHECKING:
    from kumite.matches.ratings.pool import Board

_ALL = "all"


def leaderboard(
    *,
    game: Annotated[str, typer.Option(metavar="ID", help="Or `all`, for across games.")] = "dojo",
    owners: Annotated[bool, typer.Option("--owners", help="Rank owners.")] = False,
    arcade: Annotated[bool, typer.Option("--arcade", help="Rank arcade runs.")] = False,
    expand: Annotated[
        bool, typer.Option("--expand", help="Open each row to its versions, games or agents.")
    ] = False,
    history: Annotated[bool, typer.Option("--history", help="Show ratings over time.")] = False,
    rules: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Of the game; by default the last played.")
    ] = None,
    delay: Annotated[
        int, typer.Option(min=0, metavar="N", help="The board of this reaction delay.")
    ] = 0,
    conditions: Annotated[
        str, typer.Option(metavar="TEXT", help="The board of others, such as timeout=0.5.")
    ] = "",
    as_json: JsonFlag = False,
) -> None:
    """Rank agents by their rating, from every rated match.

    With `--json`, it prints an array in the board's order, with `agent`, `rank`, `worst_rank`,
    `provisional`, `rating`, `interval`, `anchored`, `group`, the counts and `parts`. Provisional
    rows have the place after the ranked ones. An open end of an interval is written as 10,000 from
    the rating.
    """
    from kumite.cli.compete import rankings
    from kumite.matches.ratings import arcade as runs
    from kumite.matches.ratings import leaderboard as ranks
    from kumite.matches.ratings.boards import find_board
    from kumite.matches.ratings.repository import RatingRepository
    from kumite.replays.scope import parsed
    from kumite.replays.store import Store

    game = game.casefold()
    if [owners, arcade, history].count(True) > 1:
        raise UsageError("Choose one of --owners, --arcade and --history.")
    if history:
        refuse_ignored({"--expand": expand}, "with --history")
    wanted = parsed(conditions) | ({"delay": str(delay)} if delay else {})
    if game == _ALL and (arcade or history or rules or wanted):
        raise UsageError(
            "--arcade, --history, --rules, --delay and --conditions need one game: add --game ID."
        )
    with Store() as store:
        ratings = RatingRepository(store)
        boards = ratings.arcade_boards() if arcade else ratings.boards()
        board = None if game == _ALL else find_board(boards, game, rules, wanted)
        if board and not as_json and board in boards and (len(boards) > 1 or board.departures):
            print(board.title(boards))
        if board and arcade:
            rankings.print_arcade(runs.arcade_leaderboard(store, board), expand, as_json)
        else:
            found = ranks.leaderboard(store, board) if board else ranks.across_games(store)
            if board and history:
                rankings.print_history(found.agents, ranks.history(store, board), as_json)
            else:
                rows = found.owners if owners else found.agents
                rankings.print_ratings(rows, owners, expand, as_json)
    if not as_json and board and (others := [each for each in boards if each != board]):
        print(f"Other boards: {'; '.join(map(_options_for, others))}")


def _options_for(board: "Board") -> str:
    conditions = f" --conditions {board.conditions}" if board.conditions else ""
    return f"--game {board.game} --rules {board.rules_version}{conditions}"
