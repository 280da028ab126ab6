"""`kumite run`, in the place of `diambra run`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from kumite.cli.options import StandInFlag
from kumite.errors import UsageError
from kumite.files import expanded
from kumite.processes import launch_of

# The command's own flags follow it, and DIAMBRA's other flags are sorted out below.
CONTEXT = {"allow_interspersed_args": False}
_MOST_ENGINES = 256
_DIAMBRA_SWITCHES = {
    "--engine.sound": "an engine plays no sound; watch a match in the app for that",
    "--env.autoremove": "engines are always removed",
    "-x": "engines are always removed",
    "--interactive": "the command always gets standard input",
    "-i": "the command always gets standard input",
    "--env.containerip": "engines are reached on 127.0.0.1",
    "--env.preallocateport": "each engine takes a free port",
    "--log.debug": "there is no debug log",
    "-d": "there is no debug log",
}
_DIAMBRA_OPTIONS = {
    "--env.image": "choose with --engine, or name an image in KUMITE_ENGINE_IMAGE",
    "--env.host": "engines are reached on 127.0.0.1",
    "--env.mount": "only ROM folders are mounted",
    "--env.seccomp": "Kumite's engine runs under Docker's own profile",
    "--path.credentials": "no account is needed; for DIAMBRA's image, see `kumite engine login`",
    "--init.image": "no such image is used",
    "--log.format": "the log has one format",
}
_OWN_OPTIONS = ("-r", "--path.roms", "-s", "--env.scale", "--engine")


def run(
    command: Annotated[list[str], typer.Argument(metavar="COMMAND", show_default=False)],
    *,
    roms: Annotated[
        str | None,
        typer.Option("-r", "--path.roms", metavar="DIR", help="A further ROM folder."),
    ] = None,
    scale: Annotated[
        int,
        typer.Option("-s", "--env.scale", min=1, max=_MOST_ENGINES, metavar="N", help="Engines."),
    ] = 1,
    render: Annotated[
        bool, typer.Option("-g", "--engine.render", help="Show the first engine in a window.")
    ] = False,
    real_time: Annotated[
        bool, typer.Option("-l", "--engine.lockfps", help="Play at the game's own speed.")
    ] = False,
    _no_pull: Annotated[
        bool, typer.Option("-n", "--images.no-pull", help="Always so: no image is ever pulled.")
    ] = False,
    stand_in: StandInFlag = False,
    engine: Annotated[
        str, typer.Option(metavar="KIND", help="process, docker or diambra.")
    ] = "process",
) -> None:
    """Start engines, and run a command with their addresses in DIAMBRA_ENVS."""
    from kumite.engine.launchers.engine import Order
    from kumite.engine.launchers.running import run_with_engines

    purpose = f"kumite run {Path(command[-1]).name}"
    order = Order(purpose, "", _rom_folders(roms), stand_in, real_time)
    if render:
        from kumite.gui.launch import check_system

        check_system()
    viewer = launch_of("kumite.gui.engines.watcher").command if render else []
    raise typer.Exit(run_with_engines(command, engine.casefold(), order, scale, viewer))


def _rom_folders(given: str | None) -> tuple[Path, ...]:
    chosen = given or os.environ.get("DIAMBRAROMSPATH")
    folder = expanded(chosen or "~/.diambra/roms").absolute()
    if given and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give -r the folder that holds your ROMs.")
    return (folder,) if folder.is_dir() else ()


def in_our_form(arguments: list[str]) -> list[str]:
    """Reads flags as DIAMBRA's command does (`-s=4`, `-g=false`), and drops those of its flags
    that mean nothing here, with a note for each.
    """
    kept, rest = [], list(arguments)
    while rest and rest[0].startswith("-") and rest[0] != "--":
        flag, equals, value = rest.pop(0).partition("=")
        if flag in ("-a", "--agent.image"):
            raise UsageError(
                f"{flag} cannot be honoured: the command runs on this machine. "
                "To play an image, run `kumite match docker:IMAGE cpu:3`."
            )
        if flag in (*_OWN_OPTIONS, *_DIAMBRA_OPTIONS) and not equals and rest:
            equals, value = "=", rest.pop(0)
        if reason := _DIAMBRA_SWITCHES.get(flag) or _DIAMBRA_OPTIONS.get(flag):
            print(f"Note: {flag} has no effect here: {reason}.", file=sys.stderr)
        elif equals and (flag in _OWN_OPTIONS or value.lower() not in ("true", "false")):
            kept += [flag, value] if flag in _OWN_OPTIONS else [f"{flag}={value}"]
        elif value.lower() != "false":
            kept.append(flag)
    return kept + rest
