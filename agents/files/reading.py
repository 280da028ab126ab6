"""Finds an agent's files in any letter case, and reads DIAMBRA's YAML."""

from pathlib import Path
from typing import Any

from kumite.errors import AgentError
from kumite.system.files import read_text
from kumite.system.parsing import parse_yaml
from kumite.system.tables import BadValue, folded_keys


def folded(table: Any, path: Path) -> Any:
    """Returns a table of the file at `path`, with its own keys in lower case."""
    try:
        return folded_keys(table)
    except BadValue as error:
        raise AgentError(f"{path}: {error}") from None


def beside(folder: Path, name: str) -> Path | None:
    """Finds the file of this name in any letter case."""
    try:
        if (folder / name).exists():
            return folder / name
        return next((path for path in folder.iterdir() if path.name.casefold() == name), None)
    except OSError as error:
        raise AgentError(f"Cannot read {folder}: {error.strerror}.") from error


def read_yaml(path: Path, as_text: bool = False) -> dict[str, Any]:
    """With `as_text`, every value stays as it was typed: `010` and `no` are not converted."""
    return dict(folded(parse_yaml(read_text(path, AgentError), path, AgentError, as_text), path))
