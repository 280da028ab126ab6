"""Reads a tournament's TOML file, however an editor saved it."""

from collections.abc import Container
from pathlib import Path
from typing import Any

from kumite.agents.library.library import folders_by_name
from kumite.agents.spec import AgentSpec, SpecForm
from kumite.errors import KumiteError, unknown
from kumite.matches.tournaments.frozen_copies import check_entry, game_for
from kumite.matches.tournaments.rules import TournamentEntry, TournamentFormat, TournamentRules
from kumite.system.files import expanded
from kumite.system.tables import BadValue, folded_keys, read_keys, refuse_newer

_VERSION = 1
_ONLY_FOR = {
    "runs": (TournamentFormat.ARCADE,),
    "difficulty": (TournamentFormat.ARCADE,),
    "margin": (TournamentFormat.COMPARISON,),
    "error": (TournamentFormat.COMPARISON,),
    "early_stop": (TournamentFormat.COMPARISON,),
    "pairs": tuple(each for each in TournamentFormat if each is not TournamentFormat.ARCADE),
}
_KEYS = (*TournamentRules.model_fields, "runs", "entrants", "version")


def read_tournament(path: Path) -> tuple[TournamentRules, list[TournamentEntry]]:
    def build(table: dict[str, Any]) -> tuple[TournamentRules, list[TournamentEntry]]:
        listed = table.pop("entrants", None)
        rules = _rules({"name": path.stem[:80]} | table)
        return rules, _entries(listed, rules, path.absolute().parent)

    return read_keys(path, build)


def take_version(table: dict[str, Any]) -> None:
    """`format` is the kind of tournament here, so the file's own goes by another name."""
    refuse_newer(table, _VERSION, "version")
    if table.pop("version", _VERSION) != _VERSION:
        raise BadValue("version", f"it must be {_VERSION}.")


def _rules(table: dict[str, Any]) -> TournamentRules:
    take_version(table)
    for key in table:
        if key not in _KEYS:
            raise BadValue(key, unknown("key", key, _KEYS))
    named = table.get("format", TournamentFormat.ROUND_ROBIN)
    chosen = TournamentRules.checked(format=named).format
    for key, formats in _ONLY_FOR.items():
        if key in table and chosen not in formats:
            raise BadValue(key, f"it is only for the format {' or '.join(formats)}.")
    keys = {"pairs" if key == "runs" else key: value for key, value in table.items()}
    try:
        return TournamentRules.checked(**keys)
    except BadValue as error:
        if error.key == "pairs" and "runs" in table:
            raise BadValue("runs", error.fault) from error
        raise


def _entries(listed: object, rules: TournamentRules, folder: Path) -> list[TournamentEntry]:
    if not isinstance(listed, list):
        raise BadValue("entrants", 'it must be a list, as in entrants = ["cpu:3", "my_bot.py"].')
    spec, names, entries = game_for(rules), folders_by_name(), []
    for number, item in enumerate(listed, 1):
        try:
            keys = folded_keys(item) if isinstance(item, dict) else {"agent": item}
            if stray := keys.keys() & _KEYS - TournamentEntry.model_fields.keys():
                raise BadValue(min(stray), "move it above the first [[entrants]].")
            entry = TournamentEntry.checked(**keys)
            if entry.challenger and rules.format is not TournamentFormat.GAUNTLET:
                raise BadValue(
                    "challenger", f"it is only for the format {TournamentFormat.GAUNTLET}."
                )
            agent = located_agent(entry.agent, folder, names)
            entries.append(entry.model_copy(update={"agent": agent}))
            check_entry(entries[-1], spec)
        except KumiteError as error:
            raise BadValue("entrants", f"number {number}: {error}") from error
    return entries


def located_agent(agent: str, folder: Path, names: Container[str] | None = None) -> str:
    """A path counts from the file's own folder. A name in the library goes before a path."""
    if AgentSpec.parse(agent).form is not SpecForm.NAME_OR_PATH:
        return agent
    try:
        given = expanded(agent.replace("\\", "/"))
        is_path = len(given.parts) > 1 or bool(given.suffix) or (folder / given).exists()
    except OSError:
        return agent
    if is_path and agent.casefold() not in (folders_by_name() if names is None else names):
        return str(folder / given)
    return agent
