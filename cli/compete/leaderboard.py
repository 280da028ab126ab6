"""`kumite leaderboard`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from kumite.cli.options import JsonFlag
from kumite.cli.output import print_json, print_table
from kumite.errors import UsageError, unknown

if TYPE_CHECKING:
    from kumite.matches.ratings.arcade import ArcadeRow, Summary
    from kumite.matches.ratings.fit import Rating
    from kumite.matches.ratings.leaderboard import Board, Moment, Row
    from kumite.matches.ratings.tally import Tally

RATING_HEADS = ("Rating", "95%", "W-D-L", "Forfeits")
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
    as_json: JsonFlag = False,
) -> None:
    """Rank agents by their rating, from every rated match."""
    from kumite.matches.ratings import arcade as runs
    from kumite.matches.ratings import leaderboard as ranks
    from kumite.replays.store import Store

    game = game.casefold()
    if owners + arcade + history > 1:
        raise UsageError("Choose one of --owners, --arcade and --history.")
    if game == _ALL and (arcade or history or rules or delay):
        raise UsageError("--arcade, --history, --rules and --delay need one game: add --game ID.")
    with Store() as store:
        boards = runs.arcade_boards(store) if arcade else ranks.boards(store)
        board = None if game == _ALL else _chosen(boards, game, rules, delay)
        if board is None:
            rows = ranks.across_games(store)
        elif arcade:
            _print_runs(runs.arcade_leaderboard(store, board), expand, as_json)
        elif history:
            _print_history(ranks.leaderboard(store, board), ranks.history(store, board), as_json)
        else:
            rows = ranks.leaderboard(store, board)
    if not arcade and not history:
        _print_rows(ranks.by_owner(rows) if owners else rows, owners, expand, as_json)
    if not as_json and board and (others := [each for each in boards if each != board]):
        options = (f"--game {g} --rules {r}{f' --delay {d}' * bool(d)}" for g, r, d in others)
        print(f"Other boards: {'; '.join(options)}")


def rating_cells(rating: "Rating | None", tally: "Tally") -> tuple[str, ...]:
    shown = (f"{rating.elo:.0f}", rating.margin_text) if rating else ("-", "")
    return *shown, tally.fought_text, tally.forfeits_text


def rating_json(rating: "Rating | None", tally: "Tally") -> dict[str, Any]:
    return _interval_json(rating) | {"matches": tally.matches, **tally._asdict()}


def arcade_cells(runs: "Summary | None") -> tuple[object, ...]:
    if runs is None:
        return ("-",)
    best = f"{runs.best.score:.0f}", runs.best.stages
    return f"{runs.score:.0f}", runs.margin_text, runs.runs, *best, runs.forfeits or ""


def arcade_json(runs: "Summary") -> dict[str, Any]:
    return runs._asdict() | {"best": runs.best._asdict()}


def _interval_json(rating: "Rating | None") -> dict[str, Any]:
    if rating is None:
        return {"rating": None, "interval": None, "anchored": False}
    elo, margin, anchored = rating
    interval = [round(elo - margin, 1), round(elo + margin, 1)]
    return {"rating": round(elo, 1), "interval": interval, "anchored": anchored}


def _chosen(boards: "list[Board]", game: str, rules: str | None, delay: int) -> "Board":
    from kumite.engine.registry import find_game
    from kumite.matches.ratings.leaderboard import Board

    versions = dict.fromkeys(board.rules_version for board in boards if board.game == game)
    if not versions:
        find_game(game)  # a misspelt game is an error, not an empty list
    if rules and rules not in versions:
        raise unknown("rules version", rules, versions)
    return Board(game, rules or next(iter(versions), ""), delay)


def _print_rows(rows: "list[Row]", owners: bool, expand: bool, as_json: bool) -> None:
    def data(row: "Row") -> dict[str, Any]:
        about = {"owner": row.agent.owner, "kind": row.agent.kind, "version": row.version}
        return about | rating_json(row.rating, row.tally)

    if as_json:
        print_json(
            [
                {"agent": row.parts[0].name if owners else row.name}
                | data(row)
                | {"parts": [{"name": part.name} | data(part) for part in row.parts]}
                for row in rows
            ]
        )
        return
    lines: list[tuple[object, ...]] = []
    for rank, row in enumerate(rows, 1):
        beside = row.parts[0].name if owners else row.agent.owner
        lines.append((rank, row.name, beside, *rating_cells(row.rating, row.tally)))
        for part in row.parts if expand else ():
            if part.name:
                lines.append(("", f"  {part.name}", "", *rating_cells(part.rating, part.tally)))
    heads = ("#", *(("Owner", "Best agent") if owners else ("Agent", "Owner")), *RATING_HEADS)
    no_owners = "No rated agent has an owner. Set `owner` in its agent.toml or tournament file."
    print_table(heads, lines, no_owners if owners else _NOTHING)
    if not all(row.rating.anchored for row in rows):
        print("* Not linked to the CPU by any matches: compare it only with those it has met.")


def _print_runs(rows: "list[ArcadeRow]", expand: bool, as_json: bool) -> None:
    def data(row: "ArcadeRow") -> dict[str, Any]:
        return {"version": row.version, "difficulty": row.difficulty} | arcade_json(row.arcade)

    if as_json:
        print_json(
            [
                {"agent": row.name, "owner": row.agent.owner}
                | data(row)
                | {"parts": list(map(data, row.parts))}
                for row in rows
            ]
        )
        return
    lines: list[tuple[object, ...]] = []
    for rank, row in enumerate(rows, 1):
        lines.append((rank, row.name, row.difficulty, *arcade_cells(row.arcade)))
        for part in row.parts if expand else ():
            lines.append(("", f"  {part.name}", part.difficulty, *arcade_cells(part.arcade)))
    nothing = "No arcade runs yet. Try: kumite arcade brawler"
    print_table(("#", "Agent", "Difficulty", *ARCADE_HEADS), lines, nothing)


def _print_history(rows: "list[Row]", moments: "list[Moment]", as_json: bool) -> None:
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
        (name, f"{time.astimezone():%Y-%m-%d %H:%M}", matches, f"{each.elo:.0f}", each.margin_text)
        for name, (time, matches, _), each in points
    )
    print_table(("Agent", "Time", "Matches on the board", "Rating", "95%"), lines, _NOTHING)
