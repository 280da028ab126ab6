"""`kumite engine`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from kumite.cli.options import ForgetFlag, Host, Port, StandInFlag, path_option, read_secret
from kumite.cli.output import progress_bar
from kumite.errors import UsageError

app = typer.Typer(help="Serve games to other programs, and build the engine's image.")


@app.command()
def serve(
    *,
    game: Annotated[str, typer.Option(metavar="ID", help="Serve only this game.")] = "",
    port: Port = 50051,
    host: Host = "127.0.0.1",
    stand_in: StandInFlag = False,
    real_time: Annotated[
        bool, typer.Option("--real-time", help="Play at the game's own speed.")
    ] = False,
) -> None:
    """Serve Kumite's and DIAMBRA's protocols on one port, until Ctrl-C."""
    from kumite.engine.remote.launchers.instances import RunningEngine, listed
    from kumite.engine.remote.serving import host as program
    from kumite.engine.remote.transport.addresses import TOKEN_VARIABLE
    from kumite.engine.remote.transport.admission import loopback_addresses

    if not loopback_addresses(host) and not os.environ.get(TOKEN_VARIABLE):
        print(
            f"Whoever can reach {host} can use this engine. "
            f"Set {TOKEN_VARIABLE} to have it ask for a token.",
            file=sys.stderr,
        )

    def entry(address: str) -> RunningEngine:
        reachable = address.replace("0.0.0.0:", "127.0.0.1:").replace("[::]:", "[::1]:")
        return RunningEngine(reachable, "process", "kumite engine serve", pid=os.getpid())

    program.serve(host, port, game, stand_in, real_time, lambda address: listed(entry(address)))


@app.command()
def build(
    *,
    base: Annotated[
        str,
        typer.Option(
            metavar="IMAGE", help="To start from, if not the official one of your Python."
        ),
    ] = "",
    wheels: Annotated[Path | None, path_option("DIR", "Install from these, with no index.")] = None,
) -> None:
    """Build the engine's Docker image, with MAME in it."""
    from contextlib import closing

    from kumite.system.containers.daemon import docker_client
    from kumite.system.containers.images import build_engine_image

    with closing(docker_client()) as client, progress_bar() as show:

        def tell(line: str, done: float) -> None:
            print(line, file=sys.stderr)
            show("Building", done)

        name = build_engine_image(client, tell, base, wheels)
    print(f"Built {name}. Try it: kumite match brawler sentinel --engine docker")


@app.command()
def login(
    engine: Annotated[str, typer.Argument(metavar="ENGINE", help="HOST:PORT, or diambra.")],
    forget: ForgetFlag = False,
) -> None:
    """Keep an engine's token in the keyring. It is asked for, or read from a pipe."""
    from kumite.engine.remote.launchers.choices import DIAMBRA, DIAMBRA_TOKEN_VARIABLE
    from kumite.engine.remote.transport.addresses import TOKEN_VARIABLE, is_address
    from kumite.engine.remote.transport.link import token_name
    from kumite.system import keyring

    engine = engine.strip().casefold()
    if engine != DIAMBRA and not is_address(engine):
        raise UsageError(f"Name the engine as HOST:PORT or {DIAMBRA}, not {engine!r}.")
    if forget:
        had = keyring.forget_secret(token_name(engine))
        print(f"Removed the token of {engine}." if had else f"No token is kept for {engine}.")
        return
    if not (token := read_secret("Token")):
        raise UsageError("The token is empty. Type it, or pipe it in.")
    variable = DIAMBRA_TOKEN_VARIABLE if engine == DIAMBRA else TOKEN_VARIABLE
    keyring.keep_secret(token_name(engine), token, variable)
    print(f"The token of {engine} is in the keyring.")
