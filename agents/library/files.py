"""Finds an agent's files in any letter case, and reads DIAMBRA's YAML."""

from pathlib import Path
from typing import Any

from kumite.errors import AgentError
from kumite.files import read_text


def folded(table: Any) -> Any:
    """A table with its own keys in lower case."""
    if not isinstance(table, dict):
        return table
    return {str(key).casefold(): value for key, value in table.items()}


def beside(folder: Path, name: str) -> Path | None:
    """The file of this name in any letter case."""
    try:
        if (folder / name).exists():
            return folder / name
        return next((path for path in folder.iterdir() if path.name.casefold() == name), None)
    except OSError as error:
        raise AgentError(f"Cannot read {folder}: {error.strerror}.") from error


def read_yaml(path: Path, as_text: bool = False) -> dict[str, Any]:
    """With `as_text`, every value stays as it was typed: `010` and `no` are not converted."""
    import yaml

    class Loader(yaml.SafeLoader):
        """Also reads the `!!python/tuple` of DIAMBRA's files, and no other Python tag."""

    def as_list(loader: Loader, node: Any) -> list[Any]:
        return loader.construct_sequence(node)

    Loader.add_constructor("tag:yaml.org,2002:python/tuple", as_list)
    try:
        table = yaml.load(read_text(path, AgentError), yaml.BaseLoader if as_text else Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise AgentError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(table, dict):
        raise AgentError(f"{path} must hold lines of the form `key: value`.")
    return dict(folded(table))
