"""`kumite run`, in the place of `diambra run`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from kumite.cli.options import StandInFlag, refuse_ignored
from kumite.errors import UsageError
from kumite.system.files import expanded
from kumite.system.processes import module_command

# The command's own flags follow it, and DIAMBRA's other flags are sorted out below.
CONTEXT = {"allow_interspersed_args": False}
_MOST_ENGINES = 256
# Flags of `diambra run`: the one value of each that is true here, if any is, and why.
_DIAMBRA_SWITCHES = {
    "--engine.sound": ("false", "an engine plays no sound; watch a match in the app for that"),
    "--env.autoremove": ("true", "engines are always removed"),
    "-x": ("true", "engines are always removed"),
    "--interactive": ("true", "the command always gets standard input"),
    "-i": ("true", "the command always gets standard input"),
    "--env.containerip": ("false", "engines are reached on 127.0.0.1"),
    "--env.preallocateport": ("true", "each engine takes a free port"),
    "--log.debug": ("false", "there is no debug log"),
    "-d": ("false", "there is no debug log"),
}
_DIAMBRA_OPTIONS = {
    "--agent.image": (None, "to play an image, run `kumite match docker:IMAGE cpu:3`"),
    "-a": (None, "to play an image, run `kumite match docker:IMAGE cpu:3`"),
    "--env.image": (None, "choose with --engine, or name an image in KUMITE_ENGINE_IMAGE"),
    "--env.host": ("127.0.0.1", "engines are reached on 127.0.0.1"),
    "--env.mount": (None, "only ROM folders are mounted"),
    "--env.seccomp": (None, "Kumite's engine runs under Docker's own profile"),
    "--path.credentials": (None, "no account is needed, except by `--engine diambra`"),
    "--init.image": (None, "no such image is used"),
    "--log.format": (None, "the log has one format"),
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
    from kumite.engine.remote.launchers.engine import EngineConfig
    from kumite.engine.remote.launchers.run_command import run_with_engines

    if engine.casefold() == "diambra":
        refuse_ignored({"--stand-in": stand_in, "-g": render}, "with DIAMBRA's engine")
    purpose = f"kumite run {Path(command[-1]).name}"
    order = EngineConfig(purpose, "", _rom_folders(roms), stand_in, real_time)
    if render:
        from kumite.gui.launch import check_system

        check_system()
    viewer = module_command("kumite.gui.engines.spectator") if render else []
    raise typer.Exit(run_with_engines(command, engine.casefold(), order, scale, viewer))


def _rom_folders(given: str | None) -> tuple[Path, ...]:
    chosen = given or os.environ.get("DIAMBRAROMSPATH")
    folder = expanded(chosen or "~/.diambra/roms").absolute()
    if given and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give -r the folder that holds your ROMs.")
    return (folder,) if folder.is_dir() else ()


def translate_flags(arguments: list[str]) -> list[str]:
    """Reads flags as DIAMBRA's command does (`-s=4`, `-g=false`), and drops those of its flags
    that ask for what is always so here.
    """
    kept, rest = [], list(arguments)
    while rest and rest[0].startswith("-") and rest[0] != "--":
        flag, equals, value = rest.pop(0).partition("=")
        if flag in (*_OWN_OPTIONS, *_DIAMBRA_OPTIONS) and not equals and rest:
            equals, value = "=", rest.pop(0)
        if known := _DIAMBRA_SWITCHES.get(flag) or _DIAMBRA_OPTIONS.get(flag):
            true_here, reason = known
            if (value.lower() if equals else "true") != true_here:
                raise UsageError(f"{flag}{equals}{value} cannot be honoured: {reason}.")
        elif equals and (flag in _OWN_OPTIONS or value.lower() not in ("true", "false")):
            kept += [flag, value] if flag in _OWN_OPTIONS else [f"{flag}={value}"]
        elif value.lower() != "false":
            kept.append(flag)
    return kept + rest
