"""`kumite roms`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.options import JsonFlag, path_argument
from kumite.cli.output import print_json, print_table, progress_bar

if TYPE_CHECKING:
    from kumite.games.emulated.library import RomLibrary

app = typer.Typer(help="Find, check and verify ROMs.")

_Folder = Annotated[Path, path_argument("DIR", "A folder that holds ROMs.")]


@app.command()
def add(folder: _Folder, as_json: JsonFlag = False) -> None:
    """Look for ROMs in this folder, now and from now on. Its files are never changed."""
    _print_library(_scan([folder]), as_json)


@app.command()
def remove(folder: _Folder) -> None:
    """Stop looking in this folder. Its files stay where they are."""
    from kumite.games.emulated.library import forget_folder

    forget_folder(folder)
    print(f"Kumite no longer looks in {folder}.")


@app.command("list")
def list_games(as_json: JsonFlag = False) -> None:
    """Scan the ROM folders, and list which games are ready and what is wrong with the rest."""
    _print_library(_scan([]), as_json)


@app.command()
def check(
    path: Annotated[Path, path_argument("FILE", "A ROM, zipped or not.")], as_json: JsonFlag = False
) -> None:
    """Say which game a file or an unzipped folder is, and whether it can run."""
    from kumite.games.emulated.roms.check import check_files

    game, status = check_files(path)
    if as_json:
        print_json({"game": game and game.id, "ok": status.ready, "message": status.message})
    elif game:
        print(f"{game.title} ({game.id}): {'good' if status.ready else 'faulty'}. {status.message}")
    else:
        print(status.message)
    raise typer.Exit(0 if status.ready else 1)


@app.command()
def verify(
    game: Annotated[str, typer.Argument(metavar="GAME", help="From `kumite roms list`.")],
    as_json: JsonFlag = False,
) -> None:
    """Play a scripted fight, and check the game's RAM map field by field."""
    from kumite.games.emulated.library import find_listing
    from kumite.games.emulated.mapping.verify import verify_map

    listing = find_listing(game)
    with progress_bar() as show:
        verdict = verify_map(listing, show)
    if as_json:
        checks = [check._asdict() for check in verdict.checks]
        print_json({"game": listing.file.id, "ok": verdict.passed, "checks": checks})
    else:
        print_table(("Check", "Result", "What was seen"), verdict.checks)
        outcome = "is verified on this machine" if verdict.passed else "failed"
        print(f"The map of {listing.file.title} (version {listing.file.version}) {outcome}.")
    raise typer.Exit(0 if verdict.passed else 1)


def _scan(adding: Sequence[Path]) -> "RomLibrary":
    from kumite.games.emulated.library import scan_library

    with progress_bar() as progress:
        return scan_library(progress, adding)


def _print_library(library: "RomLibrary", as_json: bool) -> None:
    listed = [
        {
            "id": game.file.id,
            "title": game.file.title,
            "ready": not game.problem,
            "rom": game.rom.state,
            "map": game.map_status,
            "emulator": game.emulator,
            "message": game.problem or game.rom.message,
        }
        for game in sorted(library.games, key=lambda game: bool(game.problem))
    ]
    for game_id, error in library.broken.items():
        unknown = {"rom": None, "map": "faulty game file", "emulator": None}
        listed.append(
            {"id": game_id, "title": game_id, "ready": False, **unknown, "message": str(error)}
        )
    if as_json:
        print_json(listed)
        return
    print_table(
        ("Id", "Title", "ROM", "Map"),
        ((game["id"], game["title"], game["rom"] or "", game["map"]) for game in listed),
    )
    notes = [f"{game['id']}: {game['message']}" for game in listed if game["rom"] != "missing"]
    notes += library.folder_problems
    if any(game["rom"] == "missing" for game in listed):
        notes.append("Add a folder that holds a missing ROM with `kumite roms add DIR`.")
    print("", *notes, sep="\n")
