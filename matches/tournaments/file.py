"""Reads a tournament's TOML file, however an editor saved it."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from kumite.agents.library.files import read_text
from kumite.errors import AgentError, KumiteError, UsageError, unknown
from kumite.matches.tournaments.freezing import check_entry, game_for, is_named
from kumite.matches.tournaments.rules import BadValue, Entry, Format, Rules

_Built = TypeVar("_Built")
_VERSION = 1
_ONLY_FOR = {
    "runs": (Format.ARCADE,),
    "difficulty": (Format.ARCADE,),
    "margin": (Format.COMPARISON,),
    "error": (Format.COMPARISON,),
    "pairs": tuple(each for each in Format if each is not Format.ARCADE),
}
_KEYS = (*Rules.model_fields, "runs", "entrants", "version")


def read_tournament(path: Path) -> tuple[Rules, list[Entry]]:
    def build(table: dict[str, Any]) -> tuple[Rules, list[Entry]]:
        listed = table.pop("entrants", None)
        rules = _rules({"name": path.stem[:80]} | table)
        return rules, _entries(listed, rules, path.absolute().parent)

    return read_keys(path, build)


def read_keys(path: Path, build: Callable[[dict[str, Any]], _Built]) -> _Built:
    """A fault is a `UsageError` that names the line or the key."""
    try:
        text = read_text(path)
    except AgentError as error:
        raise UsageError(str(error)) from error
    try:
        return build(folded_keys(tomllib.loads(text)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.{_hint(text, error)}") from error
    except BadValue as error:
        key = re.escape(error.key).replace("_", "[_-]")
        found = re.search(rf"""^[ \t]*["']?{key}["']?[ \t]*=""", text, re.MULTILINE | re.IGNORECASE)
        line = f", line {len(text[: found.end()].splitlines())}" if found else ""
        raise UsageError(f"{path}{line}: {error}") from error


def _hint(text: str, error: Exception) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    if "\\" in line:
        return " In a path, write / in place of \\, or put the path in 'single quotes'."
    return " Use straight quotes." if re.search("[\u2018\u2019\u201c-\u201e]", line) else ""


def folded_keys(table: dict[str, Any]) -> dict[str, Any]:
    folded = {}
    for given, value in table.items():
        if (key := given.strip().casefold().replace("-", "_")) in folded:
            raise BadValue(key, "it is set twice.")
        folded[key] = value
    return folded


def _rules(table: dict[str, Any]) -> Rules:
    if table.pop("version", _VERSION) != _VERSION:
        raise BadValue("version", f"this Kumite reads version {_VERSION}. Upgrade Kumite.")
    for key in table:
        if key not in _KEYS:
            raise BadValue(key, unknown("key", key, _KEYS))
    chosen = Rules.checked(format=table.get("format", Format.ROUND_ROBIN)).format
    for key, formats in _ONLY_FOR.items():
        if key in table and chosen not in formats:
            raise BadValue(key, f"it is only for the format {' or '.join(formats)}.")
    try:
        return Rules.checked(**{"pairs" if key == "runs" else key: table[key] for key in table})
    except BadValue as error:
        if error.key == "pairs" and "runs" in table:
            raise BadValue("runs", error.fault) from error
        raise


def _entries(listed: object, rules: Rules, folder: Path) -> list[Entry]:
    if not isinstance(listed, list):
        raise BadValue("entrants", 'it must be a list, as in entrants = ["cpu:3", "my_bot.py"].')
    spec, entries = game_for(rules), []
    for number, item in enumerate(listed, 1):
        try:
            keys = folded_keys(item) if isinstance(item, dict) else {"agent": item}
            if stray := keys.keys() & _KEYS - Entry.model_fields.keys():
                raise BadValue(min(stray), "move it above the first [[entrants]].")
            entry = Entry.checked(**keys)
            entries.append(entry.model_copy(update={"agent": located_agent(entry.agent, folder)}))
            check_entry(entries[-1], spec)
        except KumiteError as error:
            raise BadValue("entrants", f"number {number}: {error}") from error
    return entries


def located_agent(agent: str, folder: Path) -> str:
    """A path counts from the file's own folder."""
    if re.match(r"(?i)(cpu|docker|llm):", agent):
        return agent
    try:
        given = Path(agent.replace("\\", "/")).expanduser()
        is_path = len(given.parts) > 1 or bool(given.suffix) or (folder / given).exists()
    except (OSError, RuntimeError):
        return agent
    return str(folder / given) if is_path and not is_named(agent) else agent
