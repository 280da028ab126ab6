"""Finds and reads game files: those that ship with Kumite, and the user's own."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from kumite import resources
from kumite.engine.registry import DEFAULT_GAME, user_games_folder, variant_files
from kumite.engine.spec import GAME_ID
from kumite.errors import KumiteError, unknown
from kumite.games.emulated.gamefiles.consoles import consoles
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.system.files import read_text
from kumite.system.parsing import parse_toml
from kumite.system.tables import BadValue, checked, refuse_newer

SHIPPED = Path(resources.__file__).parent / "games"


class GameFileError(KumiteError):
    """Names the file, the key and the fix."""


class Catalog(NamedTuple):
    games: dict[str, GameFile]
    broken: dict[str, GameFileError]


def game_paths() -> dict[str, Path]:
    """A user's file, even a variant's, takes the place of a shipped one with the same name."""
    variants = {path.stem.lower() for path in variant_files().values()}
    return {
        path.stem.lower(): path
        for folder in (SHIPPED, user_games_folder())
        if folder.is_dir()
        for path in sorted(folder.iterdir())
        if path.suffix.lower() == ".toml" and not path.name.startswith(".")
        if path.stem.lower() not in variants
    }


def catalog() -> Catalog:
    found = Catalog({}, {})
    for game_id, path in game_paths().items():
        try:
            found.games[game_id] = _parse_cached(path, read_text(path, GameFileError))
        except GameFileError as error:
            found.broken[game_id] = error
    return found


def game_file(game_id: str) -> GameFile:
    found = catalog()
    game_id = game_id.lower()
    if game_id in found.broken:
        raise found.broken[game_id]
    if game_id not in found.games:
        raise unknown("emulated game", game_id, found.games)
    return found.games[game_id]


def read_table(path: Path) -> dict[str, Any]:
    """The file's own keys, without those of a file that it extends."""
    return parse_toml(read_text(path, GameFileError), path, GameFileError)


def from_table(path: Path, table: dict[str, Any]) -> GameFile:
    """Checks `table` as if it were the content of the file at `path`."""
    game_id = path.stem.lower()
    if not GAME_ID.fullmatch(game_id) or game_id == DEFAULT_GAME:
        raise GameFileError(
            f"{path}: a file's name is its game's id. Rename it, using letters, digits and "
            f"underscores, and not {DEFAULT_GAME}."
        )
    try:
        return _checked(_extended(table), path)
    except BadValue as error:
        # A file may suit the shipped one that it was written for, and not today's.
        if former := _on_former_base(path, table):
            return former
        raise GameFileError(f"{path}: {error}") from None


def former_game_file(game_id: str) -> GameFile | None:
    """Reads a game's file as the first release did, if the shipped file has changed since."""
    with suppress(GameFileError):
        if path := game_paths().get(game_id):
            table = {"extends": game_id} if path.parent == SHIPPED else read_table(path)
            return _on_former_base(path, table)
    return None


def _on_former_base(path: Path, table: dict[str, Any]) -> GameFile | None:
    former = {file.stem: file for file in (SHIPPED / "former").glob("*.toml")}
    if (name := str(table.get("extends")).lower()) not in former:
        return None
    differences = read_table(former[name])
    added = differences.pop("without")
    base = _merged(_base(name), differences)
    for holder, _, key in (each.partition(".") for each in added):
        del base[holder][key]
    with suppress(BadValue):
        return _checked(_merged(base, _own_keys(table)), path)
    return None


def _extended(table: dict[str, Any]) -> dict[str, Any]:
    refuse_newer(table, 1)
    if "extends" not in table:
        return table
    return _merged(_base(str(table["extends"]).lower()), _own_keys(table))


def _own_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key != "extends"}


def _base(name: str) -> dict[str, Any]:
    """The tables of a console or of a shipped game."""
    systems = {console.name.lower(): console for console in consoles().values()}
    if name in systems:
        return systems[name].tables
    shipped = {file.stem: file for file in SHIPPED.glob("*.toml")}
    if name not in shipped:
        raise BadValue(
            "extends", unknown("game", name, [DEFAULT_GAME, *sorted(shipped), *consoles()])
        )
    return _extended(read_table(shipped[name]))


def _checked(table: dict[str, Any], path: Path) -> GameFile:
    if reserved := table.keys() & {"id", "path"}:
        raise BadValue(min(reserved), "remove it. The file's name is the game's id.")
    if internal := table.keys() & {"retro_states", "kept_states"}:
        raise BadValue(min(internal), "remove it. Start states go under [start].")
    return checked(GameFile, {**table, "id": path.stem.lower(), "path": path})


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. What lies deeper, such as one field, is replaced whole."""
    return base | {
        key: base[key] | value if isinstance(base.get(key), dict) and type(value) is dict else value
        for key, value in changes.items()
    }


@lru_cache(maxsize=256)
def _parse_cached(path: Path, text: str) -> GameFile:
    return from_table(path, parse_toml(text, path, GameFileError))
