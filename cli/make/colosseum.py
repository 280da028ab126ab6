"""`kumite colosseum`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kumite.cli.options import Jobs, JsonFlag, path_argument


def colosseum(
    file: Annotated[Path, path_argument("FILE", "A TOML file that names models.")],
    jobs: Jobs = None,
    as_json: JsonFlag = False,
) -> None:
    """Have language models write agents, which then meet in a tournament."""
    from kumite.cli.compete.standings import start
    from kumite.training.colosseum.contest import entrants, run_contest
    from kumite.training.colosseum.file import read_contest

    contest = read_contest(file)
    outcomes = run_contest(contest, lambda text: print(text, file=sys.stderr, flush=True))
    raise typer.Exit(start(contest.rules, entrants(contest, outcomes), jobs, None, as_json))
