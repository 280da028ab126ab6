"""`kumite replay export` and `kumite replay import`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.options import JsonFlag, ReplayId, path_argument, refuse_ignored
from kumite.cli.output import match_json, print_json, progress_bar
from kumite.errors import KumiteError, UsageError

if TYPE_CHECKING:
    from kumite.replays.sharing.exporting import Overlays


def export(
    match_id: ReplayId,
    file: Annotated[Path, path_argument("FILE", "A .mp4, .gif, .png or .kumite.")],
    frames: Annotated[
        str | None,
        typer.Option(
            "--frames",
            "--frame",
            metavar="FIRST-LAST",
            help="A range such as 600-900, or one frame. A PNG shows the last frame unless told.",
        ),
    ] = None,
    bare: Annotated[
        bool, typer.Option("--no-overlays", help="Leave out names, health and pads.")
    ] = False,
    boxes: Annotated[bool, typer.Option("--boxes", help="Show hit boxes.")] = False,
    scale: Annotated[
        int | None, typer.Option(min=1, max=8, metavar="N", help="Times the game's own size.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a match as a video, a GIF, a picture, or a file that another Kumite can import.

    With `--json`, it prints `id`, `file` and `bytes`.
    """
    from kumite.engine.spec import Capability
    from kumite.replays.sharing import exporting
    from kumite.replays.sharing.exporting import Export, ExportFormat
    from kumite.replays.store import Store

    form = ExportFormat.of(file)
    if form is ExportFormat.KUMITE:
        flags = {"--no-overlays": bare, "--boxes": boxes, "--scale": scale}
        refuse_ignored(flags, "on a .kumite file")
    with Store() as store:
        replay = store.replay(match_id)
        if not (spec := replay.header.spec).can(Capability.HITBOXES):
            refuse_ignored({"--boxes": boxes}, f"in {spec.title}, whose hit boxes are not known")
        chosen = None if frames is None else _range(frames, len(replay))
        if form is ExportFormat.PNG and chosen is None:
            chosen = range(len(replay) - 1, len(replay))
        if form is ExportFormat.PNG and chosen and len(chosen) > 1:
            raise UsageError(f"A PNG shows one frame. Give one, as in --frame {chosen[0]}.")
        drawn = form is not ExportFormat.KUMITE and (boxes or not bare)
        wanted = Export(file, chosen, _overlays(not bare, boxes) if drawn else None, scale)
        with progress_bar() as progress:
            exporting.export(store, replay, wanted, progress)
    if as_json:
        print_json({"id": match_id, "file": str(file.absolute()), "bytes": file.stat().st_size})
    else:
        print(f"Wrote {file}")


def import_files(
    files: Annotated[list[Path], path_argument("FILE", ".kumite or .diambra.")],
    as_json: JsonFlag = False,
) -> None:
    """Add matches from .kumite files and DIAMBRA's recordings. None is ever added twice.

    With `--json`, each file prints a line with the object of `kumite match`, and `new`.
    """
    from kumite.replays.sharing.importing import import_file
    from kumite.replays.store import Store

    refused = False
    with Store() as store:
        for file in files:
            try:
                with progress_bar() as progress:
                    imported = import_file(store, file, progress)
            except KumiteError as error:
                print(f"Error: {error}", file=sys.stderr)
                refused = True
                continue
            if as_json:
                print_json(match_json(imported.record) | {"new": imported.new})
            else:
                print(imported.message)
    raise typer.Exit(int(refused))


def _range(text: str, length: int) -> range:
    first, dash, last = (part.strip() for part in text.partition("-"))
    try:
        start = int(first or 0) if dash else int(first)
        return range(start, (int(last or length - 1) if dash else start) + 1)
    except ValueError:
        raise UsageError(
            f"--frames takes a range such as 600-900, or one frame, not {text!r}."
        ) from None


def _overlays(usual: bool, boxes: bool) -> "Overlays":
    from kumite.gui.launch import start_without_window

    try:
        start_without_window()
    except KumiteError as error:
        raise KumiteError(f"{error}\nOr export with --no-overlays.") from error
    from kumite.gui.viewer.offscreen import overlays_for_export
    from kumite.gui.viewer.scene import DEFAULT_OVERLAYS, Overlay

    shown = DEFAULT_OVERLAYS if usual else frozenset()
    return overlays_for_export(shown | {Overlay.BOXES} if boxes else shown)
