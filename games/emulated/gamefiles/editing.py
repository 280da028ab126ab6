"""Writes the user's game files."""

from pathlib import Path
from typing import Any

from kumite.engine.registry import user_games_folder
from kumite.games.emulated.gamefiles.catalog import SHIPPED, from_table, read_table
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.system.files import write_whole
from kumite.system.tables import toml_over

_OF_SCENARIO = ("rewards", "game_over", "longest_round")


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
    changed = from_table(*_changed_table(file, changes))
    return changed.model_copy(update={"retro_states": file.retro_states})


def _maps_a_score(changes: dict[str, Any]) -> bool:
    return not {"health", "points"}.isdisjoint(changes.get("fields", ()))


def _changed_table(file: GameFile, changes: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    """A shipped file stays as it is: the changes go in a file of the user's that extends it."""
    table: dict[str, Any]
    if file.path.parent == SHIPPED:
        path, table = user_games_folder() / file.path.name, {"format": 1, "extends": file.id}
    elif file.path.exists():
        path, table = file.path, read_table(file.path)
    else:  # a ROM that had no file so far
        path = file.path
        table = file.as_table()
    if file.start.stable_retro and not file.score and _maps_a_score(changes):
        # The scenario's reward and ending stood in for a score until now.
        table["rules"] = {k: v for k, v in table.get("rules", {}).items() if k not in _OF_SCENARIO}
    merged: dict[str, Any] = dict(table)
    for name, keys in changes.items():
        merged[name] = merged.get(name, {}) | keys if isinstance(keys, dict) else keys
    return path, merged
