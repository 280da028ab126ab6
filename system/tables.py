"""The TOML files that users write. Each fault becomes a sentence that names its key."""

import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from kumite.errors import KumiteError, UsageError, invisible_cause, unknown
from kumite.system.files import read_text
from kumite.system.parsing import parse_toml

_Built = TypeVar("_Built")
_Model = TypeVar("_Model", bound=BaseModel)
_SECRET = re.compile("(^|_)(key|token|secret)$")


class BadValue(UsageError):
    def __init__(self, key: str, fault: object) -> None:
        super().__init__(f"{key}: {fault}" if key else str(fault))
        self.key, self.fault = key, fault


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, str_strip_whitespace=True, allow_inf_nan=False
    )


def read_keys(
    path: Path, build: Callable[[dict[str, Any]], _Built], fault: type[KumiteError] = UsageError
) -> _Built:
    """`build` gets the file's folded keys. A `BadValue` from it gains the file and the line."""
    text = read_text(path, fault)
    try:
        return build(folded_keys(parse_toml(text, path, fault)))
    except BadValue as error:
        key = re.escape(error.key).replace("_", "[_-]")
        found = re.search(rf"""^[ \t]*["']?{key}["']?[ \t]*=""", text, re.MULTILINE | re.IGNORECASE)
        line = f", line {len(text[: found.end()].splitlines())}" if found else ""
        raise fault(f"{path}{line}: {error}") from None


def toml_text(table: dict[str, Any]) -> str:
    import tomlkit  # It is slow to import, and most commands write no TOML.

    return tomlkit.dumps(table)


def toml_over(path: Path, table: dict[str, Any]) -> str:
    """Returns `table` as TOML, with the comments and order of the file that it is to replace."""
    import tomlkit

    text = toml_text(table)
    wanted = tomllib.loads(text)
    with suppress(KumiteError, ValueError, tomlkit.exceptions.TOMLKitError):
        old = read_text(path)
        parse_toml(old, path)  # tomlkit has no limits of its own
        document = tomlkit.parse(old)
        _bring_to(document, wanted)
        if tomllib.loads(kept := tomlkit.dumps(document)) == wanted:
            return kept
    return text


def _bring_to(old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        del old[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _bring_to(old[key], value)
        elif old.get(key) != value:
            old[key] = value


def folded_keys(table: Any, deeply: bool = False) -> Any:
    """`Start-Timeout` becomes `start_timeout`. What is not a table stays as it is."""
    if not isinstance(table, dict):
        return table
    folded = {}
    for given, value in table.items():
        if (key := str(given).strip().casefold().replace("-", "_")) in folded:
            raise BadValue(key, "it is set twice.")
        folded[key] = folded_keys(value, deeply) if deeply else value
    return folded


def refuse_newer(table: dict[str, Any], newest: int, key: str = "format") -> None:
    """Call this before every other check, since a newer file may have keys that are unknown."""
    if isinstance(given := table.get(key), int) and given > newest:
        raise BadValue(key, "this file is from a newer Kumite. Upgrade Kumite.")


def checked(model: type[_Model], table: dict[str, Any], other_keys: Iterable[str] = ()) -> _Model:
    """Raises `BadValue`. A model that may be given a secret sets `hide_input_in_errors`."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, so unknown keys come first.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    discreet = model.model_config.get("hide_input_in_errors")
    # Where a key takes several forms, pydantic adds the form's name to the place.
    place = [part for part in problem["loc"] if "[" not in str(part)] or list(problem["loc"])
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)[1:]
    if problem["type"] == "extra_forbidden" and discreet and _SECRET.search(str(place[-1])):
        fault = "a key never goes in a file. Remove it, and use Set up (`kumite agent secret`)"
    elif problem["type"] == "extra_forbidden":
        valid = [*_keys_at(model, place[:-1]), *(() if place[:-1] else other_keys)]
        fault = str(unknown("key", place[-1], valid))
    elif problem["type"] == "missing":
        fault = "it is missing. Add it"
    elif problem["type"] == "value_error":
        fault = str(problem["ctx"]["error"])
    else:
        fault = problem["msg"].replace("Input should", "it must")
        fault += "." if discreet else f", not {problem['input']!r}."
        if isinstance(problem["input"], str) and problem["type"] != "string_too_long":
            fault += invisible_cause(problem["input"])
    raise BadValue(key, f"{fault.rstrip('.')}.")


def _keys_at(model: type[BaseModel], place: Sequence[int | str]) -> list[str]:
    named = False  # whether the next part of the place is a name that the user chose
    for part in place:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if named or part not in fields:
            named = False
            continue
        pending: list[Any] = [fields[str(part)].annotation]
        named = getattr(pending[0], "__origin__", None) is dict
        for annotation in pending:
            if isinstance(annotation, type) and issubclass(annotation, BaseModel):
                model = annotation
            pending += get_args(annotation)
    # A field that is left out of the model's repr is not the user's to set.
    return [field.alias or name for name, field in model.model_fields.items() if field.repr]
