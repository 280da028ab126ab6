"""The `kumite` command. Each command imports what it needs when it runs, so start-up is quick."""

import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from kumite.cli.compete import broadcast, hub, leaderboard, tournament
from kumite.cli.machine import backup, diambra_flags, doctor, engine, run
from kumite.cli.make import agent, benchmark, colosseum, exploit, style, train
from kumite.cli.play import games, match, roms
from kumite.cli.review import achievements, coach, replay, stats
from kumite.errors import KumiteError, UsageError

_PANELS: dict[str, dict[str, Any]] = {
    "Play": {"match": match.match, "games": games.games, "roms": roms.app},
    "Make agents": {
        "agent": agent.app,
        "train": train.train,
        "exploit": exploit.exploit,
        "benchmark": benchmark.benchmark,
        "colosseum": colosseum.colosseum,
        "style": style.style,
    },
    "Review": {
        "replay": replay.app,
        "stats": stats.stats,
        "coach": coach.coach,
        "achievements": achievements.achievements,
    },
    "Compete": {
        "compare": tournament.compare,
        "arcade": tournament.arcade,
        "tournament": tournament.app,
        "leaderboard": leaderboard.leaderboard,
        "broadcast": broadcast.app,
        "hub": hub.app,
    },
    "Engines and this machine": {
        "run": run.run,
        "engine": engine.app,
        "doctor": doctor.doctor,
        "backup": backup.backup,
        "restore": backup.restore,
    },
}


class _Group(TyperGroup):
    """A group whose help is plain text, in panels, with each command's whole first sentence."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in ({"Commands": self.commands} if ctx.parent else _PANELS).items():
            rows = [(f"{name:12}", self.commands[name].get_short_help_str(200)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_Group,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _command in (each for panel in _PANELS.values() for each in panel.items()):
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name, cls=_Group, no_args_is_help=True)
    else:
        app.command(_name, context_settings=run.CONTEXT if _name == "run" else None)(_command)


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
    if context.invoked_subcommand is not None:  # the window does this off its own thread
        from kumite.system.leftovers import clear_all_leftovers

        clear_all_leftovers(thoroughly=context.invoked_subcommand == "doctor")
    else:
        from kumite.gui import launch

        raise typer.Exit(launch.run())


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a name that the console lacks letters for
            stream.reconfigure(errors="backslashreplace")
    try:
        arguments = sys.argv[1:] if arguments is None else arguments
        if arguments[:1] == ["run"]:
            arguments = ["run", *diambra_flags.translate_flags(arguments[1:])]
        app(arguments, prog_name="kumite")
    except KumiteError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
