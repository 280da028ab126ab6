"""`kumite roms`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.options import JsonFlag, path_argument
from kumite.cli.output import print_json, print_table, progress_bar
from kumite.system.words import counted

if TYPE_CHECKING:
    from kumite.games.emulated.library import GameSummary, RomLibrary

app = typer.Typer(help="Find, check, map and verify ROMs.")

_Folder = Annotated[Path, path_argument("DIR", "A folder that holds ROMs.")]


@app.command()
def add(folder: _Folder, as_json: JsonFlag = False) -> None:
    """Look for ROMs in this folder, now and from now on. Its files are never changed."""
    _print_library(_scan([folder]), as_json)


@app.command()
def remove(
    what: Annotated[
        str, typer.Argument(metavar="DIR_OR_GAME", help="A ROM folder, or a game that you added.")
    ],
) -> None:
    """Stop looking in a folder, or remove a game file of yours. ROMs stay where they are."""
    from kumite.games.emulated.library import forget_folder, own_game_files, remove_game
    from kumite.system.files import expanded

    if what.lower() in own_game_files() and not expanded(what).is_dir():
        print(f"The game file of {what} is removed. A copy is at {remove_game(what)}.")
    else:
        forget_folder(expanded(what))
        print(f"Kumite no longer looks in {what}.")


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
    games = library.summaries()
    if as_json:
        print_json([*map(_as_json, games), *map(_broken_as_json, library.broken.items())])
        return
    rows = [(game.id, game.title, game.system, game.state.value) for game in games]
    rows += [(game_id, "", "", "Faulty game file") for game_id in library.broken]
    print_table(("Id", "Title", "System", "State"), rows)
    with_files = {game.file.id for game in library.games}
    # Many games may lack the same core, and its fix is said once.
    notes = [game.problem for game in games if game.rom == "ready" and game.problem]
    notes += [
        f"{game.id}: {game.where if game.rom == 'ready' else game.problem}"
        for game in games
        if game.rom == "faulty" or (game.rom == "ready" and game.id in with_files)
    ]
    notes += [f"{game_id}: {error}" for game_id, error in library.broken.items()]
    notes += library.folder_problems
    if library.left_out:
        notes.append(f"Left out as no ROM: {counted(library.left_out, 'file')}.")
    if any(game.rom == "missing" for game in games):
        notes.append("Add a folder that holds a missing ROM with `kumite roms add DIR`.")
    print("", *dict.fromkeys(notes), sep="\n")


def _as_json(game: "GameSummary") -> dict[str, object]:
    return {
        "id": game.id,
        "title": game.title,
        "system": game.system,
        "ready": not game.problem,
        "rom": game.rom,
        "map": game.map,
        "emulator": game.emulator,
        "message": game.problem or game.where,
    }


def _broken_as_json(broken: tuple[str, Exception]) -> dict[str, object]:
    game_id, error = broken
    unknown = {"system": None, "rom": None, "map": "faulty game file", "emulator": None}
    return {"id": game_id, "title": game_id, "ready": False, **unknown, "message": str(error)}
