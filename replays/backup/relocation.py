"""Makes the absolute paths in an unpacked backup lead to its new home folder."""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from kumite.errors import KumiteError
from kumite.replays.backup.contents import STORES
from kumite.system.files import read_text
from kumite.system.parsing import parse_json, parse_toml
from kumite.system.privacy import absolute_path
from kumite.system.tables import toml_over

# Kumite's own files that can name others.
_FILES = (
    *("*.toml", "*.json", "games/*.toml", "training/*/training.toml"),
    *("agents/*/agent.toml", "removed-agents/*/agent.toml", "tournaments/*/*/agent.toml"),
)


def relocate(folder: Path, places: Mapping[str, str], home: Path) -> None:
    """`folder` is about to become `home`. `places` is that of the backup's description."""
    moves = {old: home.resolve() / name for old, name in places.items() if absolute_path(old)}

    def moved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: moved(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(moved, value))
        return _moved_path(value, moves) if isinstance(value, str) else value

    for store in (folder / name for name in STORES if (folder / name).exists()):
        with closing(sqlite3.connect(store)) as database, database:
            database.create_function("moved", 1, moved)
            for table in ("players", "entrants"):
                database.execute(f"UPDATE OR IGNORE {table} SET source = moved(source)")
    for path in (path for pattern in _FILES for path in folder.glob(pattern)):
        with suppress(KumiteError):  # a faulty file is restored as it is
            is_json, text = path.suffix == ".json", read_text(path)
            before = parse_json(text, path) if is_json else parse_toml(text, path)
            if (after := moved(before)) != before:
                text = json.dumps(after, indent=2) if is_json else toml_over(path, after)
                path.write_text(text, encoding="utf-8")


def _moved_path(text: str, moves: Mapping[str, Path]) -> str:
    """The old home folder may have been on another system, with other separators."""
    if path := absolute_path(text):
        for old in sorted(moves, key=len, reverse=True):
            if path.is_relative_to(old):
                return str(moves[old].joinpath(*path.relative_to(old).parts))
    return text
