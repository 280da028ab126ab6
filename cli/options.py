"""What commands take. A flag that several have is declared here, so it means the same in each."""

import sys
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from kumite.errors import UsageError
from kumite.system.files import expanded

JsonFlag = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
ForgetFlag = Annotated[bool, typer.Option("--forget", help="Take it out of the keyring instead.")]
StandInFlag = Annotated[
    bool, typer.Option("--stand-in", help="Have Dojo play under the ids of DIAMBRA's games.")
]
AgentArgument = Annotated[
    str, typer.Argument(metavar="AGENT", help="As for `kumite match`, or cpu:LEVEL.")
]
Game = Annotated[str, typer.Option(metavar="ID", help="From `kumite games`.")]
DelayOption = Annotated[
    str,
    typer.Option(metavar="N", help="Agents see the game N frames late. N,M gives one to each."),
]
Timeout = Annotated[float, typer.Option(metavar="S", help="Seconds that one decision may take.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Matches at once; by default one per core.")
]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")]
ReplayId = Annotated[int, typer.Argument(metavar="ID", help="From `kumite replay list`.")]


def path_argument(metavar: str, about: str) -> Any:
    """Declares a path argument and expands `~` in it, which Windows' shells do not."""
    return typer.Argument(metavar=metavar, help=about, parser=expanded)


def path_option(metavar: str, about: str) -> Any:
    return typer.Option(metavar=metavar, help=about, parser=expanded)


def refuse_ignored(flags: Mapping[str, object], when: str) -> None:
    """Raises if one of these flags is set, as they have no effect `when`, as in "with --list"."""
    given = [flag for flag, value in flags.items() if value is not None and value is not False]
    if given:
        raise UsageError(f"{given[0]} has no effect {when}. Leave it out.")


def read_secret(title: str, many_lines: bool = False) -> str:
    """Reads from a prompt that shows nothing, or from a pipe, to which PowerShell adds a BOM."""
    if sys.stdin.isatty():
        return str(typer.prompt(f"{title} (not shown)", hide_input=True)).strip()
    piped = sys.stdin.buffer.read() if many_lines else sys.stdin.buffer.readline()
    try:
        return piped.decode("utf-8-sig").strip()
    except UnicodeError:
        raise UsageError(f"{title} is not UTF-8 text. Save it as UTF-8.") from None
