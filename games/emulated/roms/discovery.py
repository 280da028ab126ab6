"""The games in a scan that no game file describes, and the game files that stand in for them."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from kumite.engine.registry import user_games_folder
from kumite.games.emulated.gamefiles import retro_folders
from kumite.games.emulated.gamefiles.catalog import from_table
from kumite.games.emulated.gamefiles.consoles import ARCADE, consoles
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.mame.listxml import describe
from kumite.games.emulated.retro.conversion import tables_of
from kumite.games.emulated.retro.folder import RetroFolderError, read_folder
from kumite.games.emulated.roms.arcade import ArcadeSet, set_table, unknown_driver
from kumite.games.emulated.roms.cartridges import Cartridge
from kumite.games.emulated.roms.ids import ids_for
from kumite.games.emulated.roms.inspection import base_name
from kumite.games.emulated.roms.scan import Scan
from kumite.games.emulated.roms.settings import load_settings

_SET = "mame:"


class FoundGame(NamedTuple):
    key: str  # a cartridge's SHA-1, or `mame:` and the name of a set
    title: str
    system: str
    paths: list[str]
    problem: str  # with the ROM
    retro_folder: str = ""  # stable-retro's, if it has one for this ROM
    id: str = ""


def found_games(scan: Scan, games: Iterable[GameFile]) -> dict[str, FoundGame]:
    """Each ROM is listed once, by its id, however many copies there are."""
    games = list(games)
    keys = {member.key for game in games for dump in game.revisions.values() for member in dump}
    found: dict[str, FoundGame] = {}
    for game in (*_arcade_games(scan, games), *_cartridge_games(scan, keys)):
        if game.key not in found or found[game.key].problem:
            found[game.key] = game
    ids = ids_for(
        (key, key.removeprefix(_SET), "arcade")
        if game.system == ARCADE
        else (key, game.title, consoles()[game.system].id)
        for key, game in found.items()
    )
    return {ids[key]: game._replace(id=ids[key]) for key, game in found.items()}


def game_file_for(game: FoundGame, scan: Scan) -> GameFile:
    """It is written to its `path` only once the user changes it."""
    table = _set_table(game, scan) if game.system == ARCADE else _cartridge_table(game)
    return from_table(user_games_folder() / f"{game.id}.toml", {"format": 1, **table})


def retro_folder_of(scan: Scan, sha1: str, path: str) -> str:
    """A folder that lacks the ROM's hash is still the ROM's if it holds it, as `rom.md` or so."""
    if not (folder := scan.retro.get(sha1, "")) and base_name(path).startswith("rom."):
        return str(Path(path).parent) if Path(path).with_name("data.json").is_file() else ""
    return folder


def _cartridge_table(game: FoundGame) -> dict[str, Any]:
    console = consoles()[game.system]
    member = {"name": game.id + console.suffixes[0], "sha1": game.key}
    tables = {"start": {"versus": []}, **console.tables}
    try:
        if game.retro_folder:
            tables = tables_of(read_folder(Path(game.retro_folder)), console)
    except RetroFolderError as error:
        tables["notes"] = f"Its stable-retro folder is not used. {error}"
    return {"title": game.title, **tables, "rom": {"name": game.id, "members": [member]}}


def _set_table(game: FoundGame, scan: Scan) -> dict[str, Any]:
    name, files = game.key.removeprefix(_SET), [scan.findings.at(path) for path in game.paths]
    mame = load_settings().mame_at_hand()
    driver = (mame and describe(mame, name)) or unknown_driver(game.title, files)
    return set_table(name, driver, files)


def _arcade_games(scan: Scan, games: list[GameFile]) -> Iterable[FoundGame]:
    dumps = [{m.crc for m in dump} for game in games for dump in game.revisions.values()]
    names = {name for game in games for name in game.revisions if len(game.rom.members) > 1}

    def has_a_file(each: ArcadeSet) -> bool:
        return each.name in names or bool(each.crcs and any(d >= {*each.crcs} for d in dumps))

    for each in scan.sets or ():
        if each.is_game and not has_a_file(each):
            yield FoundGame(_SET + each.name, each.title, ARCADE, each.paths, each.problem)


def _cartridge_games(scan: Scan, taken: set[tuple[int, str]]) -> Iterable[FoundGame]:
    in_sets = {path for each in scan.sets or () if each.crcs for path in each.paths}
    for file in scan.findings.files:
        claimed = {piece.inside for piece in file.pieces if taken.intersection(piece.keys)}
        for piece in file.pieces:
            cartridge = piece.cartridge
            if not cartridge or piece.inside in claimed or (piece.inside and file.path in in_sets):
                continue
            name, folder = file.name_of(piece), retro_folder_of(scan, cartridge.sha1, file.path)
            title = _title(cartridge, folder, name, base_name(file.path))
            problem = cartridge.problem and f"{name} {cartridge.problem}."
            yield FoundGame(cartridge.sha1, title, cartridge.console, [file.path], problem, folder)


def _title(cartridge: Cartridge, retro_folder: str, *file_names: str) -> str:
    """A file's name goes before the header's terse title only if it is written as a title."""
    if retro_folder:
        return retro_folders.title_of(retro_folder)
    stems = [" ".join(PurePosixPath(name).stem.split()) for name in file_names]
    written = next((stem for stem in stems if " " in stem), "")
    from_name = stems[0].replace("_", " ").title().strip()
    title = cartridge.listed_title or written or cartridge.header_title.title() or from_name
    # A file's name may hold bytes that are no text.
    return title.encode(errors="replace").decode() or cartridge.console
