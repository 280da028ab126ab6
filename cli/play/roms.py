"""`kumite roms`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kumite.cli.options import JsonFlag, path_argument, path_option, refuse_ignored
from kumite.cli.output import print_json, print_table, progress_bar
from kumite.errors import UsageError
from kumite.system.words import counted

if TYPE_CHECKING:
    from kumite.games.emulated.library import GameSummary, RomLibrary
    from kumite.games.emulated.mapping.unattended import MapResult

app = typer.Typer(help="Find, check, map and verify ROMs.")

_Folder = Annotated[Path, path_argument("DIR", "A folder that holds ROMs.")]
_Game = Annotated[str, typer.Argument(metavar="GAME", help="From `kumite roms list`.")]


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
    from kumite.games.emulated.library import (
        forget_folder,
        own_game_files,
        remembered_library,
        remove_game,
    )
    from kumite.system.files import expanded

    if what.lower() in own_game_files() and not expanded(what).is_dir():
        print(f"The game file of {what} is removed. A copy is at {remove_game(what)}.")
    elif not expanded(what).is_dir() and what.lower() in remembered_library().found:
        raise UsageError(
            f"{what} has no game file to remove. It is listed because its ROM is in a ROM folder: "
            "move the ROM out, or remove the folder."
        )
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
    game: _Game,
    as_json: JsonFlag = False,
) -> None:
    """Play a scripted fight, and check the game's RAM map field by field.

    Each seat stands, walks and attacks. `start` passes if the menus lead to a fight and to the next
    round. `health` must fall only for the seat that is hit, and `points` must rise for the seat
    that plays. `timer` must count seconds down, `x` and `y` follow the stick, `character` read the
    chosen fighter, and `win_counter` rise for the winner. `round` passes if a round ends. Any other
    field is reported as `unproven`.
    """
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


def _seconds_option(about: str) -> Any:
    return typer.Option(metavar="SECONDS,...", help=f"When in the replay {about}.")


@app.command("map")
def map_(
    game: _Game,
    cheats: Annotated[
        Path | None, path_option("FILE", "Hints: a MAME cheat file, cheat.7z or cheat.zip.")
    ] = None,
    replay: Annotated[
        int | None, typer.Option(metavar="ID", help="Go by marks on this replay of the game.")
    ] = None,
    p1_hit: Annotated[str | None, _seconds_option("P1 was hit, or P2 scored")] = None,
    p2_hit: Annotated[str | None, _seconds_option("P2 was hit, or P1 scored")] = None,
    rounds: Annotated[
        list[str] | None,
        typer.Option("--round", metavar="FROM-TO", help="A round's seconds in the replay."),
    ] = None,
    pick: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT=N", help="Take another candidate, as in timer=2. 0 is none."),
    ] = None,
    swap: Annotated[bool, typer.Option("--swap", help="Exchange the two seats' scores.")] = False,
    rounds_to_win: Annotated[int | None, typer.Option(min=1, max=9, metavar="N")] = None,
    points_to_win: Annotated[int | None, typer.Option(min=0, max=10**9, metavar="N")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write no game file.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Write a map that fails, or over a verified one.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Find a game's health or points, clock, positions and rounds, and write its game file.

    It exits with 1 if the map fails. With `--json`, it prints `ok`, `file`, `candidates`, `rules`,
    `notes` and `checks`.
    """
    from kumite.games.emulated.library import find_listing
    from kumite.games.emulated.mapping.marks import parse_marks
    from kumite.games.emulated.mapping.unattended import MapCorrections, MarkedMatch, map_game
    from kumite.replays.store import Store

    if dry_run:
        refuse_ignored({"--force": force}, "with --dry-run")
    marked = None
    if replay is None:
        marks = {"--p1-hit": p1_hit, "--p2-hit": p2_hit, "--round": rounds or None}
        refuse_ignored(marks, "without --replay")
    else:
        with Store() as store:
            stored = store.replay(replay)
        parsed = parse_marks(rounds or (), p1_hit or "", p2_hit or "")
        marked = MarkedMatch(stored.header.spec, stored.header.setup, stored.rows, parsed)
    corrections = MapCorrections(pick or (), swap, rounds_to_win, points_to_win)
    with progress_bar() as show:
        result = map_game(
            find_listing(game), cheats, marked, corrections, not dry_run, force, progress=show
        )
    if as_json:
        print_json(result.to_json())
    else:
        _print_map(result)
    raise typer.Exit(0 if result.verdict.passed else 1)


def _print_map(result: "MapResult") -> None:
    rows = [
        (
            f"{each['role']}={each['number']}",
            "yes" if each["chosen"] else "",
            each["field"],
            each["where"],
            "{} to {}".format(*each["range"]) if "range" in each else "",
            each["confidence"] + (", in the cheat file" if each["from_cheat_file"] else ""),
        )
        for each in result.proposal.listed()
    ]
    print_table(("Pick", "Used", "Field", "Where", "Range", "Fit"), rows)
    print("", result.proposal.in_words(), *result.proposal.notes, "", sep="\n")
    print_table(("Check", "Result", "What was seen"), result.verdict.checks)
    print("", result.summary, sep="\n")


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
