"""Runs a tournament on the terminal, and prints how it stands."""

import signal
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from kumite.cli.compete.rankings import (
    ARCADE_HEADS,
    RATING_HEADS,
    arcade_cells,
    arcade_json,
    print_ranked,
    rating_cells,
    rating_json,
)
from kumite.cli.output import print_json, progress_bar
from kumite.matches.executors import open_executor
from kumite.matches.ratings.ranking import ranks_json
from kumite.matches.tournaments.director import Director, OpenExecutor, TournamentProgress
from kumite.matches.tournaments.registration import create
from kumite.matches.tournaments.repository import TournamentRepository
from kumite.matches.tournaments.rules import TournamentEntry, TournamentFormat, TournamentRules
from kumite.matches.tournaments.schedule import round_name
from kumite.matches.tournaments.standings import Standing, Standings, standings_of
from kumite.matches.tournaments.state import LADDER, Tournament
from kumite.replays.store import Store
from kumite.system.interrupts import INTERRUPTED
from kumite.system.privacy import path_remover
from kumite.system.progress import UNKNOWN

_MOST_CAUSES = 10


def start(
    rules: TournamentRules,
    entries: Sequence[TournamentEntry],
    jobs: int | None,
    ray: str | None,
    as_json: bool,
) -> int:
    """Returns the exit code. An executor that cannot open leaves no empty tournament behind."""
    with Store() as store, open_executor(jobs, ray) as executor:
        with progress_bar() as progress:
            tournament_id = create(store, rules, entries, progress)
        return _play(store, tournament_id, lambda: nullcontext(executor), as_json)


def resume_tournament(
    store: Store, tournament_id: int, jobs: int | None, ray: str | None, as_json: bool
) -> int:
    return _play(store, tournament_id, lambda: open_executor(jobs, ray), as_json)


def _play(store: Store, tournament_id: int, executor: OpenExecutor, as_json: bool) -> int:
    name = TournamentRepository(store).tournament(tournament_id).name
    print(f"Tournament {tournament_id}: {name}", file=sys.stderr, flush=True)
    with progress_bar() as show:

        def tell(progress: TournamentProgress) -> None:
            show(progress.text, progress.played / progress.total if progress.total else UNKNOWN)

        show("Starting", UNKNOWN)
        director = Director(store, tournament_id, executor, tell)
        usual = signal.signal(signal.SIGINT, lambda *_: director.pause())
        try:
            finished = director.run()
        finally:
            signal.signal(signal.SIGINT, usual)
    print_standings(standings_of(store, tournament_id), as_json)
    if not finished:
        print(f"Paused. Go on with: kumite tournament resume {tournament_id}", file=sys.stderr)
    return 0 if finished else INTERRUPTED


def tournament_json(tournament: Tournament) -> dict[str, Any]:
    return {
        "id": tournament.id,
        "name": tournament.name,
        "format": tournament.rules.format,
        "game": tournament.rules.game,
        "rules_version": tournament.rules_version,
        "seed": tournament.rules.seed,
        "created": tournament.created.isoformat(timespec="seconds"),
        "entrants": tournament.names,
    }


def print_standings(standings: Standings, as_json: bool) -> None:
    if as_json:
        print_json(_standings_json(standings))
        return
    rows = standings.rows
    if standings.tournament.rules.format is TournamentFormat.ARCADE:
        runs = [(row.rank, (row.name, *arcade_cells(row.arcade))) for row in rows]
        print_ranked(("Agent", *ARCADE_HEADS), runs)
    else:
        lines = [
            (row.rank, (row.name, row.points_text, *rating_cells(row.rating, row.tally)))
            for row in rows
        ]
        print_ranked(("Agent", "Points", *RATING_HEADS), lines)
    for line in (*standings.notes, *_bracket(standings), *_forfeits(standings)):
        print(line)
    print(f"{standings.count_text}. {standings.conclusion}".strip())


def _bracket(standings: Standings) -> list[str]:
    names, bracket = standings.tournament.names, standings.plan.bracket
    return [
        f"{round_name(number, len(bracket))}: {names[a]} {points[0]:g}-{points[1]:g} {names[b]}"
        for number, ties in enumerate(bracket)
        for (a, b), points, _ in ties
        if a is not None and b is not None
    ]


def _forfeits(standings: Standings) -> list[str]:
    """Returns one line for each of the commonest causes of forfeits."""
    causes = Counter(
        f"{standings.forfeiter(fixture, result)}: {result.cause}"
        for fixture, result in standings.results.items()
        if not result.ending.fought
    )
    return [f"Forfeit ({count}x) by {cause}" for cause, count in causes.most_common(_MOST_CAUSES)]


def _fights_json(row: Standing) -> dict[str, Any]:
    return rating_json(row.rating, row.tally) | {"points": row.points}


def _standings_json(standings: Standings) -> dict[str, Any]:
    names, test = standings.tournament.names, standings.plan.test
    places = ranks_json([row.rank for row in standings.rows])
    rows = [
        {"agent": row.name, "owner": row.entrant.owner}
        | place
        | (arcade_json(row.arcade) if row.arcade else _fights_json(row))
        for row, place in zip(standings.rows, places, strict=True)
    ]
    without_paths = path_remover(each.source for each in standings.tournament.entrants)
    matches = [
        {
            "id": result.match_id,
            "entrants": [names[number] for number in fixture[:2] if number != LADDER],
            "players": standings.seated(fixture, result),
            "pair": fixture.pair,
            "leg": fixture.leg,
            "winner": None if result.winner in (None, LADDER) else names[result.winner or 0],
            **{key: getattr(result, key) for key in ("ending", "checksum", "score")},
            "detail": without_paths(result.detail),
            "counted": fixture in standings.counted,
        }
        for fixture, result in standings.results.items()
    ]
    return tournament_json(standings.tournament) | {
        "finished": standings.finished,
        "conclusion": standings.conclusion,
        "verdict": test.verdict if test and standings.finished else None,
        "standings": rows,
        "matches": matches,
    }
