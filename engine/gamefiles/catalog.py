"""Finds and reads game files: those that ship with Kumite, and the user's own."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from kumite import home, resources
from kumite.engine.gamefiles.model import GameFile
from kumite.errors import KumiteError, unknown

SHIPPED = Path(resources.__file__).parent / "games"
GAME_ID = re.compile(r"[a-z0-9][a-z0-9_]*")
_BUILT_IN = ("dojo",)


class GameFileError(KumiteError):
    """Names the file, the key and the fix."""


class Catalog(NamedTuple):
    games: dict[str, GameFile]
    broken: dict[str, GameFileError]


def user_folder() -> Path:
    return home.home() / "games"


def catalog() -> Catalog:
    """A user's file takes the place of a shipped one with the same name."""
    paths = {
        path.stem.lower(): path
        for folder in (SHIPPED, user_folder())
        if folder.is_dir()
        for path in sorted(folder.iterdir())
        if path.suffix.lower() == ".toml" and not path.name.startswith(".")
    }
    found = Catalog({}, {})
    for game_id, path in paths.items():
        try:
            found.games[game_id] = _parse_cached(path, _read_text(path))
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
    return _toml(path, _read_text(path))


def from_table(path: Path, table: dict[str, Any]) -> GameFile:
    """Checks `table` as if it were the content of the file at `path`."""
    game_id = path.stem.lower()
    if not GAME_ID.fullmatch(game_id) or game_id in _BUILT_IN:
        raise GameFileError(
            f"{path}: a file's name is its game's id. Rename it, using letters, digits and "
            f"underscores, and not {' or '.join(_BUILT_IN)}."
        )
    table = dict(table)
    if isinstance(table.get("format"), int) and table["format"] > 1:
        raise GameFileError(f"{path}: format: this file is from a newer Kumite. Update Kumite.")
    if "extends" in table:
        shipped = {file.stem: file for file in SHIPPED.glob("*.toml")}
        base = str(table.pop("extends")).lower()
        if base not in shipped:
            raise GameFileError(f"{path}: extends: {unknown('game', base, sorted(shipped))}")
        table = _merged(read_table(shipped[base]), table)
    for key in table.keys() & {"id", "path"}:
        raise GameFileError(f"{path}: {key}: remove it. The file's name is the game's id.")
    try:
        return GameFile.model_validate({**table, "id": game_id, "path": path})
    except ValidationError as error:
        raise GameFileError(f"{path}: {explained(error, GameFile)}") from None


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. What lies deeper, such as one field, is replaced whole."""
    return base | {
        key: base[key] | value if isinstance(base.get(key), dict) and type(value) is dict else value
        for key, value in changes.items()
    }


@lru_cache(maxsize=256)
def _parse_cached(path: Path, text: str) -> GameFile:
    return from_table(path, _toml(path, text))


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise GameFileError(f"{path}: cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise GameFileError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from error


def _toml(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(re.sub(r"\r+\n?", "\n", text))
    except tomllib.TOMLDecodeError as error:
        raise GameFileError(f"{path}: is not valid TOML: {error}. Correct that line.") from error


def explained(error: ValidationError, model: type[BaseModel]) -> str:
    """A misspelt key also shows up as a missing one, so unknown keys come first."""
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    return _explained(problem, model).rstrip(".") + "."


def _explained(problem: ErrorDetails, model: type[BaseModel]) -> str:
    # Where a key takes several forms, pydantic adds the form's name to the place.
    place = [part for part in problem["loc"] if "[" not in str(part)]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)[1:]
    if problem["type"] == "extra_forbidden":
        return f"{key}: {unknown('key', place[-1], _keys_at(model, place[:-1]))}"
    if problem["type"] == "missing":
        return f"{key}: this is missing. Add it"
    if problem["type"] == "value_error":
        return f"{key}{': ' if key else ''}{problem['ctx']['error']}"
    return f"{key}: {problem['msg'].replace('Input should', 'must')}, not {problem['input']!r}"


def _keys_at(model: type[BaseModel], place: list[int | str]) -> list[str]:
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
    keys = [field.alias or name for name, field in model.model_fields.items()]
    return [key for key in keys if key not in ("id", "path")]
