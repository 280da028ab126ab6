"""`kumite leaderboard`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kumite.cli.options import JsonFlag, refuse_ignored
from kumite.cli.output import print_json, print_table
from kumite.errors import UsageError, unknown
from kumite.system.words import local_time

if TYPE_CHECKING:
    from kumite.matches.ratings.arcade import ArcadeRow, ArcadeSummary
    from kumite.matches.ratings.leaderboard import HistoryPoint, LeaderboardRow
    from kumite.matches.ratings.pool import Board
    from kumite.matches.ratings.ranking import Rank
    from kumite.matches.ratings.rating import Rating
    from kumite.matches.ratings.tally import Tally

RATING_HEADS = ("Rating", "95% interval", "W-D-L", "Forfeits")
ARCADE_HEADS = ("Score", "95%", "Runs", "Best", "Stages", "Forfeits")

_ALL = "all"
_NOTHING = "No rated matches yet. Try: kumite match brawler cpu:3 --count 20"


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
    """Rank agents by their rating, from every rated match."""
    from kumite.matches.ratings import arcade as runs
    from kumite.matches.ratings import leaderboard as ranks
    from kumite.matches.ratings.repository import RatingRepository
    from kumite.replays.scope import parsed
    from kumite.replays.store import Store

    game = game.casefold()
    if owners + arcade + history > 1:
        raise UsageError("Choose one of --owners, --arcade and --history.")
    if history:
        refuse_ignored({"--expand": expand}, "with --history")
    wanted = parsed(conditions) | ({"delay": str(delay)} if delay else {})
    if game == _ALL and (arcade or history or rules or wanted):
        raise UsageError(
            "--arcade, --history, --rules, --delay and --conditions need one game: add --game ID."
        )
    with Store() as store:
        boards = (
            RatingRepository(store).arcade_boards() if arcade else RatingRepository(store).boards()
        )
        board = None if game == _ALL else _chosen(boards, game, rules, wanted)
        if board and not as_json and board in boards and (len(boards) > 1 or board.departures):
            print(board.title(boards))
        if board and arcade:
            _print_runs(runs.arcade_leaderboard(store, board), expand, as_json)
        else:
            found = ranks.leaderboard(store, board) if board else ranks.across_games(store)
            if board and history:
                _print_history(found.agents, ranks.history(store, board), as_json)
            else:
                _print_rows(found.owners if owners else found.agents, owners, expand, as_json)
    if not as_json and board and (others := [each for each in boards if each != board]):
        print(f"Other boards: {'; '.join(map(_options_for, others))}")


def print_ranked(
    heads: Sequence[str],
    lines: Sequence[tuple["Rank | str | None", Sequence[object]]],
    empty: str = "",
) -> None:
    """Each line is a rank and its cells. Those whose rank is None go under a heading."""
    rows: list[tuple[object, ...]] = []
    heading = ("", "Provisional:")
    for rank, cells in lines:
        if rank is None and heading not in rows:
            rows.append(heading)
        rows.append(("-" if rank is None else rank, *cells))
    print_table(("#", *heads), rows, empty)


def rating_cells(rating: "Rating | None", tally: "Tally") -> tuple[str, ...]:
    shown = (rating.text, rating.interval_text) if rating else ("-", "")
    return *shown, tally.fought_text, tally.forfeits_text


def rating_json(rating: "Rating | None", tally: "Tally") -> dict[str, Any]:
    return _interval_json(rating) | {"matches": tally.matches, **tally._asdict()}


def arcade_cells(runs: "ArcadeSummary | None") -> tuple[object, ...]:
    if runs is None:
        return ("-",)
    best = f"{runs.best.score:.0f}", runs.best.stages
    return f"{runs.score:.0f}", runs.margin_text, runs.runs, *best, runs.forfeits or ""


def arcade_json(runs: "ArcadeSummary") -> dict[str, Any]:
    return runs._asdict() | {"best": runs.best._asdict()}


def _interval_json(rating: "Rating | None") -> dict[str, Any]:
    if rating is None:
        return {"rating": None, "interval": None, "anchored": False, "group": None}
    return {
        "rating": round(rating.elo, 1),
        "interval": [round(end, 1) for end in rating.interval],
        "anchored": rating.anchored,
        "group": rating.group,
    }


def _options_for(board: "Board") -> str:
    conditions = f" --conditions {board.conditions}" if board.conditions else ""
    return f"--game {board.game} --rules {board.rules_version}{conditions}"


def _chosen(boards: "list[Board]", game: str, rules: str | None, wanted: dict[str, str]) -> "Board":
    from kumite.engine.registry import find_game
    from kumite.matches.ratings.pool import Board, usual_board
    from kumite.replays.scope import parsed, written

    versions = dict.fromkeys(board.rules_version for board in boards if board.game == game)
    if not versions:
        find_game(game)  # a misspelt game is an error, not an empty list
    if rules and rules not in versions:
        raise unknown("rules version", rules, versions)
    nothing = Board(game, rules or next(iter(versions), ""), written(wanted))
    own = [board for board in boards if board[:2] == nothing[:2]]
    if not wanted:
        return usual_board(own) or nothing
    fitting = [board for board in own if wanted.items() <= parsed(board.conditions).items()]
    if not fitting and wanted.keys() != {"delay"}:
        valid = [board.conditions for board in own if board.conditions]
        raise unknown("conditions", nothing.conditions, valid)
    return min(fitting, key=lambda board: len(board.departures), default=nothing)


def _print_rows(rows: "list[LeaderboardRow]", owners: bool, expand: bool, as_json: bool) -> None:
    from kumite.matches.ratings.ranking import notes, ranks_json

    def data(row: "LeaderboardRow") -> dict[str, Any]:
        about = {"owner": row.agent.owner, "kind": row.agent.kind, "version": row.version}
        return about | rating_json(row.rating, row.tally)

    ranks = [row.rank for row in rows]
    if as_json:
        print_json(
            [
                {"agent": row.parts[0].name if owners else row.name}
                | place
                | data(row)
                | {"parts": [{"name": part.name} | data(part) for part in row.parts]}
                for row, place in zip(rows, ranks_json(ranks), strict=True)
            ]
        )
        return
    lines: list[tuple[Rank | str | None, Sequence[object]]] = []
    for row in rows:
        beside = row.parts[0].name if owners else row.agent.owner
        lines.append((row.rank, (row.name, beside, *rating_cells(row.rating, row.tally))))
        for part in row.parts if expand else ():
            if part.name:
                lines.append(("", (f"  {part.name}", "", *rating_cells(part.rating, part.tally))))
    heads = (*(("Owner", "Best agent") if owners else ("Agent", "Owner")), *RATING_HEADS)
    no_owners = "No rated agent has an owner. Set `owner` in its agent.toml or tournament file."
    print_ranked(heads, lines, no_owners if owners else _NOTHING)
    for note in notes(ranks, [row.rating for row in rows]):
        print(note)


def _print_runs(rows: "list[ArcadeRow]", expand: bool, as_json: bool) -> None:
    from kumite.matches.ratings.ranking import notes, ranks_json

    def data(row: "ArcadeRow") -> dict[str, Any]:
        return {"version": row.version, "difficulty": row.difficulty} | arcade_json(row.arcade)

    if as_json:
        print_json(
            [
                {"agent": row.name, "owner": row.agent.owner}
                | place
                | data(row)
                | {"parts": list(map(data, row.parts))}
                for row, place in zip(rows, ranks_json([row.rank for row in rows]), strict=True)
            ]
        )
        return
    lines: list[tuple[Rank | str | None, Sequence[object]]] = []
    for row in rows:
        lines.append((row.rank, (row.name, row.difficulty, *arcade_cells(row.arcade))))
        for part in row.parts if expand else ():
            lines.append(("", (f"  {part.name}", part.difficulty, *arcade_cells(part.arcade))))
    nothing = "No arcade runs yet. Try: kumite arcade brawler"
    print_ranked(("Agent", "Difficulty", *ARCADE_HEADS), lines, nothing)
    for note in notes([row.rank for row in rows]):
        print(note)


def _print_history(
    rows: "list[LeaderboardRow]", moments: "list[HistoryPoint]", as_json: bool
) -> None:
    points = [
        (row.name, moment, moment.ratings[row.agent])
        for row in rows
        for moment in moments
        if row.agent in moment.ratings
    ]
    if as_json:
        print_json(
            [
                {"agent": name, "time": time.isoformat(timespec="seconds"), "matches": matches}
                | _interval_json(rating)
                for name, (time, matches, _), rating in points
            ]
        )
        return
    lines = (
        (name, local_time(time), matches, each.text, each.interval_text)
        for name, (time, matches, _), each in points
    )
    print_table(
        ("Agent", "Time", "Matches on the board", "Rating", "95% interval"), lines, _NOTHING
    )
