"""`kumite engine`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from kumite.cli.output import console
from kumite.errors import UsageError

app = typer.Typer(
    help="Serve games to other programs, and build the engine's image.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
StandInFlag = Annotated[
    bool, typer.Option("--stand-in", help="Have Dojo play under the ids of DIAMBRA's games.")
]
_Address = Annotated[str, typer.Argument(metavar="HOST:PORT")]


@app.command()
def serve(
    *,
    game: Annotated[str, typer.Option(metavar="ID", help="Serve only this game.")] = "",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")
    ] = 50051,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    stand_in: StandInFlag = False,
    real_time: Annotated[
        bool, typer.Option("--real-time", help="Play at the game's own speed.")
    ] = False,
) -> None:
    """Serve Kumite's and DIAMBRA's protocols on one port, until Ctrl-C."""
    from kumite.engine.launchers.roster import Listed, listed
    from kumite.engine.serving import host as program

    local = host in ("localhost", "::1") or host.startswith("127.")
    if not local and not os.environ.get(program.TOKEN_VARIABLE):
        print(
            f"Whoever can reach {host} can use this engine. "
            f"Set {program.TOKEN_VARIABLE} to have it ask for a token.",
            file=sys.stderr,
        )

    def entry(address: str) -> Listed:
        reachable = address.replace("0.0.0.0:", "127.0.0.1:").replace("[::]:", "[::1]:")
        return Listed(reachable, "process", "kumite engine serve", pid=os.getpid())

    program.serve(host, port, game, stand_in, real_time, lambda address: listed(entry(address)))


@app.command()
def build(
    *,
    base: Annotated[
        str, typer.Option(metavar="IMAGE", help="To start from, if not python:3.11-slim.")
    ] = "",
    wheels: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Install from these, with no index.")
    ] = None,
) -> None:
    """Build the engine's Docker image, with MAME in it."""
    from contextlib import closing

    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from kumite.engine.containers.daemon import docker_client
    from kumite.engine.containers.images import build_engine_image

    columns = ("Building", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    progress = Progress(
        *columns, console=console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    )
    task = progress.add_task("", total=None)

    def show(line: str, step: int, steps: int) -> None:
        progress.console.print(line)
        progress.update(task, completed=max(step - 1, 0), total=steps or None)

    with closing(docker_client()) as client, progress:
        name = build_engine_image(client, show, base, wheels)
    print(f"Built {name}. Try it: kumite match brawler sentinel --engine docker")


@app.command()
def watch(address: _Address) -> None:
    """Show what a running engine plays, in a window."""
    from kumite.engine.serving.link import Link
    from kumite.gui.launch import check_system

    link = Link(address)
    link.reach(seconds=5)
    link.close()
    check_system()
    from kumite.gui.engines.watcher import run

    raise typer.Exit(run(address))


@app.command()
def login(
    engine: Annotated[str, typer.Argument(metavar="HOST:PORT|diambra")],
    forget: Annotated[bool, typer.Option("--forget", help="Remove the token instead.")] = False,
) -> None:
    """Keep an engine's token in the keyring. It is asked for, or read from standard input."""
    from kumite.engine import keys
    from kumite.engine.launchers.choices import DIAMBRA, DIAMBRA_TOKEN_VARIABLE, is_address
    from kumite.engine.serving.host import TOKEN_VARIABLE
    from kumite.engine.serving.link import token_name

    engine = engine.strip().casefold()
    if engine != DIAMBRA and not is_address(engine):
        raise UsageError(f"Name the engine as HOST:PORT or {DIAMBRA}, not {engine!r}.")
    if forget:
        had = keys.forget_secret(token_name(engine))
        print(f"Removed the token of {engine}." if had else f"No token is kept for {engine}.")
        return
    typed = typer.prompt("Token", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    if not (token := typed.strip().lstrip("\ufeff")):
        raise UsageError("The token is empty. Type it, or pipe it in.")
    variable = DIAMBRA_TOKEN_VARIABLE if engine == DIAMBRA else TOKEN_VARIABLE
    keys.keep_secret(token_name(engine), token, variable)
    print(f"The token of {engine} is in the keyring.")
