"""Reads the TOML file that says who meets in the Colosseum."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field, field_validator

from kumite.agents.language.description import why_not_in_words
from kumite.agents.language.endpoint import Endpoint
from kumite.engine.cpu import cpu_name
from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError
from kumite.matches.tournaments.file import located_agent, take_version
from kumite.matches.tournaments.frozen_copies import check_entry, game_for
from kumite.matches.tournaments.rules import TournamentEntry, TournamentRules
from kumite.system.tables import BadValue, Table, checked, folded_keys, read_keys

_OF_THE_TOURNAMENT = ("name", "game", "pairs", "seed")
_USUAL_CPU = 3


class ContestModel(Endpoint):
    name: str = Field(default="", max_length=60)

    @field_validator("name")
    @classmethod
    def _is_printable(cls, name: str) -> str:
        if not name.isprintable():
            raise ValueError("it must be one line of text")
        return name.strip()

    @property
    def title(self) -> str:
        return self.name or self.model.rstrip("/").rpartition("/")[2][:60] or "model"


class _Table(Table):
    model_config = ConfigDict(hide_input_in_errors=True)

    rounds: int = Field(default=3, ge=1, le=50)
    opponent: str = ""


class Contest(NamedTuple):
    rules: TournamentRules  # of the tournament at its end
    spec: GameSpec
    rounds: int
    opponent: str  # in practice, and an entrant too
    contestants: list[ContestModel]


def read_contest(path: Path) -> Contest:
    return read_keys(path, lambda table: _contest(table, path))


def _contest(table: dict[str, Any], path: Path) -> Contest:
    take_version(table)
    listed = table.pop("models", None)
    given = {key: table.pop(key) for key in _OF_THE_TOURNAMENT if key in table}
    own = checked(_Table, table, (*_OF_THE_TOURNAMENT, "models", "version"))
    rules = TournamentRules.checked(**{"name": path.stem[:80], "pairs": 5} | given)
    spec = game_for(rules)
    if problem := why_not_in_words(spec):
        raise BadValue("game", f"{spec.title} will not do: {problem}")
    opponent = located_agent(own.opponent.strip() or _usual_opponent(spec), path.absolute().parent)
    try:
        check_entry(TournamentEntry.checked(agent=opponent), spec)
    except KumiteError as error:
        raise BadValue("opponent", error) from error
    return Contest(rules, spec, own.rounds, opponent, _contestants(listed))


def _contestants(listed: object) -> list[ContestModel]:
    if not (listed and isinstance(listed, list) and all(isinstance(t, dict) for t in listed)):
        raise BadValue("models", "give one [[models]] table or more, with `address` and `model`.")
    contestants: list[ContestModel] = []
    for number, table in enumerate(listed, 1):
        try:
            keys = folded_keys(table)
            if stray := keys.keys() & {*_Table.model_fields, *_OF_THE_TOURNAMENT[1:], "version"}:
                raise BadValue(min(stray), "move it above the first [[models]].")
            new = checked(ContestModel, keys)
            if any(new.title.casefold() == old.title.casefold() for old in contestants):
                raise BadValue("name", f"two are called {new.title!r}. Give each a `name`.")
        except BadValue as error:
            raise BadValue("models", f"number {number}: {error}") from error
        contestants.append(new)
    return contestants


def _usual_opponent(spec: GameSpec) -> str:
    levels = sorted(spec.cpu_levels, key=lambda level: abs(level - _USUAL_CPU))
    return cpu_name(levels[0]) if levels and spec.cpu_seats else "random"
