"""`kumite benchmark`."""

from enum import StrEnum
from typing import Annotated

import typer

from kumite.cli.options import AgentArgument, Jobs, JsonFlag
from kumite.cli.output import print_json, print_table, progress_bar
from kumite.errors import UsageError


class TableForm(StrEnum):
    MARKDOWN = "markdown"
    LATEX = "latex"


def benchmark(
    agent: AgentArgument,
    *,
    track: Annotated[
        str, typer.Option(metavar="NAME", help="instant, or delayed by a person's 15 frames.")
    ] = "instant",
    matches: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Against each opponent: a multiple of 32. The standard is 256."
        ),
    ] = None,
    no_exploits: Annotated[
        bool, typer.Option("--no-exploits", help="Leave out the search for exploits.")
    ] = False,
    jobs: Jobs = None,
    table: Annotated[
        TableForm | None, typer.Option(case_sensitive=False, help="Print a table for a paper.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Play a fixed suite against the CPU and the champions, for a result to cite."""
    from kumite.training.benchmark import running
    from kumite.training.benchmark.result import HEADS

    if table and as_json:
        raise UsageError("--table has no effect with --json, which holds both tables. Remove it.")
    with progress_bar() as progress:
        result = running.benchmark(
            agent,
            track=track,
            matches=matches,
            exploits=not no_exploits,
            jobs=jobs,
            progress=progress,
        )
    tables = {TableForm.MARKDOWN: result.markdown(), TableForm.LATEX: result.latex()}
    if as_json:
        print_json(result.to_json() | {"tables": tables})
    elif table:
        print(tables[table])
    else:
        print(result.caption, end="\n\n")
        print_table(HEADS, result.rows())
        if forfeits := [cause for each in result.played.values() for cause in each.forfeits]:
            print(f"\n{len(forfeits)} matches ended in a forfeit. The first: {forfeits[0]}")
