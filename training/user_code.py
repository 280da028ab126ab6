"""Loads what a config names as FILE.py:NAME: a user's network or reward shaping."""

import runpy
import sys
import traceback
from functools import cache
from pathlib import Path
from typing import Any

from kumite.errors import UsageError


def split_reference(key: str, reference: str) -> tuple[Path, str]:
    file, _, name = reference.rpartition(":")
    if not (file.casefold().endswith(".py") and name.isidentifier()):
        raise UsageError(f"{key}: write FILE.py:NAME, not {reference!r}.")
    if not Path(file).is_file():
        raise UsageError(f"{key}: there is no file {file}.")
    return Path(file), name


def load_reference(key: str, reference: str) -> Any:
    path, name = split_reference(key, reference)
    try:
        names = _names_in(path)
    except Exception as error:
        raise UsageError(f"{key}: {users_line(error, reference) or error}") from error
    if not callable(names.get(name)):
        raise UsageError(f"{key}: {path} has no function or class named {name}.")
    return names[name]


def users_line(error: BaseException, *references: str) -> str:
    """Describes an error with the line of the user's file that it came through, or returns ""."""
    files = [Path(each.rpartition(":")[0]) for each in references]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename) in files]
    if not own:
        return ""
    return f"{own[-1].filename}, line {own[-1].lineno}: {type(error).__name__}: {error}"


@cache
def _names_in(path: Path) -> dict[str, Any]:
    sys.path.append(str(path.parent))  # for its own helpers
    return runpy.run_path(str(path), run_name=f"kumite_user_{path.stem}")
