"""Prints ratings and arcade scores as tables or JSON, for leaderboards and standings."""

from collections.abc import Sequence
from typing import Any

from kumite.cli.output import print_json, print_table
from kumite.matches.ratings.arcade import ArcadeRow, ArcadeSummary
from kumite.matches.ratings.leaderboard import HistoryPoint, LeaderboardRow
from kumite.matches.ratings.ranking import Rank, notes, ranks_json
from kumite.matches.ratings.rating import Rating
from kumite.matches.ratings.tally import Tally
from kumite.system.words import local_time

RATING_HEADS = ("Rating", "95% interval", "W-D-L", "Forfeits")
ARCADE_HEADS = ("Score", "95%", "Runs", "Best", "Stages", "Forfeits")

_NOTHING = "No rated matches yet. Try: kumite match brawler cpu:3 --count 20"


def print_ranked(
    heads: Sequence[str],
    lines: Sequence[tuple[Rank | str | None, Sequence[object]]],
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


def rating_cells(rating: Rating | None, tally: Tally) -> tuple[str, ...]:
    shown = (rating.text, rating.interval_text) if rating else ("-", "")
    return *shown, tally.fought_text, tally.forfeits_text


def rating_json(rating: Rating | None, tally: Tally) -> dict[str, Any]:
    return _interval_json(rating) | {"matches": tally.matches, **tally._asdict()}


def arcade_cells(runs: ArcadeSummary | None) -> tuple[object, ...]:
    if runs is None:
        return ("-",)
    best = f"{runs.best.score:.0f}", runs.best.stages
    return f"{runs.score:.0f}", runs.margin_text, runs.runs, *best, runs.forfeits or ""


def arcade_json(runs: ArcadeSummary) -> dict[str, Any]:
    return runs._asdict() | {"best": runs.best._asdict()}


def _interval_json(rating: Rating | None) -> dict[str, Any]:
    if rating is None:
        return {"rating": None, "interval": None, "anchored": False, "group": None}
    return {
        "rating": round(rating.elo, 1),
        "interval": [round(end, 1) for end in rating.interval],
        "anchored": rating.anchored,
        "group": rating.group,
    }


def print_ratings(rows: list[LeaderboardRow], owners: bool, expand: bool, as_json: bool) -> None:
    def data(row: LeaderboardRow) -> dict[str, Any]:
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


def print_arcade(rows: list[ArcadeRow], expand: bool, as_json: bool) -> None:
    def data(row: ArcadeRow) -> dict[str, Any]:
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


def print_history(rows: list[LeaderboardRow], moments: list[HistoryPoint], as_json: bool) -> None:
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
