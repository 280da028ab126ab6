"""Reads text files however an editor saved them."""

import codecs
from pathlib import Path
from typing import Any

from kumite.errors import AgentError

_LONGEST = 1_000_000


def decoded(data: bytes) -> str:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LONGEST + 1)
        if len(data) > _LONGEST:
            raise AgentError(f"{path} is over 1 MB, which is too long for a file of settings.")
        return decoded(data)
    except OSError as error:
        raise AgentError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise AgentError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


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
        table = yaml.load(read_text(path), yaml.BaseLoader if as_text else Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise AgentError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(table, dict):
        raise AgentError(f"{path} must hold lines of the form `key: value`.")
    return dict(folded(table))
