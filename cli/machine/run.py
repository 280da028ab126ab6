"""`kumite run`, in the place of `diambra run`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from kumite.cli.options import StandInFlag, refuse_ignored
from kumite.errors import UsageError
from kumite.system.files import expanded
from kumite.system.processes import module_command

# The flags after COMMAND are its own.
CONTEXT = {"allow_interspersed_args": False}
_MOST_ENGINES = 256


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
        from kumite.gui.display import check_system

        check_system()
    viewer = module_command("kumite.gui.engines.spectator") if render else []
    raise typer.Exit(run_with_engines(command, engine.casefold(), order, scale, viewer))


def _rom_folders(given: str | None) -> tuple[Path, ...]:
    chosen = given or os.environ.get("DIAMBRAROMSPATH")
    folder = expanded(chosen or "~/.diambra/roms").absolute()
    if given and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give -r the folder that holds your ROMs.")
    return (folder,) if folder.is_dir() else ()
