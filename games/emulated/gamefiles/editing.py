"""Writes the user's game files."""

from pathlib import Path
from typing import Any

from kumite.engine.registry import user_games_folder
from kumite.games.emulated.gamefiles.catalog import SHIPPED, from_table, read_table
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.system.files import write_whole
from kumite.system.tables import toml_over


def write_game(path: Path, table: dict[str, Any]) -> GameFile:
    """Writes nothing unless the file would be valid, and keeps a copy of the old one."""
    file = from_table(path, table)
    if path.exists():
        write_whole(path.with_suffix(".toml.bak"), path.read_bytes())
    write_whole(path, toml_over(path, table), make_folder=True)
    return file


def change_game(file: GameFile, changes: dict[str, Any]) -> GameFile:
    return write_game(*_changed_table(file, changes))


def changed_game(file: GameFile, changes: dict[str, Any]) -> GameFile:
    """Returns what `change_game` would, and writes nothing."""
    return from_table(*_changed_table(file, changes))


def _changed_table(file: GameFile, changes: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    """A shipped file stays as it is: the changes go in a file of the user's that extends it."""
    if file.path.parent == SHIPPED:
        path, table = user_games_folder() / file.path.name, {"format": 1, "extends": file.id}
    elif file.path.exists():
        path, table = file.path, read_table(file.path)
    else:  # a ROM that had no file so far
        path = file.path
        table = file.model_dump(
            mode="json", by_alias=True, exclude_unset=True, exclude={"id", "path"}
        )
    merged: dict[str, Any] = dict(table)
    for name, keys in changes.items():
        merged[name] = merged.get(name, {}) | keys if isinstance(keys, dict) else keys
    return path, merged
