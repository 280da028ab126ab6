"""`kumite tournament`, and the commands that run one for a single question: compare and arcade."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kumite.cli.compete import publishing
from kumite.cli.options import DelayOption, Game, Jobs, JsonFlag, Timeout, path_argument
from kumite.cli.output import print_json, print_table, progress_bar
from kumite.errors import UsageError
from kumite.matches.request import DECISION_TIMEOUT

app = typer.Typer(help="Run tournaments, and see how they stand.")

TournamentId = Annotated[int, typer.Argument(metavar="ID", help="From `kumite tournament list`.")]
_Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Play on Ray: a cluster's HOST:PORT, or `local`."),
]
_Seed = Annotated[int | None, typer.Option(metavar="N", help="Random if not given.")]


@app.command()
def run(
    file: Annotated[Path, path_argument("FILE", "The tournament's TOML file.")],
    jobs: Jobs = None,
    ray: _Ray = None,
    as_json: JsonFlag = False,
) -> None:
    """Start a tournament. Ctrl-C pauses it.

    With `--json`, it prints one object with `standings`, `matches`, `conclusion` and a comparison's
    `verdict`. Each match has `players`, the names of P1 and P2.
    """
    from kumite.cli.compete.standings import start
    from kumite.matches.tournaments.file import read_tournament

    raise typer.Exit(start(*read_tournament(file), jobs, ray, as_json))


@app.command()
def resume(
    tournament_id: TournamentId,
    add: Annotated[
        list[str] | None, typer.Option(metavar="AGENT", help="Enter one more first. Repeatable.")
    ] = None,
    jobs: Jobs = None,
    ray: _Ray = None,
    as_json: JsonFlag = False,
) -> None:
    """Play what is missing from a tournament that was paused or cut off, or has a new entrant."""
    from kumite.cli.compete.standings import resume_tournament
    from kumite.matches.tournaments.registration import add_entrants
    from kumite.matches.tournaments.rules import TournamentEntry
    from kumite.replays.store import Store

    with Store() as store:
        if add:
            entries = [TournamentEntry.checked(agent=agent) for agent in add]
            with progress_bar() as progress:
                add_entrants(store, tournament_id, entries, progress)
        raise typer.Exit(resume_tournament(store, tournament_id, jobs, ray, as_json))


@app.command("list")
def list_tournaments(as_json: JsonFlag = False) -> None:
    """List the tournaments, newest first."""
    from kumite.cli.compete.standings import tournament_json
    from kumite.matches.tournaments.registration import state_of
    from kumite.matches.tournaments.repository import TournamentRepository
    from kumite.replays.store import Store

    with Store() as store:
        found = [
            (each, state_of(store, each)) for each in TournamentRepository(store).tournaments()
        ]
    if as_json:
        print_json([tournament_json(each) | {"state": state} for each, state in found])
        return
    rows = (
        (each.id, each.name, each.rules.format.label, each.rules.game, len(each.entrants), state)
        for each, state in found
    )
    heads = ("ID", "Name", "Format", "Game", "Entrants", "State")
    print_table(heads, rows, "No tournaments yet. Start one with: kumite tournament run FILE")


@app.command()
def show(tournament_id: TournamentId, as_json: JsonFlag = False) -> None:
    """Show a tournament's standings."""
    from kumite.cli.compete.standings import print_standings
    from kumite.matches.tournaments.standings import standings_of
    from kumite.replays.store import Store

    with Store() as store:
        print_standings(standings_of(store, tournament_id), as_json)


app.command()(publishing.export)


def compare(
    new: Annotated[str, typer.Argument(metavar="A", help="The new agent.")],
    old: Annotated[str, typer.Argument(metavar="B", help="The one to beat.")],
    *,
    game: Game = "dojo",
    margin: Annotated[
        float, typer.Option(metavar="ELO", help="The smallest gain that must not be missed.")
    ] = 30,
    error: Annotated[
        float, typer.Option(metavar="P", help="The chance of each wrong verdict.")
    ] = 0.05,
    max_pairs: Annotated[
        int, typer.Option(metavar="N", help="Give up after this many pairs of matches.")
    ] = 1000,
    seed: _Seed = None,
    timeout: Timeout = DECISION_TIMEOUT,
    delay: DelayOption = "0",
    jobs: Jobs = None,
    ray: _Ray = None,
    as_json: JsonFlag = False,
) -> None:
    """Play A against B until it is clear whether A is stronger."""
    keys = {"format": "comparison", "game": game, "seed": seed, "timeout": timeout, "delay": delay}
    keys |= {"margin": margin, "error": error, "pairs": max_pairs}
    raise typer.Exit(_start(keys, "max-pairs", [new, old], jobs, ray, as_json))


def arcade(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT", help="One or more.")],
    *,
    game: Game = "dojo",
    difficulty: Annotated[str, typer.Option(metavar="NAME", help="easy, medium or hard.")] = "easy",
    count: Annotated[int, typer.Option(metavar="N", help="Runs for each agent.")] = 5,
    seed: _Seed = None,
    timeout: Timeout = DECISION_TIMEOUT,
    delay: DelayOption = "0",
    jobs: Jobs = None,
    ray: _Ray = None,
    as_json: JsonFlag = False,
) -> None:
    """Send agents up the arcade ladder, and score their runs."""
    keys = {"format": "arcade", "game": game, "seed": seed, "timeout": timeout, "delay": delay}
    keys |= {"difficulty": difficulty, "pairs": count}
    raise typer.Exit(_start(keys, "count", agents, jobs, ray, as_json))


def _start(
    keys: dict[str, Any],
    pairs_option: str,
    agents: list[str],
    jobs: int | None,
    ray: str | None,
    as_json: bool,
) -> int:
    from kumite.agents.seat.delay import parse_delay
    from kumite.cli.compete.standings import start
    from kumite.matches.tournaments.rules import TournamentEntry, TournamentRules
    from kumite.system.tables import BadValue

    given = {key: value for key, value in keys.items() if value is not None}
    given["delay"] = parse_delay(given["delay"])
    try:
        rules = TournamentRules.checked(**given)
    except BadValue as error:
        option = pairs_option if error.key == "pairs" else error.key
        raise UsageError(f"--{option}: {error.fault}") from error
    entries = [TournamentEntry.checked(agent=agent) for agent in agents]
    return start(rules, entries, jobs, ray, as_json)
