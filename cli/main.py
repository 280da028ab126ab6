"""The `kumite` command. Each command imports what it needs when it runs, so start-up is quick."""

import io
import sys
from typing import Annotated

import typer

from kumite.cli.compete import broadcast, hub, leaderboard, publishing, tournament
from kumite.cli.machine import doctor, engine, run
from kumite.cli.make import agent, colosseum, style, train
from kumite.cli.play import games, match, roms
from kumite.cli.review import achievements, replay, stats
from kumite.errors import KumiteError, UsageError

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(games.games)
app.command()(match.match)
app.command()(train.train)
app.command()(stats.stats)
app.command()(doctor.doctor)
app.add_typer(agent.app, name="agent")
app.command(context_settings=run.CONTEXT)(run.run)
app.add_typer(engine.app, name="engine")
app.add_typer(replay.app, name="replay")
app.add_typer(roms.app, name="roms")
app.add_typer(tournament.app, name="tournament")
app.command()(tournament.compare)
app.command()(tournament.arcade)
app.command()(colosseum.colosseum)
app.command()(style.style)
app.command()(leaderboard.leaderboard)
app.command()(achievements.achievements)
app.add_typer(broadcast.app, name="broadcast")
app.add_typer(hub.app, name="hub")
tournament.app.command()(publishing.export)


@app.callback(invoke_without_command=True)
def kumite(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Train, watch and fight fighting-game AI. With no command, opens the app."""
    if version:
        from importlib import metadata

        print(f"kumite {metadata.version('kumite')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from kumite.gui import launch

        raise typer.Exit(launch.run())


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a name that the console lacks letters for
            stream.reconfigure(errors="backslashreplace")
    try:
        arguments = sys.argv[1:] if arguments is None else arguments
        if arguments[:1] == ["run"]:
            arguments = ["run", *run.in_our_form(arguments[1:])]
        app(arguments, prog_name="kumite")
    except KumiteError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
